# Generated from the Settings classes by tools/make_stubs.py. To change it or to merge it, run `make stubs`.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="override, misc, type-var"

from collections.abc import Callable
from collections.abc import Sequence
from gymnasium.spaces.space import Space
from numpy import ndarray
from pearl_zoo.agent.agent import Agent
from pearl_zoo.agent.joint import JointAgent
from pearl_zoo.agent.off_policy import OffPolicyAgent
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.dqn import DQN
from pearl_zoo.algorithms.es import ES
from pearl_zoo.algorithms.ga import GeneticAlgorithm
from pearl_zoo.algorithms.pbt import PBTSettings
from pearl_zoo.algorithms.ppo import PPO
from pearl_zoo.algorithms.sac import SAC
from pearl_zoo.algorithms.td3 import TD3
from pearl_zoo.evolution.search import Search
from pearl_zoo.multiagent.settings import TeamSettings
from pearl_zoo.settings.base import Settings
from torch import Tensor
from typing import Annotated
from typing import Any
from typing import Literal
from typing import Protocol
from typing import Self
from typing import overload

class _HasOwnSettings(Protocol):
    """A user's subclass that says `Settings = ...`, whose further keywords we cannot know.

    Our own classes declare `Settings` as a ClassVar, which does not match this.
    """

    Settings: Any

class A2CSignature(OnPolicyAgent):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    gamma: float
    """The discount factor."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws once a rollout."""
    normalize_rewards: bool
    """Divide rewards by the return's standard deviation."""
    normalize_values: bool
    """Train the critic on standardised returns."""
    critic_loss: Callable[..., Tensor] | Any
    """(values, targets) -> loss."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    sequence_length: int | None
    """With a memory, the length of the training sequences. None is n_steps, up to batch_size."""
    ent_coef: float | Callable[[float], float] | Any
    """The weight of the entropy bonus; may be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """The weight of the critic's loss; may be a schedule."""
    max_grad_norm: float
    """Gradients are clipped to this norm."""
    learning_rate: float | Callable[[float], float] | Any
    """The step size, or a schedule of the progress remaining."""
    n_steps: int
    """Steps of each environment between two updates."""
    gae_lambda: float
    """GAE's lambda, which trades bias (0) against variance (1)."""
    rms_prop_eps: float
    """RMSprop's epsilon."""
    use_rms_prop: bool
    """RMSprop rather than Adam, unless policy_kwargs chooses."""
    normalize_advantage: bool
    """Standardise the advantages of each rollout."""
    actor_loss: Callable[..., Tensor] | Any
    """(log_probs, advantages) -> loss."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws once a rollout."] = -1,
        normalize_rewards: Annotated[bool, "Divide rewards by the return's standard deviation."] = False,
        normalize_values: Annotated[bool, 'Train the critic on standardised returns.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(values, targets) -> loss.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        sequence_length: Annotated[int | None, 'With a memory, the length of the training sequences. None is n_steps, up to batch_size.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'The weight of the entropy bonus; may be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], "The weight of the critic's loss; may be a schedule."] = 0.5,
        max_grad_norm: Annotated[float, 'Gradients are clipped to this norm.'] = 0.5,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.0007,
        n_steps: Annotated[int, 'Steps of each environment between two updates.'] = 5,
        gae_lambda: Annotated[float, "GAE's lambda, which trades bias (0) against variance (1)."] = 1.0,
        rms_prop_eps: Annotated[float, "RMSprop's epsilon."] = 1e-05,
        use_rms_prop: Annotated[bool, 'RMSprop rather than Adam, unless policy_kwargs chooses.'] = True,
        normalize_advantage: Annotated[bool, 'Standardise the advantages of each rollout.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(log_probs, advantages) -> loss.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Runs the policy for `n_steps` in each environment, takes one gradient step on those steps, and discards them.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            gamma: The discount factor.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws once a rollout.
            normalize_rewards: Divide rewards by the return's standard deviation.
            normalize_values: Train the critic on standardised returns.
            critic_loss: (values, targets) -> loss.
            rollout_buffer_class: Your own subclass of RolloutBuffer.
            rollout_buffer_kwargs: Keywords for that class.
            sequence_length: With a memory, the length of the training sequences. None is n_steps, up to batch_size.
            ent_coef: The weight of the entropy bonus; may be a schedule.
            vf_coef: The weight of the critic's loss; may be a schedule.
            max_grad_norm: Gradients are clipped to this norm.
            learning_rate: The step size, or a schedule of the progress remaining.
            n_steps: Steps of each environment between two updates.
            gae_lambda: GAE's lambda, which trades bias (0) against variance (1).
            rms_prop_eps: RMSprop's epsilon.
            use_rms_prop: RMSprop rather than Adam, unless policy_kwargs chooses.
            normalize_advantage: Standardise the advantages of each rollout.
            actor_loss: (log_probs, advantages) -> loss.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class AdamESSignature(ES):
    population_size: int
    """Members in a generation."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    learning_rate: float | Callable[[float], float] | Any
    """The step size, or a schedule of the progress remaining."""
    sigma: float | Callable[[float], float] | Any
    """The standard deviation of the noise on each parameter; may be a schedule."""
    antithetic: bool
    """Antithetic sampling: evaluate each noise vector with both signs."""
    fitness_shaping: str | Callable[[ndarray], ndarray] | Any
    """"rank", "standardize", "none", or a function from fitness to weights."""
    weight_decay: float
    """Each step multiplies the mean by 1 - learning_rate * weight_decay."""
    zero_policy: bool
    """Initialise the policy's last layer to zero."""
    beta1: float
    """The decay rate of Adam's first moment estimate."""
    beta2: float
    """The decay rate of Adam's second moment estimate."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The standard deviation of the noise on each parameter; may be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Antithetic sampling: evaluate each noise vector with both signs.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, '"rank", "standardize", "none", or a function from fitness to weights.'] = 'rank',
        weight_decay: Annotated[float, 'Each step multiplies the mean by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Initialise the policy's last layer to zero."] = False,
        beta1: Annotated[float, "The decay rate of Adam's first moment estimate."] = 0.9,
        beta2: Annotated[float, "The decay rate of Adam's second moment estimate."] = 0.999,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """ES with momentum, and with a step size that adapts to each parameter.

        The policy's parameters are theta. Each generation calls `ask`, scores every member by its mean episode return (or
        by the function that is optimised), and gives those scores, the fitness, to `tell`.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            learning_rate: The step size, or a schedule of the progress remaining.
            sigma: The standard deviation of the noise on each parameter; may be a schedule.
            antithetic: Antithetic sampling: evaluate each noise vector with both signs.
            fitness_shaping: "rank", "standardize", "none", or a function from fitness to weights.
            weight_decay: Each step multiplies the mean by 1 - learning_rate * weight_decay.
            zero_policy: Initialise the policy's last layer to zero.
            beta1: The decay rate of Adam's first moment estimate.
            beta2: The decay rate of Adam's second moment estimate.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        population_size: Annotated[int, 'Members in a generation.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The standard deviation of the noise on each parameter; may be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Antithetic sampling: evaluate each noise vector with both signs.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, '"rank", "standardize", "none", or a function from fitness to weights.'] = 'rank',
        weight_decay: Annotated[float, 'Each step multiplies the mean by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Initialise the policy's last layer to zero."] = False,
        beta1: Annotated[float, "The decay rate of Adam's first moment estimate."] = 0.9,
        beta2: Annotated[float, "The decay rate of Adam's second moment estimate."] = 0.999,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            learning_rate: The step size, or a schedule of the progress remaining.
            sigma: The standard deviation of the noise on each parameter; may be a schedule.
            antithetic: Antithetic sampling: evaluate each noise vector with both signs.
            fitness_shaping: "rank", "standardize", "none", or a function from fitness to weights.
            weight_decay: Each step multiplies the mean by 1 - learning_rate * weight_decay.
            zero_policy: Initialise the policy's last layer to zero.
            beta1: The decay rate of Adam's first moment estimate.
            beta2: The decay rate of Adam's second moment estimate.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class ARSSignature(Search):
    n_delta: int
    """Directions in a generation, each evaluated with both signs."""
    n_top: int | None
    """Number of top directions used in the step. None is all."""
    learning_rate: float | Callable[[float], float] | Any
    """The step size, or a schedule of the progress remaining."""
    delta_std: float | Callable[[float], float] | Any
    """The standard deviation of the noise on each parameter; may be a schedule."""
    zero_policy: bool
    """Initialise all of the policy's weights to zero."""
    alive_bonus_offset: float
    """Added to each step's reward in the fitness."""
    n_eval_episodes: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        n_delta: Annotated[int, 'Directions in a generation, each evaluated with both signs.'] = 8,
        n_top: Annotated[int | None, 'Number of top directions used in the step. None is all.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.02,
        delta_std: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The standard deviation of the noise on each parameter; may be a schedule.'] = 0.05,
        zero_policy: Annotated[bool, "Initialise all of the policy's weights to zero."] = True,
        alive_bonus_offset: Annotated[float, "Added to each step's reward in the fitness."] = 0.0,
        n_eval_episodes: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Moves the policy along the random directions that did best. `LinearPolicy` is often enough for it.

        Args:
            n_delta: Directions in a generation, each evaluated with both signs.
            n_top: Number of top directions used in the step. None is all.
            learning_rate: The step size, or a schedule of the progress remaining.
            delta_std: The standard deviation of the noise on each parameter; may be a schedule.
            zero_policy: Initialise all of the policy's weights to zero.
            alive_bonus_offset: Added to each step's reward in the fitness.
            n_eval_episodes: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        n_delta: Annotated[int, 'Directions in a generation, each evaluated with both signs.'] = 8,
        n_top: Annotated[int | None, 'Number of top directions used in the step. None is all.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.02,
        delta_std: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The standard deviation of the noise on each parameter; may be a schedule.'] = 0.05,
        zero_policy: Annotated[bool, "Initialise all of the policy's weights to zero."] = True,
        alive_bonus_offset: Annotated[float, "Added to each step's reward in the fitness."] = 0.0,
        n_eval_episodes: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            n_delta: Directions in a generation, each evaluated with both signs.
            n_top: Number of top directions used in the step. None is all.
            learning_rate: The step size, or a schedule of the progress remaining.
            delta_std: The standard deviation of the noise on each parameter; may be a schedule.
            zero_policy: Initialise all of the policy's weights to zero.
            alive_bonus_offset: Added to each step's reward in the fitness.
            n_eval_episodes: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class CEMRLSignature(OffPolicyAgent):
    population_size: int
    """Members in a generation."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions of plain CEM before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Steps of the critic, and of each learner, in a generation; -1 is one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values [critics, batch], targets) -> loss."""
    n_learners: int | None
    """Members that take gradient steps. None is half of them, and 0 gives plain CEM."""
    n_elites: int | None
    """The best members, which refit the Gaussian. None is half."""
    antithetic: bool
    """Antithetic sampling: evaluate each noise vector with both signs."""
    initial_variance: float
    """The Gaussian's initial variance in each parameter."""
    variance_floor: float
    """The initial floor added to the refitted variance."""
    final_variance_floor: float
    """The value that this floor decays to."""
    variance_floor_decay: float
    """The floor's exponential decay rate per generation."""
    shrink_variance: bool
    """Divide the refitted variance by n_elites, as the authors' program does."""
    target_policy_noise: float
    """TD3's target smoothing. 0, with n_critics=1, is DDPG's critic."""
    target_noise_clip: float
    """The limit on that noise."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation.'] = 10,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions of plain CEM before the first gradient step.'] = 10000,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 100,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.005,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Steps of the critic, and of each learner, in a generation; -1 is one for each new transition.'] = -1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values [critics, batch], targets) -> loss.'] = ...,
        n_learners: Annotated[int | None, 'Members that take gradient steps. None is half of them, and 0 gives plain CEM.'] = None,
        n_elites: Annotated[int | None, 'The best members, which refit the Gaussian. None is half.'] = None,
        antithetic: Annotated[bool, 'Antithetic sampling: evaluate each noise vector with both signs.'] = True,
        initial_variance: Annotated[float, "The Gaussian's initial variance in each parameter."] = 0.001,
        variance_floor: Annotated[float, 'The initial floor added to the refitted variance.'] = 0.001,
        final_variance_floor: Annotated[float, 'The value that this floor decays to.'] = 1e-05,
        variance_floor_decay: Annotated[float, "The floor's exponential decay rate per generation."] = 0.95,
        shrink_variance: Annotated[bool, "Divide the refitted variance by n_elites, as the authors' program does."] = True,
        target_policy_noise: Annotated[float, "TD3's target smoothing. 0, with n_critics=1, is DDPG's critic."] = 0.2,
        target_noise_clip: Annotated[float, 'The limit on that noise.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Draws members from a diagonal Gaussian, trains some against a shared critic, and refits to the best.

        Every member's episode feeds one replay buffer. The policy is the Gaussian's mean.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions of plain CEM before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: The Polyak averaging coefficient of the target networks.
            gamma: The discount factor.
            gradient_steps: Steps of the critic, and of each learner, in a generation; -1 is one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            actor_loss: (q_values) -> loss.
            critic_loss: (q_values [critics, batch], targets) -> loss.
            n_learners: Members that take gradient steps. None is half of them, and 0 gives plain CEM.
            n_elites: The best members, which refit the Gaussian. None is half.
            antithetic: Antithetic sampling: evaluate each noise vector with both signs.
            initial_variance: The Gaussian's initial variance in each parameter.
            variance_floor: The initial floor added to the refitted variance.
            final_variance_floor: The value that this floor decays to.
            variance_floor_decay: The floor's exponential decay rate per generation.
            shrink_variance: Divide the refitted variance by n_elites, as the authors' program does.
            target_policy_noise: TD3's target smoothing. 0, with n_critics=1, is DDPG's critic.
            target_noise_clip: The limit on that noise.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class CMAESSignature(Search):
    population_size: int | None
    """Members in a generation. None is 4 + 3 ln(parameters)."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    sigma: float
    """The initial step size, which then adapts."""
    separable: bool | None
    """Learn a diagonal covariance. None does so above 2,000 parameters."""
    restarts: int
    """How often a stalled search restarts, with twice the population."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int | None, 'Members in a generation. None is 4 + 3 ln(parameters).'] = None,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        sigma: Annotated[float, 'The initial step size, which then adapts.'] = 0.5,
        separable: Annotated[bool | None, 'Learn a diagonal covariance. None does so above 2,000 parameters.'] = None,
        restarts: Annotated[int, 'How often a stalled search restarts, with twice the population.'] = 0,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Adapts the mean, the step size and the covariance matrix of a Gaussian to the better members.

        The policy is the mean. After a restart it stays the earlier mean until the median member does as well.

        Args:
            population_size: Members in a generation. None is 4 + 3 ln(parameters).
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            sigma: The initial step size, which then adapts.
            separable: Learn a diagonal covariance. None does so above 2,000 parameters.
            restarts: How often a stalled search restarts, with twice the population.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        population_size: Annotated[int | None, 'Members in a generation. None is 4 + 3 ln(parameters).'] = None,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        sigma: Annotated[float, 'The initial step size, which then adapts.'] = 0.5,
        separable: Annotated[bool | None, 'Learn a diagonal covariance. None does so above 2,000 parameters.'] = None,
        restarts: Annotated[int, 'How often a stalled search restarts, with twice the population.'] = 0,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            population_size: Members in a generation. None is 4 + 3 ln(parameters).
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            sigma: The initial step size, which then adapts.
            separable: Learn a diagonal covariance. None does so above 2,000 parameters.
            restarts: How often a stalled search restarts, with twice the population.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class CrossQSignature(SAC):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """No effect: there is no target network."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    action_noise: Any
    """Noise on top of the policy's own."""
    ent_coef: str | float | Callable[[float], float] | Any
    """The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there."""
    policy_delay: int
    """Critic steps for each step of the actor and of the temperature."""
    target_entropy: Literal['auto'] | float
    """The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws after each update."""
    use_sde_at_warmup: bool
    """Warm up with gSDE rather than with uniform actions."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values, log_probs, ent_coef) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values [critics, batch], targets) -> loss, of which SAC takes half."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 256,
        tau: Annotated[float, 'No effect: there is no target network.'] = 1.0,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 1,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        action_noise: Annotated[Any, "Noise on top of the policy's own."] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.'] = 'auto',
        policy_delay: Annotated[int, 'Critic steps for each step of the actor and of the temperature.'] = 3,
        target_entropy: Annotated[Literal['auto'] | float, 'The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.'] = 'auto',
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws after each update."] = -1,
        use_sde_at_warmup: Annotated[bool, 'Warm up with gSDE rather than with uniform actions.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, log_probs, ent_coef) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values [critics, batch], targets) -> loss, of which SAC takes half.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """SAC without target networks. Batch renormalisation keeps its critics steady in their place.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: No effect: there is no target network.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            action_noise: Noise on top of the policy's own.
            ent_coef: The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.
            policy_delay: Critic steps for each step of the actor and of the temperature.
            target_entropy: The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws after each update.
            use_sde_at_warmup: Warm up with gSDE rather than with uniform actions.
            actor_loss: (q_values, log_probs, ent_coef) -> loss.
            critic_loss: (q_values [critics, batch], targets) -> loss, of which SAC takes half.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class DDPGSignature(TD3):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values [critics, batch], targets) -> loss."""
    action_noise: Any
    """NormalActionNoise or OrnsteinUhlenbeckActionNoise."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 256,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.005,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 1,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values [critics, batch], targets) -> loss.'] = ...,
        action_noise: Annotated[Any, 'NormalActionNoise or OrnsteinUhlenbeckActionNoise.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """TD3 without its three remedies: one critic, an actor step for every critic step, and no target smoothing.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: The Polyak averaging coefficient of the target networks.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            actor_loss: (q_values) -> loss.
            critic_loss: (q_values [critics, batch], targets) -> loss.
            action_noise: NormalActionNoise or OrnsteinUhlenbeckActionNoise.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class DQNSignature(OffPolicyAgent):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """How far the target network moves in one update; 1 copies."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    target_update_interval: int
    """Transitions between updates of the target network."""
    exploration_fraction: float
    """The fraction of the run over which epsilon falls."""
    exploration_initial_eps: float
    """The initial epsilon: the probability of a random action."""
    exploration_final_eps: float
    """The final epsilon."""
    max_grad_norm: float | None
    """Gradients are clipped to this norm; None: never."""
    double_q: bool
    """The online network picks the next action, against overestimation."""
    dueling: bool
    """Learn a state value and advantages in separate heads."""
    prioritized_replay: bool
    """Replay transitions with a large TD error more often."""
    prioritized_replay_alpha: float
    """The priority exponent; 0 is uniform."""
    prioritized_replay_beta: float
    """The first importance-sampling exponent; ends at 1."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values, targets) -> loss; prioritised replay adds its weights as a third argument."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 32,
        tau: Annotated[float, 'How far the target network moves in one update; 1 copies.'] = 1.0,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 4,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        target_update_interval: Annotated[int, 'Transitions between updates of the target network.'] = 10000,
        exploration_fraction: Annotated[float, 'The fraction of the run over which epsilon falls.'] = 0.1,
        exploration_initial_eps: Annotated[float, 'The initial epsilon: the probability of a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'The final epsilon.'] = 0.05,
        max_grad_norm: Annotated[float | None, 'Gradients are clipped to this norm; None: never.'] = 10.0,
        double_q: Annotated[bool, 'The online network picks the next action, against overestimation.'] = False,
        dueling: Annotated[bool, 'Learn a state value and advantages in separate heads.'] = False,
        prioritized_replay: Annotated[bool, 'Replay transitions with a large TD error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'The priority exponent; 0 is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'The first importance-sampling exponent; ends at 1.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, targets) -> loss; prioritised replay adds its weights as a third argument.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Learns the value of each discrete action from replayed transitions. An `explorer` replaces epsilon-greedy.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: How far the target network moves in one update; 1 copies.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            target_update_interval: Transitions between updates of the target network.
            exploration_fraction: The fraction of the run over which epsilon falls.
            exploration_initial_eps: The initial epsilon: the probability of a random action.
            exploration_final_eps: The final epsilon.
            max_grad_norm: Gradients are clipped to this norm; None: never.
            double_q: The online network picks the next action, against overestimation.
            dueling: Learn a state value and advantages in separate heads.
            prioritized_replay: Replay transitions with a large TD error more often.
            prioritized_replay_alpha: The priority exponent; 0 is uniform.
            prioritized_replay_beta: The first importance-sampling exponent; ends at 1.
            critic_loss: (q_values, targets) -> loss; prioritised replay adds its weights as a third argument.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class DynaQSignature(DQN):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """How far the target network moves in one update; 1 copies."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    target_update_interval: int
    """Transitions between updates of the target network."""
    exploration_fraction: float
    """The fraction of the run over which epsilon falls."""
    exploration_initial_eps: float
    """The initial epsilon: the probability of a random action."""
    exploration_final_eps: float
    """The final epsilon."""
    max_grad_norm: float | None
    """Gradients are clipped to this norm; None: never."""
    double_q: bool
    """The online network picks the next action, against overestimation."""
    dueling: bool
    """Learn a state value and advantages in separate heads."""
    prioritized_replay: bool
    """Replay transitions with a large TD error more often."""
    prioritized_replay_alpha: float
    """The priority exponent; 0 is uniform."""
    prioritized_replay_beta: float
    """The first importance-sampling exponent; ends at 1."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values, targets) -> loss; prioritised replay adds its weights as a third argument."""
    planning_steps: int
    """Gradient steps on imagined transitions after each on real ones."""
    planning_starts: int
    """Gradient steps that the model takes before it is trusted."""
    model_arch: list[int] | Any
    """The model's hidden layers."""
    model_learning_rate: float | Callable[[float], float] | Any
    """Adam's step size for the model; may be a schedule."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 32,
        tau: Annotated[float, 'How far the target network moves in one update; 1 copies.'] = 1.0,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 4,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        target_update_interval: Annotated[int, 'Transitions between updates of the target network.'] = 10000,
        exploration_fraction: Annotated[float, 'The fraction of the run over which epsilon falls.'] = 0.1,
        exploration_initial_eps: Annotated[float, 'The initial epsilon: the probability of a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'The final epsilon.'] = 0.05,
        max_grad_norm: Annotated[float | None, 'Gradients are clipped to this norm; None: never.'] = 10.0,
        double_q: Annotated[bool, 'The online network picks the next action, against overestimation.'] = False,
        dueling: Annotated[bool, 'Learn a state value and advantages in separate heads.'] = False,
        prioritized_replay: Annotated[bool, 'Replay transitions with a large TD error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'The priority exponent; 0 is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'The first importance-sampling exponent; ends at 1.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, targets) -> loss; prioritised replay adds its weights as a third argument.'] = ...,
        planning_steps: Annotated[int, 'Gradient steps on imagined transitions after each on real ones.'] = 1,
        planning_starts: Annotated[int, 'Gradient steps that the model takes before it is trusted.'] = 500,
        model_arch: Annotated[Sequence[int], "The model's hidden layers."] = ...,
        model_learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size for the model; may be a schedule."] = 0.001,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """DQN that also plans: from visited states it tries random actions in the model, and learns from the result.

        Imagined transitions are used at once and dropped, so the replay buffer holds real ones only.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: How far the target network moves in one update; 1 copies.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            target_update_interval: Transitions between updates of the target network.
            exploration_fraction: The fraction of the run over which epsilon falls.
            exploration_initial_eps: The initial epsilon: the probability of a random action.
            exploration_final_eps: The final epsilon.
            max_grad_norm: Gradients are clipped to this norm; None: never.
            double_q: The online network picks the next action, against overestimation.
            dueling: Learn a state value and advantages in separate heads.
            prioritized_replay: Replay transitions with a large TD error more often.
            prioritized_replay_alpha: The priority exponent; 0 is uniform.
            prioritized_replay_beta: The first importance-sampling exponent; ends at 1.
            critic_loss: (q_values, targets) -> loss; prioritised replay adds its weights as a third argument.
            planning_steps: Gradient steps on imagined transitions after each on real ones.
            planning_starts: Gradient steps that the model takes before it is trusted.
            model_arch: The model's hidden layers.
            model_learning_rate: Adam's step size for the model; may be a schedule.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class ERLSignature(GeneticAlgorithm, TD3):
    population_size: int
    """Members in a generation."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    selection: str | Callable[..., ndarray] | Any
    """"truncation", "tournament", "roulette", or (fitness, count, rng) -> indices."""
    selection_share: float
    """The fraction of members in a tournament, or kept by truncation."""
    crossover: str | Callable[..., ndarray] | Any
    """"one_point", "uniform", "gaussian", "none", or (parents, rng) -> children."""
    mutation: str | Callable[..., ndarray] | None | Any
    """"gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian"."""
    mutation_rate: float | None
    """The fraction of genes that mutate. None is all."""
    sigma: float | Callable[[float], float] | Any
    """The scale of a mutation; may be a schedule."""
    elitism: float
    """The fraction of members, the fittest, that survive unchanged."""
    init_std: float
    """The standard deviation of the first generation's weights."""
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions of plain evolution before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """The learner's steps in a generation; -1 is one for each transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values [critics, batch], targets) -> loss."""
    policy_delay: int
    """Critic steps for each step of the actor and the targets."""
    target_policy_noise: float
    """The standard deviation of the target policy smoothing noise."""
    target_noise_clip: float
    """The limit on that noise."""
    sync_interval: int
    """Generations between two copies of the learner into the population."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation.'] = 10,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        selection: Annotated[str | Callable[..., ndarray] | Any, '"truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.'] = 'tournament',
        selection_share: Annotated[float, 'The fraction of members in a tournament, or kept by truncation.'] = 0.2,
        crossover: Annotated[str | Callable[..., ndarray] | Any, '"one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.'] = 'none',
        mutation: Annotated[str | Callable[..., ndarray] | Any | None, '"gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".'] = None,
        mutation_rate: Annotated[float | None, 'The fraction of genes that mutate. None is all.'] = 0.1,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The scale of a mutation; may be a schedule.'] = 0.1,
        elitism: Annotated[float, 'The fraction of members, the fittest, that survive unchanged.'] = 0.1,
        init_std: Annotated[float, "The standard deviation of the first generation's weights."] = 0.2,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions of plain evolution before the first gradient step.'] = 10000,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 128,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.005,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, "The learner's steps in a generation; -1 is one for each transition."] = -1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values [critics, batch], targets) -> loss.'] = ...,
        policy_delay: Annotated[int, 'Critic steps for each step of the actor and the targets.'] = 2,
        target_policy_noise: Annotated[float, 'The standard deviation of the target policy smoothing noise.'] = 0.2,
        target_noise_clip: Annotated[float, 'The limit on that noise.'] = 0.5,
        sync_interval: Annotated[int, 'Generations between two copies of the learner into the population.'] = 1,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """A genetic algorithm fills the replay buffer of a TD3 learner, which in turn joins the population.

        The policy is the best member of the last generation.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            selection: "truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.
            selection_share: The fraction of members in a tournament, or kept by truncation.
            crossover: "one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.
            mutation: "gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".
            mutation_rate: The fraction of genes that mutate. None is all.
            sigma: The scale of a mutation; may be a schedule.
            elitism: The fraction of members, the fittest, that survive unchanged.
            init_std: The standard deviation of the first generation's weights.
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions of plain evolution before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: The Polyak averaging coefficient of the target networks.
            gamma: The discount factor.
            gradient_steps: The learner's steps in a generation; -1 is one for each transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            actor_loss: (q_values) -> loss.
            critic_loss: (q_values [critics, batch], targets) -> loss.
            policy_delay: Critic steps for each step of the actor and the targets.
            target_policy_noise: The standard deviation of the target policy smoothing noise.
            target_noise_clip: The limit on that noise.
            sync_interval: Generations between two copies of the learner into the population.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class ESSignature(Search):
    population_size: int
    """Members in a generation."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    learning_rate: float | Callable[[float], float] | Any
    """The step size, or a schedule of the progress remaining."""
    sigma: float | Callable[[float], float] | Any
    """The standard deviation of the noise on each parameter; may be a schedule."""
    antithetic: bool
    """Antithetic sampling: evaluate each noise vector with both signs."""
    fitness_shaping: str | Callable[[ndarray], ndarray] | Any
    """"rank", "standardize", "none", or a function from fitness to weights."""
    weight_decay: float
    """Each step multiplies the mean by 1 - learning_rate * weight_decay."""
    zero_policy: bool
    """Initialise the policy's last layer to zero."""
    optimizer_class: Any
    """The torch optimiser, or its name, that follows the gradient."""
    optimizer_kwargs: dict[str, Any] | None
    """Its options, such as momentum."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The standard deviation of the noise on each parameter; may be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Antithetic sampling: evaluate each noise vector with both signs.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, '"rank", "standardize", "none", or a function from fitness to weights.'] = 'rank',
        weight_decay: Annotated[float, 'Each step multiplies the mean by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Initialise the policy's last layer to zero."] = False,
        optimizer_class: Annotated[Any, 'The torch optimiser, or its name, that follows the gradient.'] = 'SGD',
        optimizer_kwargs: Annotated[dict[str, Any] | None, 'Its options, such as momentum.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Scores Gaussian perturbations of the policy's parameters theta, and ascends the gradient that they estimate.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            learning_rate: The step size, or a schedule of the progress remaining.
            sigma: The standard deviation of the noise on each parameter; may be a schedule.
            antithetic: Antithetic sampling: evaluate each noise vector with both signs.
            fitness_shaping: "rank", "standardize", "none", or a function from fitness to weights.
            weight_decay: Each step multiplies the mean by 1 - learning_rate * weight_decay.
            zero_policy: Initialise the policy's last layer to zero.
            optimizer_class: The torch optimiser, or its name, that follows the gradient.
            optimizer_kwargs: Its options, such as momentum.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        population_size: Annotated[int, 'Members in a generation.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The step size, or a schedule of the progress remaining.'] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The standard deviation of the noise on each parameter; may be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Antithetic sampling: evaluate each noise vector with both signs.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, '"rank", "standardize", "none", or a function from fitness to weights.'] = 'rank',
        weight_decay: Annotated[float, 'Each step multiplies the mean by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Initialise the policy's last layer to zero."] = False,
        optimizer_class: Annotated[Any, 'The torch optimiser, or its name, that follows the gradient.'] = 'SGD',
        optimizer_kwargs: Annotated[dict[str, Any] | None, 'Its options, such as momentum.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            learning_rate: The step size, or a schedule of the progress remaining.
            sigma: The standard deviation of the noise on each parameter; may be a schedule.
            antithetic: Antithetic sampling: evaluate each noise vector with both signs.
            fitness_shaping: "rank", "standardize", "none", or a function from fitness to weights.
            weight_decay: Each step multiplies the mean by 1 - learning_rate * weight_decay.
            zero_policy: Initialise the policy's last layer to zero.
            optimizer_class: The torch optimiser, or its name, that follows the gradient.
            optimizer_kwargs: Its options, such as momentum.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class GASignature(GeneticAlgorithm, Search):
    population_size: int
    """Members in a generation."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    selection: str | Callable[..., ndarray] | Any
    """"truncation", "tournament", "roulette", or (fitness, count, rng) -> indices."""
    selection_share: float
    """The fraction of members in a tournament, or kept by truncation."""
    crossover: str | Callable[..., ndarray] | Any
    """"one_point", "uniform", "gaussian", "none", or (parents, rng) -> children."""
    mutation: str | Callable[..., ndarray] | None | Any
    """"gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian"."""
    mutation_rate: float | None
    """The fraction of genes that mutate. None is one gene per child for reset, else all."""
    sigma: float | Callable[[float], float] | Any
    """The scale of a mutation; may be a schedule."""
    elitism: float
    """The fraction of members, the fittest, that survive unchanged."""
    init_std: float
    """The standard deviation of the first generation, around 0 or x0."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        selection: Annotated[str | Callable[..., ndarray] | Any, '"truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.'] = 'tournament',
        selection_share: Annotated[float, 'The fraction of members in a tournament, or kept by truncation.'] = 0.2,
        crossover: Annotated[str | Callable[..., ndarray] | Any, '"one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.'] = 'one_point',
        mutation: Annotated[str | Callable[..., ndarray] | Any | None, '"gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".'] = None,
        mutation_rate: Annotated[float | None, 'The fraction of genes that mutate. None is one gene per child for reset, else all.'] = None,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The scale of a mutation; may be a schedule.'] = 0.1,
        elitism: Annotated[float, 'The fraction of members, the fittest, that survive unchanged.'] = 0.1,
        init_std: Annotated[float, 'The standard deviation of the first generation, around 0 or x0.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Breeds each generation from the fitter members of the last. The policy is the last generation's best.

        Each generation calls `ask`, scores every member by its mean episode return (or by the function that is optimised),
        and gives those scores, the fitness, to `tell`. Elites are scored again, so one lucky score does not last.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            selection: "truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.
            selection_share: The fraction of members in a tournament, or kept by truncation.
            crossover: "one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.
            mutation: "gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".
            mutation_rate: The fraction of genes that mutate. None is one gene per child for reset, else all.
            sigma: The scale of a mutation; may be a schedule.
            elitism: The fraction of members, the fittest, that survive unchanged.
            init_std: The standard deviation of the first generation, around 0 or x0.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        population_size: Annotated[int, 'Members in a generation.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        selection: Annotated[str | Callable[..., ndarray] | Any, '"truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.'] = 'tournament',
        selection_share: Annotated[float, 'The fraction of members in a tournament, or kept by truncation.'] = 0.2,
        crossover: Annotated[str | Callable[..., ndarray] | Any, '"one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.'] = 'one_point',
        mutation: Annotated[str | Callable[..., ndarray] | Any | None, '"gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".'] = None,
        mutation_rate: Annotated[float | None, 'The fraction of genes that mutate. None is one gene per child for reset, else all.'] = None,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The scale of a mutation; may be a schedule.'] = 0.1,
        elitism: Annotated[float, 'The fraction of members, the fittest, that survive unchanged.'] = 0.1,
        init_std: Annotated[float, 'The standard deviation of the first generation, around 0 or x0.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            selection: "truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.
            selection_share: The fraction of members in a tournament, or kept by truncation.
            crossover: "one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.
            mutation: "gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".
            mutation_rate: The fraction of genes that mutate. None is one gene per child for reset, else all.
            sigma: The scale of a mutation; may be a schedule.
            elitism: The fraction of members, the fittest, that survive unchanged.
            init_std: The standard deviation of the first generation, around 0 or x0.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class HERSignature(Agent):
    model_class: Any
    """An off-policy algorithm, such as SAC or TQC. All of its settings apply too."""
    n_sampled_goal: int
    """Transitions with a new goal for each with the real one."""
    goal_selection_strategy: Literal['future', 'final', 'episode'] | Any
    """New goals are reached later in the episode, at its end, or anywhere in it."""
    copy_info_dict: bool
    """Keep each step's info for compute_reward."""
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """How far the target network moves in one update; 1 copies."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    target_update_interval: int
    """Transitions between updates of the target network."""
    exploration_fraction: float
    """The fraction of the run over which epsilon falls."""
    exploration_initial_eps: float
    """The initial epsilon: the probability of a random action."""
    exploration_final_eps: float
    """The final epsilon."""
    max_grad_norm: float | None
    """Gradients are clipped to this norm; None: never."""
    double_q: bool
    """The online network picks the next action, against overestimation."""
    dueling: bool
    """Learn a state value and advantages in separate heads."""
    prioritized_replay: bool
    """Replay transitions with a large TD error more often."""
    prioritized_replay_alpha: float
    """The priority exponent; 0 is uniform."""
    prioritized_replay_beta: float
    """The first importance-sampling exponent; ends at 1."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values, targets) -> loss; prioritised replay adds its weights as a third argument."""
    action_noise: Any
    """Noise on top of the policy's own."""
    ent_coef: str | float | Callable[[float], float] | Any
    """The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there."""
    policy_delay: int
    """Critic steps for each step of the actor and of the temperature."""
    target_entropy: Literal['auto'] | float
    """The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws after each update."""
    use_sde_at_warmup: bool
    """Warm up with gSDE rather than with uniform actions."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values, log_probs, ent_coef) -> loss."""
    target_policy_noise: float
    """The standard deviation of the target policy smoothing noise."""
    target_noise_clip: float
    """The limit on that noise."""
    top_quantiles_to_drop_per_net: int
    """The highest quantiles that targets leave out."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        model_class: Annotated[Any, 'An off-policy algorithm, such as SAC or TQC. All of its settings apply too.'] = ...,
        n_sampled_goal: Annotated[int, 'Transitions with a new goal for each with the real one.'] = 4,
        goal_selection_strategy: Annotated[Literal['future', 'final', 'episode'] | Any, 'New goals are reached later in the episode, at its end, or anywhere in it.'] = 'future',
        copy_info_dict: Annotated[bool, "Keep each step's info for compute_reward."] = False,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = ...,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = ...,
        tau: Annotated[float, 'How far the target network moves in one update; 1 copies.'] = ...,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = ...,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        target_update_interval: Annotated[int, 'Transitions between updates of the target network.'] = ...,
        exploration_fraction: Annotated[float, 'The fraction of the run over which epsilon falls.'] = ...,
        exploration_initial_eps: Annotated[float, 'The initial epsilon: the probability of a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'The final epsilon.'] = ...,
        max_grad_norm: Annotated[float | None, 'Gradients are clipped to this norm; None: never.'] = ...,
        double_q: Annotated[bool, 'The online network picks the next action, against overestimation.'] = False,
        dueling: Annotated[bool, 'Learn a state value and advantages in separate heads.'] = False,
        prioritized_replay: Annotated[bool, 'Replay transitions with a large TD error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'The priority exponent; 0 is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'The first importance-sampling exponent; ends at 1.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, targets) -> loss; prioritised replay adds its weights as a third argument.'] = ...,
        action_noise: Annotated[Any, "Noise on top of the policy's own."] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.'] = 'auto',
        policy_delay: Annotated[int, 'Critic steps for each step of the actor and of the temperature.'] = ...,
        target_entropy: Annotated[Literal['auto'] | float, 'The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.'] = 'auto',
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws after each update."] = -1,
        use_sde_at_warmup: Annotated[bool, 'Warm up with gSDE rather than with uniform actions.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, log_probs, ent_coef) -> loss.'] = ...,
        target_policy_noise: Annotated[float, 'The standard deviation of the target policy smoothing noise.'] = 0.2,
        target_noise_clip: Annotated[float, 'The limit on that noise.'] = 0.5,
        top_quantiles_to_drop_per_net: Annotated[int, 'The highest quantiles that targets leave out.'] = 2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Learns from sparse rewards by replaying episodes as if what they reached had been the goal.

        `HER(policy, env, model_class=SAC)` is a SAC, and the same as `SAC(..., replay_buffer_class=HerReplayBuffer)`.

        Args:
            model_class: An off-policy algorithm, such as SAC or TQC. All of its settings apply too.
            n_sampled_goal: Transitions with a new goal for each with the real one.
            goal_selection_strategy: New goals are reached later in the episode, at its end, or anywhere in it.
            copy_info_dict: Keep each step's info for compute_reward.
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: How far the target network moves in one update; 1 copies.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            target_update_interval: Transitions between updates of the target network.
            exploration_fraction: The fraction of the run over which epsilon falls.
            exploration_initial_eps: The initial epsilon: the probability of a random action.
            exploration_final_eps: The final epsilon.
            max_grad_norm: Gradients are clipped to this norm; None: never.
            double_q: The online network picks the next action, against overestimation.
            dueling: Learn a state value and advantages in separate heads.
            prioritized_replay: Replay transitions with a large TD error more often.
            prioritized_replay_alpha: The priority exponent; 0 is uniform.
            prioritized_replay_beta: The first importance-sampling exponent; ends at 1.
            critic_loss: (q_values, targets) -> loss; prioritised replay adds its weights as a third argument.
            action_noise: Noise on top of the policy's own.
            ent_coef: The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.
            policy_delay: Critic steps for each step of the actor and of the temperature.
            target_entropy: The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws after each update.
            use_sde_at_warmup: Warm up with gSDE rather than with uniform actions.
            actor_loss: (q_values, log_probs, ent_coef) -> loss.
            target_policy_noise: The standard deviation of the target policy smoothing noise.
            target_noise_clip: The limit on that noise.
            top_quantiles_to_drop_per_net: The highest quantiles that targets leave out.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MADDPGSignature(JointAgent):
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Joint steps that the replay buffer holds."""
    learning_starts: int
    """Steps of random play before the first gradient step."""
    batch_size: int
    """Joint steps in a minibatch."""
    gamma: float
    """The discount factor."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    train_freq: int
    """Steps of the batch of environments between updates."""
    gradient_steps: int
    """Gradient steps in each update."""
    n_steps: int
    """Number of steps in the n-step return."""
    max_grad_norm: float
    """Gradients are clipped to this norm."""
    sequence_length: int
    """With a memory, the length of the training sequences."""
    burn_in: int
    """With a memory, the earlier steps that only warm it up."""
    exploration_noise: float | Callable[[float], float] | Any
    """The noise's standard deviation on Box actions, scaled to [-1, 1]."""
    output_penalty: float
    """The weight of the actor's squared outputs in its loss."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.001,
        buffer_size: Annotated[int, 'Joint steps that the replay buffer holds.'] = 200000,
        learning_starts: Annotated[int, 'Steps of random play before the first gradient step.'] = 1000,
        batch_size: Annotated[int, 'Joint steps in a minibatch.'] = 256,
        gamma: Annotated[float, 'The discount factor.'] = 0.95,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.01,
        train_freq: Annotated[int, 'Steps of the batch of environments between updates.'] = 8,
        gradient_steps: Annotated[int, 'Gradient steps in each update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        max_grad_norm: Annotated[float, 'Gradients are clipped to this norm.'] = 10.0,
        sequence_length: Annotated[int, 'With a memory, the length of the training sequences.'] = 32,
        burn_in: Annotated[int, 'With a memory, the earlier steps that only warm it up.'] = 8,
        exploration_noise: Annotated[float | Callable[[float], float] | str | dict[str, float], "The noise's standard deviation on Box actions, scaled to [-1, 1]."] = 0.2,
        output_penalty: Annotated[float, "The weight of the actor's squared outputs in its loss."] = 0.001,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Each actor mu_i sees its own observation, and maximises a centralised critic Q_i(s, a_1, ..., a_N).

        Args:
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Joint steps that the replay buffer holds.
            learning_starts: Steps of random play before the first gradient step.
            batch_size: Joint steps in a minibatch.
            gamma: The discount factor.
            tau: The Polyak averaging coefficient of the target networks.
            train_freq: Steps of the batch of environments between updates.
            gradient_steps: Gradient steps in each update.
            n_steps: Number of steps in the n-step return.
            max_grad_norm: Gradients are clipped to this norm.
            sequence_length: With a memory, the length of the training sequences.
            burn_in: With a memory, the earlier steps that only warm it up.
            exploration_noise: The noise's standard deviation on Box actions, scaled to [-1, 1].
            output_penalty: The weight of the actor's squared outputs in its loss.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MAPElitesSignature(Search):
    population_size: int
    """Members in a generation."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    measures: Any
    """On an environment: (episode) -> numbers, or names such as "last_observation_0"."""
    cells: list[int] | Any
    """The archive's cells along each measure."""
    measure_ranges: list[tuple[float, float]] | None | Any
    """(low, high) for each measure. None widens the ranges to hold all members."""
    emitter: Literal['gaussian', 'line', 'cma-mae']
    """What makes new members."""
    sigma: float
    """The mutation scale, or CMA-MAE's initial step size."""
    line_sigma: float
    """The line emitter's noise along the line to a second elite."""
    n_emitters: int | None
    """CMA-MAE's emitters. None is one per 36 members."""
    archive_learning_rate: float
    """The learning rate of CMA-MAE's cell thresholds."""
    min_fitness: float | None
    """CMA-MAE's initial threshold. None is 0, or the first generation's worst if that is lower."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation.'] = 540,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        measures: Annotated[Any, 'On an environment: (episode) -> numbers, or names such as "last_observation_0".'] = None,
        cells: Annotated[Sequence[int], "The archive's cells along each measure."] = ...,
        measure_ranges: Annotated[Sequence[tuple[float, float]] | None, '(low, high) for each measure. None widens the ranges to hold all members.'] = None,
        emitter: Annotated[Literal['gaussian', 'line', 'cma-mae'], 'What makes new members.'] = 'gaussian',
        sigma: Annotated[float, "The mutation scale, or CMA-MAE's initial step size."] = 0.1,
        line_sigma: Annotated[float, "The line emitter's noise along the line to a second elite."] = 0.2,
        n_emitters: Annotated[int | None, "CMA-MAE's emitters. None is one per 36 members."] = None,
        archive_learning_rate: Annotated[float, "The learning rate of CMA-MAE's cell thresholds."] = 0.01,
        min_fitness: Annotated[float | None, "CMA-MAE's initial threshold. None is 0, or the first generation's worst if that is lower."] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Keeps the best member of each kind of behaviour in `archive`. The policy is the best of them all.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            measures: On an environment: (episode) -> numbers, or names such as "last_observation_0".
            cells: The archive's cells along each measure.
            measure_ranges: (low, high) for each measure. None widens the ranges to hold all members.
            emitter: What makes new members.
            sigma: The mutation scale, or CMA-MAE's initial step size.
            line_sigma: The line emitter's noise along the line to a second elite.
            n_emitters: CMA-MAE's emitters. None is one per 36 members.
            archive_learning_rate: The learning rate of CMA-MAE's cell thresholds.
            min_fitness: CMA-MAE's initial threshold. None is 0, or the first generation's worst if that is lower.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        population_size: Annotated[int, 'Members in a generation.'] = 540,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        measures: Annotated[Any, 'On an environment: (episode) -> numbers, or names such as "last_observation_0".'] = None,
        cells: Annotated[Sequence[int], "The archive's cells along each measure."] = ...,
        measure_ranges: Annotated[Sequence[tuple[float, float]] | None, '(low, high) for each measure. None widens the ranges to hold all members.'] = None,
        emitter: Annotated[Literal['gaussian', 'line', 'cma-mae'], 'What makes new members.'] = 'gaussian',
        sigma: Annotated[float, "The mutation scale, or CMA-MAE's initial step size."] = 0.1,
        line_sigma: Annotated[float, "The line emitter's noise along the line to a second elite."] = 0.2,
        n_emitters: Annotated[int | None, "CMA-MAE's emitters. None is one per 36 members."] = None,
        archive_learning_rate: Annotated[float, "The learning rate of CMA-MAE's cell thresholds."] = 0.01,
        min_fitness: Annotated[float | None, "CMA-MAE's initial threshold. None is 0, or the first generation's worst if that is lower."] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            population_size: Members in a generation.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            measures: On an environment: (episode) -> numbers, or names such as "last_observation_0".
            cells: The archive's cells along each measure.
            measure_ranges: (low, high) for each measure. None widens the ranges to hold all members.
            emitter: What makes new members.
            sigma: The mutation scale, or CMA-MAE's initial step size.
            line_sigma: The line emitter's noise along the line to a second elite.
            n_emitters: CMA-MAE's emitters. None is one per 36 members.
            archive_learning_rate: The learning rate of CMA-MAE's cell thresholds.
            min_fitness: CMA-MAE's initial threshold. None is 0, or the first generation's worst if that is lower.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class PBTSignature(Agent):
    model_class: Any
    """The members' algorithm. All of its settings apply too."""
    population_size: int
    """Members that train side by side."""
    search_space: dict[str, tuple[float, float]]
    """(low, high) for each setting that is searched."""
    perturbation_interval: int
    """Steps of each member between two comparisons."""
    exploit_share: float
    """The fraction of members, the worst, that copy one of the best."""
    resample_probability: float
    """The probability that a copy resamples a setting."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    def __init__(
        self,
        model_class: type[Agent] | str | None = None,
        env: Any = None,
        *,
        policy: str = 'MlpPolicy',
        settings: PBTSettings | None = None,
        population_size: Annotated[int, 'Members that train side by side.'] = 8,
        search_space: Annotated[dict[str, tuple[float, float]], '(low, high) for each setting that is searched.'] = ...,
        perturbation_interval: Annotated[int, 'Steps of each member between two comparisons.'] = 5000,
        exploit_share: Annotated[float, 'The fraction of members, the worst, that copy one of the best.'] = 0.25,
        resample_probability: Annotated[float, 'The probability that a copy resamples a setting.'] = 0.25,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
        **settings_of_the_algorithm: Any,
    ) -> None:
        """Trains agents with different settings, and periodically replaces the worst by perturbed copies of the best.

        `PBT(PPO, env)` is a PPO with the best member's weights. A timestep is one step of one member.

        Args:
            model_class: The members' algorithm. All of its settings apply too.
            population_size: Members that train side by side.
            search_space: (low, high) for each setting that is searched.
            perturbation_interval: Steps of each member between two comparisons.
            exploit_share: The fraction of members, the worst, that copy one of the best.
            resample_probability: The probability that a copy resamples a setting.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """

class PGPESignature(Search):
    population_size: int
    """Members in a generation, in pairs."""
    episodes_per_member: int
    """Episodes whose mean return is a member's fitness."""
    fitness_steps: int | None
    """Members play at most this many steps of an episode. Evaluations play all of it."""
    common_seeds: bool
    """All members of a generation play episodes with the same seeds."""
    alive_bonus: float
    """Subtracted from each step's reward in the fitness."""
    sample_actions: bool
    """Sample discrete actions from the softmax instead of the argmax."""
    learning_rate: float | Callable[[float], float] | Any
    """ClipUp's step size for the mean; may be a schedule."""
    max_speed: float | Callable[[float], float] | Any
    """ClipUp's limit on the norm of a step; may be a schedule."""
    momentum: float
    """ClipUp's momentum coefficient."""
    sigma: float
    """The initial standard deviation."""
    sigma_learning_rate: float
    """The standard deviations' step size."""
    max_sigma_change: float
    """The largest relative change of a standard deviation in one step."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Members in a generation, in pairs.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "ClipUp's step size for the mean; may be a schedule."] = 0.075,
        max_speed: Annotated[float | Callable[[float], float] | str | dict[str, float], "ClipUp's limit on the norm of a step; may be a schedule."] = 0.15,
        momentum: Annotated[float, "ClipUp's momentum coefficient."] = 0.9,
        sigma: Annotated[float, 'The initial standard deviation.'] = 0.1,
        sigma_learning_rate: Annotated[float, "The standard deviations' step size."] = 0.1,
        max_sigma_change: Annotated[float, 'The largest relative change of a standard deviation in one step.'] = 0.2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Evolution strategies that also learn a standard deviation for each parameter, which `spread` holds.

        Args:
            population_size: Members in a generation, in pairs.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            learning_rate: ClipUp's step size for the mean; may be a schedule.
            max_speed: ClipUp's limit on the norm of a step; may be a schedule.
            momentum: ClipUp's momentum coefficient.
            sigma: The initial standard deviation.
            sigma_learning_rate: The standard deviations' step size.
            max_sigma_change: The largest relative change of a standard deviation in one step.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...
    @overload
    @classmethod
    def from_function(
        cls,
        f: Callable[[ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        population_size: Annotated[int, 'Members in a generation, in pairs.'] = 64,
        episodes_per_member: Annotated[int, "Episodes whose mean return is a member's fitness."] = 1,
        fitness_steps: Annotated[int | None, 'Members play at most this many steps of an episode. Evaluations play all of it.'] = None,
        common_seeds: Annotated[bool, 'All members of a generation play episodes with the same seeds.'] = True,
        alive_bonus: Annotated[float, "Subtracted from each step's reward in the fitness."] = 0.0,
        sample_actions: Annotated[bool, 'Sample discrete actions from the softmax instead of the argmax.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "ClipUp's step size for the mean; may be a schedule."] = 0.075,
        max_speed: Annotated[float | Callable[[float], float] | str | dict[str, float], "ClipUp's limit on the norm of a step; may be a schedule."] = 0.15,
        momentum: Annotated[float, "ClipUp's momentum coefficient."] = 0.9,
        sigma: Annotated[float, 'The initial standard deviation.'] = 0.1,
        sigma_learning_rate: Annotated[float, "The standard deviations' step size."] = 0.1,
        max_sigma_change: Annotated[float, 'The largest relative change of a standard deviation in one step.'] = 0.2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> Self:
        """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

        `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
        `(low, high)`, each a number or an array. One evaluation is one timestep.

        Args:
            population_size: Members in a generation, in pairs.
            episodes_per_member: Episodes whose mean return is a member's fitness.
            fitness_steps: Members play at most this many steps of an episode. Evaluations play all of it.
            common_seeds: All members of a generation play episodes with the same seeds.
            alive_bonus: Subtracted from each step's reward in the fitness.
            sample_actions: Sample discrete actions from the softmax instead of the argmax.
            learning_rate: ClipUp's step size for the mean; may be a schedule.
            max_speed: ClipUp's limit on the norm of a step; may be a schedule.
            momentum: ClipUp's momentum coefficient.
            sigma: The initial standard deviation.
            sigma_learning_rate: The standard deviations' step size.
            max_sigma_change: The largest relative change of a standard deviation in one step.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class PPOSignature(OnPolicyAgent):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    gamma: float
    """The discount factor."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws once a rollout."""
    normalize_rewards: bool
    """Divide rewards by the return's standard deviation."""
    normalize_values: bool
    """Train the critic on standardised returns."""
    critic_loss: Callable[..., Tensor] | Any
    """(values, targets) -> loss."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    sequence_length: int | None
    """With a memory, the length of the training sequences. None is n_steps, up to batch_size."""
    ent_coef: float | Callable[[float], float] | Any
    """The weight of the entropy bonus; may be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """The weight of the critic's loss; may be a schedule."""
    max_grad_norm: float
    """Gradients are clipped to this norm."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    n_steps: int
    """Steps of each environment between two updates."""
    batch_size: int
    """Transitions in a minibatch."""
    n_epochs: int
    """Epochs, or passes over each rollout."""
    gae_lambda: float
    """GAE's lambda, which trades bias (0) against variance (1)."""
    clip_range: float | Callable[[float], float] | Any
    """The probability ratio is clipped to 1 ± this; may be a schedule."""
    clip_range_vf: float | Callable[[float], float] | None | Any
    """Clips the change in each value too, in units of reward."""
    normalize_advantage: bool
    """Standardise the advantages of each minibatch."""
    target_kl: float | None
    """End an update early when the KL divergence exceeds 1.5 times this."""
    actor_loss: Callable[..., Tensor] | Any
    """(log_probs, old_log_probs, advantages, clip_range) -> loss."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws once a rollout."] = -1,
        normalize_rewards: Annotated[bool, "Divide rewards by the return's standard deviation."] = False,
        normalize_values: Annotated[bool, 'Train the critic on standardised returns.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(values, targets) -> loss.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        sequence_length: Annotated[int | None, 'With a memory, the length of the training sequences. None is n_steps, up to batch_size.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'The weight of the entropy bonus; may be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], "The weight of the critic's loss; may be a schedule."] = 0.5,
        max_grad_norm: Annotated[float, 'Gradients are clipped to this norm.'] = 0.5,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0003,
        n_steps: Annotated[int, 'Steps of each environment between two updates.'] = 2048,
        batch_size: Annotated[int, 'Transitions in a minibatch.'] = 64,
        n_epochs: Annotated[int, 'Epochs, or passes over each rollout.'] = 10,
        gae_lambda: Annotated[float, "GAE's lambda, which trades bias (0) against variance (1)."] = 0.95,
        clip_range: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The probability ratio is clipped to 1 ± this; may be a schedule.'] = 0.2,
        clip_range_vf: Annotated[float | Callable[[float], float] | str | dict[str, float] | None, 'Clips the change in each value too, in units of reward.'] = None,
        normalize_advantage: Annotated[bool, 'Standardise the advantages of each minibatch.'] = True,
        target_kl: Annotated[float | None, 'End an update early when the KL divergence exceeds 1.5 times this.'] = None,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(log_probs, old_log_probs, advantages, clip_range) -> loss.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Alternates between collecting a rollout and optimising the clipped surrogate objective on it.

        Each of the `n_envs` environments runs the policy for `n_steps`. The rollout stores each step's observation, action,
        log-probability, reward and next observation, and whether the episode ended. `update` uses it and then discards it.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            gamma: The discount factor.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws once a rollout.
            normalize_rewards: Divide rewards by the return's standard deviation.
            normalize_values: Train the critic on standardised returns.
            critic_loss: (values, targets) -> loss.
            rollout_buffer_class: Your own subclass of RolloutBuffer.
            rollout_buffer_kwargs: Keywords for that class.
            sequence_length: With a memory, the length of the training sequences. None is n_steps, up to batch_size.
            ent_coef: The weight of the entropy bonus; may be a schedule.
            vf_coef: The weight of the critic's loss; may be a schedule.
            max_grad_norm: Gradients are clipped to this norm.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            n_steps: Steps of each environment between two updates.
            batch_size: Transitions in a minibatch.
            n_epochs: Epochs, or passes over each rollout.
            gae_lambda: GAE's lambda, which trades bias (0) against variance (1).
            clip_range: The probability ratio is clipped to 1 ± this; may be a schedule.
            clip_range_vf: Clips the change in each value too, in units of reward.
            normalize_advantage: Standardise the advantages of each minibatch.
            target_kl: End an update early when the KL divergence exceeds 1.5 times this.
            actor_loss: (log_probs, old_log_probs, advantages, clip_range) -> loss.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class RecurrentPPOSignature(PPO):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    gamma: float
    """The discount factor."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws once a rollout."""
    normalize_rewards: bool
    """Divide rewards by the return's standard deviation."""
    normalize_values: bool
    """Train the critic on standardised returns."""
    critic_loss: Callable[..., Tensor] | Any
    """(values, targets) -> loss."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    sequence_length: int | None
    """With a memory, the length of the training sequences. None is n_steps, up to batch_size."""
    ent_coef: float | Callable[[float], float] | Any
    """The weight of the entropy bonus; may be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """The weight of the critic's loss; may be a schedule."""
    max_grad_norm: float
    """Gradients are clipped to this norm."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    n_steps: int
    """Steps of each environment between two updates."""
    batch_size: int
    """Transitions in a minibatch."""
    n_epochs: int
    """Epochs, or passes over each rollout."""
    gae_lambda: float
    """GAE's lambda, which trades bias (0) against variance (1)."""
    clip_range: float | Callable[[float], float] | Any
    """The probability ratio is clipped to 1 ± this; may be a schedule."""
    clip_range_vf: float | Callable[[float], float] | None | Any
    """Clips the change in each value too, in units of reward."""
    normalize_advantage: bool
    """Standardise the advantages of each minibatch."""
    target_kl: float | None
    """End an update early when the KL divergence exceeds 1.5 times this."""
    actor_loss: Callable[..., Tensor] | Any
    """(log_probs, old_log_probs, advantages, clip_range) -> loss."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws once a rollout."] = -1,
        normalize_rewards: Annotated[bool, "Divide rewards by the return's standard deviation."] = False,
        normalize_values: Annotated[bool, 'Train the critic on standardised returns.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(values, targets) -> loss.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        sequence_length: Annotated[int | None, 'With a memory, the length of the training sequences. None is n_steps, up to batch_size.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'The weight of the entropy bonus; may be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], "The weight of the critic's loss; may be a schedule."] = 0.5,
        max_grad_norm: Annotated[float, 'Gradients are clipped to this norm.'] = 0.5,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0003,
        n_steps: Annotated[int, 'Steps of each environment between two updates.'] = 128,
        batch_size: Annotated[int, 'Transitions in a minibatch.'] = 128,
        n_epochs: Annotated[int, 'Epochs, or passes over each rollout.'] = 10,
        gae_lambda: Annotated[float, "GAE's lambda, which trades bias (0) against variance (1)."] = 0.95,
        clip_range: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The probability ratio is clipped to 1 ± this; may be a schedule.'] = 0.2,
        clip_range_vf: Annotated[float | Callable[[float], float] | str | dict[str, float] | None, 'Clips the change in each value too, in units of reward.'] = None,
        normalize_advantage: Annotated[bool, 'Standardise the advantages of each minibatch.'] = True,
        target_kl: Annotated[float | None, 'End an update early when the KL divergence exceeds 1.5 times this.'] = None,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(log_probs, old_log_probs, advantages, clip_range) -> loss.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """PPO with an LSTM in the actor and another in the critic. Give `predict` the state that it returned last.

        The rollout also stores the LSTMs' states. Minibatches hold sequences of consecutive steps, each of which starts
        from its stored state, and the gradient is backpropagated through time within each sequence.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            gamma: The discount factor.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws once a rollout.
            normalize_rewards: Divide rewards by the return's standard deviation.
            normalize_values: Train the critic on standardised returns.
            critic_loss: (values, targets) -> loss.
            rollout_buffer_class: Your own subclass of RolloutBuffer.
            rollout_buffer_kwargs: Keywords for that class.
            sequence_length: With a memory, the length of the training sequences. None is n_steps, up to batch_size.
            ent_coef: The weight of the entropy bonus; may be a schedule.
            vf_coef: The weight of the critic's loss; may be a schedule.
            max_grad_norm: Gradients are clipped to this norm.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            n_steps: Steps of each environment between two updates.
            batch_size: Transitions in a minibatch.
            n_epochs: Epochs, or passes over each rollout.
            gae_lambda: GAE's lambda, which trades bias (0) against variance (1).
            clip_range: The probability ratio is clipped to 1 ± this; may be a schedule.
            clip_range_vf: Clips the change in each value too, in units of reward.
            normalize_advantage: Standardise the advantages of each minibatch.
            target_kl: End an update early when the KL divergence exceeds 1.5 times this.
            actor_loss: (log_probs, old_log_probs, advantages, clip_range) -> loss.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MaskablePPOSignature(PPO):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    gamma: float
    """The discount factor."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws once a rollout."""
    normalize_rewards: bool
    """Divide rewards by the return's standard deviation."""
    normalize_values: bool
    """Train the critic on standardised returns."""
    critic_loss: Callable[..., Tensor] | Any
    """(values, targets) -> loss."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    sequence_length: int | None
    """With a memory, the length of the training sequences. None is n_steps, up to batch_size."""
    ent_coef: float | Callable[[float], float] | Any
    """The weight of the entropy bonus; may be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """The weight of the critic's loss; may be a schedule."""
    max_grad_norm: float
    """Gradients are clipped to this norm."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    n_steps: int
    """Steps of each environment between two updates."""
    batch_size: int
    """Transitions in a minibatch."""
    n_epochs: int
    """Epochs, or passes over each rollout."""
    gae_lambda: float
    """GAE's lambda, which trades bias (0) against variance (1)."""
    clip_range: float | Callable[[float], float] | Any
    """The probability ratio is clipped to 1 ± this; may be a schedule."""
    clip_range_vf: float | Callable[[float], float] | None | Any
    """Clips the change in each value too, in units of reward."""
    normalize_advantage: bool
    """Standardise the advantages of each minibatch."""
    target_kl: float | None
    """End an update early when the KL divergence exceeds 1.5 times this."""
    actor_loss: Callable[..., Tensor] | Any
    """(log_probs, old_log_probs, advantages, clip_range) -> loss."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws once a rollout."] = -1,
        normalize_rewards: Annotated[bool, "Divide rewards by the return's standard deviation."] = False,
        normalize_values: Annotated[bool, 'Train the critic on standardised returns.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(values, targets) -> loss.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        sequence_length: Annotated[int | None, 'With a memory, the length of the training sequences. None is n_steps, up to batch_size.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'The weight of the entropy bonus; may be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], "The weight of the critic's loss; may be a schedule."] = 0.5,
        max_grad_norm: Annotated[float, 'Gradients are clipped to this norm.'] = 0.5,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0003,
        n_steps: Annotated[int, 'Steps of each environment between two updates.'] = 2048,
        batch_size: Annotated[int, 'Transitions in a minibatch.'] = 64,
        n_epochs: Annotated[int, 'Epochs, or passes over each rollout.'] = 10,
        gae_lambda: Annotated[float, "GAE's lambda, which trades bias (0) against variance (1)."] = 0.95,
        clip_range: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The probability ratio is clipped to 1 ± this; may be a schedule.'] = 0.2,
        clip_range_vf: Annotated[float | Callable[[float], float] | str | dict[str, float] | None, 'Clips the change in each value too, in units of reward.'] = None,
        normalize_advantage: Annotated[bool, 'Standardise the advantages of each minibatch.'] = True,
        target_kl: Annotated[float | None, 'End an update early when the KL divergence exceeds 1.5 times this.'] = None,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(log_probs, old_log_probs, advantages, clip_range) -> loss.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """PPO in which a masked action has probability zero, both when acting and in the loss.

        PPO itself already obeys masks. This class adds `use_masking`, and warns if the environment gives no masks.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            gamma: The discount factor.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws once a rollout.
            normalize_rewards: Divide rewards by the return's standard deviation.
            normalize_values: Train the critic on standardised returns.
            critic_loss: (values, targets) -> loss.
            rollout_buffer_class: Your own subclass of RolloutBuffer.
            rollout_buffer_kwargs: Keywords for that class.
            sequence_length: With a memory, the length of the training sequences. None is n_steps, up to batch_size.
            ent_coef: The weight of the entropy bonus; may be a schedule.
            vf_coef: The weight of the critic's loss; may be a schedule.
            max_grad_norm: Gradients are clipped to this norm.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            n_steps: Steps of each environment between two updates.
            batch_size: Transitions in a minibatch.
            n_epochs: Epochs, or passes over each rollout.
            gae_lambda: GAE's lambda, which trades bias (0) against variance (1).
            clip_range: The probability ratio is clipped to 1 ± this; may be a schedule.
            clip_range_vf: Clips the change in each value too, in units of reward.
            normalize_advantage: Standardise the advantages of each minibatch.
            target_kl: End an update early when the KL divergence exceeds 1.5 times this.
            actor_loss: (log_probs, old_log_probs, advantages, clip_range) -> loss.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class QMIXSignature(JointAgent):
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Joint steps that the replay buffer holds."""
    learning_starts: int
    """Steps of random play before the first gradient step."""
    batch_size: int
    """Joint steps in a minibatch."""
    gamma: float
    """The discount factor."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    train_freq: int
    """Steps of the batch of environments between updates."""
    gradient_steps: int
    """Gradient steps in each update."""
    n_steps: int
    """Number of steps in the n-step return."""
    max_grad_norm: float
    """Gradients are clipped to this norm."""
    sequence_length: int
    """With a memory, the length of the training sequences."""
    burn_in: int
    """With a memory, the earlier steps that only warm it up."""
    mixer: Literal['qmix', 'vdn']
    """"vdn" simply adds the agents' values."""
    mixer_size: int
    """The width of the mixing network."""
    hypernet_size: int
    """The width of the hypernetworks."""
    dueling: bool
    """Learn a state value and advantages in separate heads."""
    exploration_fraction: float
    """The fraction of the run over which epsilon decays."""
    exploration_initial_eps: float
    """The initial probability of a random action."""
    exploration_final_eps: float
    """The final probability of a random action."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0005,
        buffer_size: Annotated[int, 'Joint steps that the replay buffer holds.'] = 200000,
        learning_starts: Annotated[int, 'Steps of random play before the first gradient step.'] = 1000,
        batch_size: Annotated[int, 'Joint steps in a minibatch.'] = 256,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.01,
        train_freq: Annotated[int, 'Steps of the batch of environments between updates.'] = 8,
        gradient_steps: Annotated[int, 'Gradient steps in each update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        max_grad_norm: Annotated[float, 'Gradients are clipped to this norm.'] = 10.0,
        sequence_length: Annotated[int, 'With a memory, the length of the training sequences.'] = 32,
        burn_in: Annotated[int, 'With a memory, the earlier steps that only warm it up.'] = 8,
        mixer: Annotated[Literal['qmix', 'vdn'], '"vdn" simply adds the agents\' values.'] = 'qmix',
        mixer_size: Annotated[int, 'The width of the mixing network.'] = 32,
        hypernet_size: Annotated[int, 'The width of the hypernetworks.'] = 64,
        dueling: Annotated[bool, 'Learn a state value and advantages in separate heads.'] = False,
        exploration_fraction: Annotated[float, 'The fraction of the run over which epsilon decays.'] = 0.1,
        exploration_initial_eps: Annotated[float, 'The initial probability of a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'The final probability of a random action.'] = 0.05,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Each agent has a Q-network, and a mixer combines their values into Q_tot, which learns from the mean reward.

        Args:
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Joint steps that the replay buffer holds.
            learning_starts: Steps of random play before the first gradient step.
            batch_size: Joint steps in a minibatch.
            gamma: The discount factor.
            tau: The Polyak averaging coefficient of the target networks.
            train_freq: Steps of the batch of environments between updates.
            gradient_steps: Gradient steps in each update.
            n_steps: Number of steps in the n-step return.
            max_grad_norm: Gradients are clipped to this norm.
            sequence_length: With a memory, the length of the training sequences.
            burn_in: With a memory, the earlier steps that only warm it up.
            mixer: "vdn" simply adds the agents' values.
            mixer_size: The width of the mixing network.
            hypernet_size: The width of the hypernetworks.
            dueling: Learn a state value and advantages in separate heads.
            exploration_fraction: The fraction of the run over which epsilon decays.
            exploration_initial_eps: The initial probability of a random action.
            exploration_final_eps: The final probability of a random action.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class QRDQNSignature(DQN):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """How far the target network moves in one update; 1 copies."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    target_update_interval: int
    """Transitions between updates of the target network."""
    exploration_fraction: float
    """The fraction of the run over which epsilon falls."""
    exploration_initial_eps: float
    """The initial epsilon: the probability of a random action."""
    exploration_final_eps: float
    """The final epsilon."""
    max_grad_norm: float | None
    """Gradients are clipped to this norm; None: never."""
    double_q: bool
    """The online network picks the next action, against overestimation."""
    dueling: bool
    """Learn a state value and advantages in separate heads."""
    prioritized_replay: bool
    """Replay transitions with a large TD error more often."""
    prioritized_replay_alpha: float
    """The priority exponent; 0 is uniform."""
    prioritized_replay_beta: float
    """The first importance-sampling exponent; ends at 1."""
    critic_loss: Callable[..., Tensor] | Any
    """(quantiles, targets) -> loss, which is then multiplied by the number of quantiles."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 5e-05,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 32,
        tau: Annotated[float, 'How far the target network moves in one update; 1 copies.'] = 1.0,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 4,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        target_update_interval: Annotated[int, 'Transitions between updates of the target network.'] = 10000,
        exploration_fraction: Annotated[float, 'The fraction of the run over which epsilon falls.'] = 0.005,
        exploration_initial_eps: Annotated[float, 'The initial epsilon: the probability of a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'The final epsilon.'] = 0.01,
        max_grad_norm: Annotated[float | None, 'Gradients are clipped to this norm; None: never.'] = None,
        double_q: Annotated[bool, 'The online network picks the next action, against overestimation.'] = False,
        dueling: Annotated[bool, 'Learn a state value and advantages in separate heads.'] = False,
        prioritized_replay: Annotated[bool, 'Replay transitions with a large TD error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'The priority exponent; 0 is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'The first importance-sampling exponent; ends at 1.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(quantiles, targets) -> loss, which is then multiplied by the number of quantiles.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """DQN that learns the distribution of each action's return, and acts on its mean.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: How far the target network moves in one update; 1 copies.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            target_update_interval: Transitions between updates of the target network.
            exploration_fraction: The fraction of the run over which epsilon falls.
            exploration_initial_eps: The initial epsilon: the probability of a random action.
            exploration_final_eps: The final epsilon.
            max_grad_norm: Gradients are clipped to this norm; None: never.
            double_q: The online network picks the next action, against overestimation.
            dueling: Learn a state value and advantages in separate heads.
            prioritized_replay: Replay transitions with a large TD error more often.
            prioritized_replay_alpha: The priority exponent; 0 is uniform.
            prioritized_replay_beta: The first importance-sampling exponent; ends at 1.
            critic_loss: (quantiles, targets) -> loss, which is then multiplied by the number of quantiles.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class SACSignature(OffPolicyAgent):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    action_noise: Any
    """Noise on top of the policy's own."""
    ent_coef: str | float | Callable[[float], float] | Any
    """The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there."""
    policy_delay: int
    """Critic steps for each step of the actor and of the temperature."""
    target_entropy: Literal['auto'] | float
    """The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws after each update."""
    use_sde_at_warmup: bool
    """Warm up with gSDE rather than with uniform actions."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values, log_probs, ent_coef) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values [critics, batch], targets) -> loss, of which SAC takes half."""
    target_update_interval: int
    """Gradient steps between updates of the target critics."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0003,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 256,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.005,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 1,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        action_noise: Annotated[Any, "Noise on top of the policy's own."] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.'] = 'auto',
        policy_delay: Annotated[int, 'Critic steps for each step of the actor and of the temperature.'] = 1,
        target_entropy: Annotated[Literal['auto'] | float, 'The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.'] = 'auto',
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws after each update."] = -1,
        use_sde_at_warmup: Annotated[bool, 'Warm up with gSDE rather than with uniform actions.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, log_probs, ent_coef) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values [critics, batch], targets) -> loss, of which SAC takes half.'] = ...,
        target_update_interval: Annotated[int, 'Gradient steps between updates of the target critics.'] = 1,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """A stochastic actor maximises the return plus its own entropy, weighted by a temperature that is learned too.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: The Polyak averaging coefficient of the target networks.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            action_noise: Noise on top of the policy's own.
            ent_coef: The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.
            policy_delay: Critic steps for each step of the actor and of the temperature.
            target_entropy: The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws after each update.
            use_sde_at_warmup: Warm up with gSDE rather than with uniform actions.
            actor_loss: (q_values, log_probs, ent_coef) -> loss.
            critic_loss: (q_values [critics, batch], targets) -> loss, of which SAC takes half.
            target_update_interval: Gradient steps between updates of the target critics.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TD3Signature(OffPolicyAgent):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(q_values [critics, batch], targets) -> loss."""
    action_noise: Any
    """NormalActionNoise or OrnsteinUhlenbeckActionNoise."""
    policy_delay: int
    """Critic steps for each step of the actor and the targets."""
    target_policy_noise: float
    """The standard deviation of the target policy smoothing noise."""
    target_noise_clip: float
    """The limit on that noise."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.001,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 256,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.005,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 1,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(q_values [critics, batch], targets) -> loss.'] = ...,
        action_noise: Annotated[Any, 'NormalActionNoise or OrnsteinUhlenbeckActionNoise.'] = None,
        policy_delay: Annotated[int, 'Critic steps for each step of the actor and the targets.'] = 2,
        target_policy_noise: Annotated[float, 'The standard deviation of the target policy smoothing noise.'] = 0.2,
        target_noise_clip: Annotated[float, 'The limit on that noise.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """DDPG with clipped double Q-learning, delayed policy updates and target policy smoothing.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: The Polyak averaging coefficient of the target networks.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            actor_loss: (q_values) -> loss.
            critic_loss: (q_values [critics, batch], targets) -> loss.
            action_noise: NormalActionNoise or OrnsteinUhlenbeckActionNoise.
            policy_delay: Critic steps for each step of the actor and the targets.
            target_policy_noise: The standard deviation of the target policy smoothing noise.
            target_noise_clip: The limit on that noise.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TQCSignature(SAC):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    learning_rate: float | Callable[[float], float] | Any
    """Adam's step size, or a schedule of the progress remaining."""
    buffer_size: int
    """Transitions that the replay buffer keeps."""
    learning_starts: int
    """Transitions collected before the first gradient step."""
    batch_size: int
    """Transitions in a gradient step."""
    tau: float
    """The Polyak averaging coefficient of the target networks."""
    gamma: float
    """The discount factor."""
    gradient_steps: int
    """Gradient steps in each update; -1 takes one for each new transition."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """HerReplayBuffer, or your own subclass of ReplayBuffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    optimize_memory_usage: bool
    """No effect: each observation is always stored once."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Steps of the batch of environments between updates, or (n, "episode")."""
    normalize_rewards: bool
    """Scale rewards by the standard deviation of the discounted return."""
    explorer: Any
    """(agent, actions, masks, slots) -> the actions to try."""
    sequence_length: int
    """With a memory, the length of backpropagation through time."""
    burn_in: int
    """With a memory, the burn-in steps that only initialise its state."""
    action_noise: Any
    """Noise on top of the policy's own."""
    ent_coef: str | float | Callable[[float], float] | Any
    """The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there."""
    policy_delay: int
    """Critic steps for each step of the actor and of the temperature."""
    target_entropy: Literal['auto'] | float
    """The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws after each update."""
    use_sde_at_warmup: bool
    """Warm up with gSDE rather than with uniform actions."""
    actor_loss: Callable[..., Tensor] | Any
    """(q_values, log_probs, ent_coef) -> loss."""
    critic_loss: Callable[..., Tensor] | Any
    """(quantiles [critics, batch, n], targets [batch, m]) -> loss."""
    target_update_interval: int
    """Gradient steps between updates of the target critics."""
    top_quantiles_to_drop_per_net: int
    """The highest quantiles that targets leave out."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Adam's step size, or a schedule of the progress remaining."] = 0.0003,
        buffer_size: Annotated[int, 'Transitions that the replay buffer keeps.'] = 1000000,
        learning_starts: Annotated[int, 'Transitions collected before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Transitions in a gradient step.'] = 256,
        tau: Annotated[float, 'The Polyak averaging coefficient of the target networks.'] = 0.005,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        gradient_steps: Annotated[int, 'Gradient steps in each update; -1 takes one for each new transition.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'HerReplayBuffer, or your own subclass of ReplayBuffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        optimize_memory_usage: Annotated[bool, 'No effect: each observation is always stored once.'] = False,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Steps of the batch of environments between updates, or (n, "episode").'] = 1,
        normalize_rewards: Annotated[bool, 'Scale rewards by the standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, '(agent, actions, masks, slots) -> the actions to try.'] = None,
        sequence_length: Annotated[int, 'With a memory, the length of backpropagation through time.'] = 32,
        burn_in: Annotated[int, 'With a memory, the burn-in steps that only initialise its state.'] = 8,
        action_noise: Annotated[Any, "Noise on top of the policy's own."] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.'] = 'auto',
        policy_delay: Annotated[int, 'Critic steps for each step of the actor and of the temperature.'] = 1,
        target_entropy: Annotated[Literal['auto'] | float, 'The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.'] = 'auto',
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws after each update."] = -1,
        use_sde_at_warmup: Annotated[bool, 'Warm up with gSDE rather than with uniform actions.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, '(q_values, log_probs, ent_coef) -> loss.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(quantiles [critics, batch, n], targets [batch, m]) -> loss.'] = ...,
        target_update_interval: Annotated[int, 'Gradient steps between updates of the target critics.'] = 1,
        top_quantiles_to_drop_per_net: Annotated[int, 'The highest quantiles that targets leave out.'] = 2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """SAC whose critics learn distributions of returns. Dropping the top quantiles controls overestimation.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            learning_rate: Adam's step size, or a schedule of the progress remaining.
            buffer_size: Transitions that the replay buffer keeps.
            learning_starts: Transitions collected before the first gradient step.
            batch_size: Transitions in a gradient step.
            tau: The Polyak averaging coefficient of the target networks.
            gamma: The discount factor.
            gradient_steps: Gradient steps in each update; -1 takes one for each new transition.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: HerReplayBuffer, or your own subclass of ReplayBuffer.
            replay_buffer_kwargs: Keywords for that class.
            optimize_memory_usage: No effect: each observation is always stored once.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            train_freq: Steps of the batch of environments between updates, or (n, "episode").
            normalize_rewards: Scale rewards by the standard deviation of the discounted return.
            explorer: (agent, actions, masks, slots) -> the actions to try.
            sequence_length: With a memory, the length of backpropagation through time.
            burn_in: With a memory, the burn-in steps that only initialise its state.
            action_noise: Noise on top of the policy's own.
            ent_coef: The temperature alpha: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.
            policy_delay: Critic steps for each step of the actor and of the temperature.
            target_entropy: The target entropy; "auto" is -1 for each number in a Box, or a fraction of the maximum for Discrete.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws after each update.
            use_sde_at_warmup: Warm up with gSDE rather than with uniform actions.
            actor_loss: (q_values, log_probs, ent_coef) -> loss.
            critic_loss: (quantiles [critics, batch, n], targets [batch, m]) -> loss.
            target_update_interval: Gradient steps between updates of the target critics.
            top_quantiles_to_drop_per_net: The highest quantiles that targets leave out.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TRPOSignature(OnPolicyAgent):
    extra_loss: Any
    """(policy, batch) -> a term that is added to the loss."""
    curiosity: Any
    """A bonus for novelty: "icm", "rnd", "e3b", or a module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """The typical size of that bonus in each step; may be a schedule."""
    gamma: float
    """The discount factor."""
    use_sde: bool
    """Explore with gSDE's smooth, state-dependent noise."""
    sde_sample_freq: int
    """Steps between draws of gSDE's noise; -1 draws once a rollout."""
    normalize_rewards: bool
    """Divide rewards by the return's standard deviation."""
    normalize_values: bool
    """Train the critic on standardised returns."""
    critic_loss: Callable[..., Tensor] | Any
    """(values, targets) -> loss."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keywords for that class."""
    sequence_length: int | None
    """With a memory, the length of the training sequences. None is n_steps, up to batch_size."""
    learning_rate: float | Callable[[float], float] | Any
    """The critic's step size, or a schedule of the progress remaining."""
    n_steps: int
    """Steps of each environment between two updates."""
    batch_size: int
    """Transitions in one of the critic's minibatches."""
    n_critic_updates: int
    """The critic's passes over each rollout."""
    gae_lambda: float
    """GAE's lambda, which trades bias (0) against variance (1)."""
    normalize_advantage: bool
    """Standardise the advantages of each rollout."""
    target_kl: float
    """The limit on an update's KL divergence."""
    cg_max_steps: int
    """Iterations of the conjugate gradient method."""
    cg_damping: float
    """Added to the diagonal of the Fisher matrix."""
    line_search_shrinking_factor: float
    """The line search's backtracking coefficient."""
    line_search_max_iter: int
    """Step sizes that the line search tries before it gives up."""
    sub_sampling_factor: int
    """The actor learns from one transition in this many."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, '(policy, batch) -> a term that is added to the loss.'] = None,
        curiosity: Annotated[Any, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'The typical size of that bonus in each step; may be a schedule.'] = 0.01,
        gamma: Annotated[float, 'The discount factor.'] = 0.99,
        use_sde: Annotated[bool, "Explore with gSDE's smooth, state-dependent noise."] = False,
        sde_sample_freq: Annotated[int, "Steps between draws of gSDE's noise; -1 draws once a rollout."] = -1,
        normalize_rewards: Annotated[bool, "Divide rewards by the return's standard deviation."] = False,
        normalize_values: Annotated[bool, 'Train the critic on standardised returns.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, '(values, targets) -> loss.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, 'Keywords for that class.'] = None,
        sequence_length: Annotated[int | None, 'With a memory, the length of the training sequences. None is n_steps, up to batch_size.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "The critic's step size, or a schedule of the progress remaining."] = 0.001,
        n_steps: Annotated[int, 'Steps of each environment between two updates.'] = 2048,
        batch_size: Annotated[int, "Transitions in one of the critic's minibatches."] = 128,
        n_critic_updates: Annotated[int, "The critic's passes over each rollout."] = 10,
        gae_lambda: Annotated[float, "GAE's lambda, which trades bias (0) against variance (1)."] = 0.95,
        normalize_advantage: Annotated[bool, 'Standardise the advantages of each rollout.'] = True,
        target_kl: Annotated[float, "The limit on an update's KL divergence."] = 0.01,
        cg_max_steps: Annotated[int, 'Iterations of the conjugate gradient method.'] = 15,
        cg_damping: Annotated[float, 'Added to the diagonal of the Fisher matrix.'] = 0.1,
        line_search_shrinking_factor: Annotated[float, "The line search's backtracking coefficient."] = 0.8,
        line_search_max_iter: Annotated[int, 'Step sizes that the line search tries before it gives up.'] = 10,
        sub_sampling_factor: Annotated[int, 'The actor learns from one transition in this many.'] = 1,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
    ) -> None:
        """Maximises the surrogate objective on each rollout, subject to a limit on the KL divergence from the old policy.

        Each of the `n_envs` environments runs the policy for `n_steps`. `update` uses those steps and then discards them.

        Args:
            extra_loss: (policy, batch) -> a term that is added to the loss.
            curiosity: A bonus for novelty: "icm", "rnd", "e3b", or a module.
            curiosity_coef: The typical size of that bonus in each step; may be a schedule.
            gamma: The discount factor.
            use_sde: Explore with gSDE's smooth, state-dependent noise.
            sde_sample_freq: Steps between draws of gSDE's noise; -1 draws once a rollout.
            normalize_rewards: Divide rewards by the return's standard deviation.
            normalize_values: Train the critic on standardised returns.
            critic_loss: (values, targets) -> loss.
            rollout_buffer_class: Your own subclass of RolloutBuffer.
            rollout_buffer_kwargs: Keywords for that class.
            sequence_length: With a memory, the length of the training sequences. None is n_steps, up to batch_size.
            learning_rate: The critic's step size, or a schedule of the progress remaining.
            n_steps: Steps of each environment between two updates.
            batch_size: Transitions in one of the critic's minibatches.
            n_critic_updates: The critic's passes over each rollout.
            gae_lambda: GAE's lambda, which trades bias (0) against variance (1).
            normalize_advantage: Standardise the advantages of each rollout.
            target_kl: The limit on an update's KL divergence.
            cg_max_steps: Iterations of the conjugate gradient method.
            cg_damping: Added to the diagonal of the Fisher matrix.
            line_search_shrinking_factor: The line search's backtracking coefficient.
            line_search_max_iter: Step sizes that the line search tries before it gives up.
            sub_sampling_factor: The actor learns from one transition in this many.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MultiAgentSignature(Agent):
    policies: Any
    """"shared", "independent" or {agent: policy}. None shares among agents of one name prefix and equal spaces."""
    per_policy: Any
    """Settings of single policies, with "algorithm" and "policy" among them."""
    opponents: Any
    """Policies that do not learn: "random", or a trained agent or its file, which stays frozen."""
    centralized_critic: bool
    """The critic of PPO or A2C sees the whole state (MAPPO)."""
    agent_ids: bool
    """Agents that share a policy also observe which of them they are."""
    self_play: bool
    """One policy plays itself, and is scored against random opponents."""
    pool_size: int
    """Earlier policies that self-play keeps as opponents."""
    pool_share: float
    """The fraction of self-play's games against an earlier policy."""
    pool_interval: int
    """Steps between two additions to that pool."""
    policy_kwargs: dict[str, Any] | None
    """Shape and parts of the networks."""
    seed: int | None
    """Seeds the agent's private random streams."""
    engine: Literal['auto', 'compiled', 'eager']
    """"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run."""
    precision: Literal['float32', 'bfloat16']
    """"bfloat16" runs convolutions with half the bits, which is faster on some processors."""
    verbose: int
    """1 prints the log tables while learning."""
    tensorboard_log: str | None | Any
    """A folder for TensorBoard, CSV and text logs."""
    stats_window_size: int
    """Episodes in the logged mean return."""
    n_workers: int
    """Processes that share the simulation; 1 is this process."""
    backend: Literal['process', 'ray']
    """"ray" runs the workers on a Ray cluster."""
    env_kwargs: dict[str, Any] | None
    """Keywords for an environment made from an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers for an environment made from an id: classes, dotted names or {name: keywords}."""
    max_episode_steps: int | None
    """A time limit for episodes, in place of an id's own."""
    frame_stack: int
    """How many recent observations the policy sees."""
    normalize_observations: bool
    """Standardise Box observations by running statistics."""
    rescale_actions: bool
    """The policy works in [-1, 1], which stands for a Box's bounds."""
    action_masking: bool
    """Obey the action masks that the environment gives."""
    def __init__(
        self,
        algorithm: type[Agent] | str,
        env: Any = None,
        *,
        policy: str = 'MlpPolicy',
        settings: TeamSettings | None = None,
        policies: Annotated[Any, '"shared", "independent" or {agent: policy}. None shares among agents of one name prefix and equal spaces.'] = None,
        per_policy: Annotated[Any, 'Settings of single policies, with "algorithm" and "policy" among them.'] = None,
        opponents: Annotated[Any, 'Policies that do not learn: "random", or a trained agent or its file, which stays frozen.'] = None,
        centralized_critic: Annotated[bool, 'The critic of PPO or A2C sees the whole state (MAPPO).'] = False,
        agent_ids: Annotated[bool, 'Agents that share a policy also observe which of them they are.'] = False,
        self_play: Annotated[bool, 'One policy plays itself, and is scored against random opponents.'] = False,
        pool_size: Annotated[int, 'Earlier policies that self-play keeps as opponents.'] = 8,
        pool_share: Annotated[float, "The fraction of self-play's games against an earlier policy."] = 0.5,
        pool_interval: Annotated[int, 'Steps between two additions to that pool.'] = 20000,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Shape and parts of the networks.'] = None,
        seed: Annotated[int | None, "Seeds the agent's private random streams."] = None,
        device: Annotated[str | Any, 'Where the networks live; "auto" takes a GPU only for large ones.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], '"eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], '"bfloat16" runs convolutions with half the bits, which is faster on some processors.'] = 'float32',
        verbose: Annotated[int, '1 prints the log tables while learning.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'A folder for TensorBoard, CSV and text logs.'] = None,
        stats_window_size: Annotated[int, 'Episodes in the logged mean return.'] = 100,
        n_envs: Annotated[int | None, 'Environments built from an id or a function.'] = None,
        n_workers: Annotated[int, 'Processes that share the simulation; 1 is this process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], '"ray" runs the workers on a Ray cluster.'] = 'process',
        env_kwargs: Annotated[dict[str, Any] | None, 'Keywords for an environment made from an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.'] = None,
        max_episode_steps: Annotated[int | None, "A time limit for episodes, in place of an id's own."] = None,
        frame_stack: Annotated[int, 'How many recent observations the policy sees.'] = 1,
        normalize_observations: Annotated[bool, 'Standardise Box observations by running statistics.'] = False,
        rescale_actions: Annotated[bool, "The policy works in [-1, 1], which stands for a Box's bounds."] = False,
        action_masking: Annotated[bool, 'Obey the action masks that the environment gives.'] = True,
        **settings_of_the_algorithm: Any,
    ) -> None:
        """A team of policies, each an ordinary agent of `algorithm`. Keywords other than those below go to it.

        `predict` takes `{agent: observation}` and returns `{agent: action}`; masks are by agent too. A timestep is one
        step of the environment: all agents' actions in a parallel one, one move in a turn-based one. The team's return
        is the mean over the agents that learn.

        Args:
            policies: "shared", "independent" or {agent: policy}. None shares among agents of one name prefix and equal spaces.
            per_policy: Settings of single policies, with "algorithm" and "policy" among them.
            opponents: Policies that do not learn: "random", or a trained agent or its file, which stays frozen.
            centralized_critic: The critic of PPO or A2C sees the whole state (MAPPO).
            agent_ids: Agents that share a policy also observe which of them they are.
            self_play: One policy plays itself, and is scored against random opponents.
            pool_size: Earlier policies that self-play keeps as opponents.
            pool_share: The fraction of self-play's games against an earlier policy.
            pool_interval: Steps between two additions to that pool.
            policy_kwargs: Shape and parts of the networks.
            seed: Seeds the agent's private random streams.
            device: Where the networks live; "auto" takes a GPU only for large ones.
            engine: "eager" runs plain PyTorch, for debugging; "compiled" compiles even the shortest run.
            precision: "bfloat16" runs convolutions with half the bits, which is faster on some processors.
            verbose: 1 prints the log tables while learning.
            tensorboard_log: A folder for TensorBoard, CSV and text logs.
            stats_window_size: Episodes in the logged mean return.
            n_envs: Environments built from an id or a function.
            n_workers: Processes that share the simulation; 1 is this process.
            backend: "ray" runs the workers on a Ray cluster.
            env_kwargs: Keywords for an environment made from an id.
            env_wrapper: Wrappers for an environment made from an id: classes, dotted names or {name: keywords}.
            max_episode_steps: A time limit for episodes, in place of an id's own.
            frame_stack: How many recent observations the policy sees.
            normalize_observations: Standardise Box observations by running statistics.
            rescale_actions: The policy works in [-1, 1], which stands for a Box's bounds.
            action_masking: Obey the action masks that the environment gives.
        """
