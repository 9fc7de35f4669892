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
from pearl_zoo.agent.offline import OfflineAgent
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.dqn import DQN
from pearl_zoo.algorithms.es import ES
from pearl_zoo.algorithms.ga import GeneticAlgorithm
from pearl_zoo.algorithms.pbt import PBTSettings
from pearl_zoo.algorithms.ppo import PPO
from pearl_zoo.algorithms.sac import SAC
from pearl_zoo.algorithms.td3 import TD3
from pearl_zoo.evolution.search import Search
from pearl_zoo.multiagent.game_agent import GameAgent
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
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    n_steps: int
    """Number of steps to run in each environment per update. The rollout size is n_steps times n_envs."""
    gamma: float
    """Discount factor for future rewards."""
    gae_lambda: float
    """Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    normalize_values: bool
    """Whether to standardise the returns that the critic is trained to predict."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer. None selects the standard buffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the rollout buffer's constructor."""
    sequence_length: int | None
    """Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller."""
    ent_coef: float | Callable[[float], float] | Any
    """Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """Weight of the value function (critic) loss in the total loss. It can be a schedule."""
    max_grad_norm: float
    """Maximum norm of the gradient. Larger gradients are scaled down to it."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    rms_prop_eps: float
    """Epsilon of the RMSprop optimiser, which is added to its denominator for numerical stability."""
    use_rms_prop: bool
    """Whether to use RMSprop instead of Adam. An optimizer_class in policy_kwargs takes precedence."""
    normalize_advantage: bool
    """Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the log-probabilities of the actions and their advantages, and returns a scalar tensor."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        n_steps: Annotated[int, 'Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.'] = 5,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gae_lambda: Annotated[float, 'Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.'] = 1.0,
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.'] = -1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        normalize_values: Annotated[bool, 'Whether to standardise the returns that the critic is trained to predict.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer. None selects the standard buffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the rollout buffer's constructor."] = None,
        sequence_length: Annotated[int | None, 'Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the value function (critic) loss in the total loss. It can be a schedule.'] = 0.5,
        max_grad_norm: Annotated[float, 'Maximum norm of the gradient. Larger gradients are scaled down to it.'] = 0.5,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0007,
        rms_prop_eps: Annotated[float, 'Epsilon of the RMSprop optimiser, which is added to its denominator for numerical stability.'] = 1e-05,
        use_rms_prop: Annotated[bool, 'Whether to use RMSprop instead of Adam. An optimizer_class in policy_kwargs takes precedence.'] = True,
        normalize_advantage: Annotated[bool, 'Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the log-probabilities of the actions and their advantages, and returns a scalar tensor.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Advantage actor-critic, which takes one gradient step on each short rollout and then discards the rollout.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            n_steps: Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.
            gamma: Discount factor for future rewards.
            gae_lambda: Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            normalize_values: Whether to standardise the returns that the critic is trained to predict.
            critic_loss: Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.
            rollout_buffer_class: Your own subclass of RolloutBuffer. None selects the standard buffer.
            rollout_buffer_kwargs: Keyword arguments for the rollout buffer's constructor.
            sequence_length: Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.
            ent_coef: Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.
            vf_coef: Weight of the value function (critic) loss in the total loss. It can be a schedule.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            rms_prop_eps: Epsilon of the RMSprop optimiser, which is added to its denominator for numerical stability.
            use_rms_prop: Whether to use RMSprop instead of Adam. An optimizer_class in policy_kwargs takes precedence.
            normalize_advantage: Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1.
            actor_loss: Loss function of the actor. It receives the log-probabilities of the actions and their advantages, and returns a scalar tensor.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class AdamESSignature(ES):
    population_size: int
    """Number of members (candidate solutions) in each generation."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate for the update of the policy's parameters. It can be a schedule."""
    sigma: float | Callable[[float], float] | Any
    """Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule."""
    antithetic: bool
    """Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update."""
    fitness_shaping: str | Callable[[ndarray], ndarray] | Any
    """Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights."""
    weight_decay: float
    """Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay."""
    zero_policy: bool
    """Whether to initialise the policy's last layer to zero."""
    beta1: float
    """Exponential decay rate of Adam's first moment estimate, the moving average of the gradient."""
    beta2: float
    """Exponential decay rate of Adam's second moment estimate, the moving average of the squared gradient."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate for the update of the policy's parameters. It can be a schedule."] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, 'Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.'] = 'rank',
        weight_decay: Annotated[float, 'Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Whether to initialise the policy's last layer to zero."] = False,
        beta1: Annotated[float, "Exponential decay rate of Adam's first moment estimate, the moving average of the gradient."] = 0.9,
        beta2: Annotated[float, "Exponential decay rate of Adam's second moment estimate, the moving average of the squared gradient."] = 0.999,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """ES with momentum, and with a step size that adapts to each parameter.

        The policy's parameters are theta. Each generation calls `ask`, scores every member by its mean episode return (or
        by the function that is optimised), and gives those scores, the fitness, to `tell`.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            learning_rate: Learning rate for the update of the policy's parameters. It can be a schedule.
            sigma: Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.
            antithetic: Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.
            fitness_shaping: Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.
            weight_decay: Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.
            zero_policy: Whether to initialise the policy's last layer to zero.
            beta1: Exponential decay rate of Adam's first moment estimate, the moving average of the gradient.
            beta2: Exponential decay rate of Adam's second moment estimate, the moving average of the squared gradient.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate for the update of the policy's parameters. It can be a schedule."] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, 'Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.'] = 'rank',
        weight_decay: Annotated[float, 'Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Whether to initialise the policy's last layer to zero."] = False,
        beta1: Annotated[float, "Exponential decay rate of Adam's first moment estimate, the moving average of the gradient."] = 0.9,
        beta2: Annotated[float, "Exponential decay rate of Adam's second moment estimate, the moving average of the squared gradient."] = 0.999,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            learning_rate: Learning rate for the update of the policy's parameters. It can be a schedule.
            sigma: Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.
            antithetic: Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.
            fitness_shaping: Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.
            weight_decay: Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.
            zero_policy: Whether to initialise the policy's last layer to zero.
            beta1: Exponential decay rate of Adam's first moment estimate, the moving average of the gradient.
            beta2: Exponential decay rate of Adam's second moment estimate, the moving average of the squared gradient.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class AlphaZeroSignature(GameAgent):
    eval_opponents: Any
    """Functions or built-in players that evaluation plays against, from each side in turn. They also decide which model is the best. With None, the opponent is "random"."""
    play_simulations: int
    """Number of simulations for each move in evaluation, in the arena and against a person. With 0, the network plays alone."""
    n_simulations: int
    """Number of simulations in the search for each move of self-play."""
    max_candidates: int
    """Number of moves at the root that are sampled for sequential halving (m in the paper)."""
    c_visit: float
    """The search weighs Q-values by (c_visit + the largest visit count) c_scale."""
    c_scale: float
    """Weight of the Q-values against the network's logits. See c_visit."""
    min_q_range: float
    """Smallest range of a position's Q-values that is rescaled to the range from 0 to 1. It keeps the search from magnifying noise between similar moves, and should be about the reward for a win."""
    random_move_rate: float
    """Fraction of the moves in self-play that are made at random, which varies the positions."""
    gamma: float
    """Discount factor for each move. Below 1, quick wins are preferred."""
    td_lambda: float
    """Lambda of the value target. With 1 the target is the game's outcome, and lower values mix in the search's values of the following positions."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    vf_coef: float
    """Weight of the value loss in the total loss."""
    buffer_size: int
    """Number of recent positions in the replay buffer."""
    batch_size: int
    """Number of positions in each minibatch."""
    train_freq: int
    """Number of moves, summed over all games, between two updates."""
    gradient_steps: int
    """Number of gradient steps in each update."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        eval_opponents: Annotated[Any, 'Functions or built-in players that evaluation plays against, from each side in turn. They also decide which model is the best. With None, the opponent is "random".'] = None,
        play_simulations: Annotated[int, 'Number of simulations for each move in evaluation, in the arena and against a person. With 0, the network plays alone.'] = 0,
        n_simulations: Annotated[int, 'Number of simulations in the search for each move of self-play.'] = 32,
        max_candidates: Annotated[int, 'Number of moves at the root that are sampled for sequential halving (m in the paper).'] = 16,
        c_visit: Annotated[float, 'The search weighs Q-values by (c_visit + the largest visit count) c_scale.'] = 50.0,
        c_scale: Annotated[float, "Weight of the Q-values against the network's logits. See c_visit."] = 0.1,
        min_q_range: Annotated[float, "Smallest range of a position's Q-values that is rescaled to the range from 0 to 1. It keeps the search from magnifying noise between similar moves, and should be about the reward for a win."] = 1.0,
        random_move_rate: Annotated[float, 'Fraction of the moves in self-play that are made at random, which varies the positions.'] = 0.1,
        gamma: Annotated[float, 'Discount factor for each move. Below 1, quick wins are preferred.'] = 0.99,
        td_lambda: Annotated[float, "Lambda of the value target. With 1 the target is the game's outcome, and lower values mix in the search's values of the following positions."] = 0.8,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        vf_coef: Annotated[float, 'Weight of the value loss in the total loss.'] = 1.0,
        buffer_size: Annotated[int, 'Number of recent positions in the replay buffer.'] = 100000,
        batch_size: Annotated[int, 'Number of positions in each minibatch.'] = 256,
        train_freq: Annotated[int, 'Number of moves, summed over all games, between two updates.'] = 2048,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update.'] = 64,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Learns a two-player zero-sum game by self-play. A tree search improves on the network, which then imitates it.

        The network gives the logits of the moves, and the position's value for the player to move. A timestep is one move.

        Args:
            eval_opponents: Functions or built-in players that evaluation plays against, from each side in turn. They also decide which model is the best. With None, the opponent is "random".
            play_simulations: Number of simulations for each move in evaluation, in the arena and against a person. With 0, the network plays alone.
            n_simulations: Number of simulations in the search for each move of self-play.
            max_candidates: Number of moves at the root that are sampled for sequential halving (m in the paper).
            c_visit: The search weighs Q-values by (c_visit + the largest visit count) c_scale.
            c_scale: Weight of the Q-values against the network's logits. See c_visit.
            min_q_range: Smallest range of a position's Q-values that is rescaled to the range from 0 to 1. It keeps the search from magnifying noise between similar moves, and should be about the reward for a win.
            random_move_rate: Fraction of the moves in self-play that are made at random, which varies the positions.
            gamma: Discount factor for each move. Below 1, quick wins are preferred.
            td_lambda: Lambda of the value target. With 1 the target is the game's outcome, and lower values mix in the search's values of the following positions.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            vf_coef: Weight of the value loss in the total loss.
            buffer_size: Number of recent positions in the replay buffer.
            batch_size: Number of positions in each minibatch.
            train_freq: Number of moves, summed over all games, between two updates.
            gradient_steps: Number of gradient steps in each update.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class ARSSignature(Search):
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    n_delta: int
    """Number of random directions in each generation. Each is evaluated with both signs, so the population is twice this size."""
    n_top: int | None
    """Number of best-performing directions that are used in the update. None uses all of them."""
    learning_rate: float | Callable[[float], float] | Any
    """Step size of the update, before it is divided by the standard deviation of the returns. It can be a schedule."""
    delta_std: float | Callable[[float], float] | Any
    """Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule."""
    zero_policy: bool
    """Whether to initialise all of the policy's weights to zero."""
    alive_bonus_offset: float
    """Amount added to each step's reward when the fitness is computed. Use a negative value to cancel the environment's survival bonus."""
    n_eval_episodes: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        n_delta: Annotated[int, 'Number of random directions in each generation. Each is evaluated with both signs, so the population is twice this size.'] = 8,
        n_top: Annotated[int | None, 'Number of best-performing directions that are used in the update. None uses all of them.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Step size of the update, before it is divided by the standard deviation of the returns. It can be a schedule.'] = 0.02,
        delta_std: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.'] = 0.05,
        zero_policy: Annotated[bool, "Whether to initialise all of the policy's weights to zero."] = True,
        alive_bonus_offset: Annotated[float, "Amount added to each step's reward when the fitness is computed. Use a negative value to cancel the environment's survival bonus."] = 0.0,
        n_eval_episodes: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Augmented random search: moves the parameters along the best of several random directions.

        It often works well with `LinearPolicy`.

        Args:
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            n_delta: Number of random directions in each generation. Each is evaluated with both signs, so the population is twice this size.
            n_top: Number of best-performing directions that are used in the update. None uses all of them.
            learning_rate: Step size of the update, before it is divided by the standard deviation of the returns. It can be a schedule.
            delta_std: Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.
            zero_policy: Whether to initialise all of the policy's weights to zero.
            alive_bonus_offset: Amount added to each step's reward when the fitness is computed. Use a negative value to cancel the environment's survival bonus.
            n_eval_episodes: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        n_delta: Annotated[int, 'Number of random directions in each generation. Each is evaluated with both signs, so the population is twice this size.'] = 8,
        n_top: Annotated[int | None, 'Number of best-performing directions that are used in the update. None uses all of them.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Step size of the update, before it is divided by the standard deviation of the returns. It can be a schedule.'] = 0.02,
        delta_std: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.'] = 0.05,
        zero_policy: Annotated[bool, "Whether to initialise all of the policy's weights to zero."] = True,
        alive_bonus_offset: Annotated[float, "Amount added to each step's reward when the fitness is computed. Use a negative value to cancel the environment's survival bonus."] = 0.0,
        n_eval_episodes: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            n_delta: Number of random directions in each generation. Each is evaluated with both signs, so the population is twice this size.
            n_top: Number of best-performing directions that are used in the update. None uses all of them.
            learning_rate: Step size of the update, before it is divided by the standard deviation of the returns. It can be a schedule.
            delta_std: Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.
            zero_policy: Whether to initialise all of the policy's weights to zero.
            alive_bonus_offset: Amount added to each step's reward when the fitness is computed. Use a negative value to cancel the environment's survival bonus.
            n_eval_episodes: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class CEMRLSignature(OffPolicyAgent):
    population_size: int
    """Number of members (candidate solutions) in each generation."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect with plain CEM before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps that the critics and each learner take in a generation. With -1, there is one for each transition collected in the previous generation."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor."""
    n_learners: int | None
    """Number of members that are trained by gradient descent before they are evaluated. None selects half of the population, and 0 gives the plain cross-entropy method (CEM)."""
    n_elites: int | None
    """Number of fittest members (elites) to which the Gaussian is refitted. None selects half of the population."""
    antithetic: bool
    """Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update."""
    initial_variance: float
    """Initial variance of the Gaussian search distribution for each parameter."""
    variance_floor: float
    """Initial value of the extra variance that is added after each refit to prevent premature convergence (epsilon in the paper)."""
    final_variance_floor: float
    """Value towards which the extra variance decays."""
    variance_floor_decay: float
    """Decay rate of the extra variance. In each generation, the gap between it and final_variance_floor is multiplied by this number."""
    shrink_variance: bool
    """Whether to divide the refitted variance by n_elites, as the authors' implementation does."""
    target_policy_noise: float
    """Standard deviation of the noise added to the target actions (TD3's target policy smoothing). Use 0, together with n_critics=1 in policy_kwargs, to get DDPG's critic."""
    target_noise_clip: float
    """Maximum absolute value of the target policy smoothing noise."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 10,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect with plain CEM before the first gradient step.'] = 10000,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 100,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps that the critics and each learner take in a generation. With -1, there is one for each transition collected in the previous generation.'] = -1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, "Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.'] = ...,
        n_learners: Annotated[int | None, 'Number of members that are trained by gradient descent before they are evaluated. None selects half of the population, and 0 gives the plain cross-entropy method (CEM).'] = None,
        n_elites: Annotated[int | None, 'Number of fittest members (elites) to which the Gaussian is refitted. None selects half of the population.'] = None,
        antithetic: Annotated[bool, 'Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.'] = True,
        initial_variance: Annotated[float, 'Initial variance of the Gaussian search distribution for each parameter.'] = 0.001,
        variance_floor: Annotated[float, 'Initial value of the extra variance that is added after each refit to prevent premature convergence (epsilon in the paper).'] = 0.001,
        final_variance_floor: Annotated[float, 'Value towards which the extra variance decays.'] = 1e-05,
        variance_floor_decay: Annotated[float, 'Decay rate of the extra variance. In each generation, the gap between it and final_variance_floor is multiplied by this number.'] = 0.95,
        shrink_variance: Annotated[bool, "Whether to divide the refitted variance by n_elites, as the authors' implementation does."] = True,
        target_policy_noise: Annotated[float, "Standard deviation of the noise added to the target actions (TD3's target policy smoothing). Use 0, together with n_critics=1 in policy_kwargs, to get DDPG's critic."] = 0.2,
        target_noise_clip: Annotated[float, 'Maximum absolute value of the target policy smoothing noise.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Combines the cross-entropy method (CEM) with TD3.

        Each generation samples actors from a diagonal Gaussian, trains some of them against a shared critic, and refits the
        Gaussian to the fittest. All episodes go into one replay buffer. The policy is the Gaussian's mean.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect with plain CEM before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps that the critics and each learner take in a generation. With -1, there is one for each transition collected in the previous generation.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            actor_loss: Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.
            n_learners: Number of members that are trained by gradient descent before they are evaluated. None selects half of the population, and 0 gives the plain cross-entropy method (CEM).
            n_elites: Number of fittest members (elites) to which the Gaussian is refitted. None selects half of the population.
            antithetic: Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.
            initial_variance: Initial variance of the Gaussian search distribution for each parameter.
            variance_floor: Initial value of the extra variance that is added after each refit to prevent premature convergence (epsilon in the paper).
            final_variance_floor: Value towards which the extra variance decays.
            variance_floor_decay: Decay rate of the extra variance. In each generation, the gap between it and final_variance_floor is multiplied by this number.
            shrink_variance: Whether to divide the refitted variance by n_elites, as the authors' implementation does.
            target_policy_noise: Standard deviation of the noise added to the target actions (TD3's target policy smoothing). Use 0, together with n_critics=1 in policy_kwargs, to get DDPG's critic.
            target_noise_clip: Maximum absolute value of the target policy smoothing noise.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class CMAESSignature(Search):
    population_size: int | None
    """Number of members (candidate solutions) in each generation. None selects 4 + floor(3 ln n), where n is the number of parameters."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    sigma: float
    """Initial step size, which is the standard deviation of the first generation. CMA-ES adapts it during the search."""
    separable: bool | None
    """Whether to learn only the diagonal of the covariance matrix (sep-CMA-ES), which needs far less time and memory. None selects the diagonal if there are more than 2,000 parameters."""
    restarts: int
    """Maximum number of restarts after the search has stalled. Each restart doubles the population size (IPOP-CMA-ES)."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int | None, 'Number of members (candidate solutions) in each generation. None selects 4 + floor(3 ln n), where n is the number of parameters.'] = None,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        sigma: Annotated[float, 'Initial step size, which is the standard deviation of the first generation. CMA-ES adapts it during the search.'] = 0.5,
        separable: Annotated[bool | None, 'Whether to learn only the diagonal of the covariance matrix (sep-CMA-ES), which needs far less time and memory. None selects the diagonal if there are more than 2,000 parameters.'] = None,
        restarts: Annotated[int, 'Maximum number of restarts after the search has stalled. Each restart doubles the population size (IPOP-CMA-ES).'] = 0,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """CMA-ES: adapts the mean, step size and covariance matrix of a Gaussian to the fittest members.

        The policy is the Gaussian's mean. After a restart, the policy keeps the earlier solution until the new run's median
        fitness reaches the fitness at which the best earlier run stalled.

        Args:
            population_size: Number of members (candidate solutions) in each generation. None selects 4 + floor(3 ln n), where n is the number of parameters.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            sigma: Initial step size, which is the standard deviation of the first generation. CMA-ES adapts it during the search.
            separable: Whether to learn only the diagonal of the covariance matrix (sep-CMA-ES), which needs far less time and memory. None selects the diagonal if there are more than 2,000 parameters.
            restarts: Maximum number of restarts after the search has stalled. Each restart doubles the population size (IPOP-CMA-ES).
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        population_size: Annotated[int | None, 'Number of members (candidate solutions) in each generation. None selects 4 + floor(3 ln n), where n is the number of parameters.'] = None,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        sigma: Annotated[float, 'Initial step size, which is the standard deviation of the first generation. CMA-ES adapts it during the search.'] = 0.5,
        separable: Annotated[bool | None, 'Whether to learn only the diagonal of the covariance matrix (sep-CMA-ES), which needs far less time and memory. None selects the diagonal if there are more than 2,000 parameters.'] = None,
        restarts: Annotated[int, 'Maximum number of restarts after the search has stalled. Each restart doubles the population size (IPOP-CMA-ES).'] = 0,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            population_size: Number of members (candidate solutions) in each generation. None selects 4 + floor(3 ln n), where n is the number of parameters.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            sigma: Initial step size, which is the standard deviation of the first generation. CMA-ES adapts it during the search.
            separable: Whether to learn only the diagonal of the covariance matrix (sep-CMA-ES), which needs far less time and memory. None selects the diagonal if there are more than 2,000 parameters.
            restarts: Maximum number of restarts after the search has stalled. Each restart doubles the population size (IPOP-CMA-ES).
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class CrossQSignature(SAC):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """This setting has no effect and must be 1, because CrossQ has no target networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    action_noise: Any
    """Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space."""
    ent_coef: str | float | Callable[[float], float] | Any
    """Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the entropy coefficient."""
    target_entropy: Literal['auto'] | float
    """Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update."""
    use_sde_at_warmup: bool
    """Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets. Its scalar result is multiplied by 0.5."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'This setting has no effect and must be 1, because CrossQ has no target networks.'] = 1.0,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        action_noise: Annotated[Any, 'Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.'] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.'] = 'auto',
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the entropy coefficient.'] = 3,
        target_entropy: Annotated[Literal['auto'] | float, 'Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.'] = 'auto',
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.'] = -1,
        use_sde_at_warmup: Annotated[bool, 'Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets. Its scalar result is multiplied by 0.5.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """A variant of SAC that stabilises its critics with batch renormalisation instead of target networks.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: This setting has no effect and must be 1, because CrossQ has no target networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            action_noise: Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.
            ent_coef: Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.
            policy_delay: Number of critic updates for each update of the actor and of the entropy coefficient.
            target_entropy: Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.
            use_sde_at_warmup: Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.
            actor_loss: Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets. Its scalar result is multiplied by 0.5.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class DDPGSignature(TD3):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor."""
    action_noise: Any
    """Exploration noise that is added to the actions during training, such as NormalActionNoise or OrnsteinUhlenbeckActionNoise. None adds no noise."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        actor_loss: Annotated[Callable[..., Tensor] | Any, "Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.'] = ...,
        action_noise: Annotated[Any, 'Exploration noise that is added to the actions during training, such as NormalActionNoise or OrnsteinUhlenbeckActionNoise. None adds no noise.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Deep deterministic policy gradient, which trains a deterministic actor to maximise a learned Q-function.

        It is implemented as TD3 with a single critic, no policy delay and no target policy smoothing.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            actor_loss: Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.
            action_noise: Exploration noise that is added to the actions during training, such as NormalActionNoise or OrnsteinUhlenbeckActionNoise. None adds no noise.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class DQNSignature(OffPolicyAgent):
    exploration_fraction: float
    """Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value."""
    exploration_initial_eps: float
    """Initial value of epsilon, the probability of taking a random action."""
    exploration_final_eps: float
    """Final value of epsilon, the probability of taking a random action."""
    dueling: bool
    """Whether to use a dueling network, which estimates the state value and the action advantages in separate heads."""
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    target_update_interval: int
    """Number of transitions, counted over all environments, between two updates of the target network."""
    max_grad_norm: float | None
    """Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off."""
    double_q: bool
    """Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it."""
    prioritized_replay: bool
    """Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often."""
    prioritized_replay_alpha: float
    """Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform."""
    prioritized_replay_beta: float
    """Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        exploration_fraction: Annotated[float, 'Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.'] = 0.1,
        exploration_initial_eps: Annotated[float, 'Initial value of epsilon, the probability of taking a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'Final value of epsilon, the probability of taking a random action.'] = 0.05,
        dueling: Annotated[bool, 'Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.'] = False,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 32,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.'] = 1.0,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 4,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        target_update_interval: Annotated[int, 'Number of transitions, counted over all environments, between two updates of the target network.'] = 10000,
        max_grad_norm: Annotated[float | None, 'Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.'] = 10.0,
        double_q: Annotated[bool, 'Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.'] = False,
        prioritized_replay: Annotated[bool, 'Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Deep Q-learning, which learns the Q-value of each discrete action from a replay buffer.

        Exploration is epsilon-greedy, unless you pass an `explorer`.

        Args:
            exploration_fraction: Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.
            exploration_initial_eps: Initial value of epsilon, the probability of taking a random action.
            exploration_final_eps: Final value of epsilon, the probability of taking a random action.
            dueling: Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            target_update_interval: Number of transitions, counted over all environments, between two updates of the target network.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.
            double_q: Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.
            prioritized_replay: Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.
            prioritized_replay_alpha: Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.
            prioritized_replay_beta: Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.
            critic_loss: Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class DynaQSignature(DQN):
    exploration_fraction: float
    """Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value."""
    exploration_initial_eps: float
    """Initial value of epsilon, the probability of taking a random action."""
    exploration_final_eps: float
    """Final value of epsilon, the probability of taking a random action."""
    dueling: bool
    """Whether to use a dueling network, which estimates the state value and the action advantages in separate heads."""
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    target_update_interval: int
    """Number of transitions, counted over all environments, between two updates of the target network."""
    max_grad_norm: float | None
    """Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off."""
    double_q: bool
    """Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it."""
    prioritized_replay: bool
    """Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often."""
    prioritized_replay_alpha: float
    """Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform."""
    prioritized_replay_beta: float
    """Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor."""
    planning_steps: int
    """Number of gradient steps on simulated transitions after each gradient step on real transitions."""
    planning_starts: int
    """Number of gradient steps for which the environment model is trained before planning starts."""
    model_arch: list[int] | Any
    """Sizes of the hidden layers of the environment model."""
    model_learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the environment model's optimiser. It can be a schedule."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        exploration_fraction: Annotated[float, 'Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.'] = 0.1,
        exploration_initial_eps: Annotated[float, 'Initial value of epsilon, the probability of taking a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'Final value of epsilon, the probability of taking a random action.'] = 0.05,
        dueling: Annotated[bool, 'Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.'] = False,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 32,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.'] = 1.0,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 4,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        target_update_interval: Annotated[int, 'Number of transitions, counted over all environments, between two updates of the target network.'] = 10000,
        max_grad_norm: Annotated[float | None, 'Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.'] = 10.0,
        double_q: Annotated[bool, 'Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.'] = False,
        prioritized_replay: Annotated[bool, 'Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor.'] = ...,
        planning_steps: Annotated[int, 'Number of gradient steps on simulated transitions after each gradient step on real transitions.'] = 1,
        planning_starts: Annotated[int, 'Number of gradient steps for which the environment model is trained before planning starts.'] = 500,
        model_arch: Annotated[Sequence[int], 'Sizes of the hidden layers of the environment model.'] = ...,
        model_learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate of the environment model's optimiser. It can be a schedule."] = 0.001,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """DQN with planning: it learns a model of the environment, and also trains on transitions from that model.

        Simulated transitions start from visited states and take random actions. Each is used once and then discarded, so
        the replay buffer holds only real transitions.

        Args:
            exploration_fraction: Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.
            exploration_initial_eps: Initial value of epsilon, the probability of taking a random action.
            exploration_final_eps: Final value of epsilon, the probability of taking a random action.
            dueling: Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            target_update_interval: Number of transitions, counted over all environments, between two updates of the target network.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.
            double_q: Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.
            prioritized_replay: Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.
            prioritized_replay_alpha: Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.
            prioritized_replay_beta: Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.
            critic_loss: Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor.
            planning_steps: Number of gradient steps on simulated transitions after each gradient step on real transitions.
            planning_starts: Number of gradient steps for which the environment model is trained before planning starts.
            model_arch: Sizes of the hidden layers of the environment model.
            model_learning_rate: Learning rate of the environment model's optimiser. It can be a schedule.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class ERLSignature(GeneticAlgorithm, TD3):
    population_size: int
    """Number of members (candidate solutions) in each generation."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    selection: str | Callable[..., ndarray] | Any
    """Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents."""
    selection_share: float
    """Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from."""
    crossover: str | Callable[..., ndarray] | Any
    """Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children."""
    mutation: str | Callable[..., ndarray] | None | Any
    """Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise."""
    mutation_rate: float | None
    """Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene."""
    sigma: float | Callable[[float], float] | Any
    """Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule."""
    elitism: float
    """Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members."""
    init_std: float
    """Standard deviation of the weights in the first generation."""
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect by evolution alone before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps that the TD3 learner takes in each generation. With -1, there is one for each transition collected in that generation."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the target networks."""
    target_policy_noise: float
    """Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."""
    target_noise_clip: float
    """Maximum absolute value of the target policy smoothing noise."""
    sync_interval: int
    """Interval, in generations, at which the TD3 learner's actor is copied into the population."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 10,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        selection: Annotated[str | Callable[..., ndarray] | Any, 'Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents.'] = 'tournament',
        selection_share: Annotated[float, 'Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from.'] = 0.2,
        crossover: Annotated[str | Callable[..., ndarray] | Any, 'Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children.'] = 'none',
        mutation: Annotated[str | Callable[..., ndarray] | Any | None, 'Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise.'] = None,
        mutation_rate: Annotated[float | None, 'Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene.'] = 0.1,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule.'] = 0.1,
        elitism: Annotated[float, 'Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members.'] = 0.1,
        init_std: Annotated[float, 'Standard deviation of the weights in the first generation.'] = 0.2,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect by evolution alone before the first gradient step.'] = 10000,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 128,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps that the TD3 learner takes in each generation. With -1, there is one for each transition collected in that generation.'] = -1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, "Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.'] = ...,
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the target networks.'] = 2,
        target_policy_noise: Annotated[float, "Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."] = 0.2,
        target_noise_clip: Annotated[float, 'Maximum absolute value of the target policy smoothing noise.'] = 0.5,
        sync_interval: Annotated[int, "Interval, in generations, at which the TD3 learner's actor is copied into the population."] = 1,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Combines a genetic algorithm with a TD3 learner.

        The population's episodes fill the learner's replay buffer, and the learner's actor is periodically copied into the
        population. The policy is the best member of the latest generation.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            selection: Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents.
            selection_share: Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from.
            crossover: Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children.
            mutation: Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise.
            mutation_rate: Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene.
            sigma: Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule.
            elitism: Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members.
            init_std: Standard deviation of the weights in the first generation.
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect by evolution alone before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps that the TD3 learner takes in each generation. With -1, there is one for each transition collected in that generation.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            actor_loss: Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.
            policy_delay: Number of critic updates for each update of the actor and of the target networks.
            target_policy_noise: Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing).
            target_noise_clip: Maximum absolute value of the target policy smoothing noise.
            sync_interval: Interval, in generations, at which the TD3 learner's actor is copied into the population.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class ESSignature(Search):
    population_size: int
    """Number of members (candidate solutions) in each generation."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate for the update of the policy's parameters. It can be a schedule."""
    sigma: float | Callable[[float], float] | Any
    """Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule."""
    antithetic: bool
    """Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update."""
    fitness_shaping: str | Callable[[ndarray], ndarray] | Any
    """Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights."""
    weight_decay: float
    """Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay."""
    zero_policy: bool
    """Whether to initialise the policy's last layer to zero."""
    optimizer_class: Any
    """PyTorch optimiser that applies the gradient estimate, given as a class or by name."""
    optimizer_kwargs: dict[str, Any] | None
    """Keyword arguments for the optimiser, such as momentum."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate for the update of the policy's parameters. It can be a schedule."] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, 'Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.'] = 'rank',
        weight_decay: Annotated[float, 'Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Whether to initialise the policy's last layer to zero."] = False,
        optimizer_class: Annotated[Any, 'PyTorch optimiser that applies the gradient estimate, given as a class or by name.'] = 'SGD',
        optimizer_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the optimiser, such as momentum.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Evolution strategies: estimates the gradient of the fitness from Gaussian perturbations of the parameters.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            learning_rate: Learning rate for the update of the policy's parameters. It can be a schedule.
            sigma: Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.
            antithetic: Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.
            fitness_shaping: Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.
            weight_decay: Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.
            zero_policy: Whether to initialise the policy's last layer to zero.
            optimizer_class: PyTorch optimiser that applies the gradient estimate, given as a class or by name.
            optimizer_kwargs: Keyword arguments for the optimiser, such as momentum.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate for the update of the policy's parameters. It can be a schedule."] = 0.02,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.'] = 0.05,
        antithetic: Annotated[bool, 'Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.'] = True,
        fitness_shaping: Annotated[str | Callable[[ndarray], ndarray] | Any, 'Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.'] = 'rank',
        weight_decay: Annotated[float, 'Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.'] = 0.0,
        zero_policy: Annotated[bool, "Whether to initialise the policy's last layer to zero."] = False,
        optimizer_class: Annotated[Any, 'PyTorch optimiser that applies the gradient estimate, given as a class or by name.'] = 'SGD',
        optimizer_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the optimiser, such as momentum.'] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            learning_rate: Learning rate for the update of the policy's parameters. It can be a schedule.
            sigma: Standard deviation of the Gaussian noise that is added to each parameter. It can be a schedule.
            antithetic: Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce the variance of the update.
            fitness_shaping: Transformation applied to the fitness before the gradient is estimated: "rank" for centred ranks, "standardize" for z-scores, "none", or a function that maps the fitness array to an array of weights.
            weight_decay: Coefficient of decoupled weight decay. Each update multiplies the parameters by 1 - learning_rate * weight_decay.
            zero_policy: Whether to initialise the policy's last layer to zero.
            optimizer_class: PyTorch optimiser that applies the gradient estimate, given as a class or by name.
            optimizer_kwargs: Keyword arguments for the optimiser, such as momentum.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class GASignature(GeneticAlgorithm, Search):
    population_size: int
    """Number of members (candidate solutions) in each generation."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    selection: str | Callable[..., ndarray] | Any
    """Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents."""
    selection_share: float
    """Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from."""
    crossover: str | Callable[..., ndarray] | Any
    """Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children."""
    mutation: str | Callable[..., ndarray] | None | Any
    """Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise."""
    mutation_rate: float | None
    """Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene."""
    sigma: float | Callable[[float], float] | Any
    """Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule."""
    elitism: float
    """Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members."""
    init_std: float
    """Standard deviation of the genes in the first generation, which is centred on 0, or on x0 if one is given."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        selection: Annotated[str | Callable[..., ndarray] | Any, 'Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents.'] = 'tournament',
        selection_share: Annotated[float, 'Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from.'] = 0.2,
        crossover: Annotated[str | Callable[..., ndarray] | Any, 'Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children.'] = 'one_point',
        mutation: Annotated[str | Callable[..., ndarray] | Any | None, 'Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise.'] = None,
        mutation_rate: Annotated[float | None, 'Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene.'] = None,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule.'] = 0.1,
        elitism: Annotated[float, 'Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members.'] = 0.1,
        init_std: Annotated[float, 'Standard deviation of the genes in the first generation, which is centred on 0, or on x0 if one is given.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """A genetic algorithm, which breeds each generation from the fitter members of the previous one.

        Each generation calls `ask`, scores every member by its mean episode return (or by the function that is optimised),
        and passes those scores, the fitness, to `tell`. Elites are evaluated again in every generation, so one lucky score
        does not last. The policy is the best member of the latest generation.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            selection: Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents.
            selection_share: Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from.
            crossover: Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children.
            mutation: Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise.
            mutation_rate: Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene.
            sigma: Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule.
            elitism: Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members.
            init_std: Standard deviation of the genes in the first generation, which is centred on 0, or on x0 if one is given.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        selection: Annotated[str | Callable[..., ndarray] | Any, 'Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents.'] = 'tournament',
        selection_share: Annotated[float, 'Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from.'] = 0.2,
        crossover: Annotated[str | Callable[..., ndarray] | Any, 'Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children.'] = 'one_point',
        mutation: Annotated[str | Callable[..., ndarray] | Any | None, 'Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise.'] = None,
        mutation_rate: Annotated[float | None, 'Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene.'] = None,
        sigma: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule.'] = 0.1,
        elitism: Annotated[float, 'Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members.'] = 0.1,
        init_std: Annotated[float, 'Standard deviation of the genes in the first generation, which is centred on 0, or on x0 if one is given.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            selection: Selection operator: "truncation", "tournament", "roulette", or a function that receives the fitness array, the number of parents and a random generator, and returns the indices of the parents.
            selection_share: Fraction of the population that takes part in each tournament, or that truncation selection chooses parents from.
            crossover: Crossover operator: "one_point", "uniform", "gaussian", "none", or a function that receives the parents and a random generator and returns the children.
            mutation: Mutation operator: "gaussian", "uniform", "reset", or a function that receives the members and a random generator and returns mutated copies. None selects "reset" for discrete genes and "gaussian" otherwise.
            mutation_rate: Probability that each gene mutates. With None, "reset" mutates one gene per child on average, and the other operators mutate every gene.
            sigma: Mutation strength: the standard deviation of Gaussian mutation, or the largest change made by uniform mutation. It can be a schedule.
            elitism: Fraction of the population that is copied unchanged into the next generation. These elites are the fittest members.
            init_std: Standard deviation of the genes in the first generation, which is centred on 0, or on x0 if one is given.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class HERSignature(Agent):
    model_class: Any
    """Off-policy algorithm to train, such as DQN, SAC or TQC. HER also accepts all of that algorithm's settings."""
    n_sampled_goal: int
    """Number of relabelled transitions to sample for each transition that keeps its original goal."""
    goal_selection_strategy: Literal['future', 'final', 'episode'] | Any
    """Which achieved goal replaces the original one: that of the same or a later step ("future"), of the last step ("final"), or of any step in the episode ("episode")."""
    copy_info_dict: bool
    """Whether to store each step's info dictionary and pass it to the environment's compute_reward method."""
    exploration_fraction: float
    """Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value."""
    exploration_initial_eps: float
    """Initial value of epsilon, the probability of taking a random action."""
    exploration_final_eps: float
    """Final value of epsilon, the probability of taking a random action."""
    dueling: bool
    """Whether to use a dueling network, which estimates the state value and the action advantages in separate heads."""
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    target_update_interval: int
    """Number of transitions, counted over all environments, between two updates of the target network."""
    max_grad_norm: float | None
    """Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off."""
    double_q: bool
    """Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it."""
    prioritized_replay: bool
    """Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often."""
    prioritized_replay_alpha: float
    """Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform."""
    prioritized_replay_beta: float
    """Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor."""
    action_noise: Any
    """Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space."""
    ent_coef: str | float | Callable[[float], float] | Any
    """Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the entropy coefficient."""
    target_entropy: Literal['auto'] | float
    """Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update."""
    use_sde_at_warmup: bool
    """Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    cost_kp: float
    """Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost."""
    cost_ki: float
    """Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it."""
    cost_kd: float
    """Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded."""
    target_policy_noise: float
    """Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."""
    target_noise_clip: float
    """Maximum absolute value of the target policy smoothing noise."""
    top_quantiles_to_drop_per_net: int
    """Number of the highest target quantiles to drop, per critic. Dropping more of them reduces overestimation."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        model_class: Annotated[Any, "Off-policy algorithm to train, such as DQN, SAC or TQC. HER also accepts all of that algorithm's settings."] = ...,
        n_sampled_goal: Annotated[int, 'Number of relabelled transitions to sample for each transition that keeps its original goal.'] = 4,
        goal_selection_strategy: Annotated[Literal['future', 'final', 'episode'] | Any, 'Which achieved goal replaces the original one: that of the same or a later step ("future"), of the last step ("final"), or of any step in the episode ("episode").'] = 'future',
        copy_info_dict: Annotated[bool, "Whether to store each step's info dictionary and pass it to the environment's compute_reward method."] = False,
        exploration_fraction: Annotated[float, 'Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.'] = ...,
        exploration_initial_eps: Annotated[float, 'Initial value of epsilon, the probability of taking a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'Final value of epsilon, the probability of taking a random action.'] = ...,
        dueling: Annotated[bool, 'Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.'] = False,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = ...,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = ...,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.'] = ...,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = ...,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        target_update_interval: Annotated[int, 'Number of transitions, counted over all environments, between two updates of the target network.'] = ...,
        max_grad_norm: Annotated[float | None, 'Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.'] = ...,
        double_q: Annotated[bool, 'Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.'] = False,
        prioritized_replay: Annotated[bool, 'Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor.'] = ...,
        action_noise: Annotated[Any, 'Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.'] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.'] = 'auto',
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the entropy coefficient.'] = ...,
        target_entropy: Annotated[Literal['auto'] | float, 'Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.'] = 'auto',
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.'] = -1,
        use_sde_at_warmup: Annotated[bool, 'Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.'] = ...,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        cost_kp: Annotated[float, 'Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.'] = 0.4,
        cost_ki: Annotated[float, 'Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.'] = 0.1,
        cost_kd: Annotated[float, 'Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.'] = 0.0,
        target_policy_noise: Annotated[float, "Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."] = 0.2,
        target_noise_clip: Annotated[float, 'Maximum absolute value of the target policy smoothing noise.'] = 0.5,
        top_quantiles_to_drop_per_net: Annotated[int, 'Number of the highest target quantiles to drop, per critic. Dropping more of them reduces overestimation.'] = 2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Hindsight experience replay, which learns from sparse rewards by relabelling transitions with achieved goals.

        `HER(policy, env, model_class=SAC)` returns an instance of SAC. It is equivalent to
        `SAC(policy, env, replay_buffer_class=HerReplayBuffer)`.

        Args:
            model_class: Off-policy algorithm to train, such as DQN, SAC or TQC. HER also accepts all of that algorithm's settings.
            n_sampled_goal: Number of relabelled transitions to sample for each transition that keeps its original goal.
            goal_selection_strategy: Which achieved goal replaces the original one: that of the same or a later step ("future"), of the last step ("final"), or of any step in the episode ("episode").
            copy_info_dict: Whether to store each step's info dictionary and pass it to the environment's compute_reward method.
            exploration_fraction: Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.
            exploration_initial_eps: Initial value of epsilon, the probability of taking a random action.
            exploration_final_eps: Final value of epsilon, the probability of taking a random action.
            dueling: Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            target_update_interval: Number of transitions, counted over all environments, between two updates of the target network.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.
            double_q: Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.
            prioritized_replay: Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.
            prioritized_replay_alpha: Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.
            prioritized_replay_beta: Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.
            critic_loss: Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the importance-sampling weights, and returns a scalar tensor.
            action_noise: Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.
            ent_coef: Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.
            policy_delay: Number of critic updates for each update of the actor and of the entropy coefficient.
            target_entropy: Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.
            use_sde_at_warmup: Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.
            actor_loss: Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            cost_kp: Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.
            cost_ki: Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.
            cost_kd: Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.
            target_policy_noise: Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing).
            target_noise_clip: Maximum absolute value of the target policy smoothing noise.
            top_quantiles_to_drop_per_net: Number of the highest target quantiles to drop, per critic. Dropping more of them reduces overestimation.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class IQLSignature(OfflineAgent):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a cosine."""
    buffer_size: int
    """Maximum number of new transitions that online training keeps."""
    learning_starts: int
    """Number of transitions that online training collects with the policy before its first update."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by the standard deviation of the data's discounted returns."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    online: bool
    """Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise it takes gradient steps on the data alone."""
    online_actor_learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned while the critics adapt. It can be a schedule."""
    validation_fraction: float
    """Fraction of the data's episodes that is held out for diagnostics."""
    expectile: float
    """Expectile of the Q-values that the value function estimates. With 0.5 it is their mean over the data's actions, and towards 1 it approaches their maximum."""
    beta: float
    """Inverse temperature of the advantage weights. With 0 the actor clones the data, and higher values favour the best actions more strongly."""
    max_weight: float
    """Upper limit of the advantage weights."""
    normalize_advantage: bool
    """Whether to divide the advantages of each minibatch by their root mean square, so that beta does not depend on the scale of the rewards."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to standardise Box observations with the mean and standard deviation of the data."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a cosine."] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of new transitions that online training keeps.'] = 100000,
        learning_starts: Annotated[int, 'Number of transitions that online training collects with the policy before its first update.'] = 1000,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, "Whether to divide the rewards by the standard deviation of the data's discounted returns."] = True,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        online: Annotated[bool, 'Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise it takes gradient steps on the data alone.'] = False,
        online_actor_learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned while the critics adapt. It can be a schedule.'] = 1e-05,
        validation_fraction: Annotated[float, "Fraction of the data's episodes that is held out for diagnostics."] = 0.05,
        expectile: Annotated[float, "Expectile of the Q-values that the value function estimates. With 0.5 it is their mean over the data's actions, and towards 1 it approaches their maximum."] = 0.7,
        beta: Annotated[float, 'Inverse temperature of the advantage weights. With 0 the actor clones the data, and higher values favour the best actions more strongly.'] = 3.0,
        max_weight: Annotated[float, 'Upper limit of the advantage weights.'] = 100.0,
        normalize_advantage: Annotated[bool, 'Whether to divide the advantages of each minibatch by their root mean square, so that beta does not depend on the scale of the rewards.'] = True,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to standardise Box observations with the mean and standard deviation of the data.'] = True,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Implicit Q-learning, an offline algorithm that never evaluates an action that is not in its data.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a cosine.
            buffer_size: Maximum number of new transitions that online training keeps.
            learning_starts: Number of transitions that online training collects with the policy before its first update.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by the standard deviation of the data's discounted returns.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            online: Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise it takes gradient steps on the data alone.
            online_actor_learning_rate: Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned while the critics adapt. It can be a schedule.
            validation_fraction: Fraction of the data's episodes that is held out for diagnostics.
            expectile: Expectile of the Q-values that the value function estimates. With 0.5 it is their mean over the data's actions, and towards 1 it approaches their maximum.
            beta: Inverse temperature of the advantage weights. With 0 the actor clones the data, and higher values favour the best actions more strongly.
            max_weight: Upper limit of the advantage weights.
            normalize_advantage: Whether to divide the advantages of each minibatch by their root mean square, so that beta does not depend on the scale of the rewards.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to standardise Box observations with the mean and standard deviation of the data.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MADDPGSignature(JointAgent):
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Size of the replay buffer, in joint steps (one step of all the agents in an environment)."""
    learning_starts: int
    """Number of steps with random actions before learning starts."""
    batch_size: int
    """Minibatch size, in joint steps."""
    gamma: float
    """Discount factor for future rewards."""
    tau: float
    """Soft update (Polyak averaging) coefficient of the target networks."""
    train_freq: int
    """Number of steps in each environment between updates."""
    gradient_steps: int
    """Number of gradient steps in each update."""
    n_steps: int
    """Number of steps in the n-step return."""
    max_grad_norm: float
    """Maximum norm of the gradient, for gradient clipping."""
    sequence_length: int
    """Length of the training sequences of a recurrent policy."""
    burn_in: int
    """Number of steps before each training sequence that only initialise a recurrent policy's hidden state."""
    exploration_noise: float | Callable[[float], float] | Any
    """Standard deviation of the Gaussian exploration noise for continuous actions, which are scaled to the range from -1 to 1. It can be a schedule."""
    output_penalty: float
    """Weight of an L2 penalty on the actor's raw outputs, which keeps its tanh or softmax from saturating."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        buffer_size: Annotated[int, 'Size of the replay buffer, in joint steps (one step of all the agents in an environment).'] = 200000,
        learning_starts: Annotated[int, 'Number of steps with random actions before learning starts.'] = 1000,
        batch_size: Annotated[int, 'Minibatch size, in joint steps.'] = 256,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.95,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient of the target networks.'] = 0.01,
        train_freq: Annotated[int, 'Number of steps in each environment between updates.'] = 8,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        max_grad_norm: Annotated[float, 'Maximum norm of the gradient, for gradient clipping.'] = 10.0,
        sequence_length: Annotated[int, 'Length of the training sequences of a recurrent policy.'] = 32,
        burn_in: Annotated[int, "Number of steps before each training sequence that only initialise a recurrent policy's hidden state."] = 8,
        exploration_noise: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Standard deviation of the Gaussian exploration noise for continuous actions, which are scaled to the range from -1 to 1. It can be a schedule.'] = 0.2,
        output_penalty: Annotated[float, "Weight of an L2 penalty on the actor's raw outputs, which keeps its tanh or softmax from saturating."] = 0.001,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Multi-agent DDPG, which trains decentralised actors with centralised critics.

        Each actor mu_i sees only its own observation, and maximises a critic Q_i(s, a_1, ..., a_N) that sees the global
        state and the actions of all agents.

        Args:
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Size of the replay buffer, in joint steps (one step of all the agents in an environment).
            learning_starts: Number of steps with random actions before learning starts.
            batch_size: Minibatch size, in joint steps.
            gamma: Discount factor for future rewards.
            tau: Soft update (Polyak averaging) coefficient of the target networks.
            train_freq: Number of steps in each environment between updates.
            gradient_steps: Number of gradient steps in each update.
            n_steps: Number of steps in the n-step return.
            max_grad_norm: Maximum norm of the gradient, for gradient clipping.
            sequence_length: Length of the training sequences of a recurrent policy.
            burn_in: Number of steps before each training sequence that only initialise a recurrent policy's hidden state.
            exploration_noise: Standard deviation of the Gaussian exploration noise for continuous actions, which are scaled to the range from -1 to 1. It can be a schedule.
            output_penalty: Weight of an L2 penalty on the actor's raw outputs, which keeps its tanh or softmax from saturating.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MAPElitesSignature(Search):
    population_size: int
    """Number of members (candidate solutions) in each generation."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    measures: Any
    """Behaviour measures (descriptors) that assign an episode to a cell: a list of names such as "last_observation_0" and "length", or a function that receives the episode and returns the measures. It is required when training on an environment."""
    cells: list[int] | Any
    """Number of cells in the archive along each measure."""
    measure_ranges: list[tuple[float, float]] | None | Any
    """Range of each measure, as a list of (low, high) pairs. With None, the ranges grow automatically to include every member."""
    emitter: Literal['gaussian', 'line', 'cma-mae']
    """Method that generates new members: "gaussian" mutates random elites, "line" also moves them along the line to a second elite (Iso+LineDD), and "cma-mae" samples from several CMA-ES instances."""
    sigma: float
    """Standard deviation of the Gaussian mutation, or the initial step size of CMA-MAE's emitters."""
    line_sigma: float
    """Standard deviation of the "line" emitter's step towards the second elite, as a fraction of the distance between the two elites."""
    n_emitters: int | None
    """Number of CMA-ES instances in CMA-MAE. None selects one for every 36 members."""
    archive_learning_rate: float
    """Rate at which CMA-MAE raises a cell's acceptance threshold towards the fitness of new members. Values near 0 favour fitness, and values near 1 favour diversity."""
    min_fitness: float | None
    """Initial acceptance threshold of every cell in CMA-MAE. None selects 0, or the first generation's lowest fitness if that is negative."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 540,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        measures: Annotated[Any, 'Behaviour measures (descriptors) that assign an episode to a cell: a list of names such as "last_observation_0" and "length", or a function that receives the episode and returns the measures. It is required when training on an environment.'] = None,
        cells: Annotated[Sequence[int], 'Number of cells in the archive along each measure.'] = ...,
        measure_ranges: Annotated[Sequence[tuple[float, float]] | None, 'Range of each measure, as a list of (low, high) pairs. With None, the ranges grow automatically to include every member.'] = None,
        emitter: Annotated[Literal['gaussian', 'line', 'cma-mae'], 'Method that generates new members: "gaussian" mutates random elites, "line" also moves them along the line to a second elite (Iso+LineDD), and "cma-mae" samples from several CMA-ES instances.'] = 'gaussian',
        sigma: Annotated[float, "Standard deviation of the Gaussian mutation, or the initial step size of CMA-MAE's emitters."] = 0.1,
        line_sigma: Annotated[float, 'Standard deviation of the "line" emitter\'s step towards the second elite, as a fraction of the distance between the two elites.'] = 0.2,
        n_emitters: Annotated[int | None, 'Number of CMA-ES instances in CMA-MAE. None selects one for every 36 members.'] = None,
        archive_learning_rate: Annotated[float, "Rate at which CMA-MAE raises a cell's acceptance threshold towards the fitness of new members. Values near 0 favour fitness, and values near 1 favour diversity."] = 0.01,
        min_fitness: Annotated[float | None, "Initial acceptance threshold of every cell in CMA-MAE. None selects 0, or the first generation's lowest fitness if that is negative."] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """A quality-diversity search that keeps the fittest member for each kind of behaviour in `archive`.

        The policy is the fittest elite in the archive. Use `select_elite` to act with a different one.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            measures: Behaviour measures (descriptors) that assign an episode to a cell: a list of names such as "last_observation_0" and "length", or a function that receives the episode and returns the measures. It is required when training on an environment.
            cells: Number of cells in the archive along each measure.
            measure_ranges: Range of each measure, as a list of (low, high) pairs. With None, the ranges grow automatically to include every member.
            emitter: Method that generates new members: "gaussian" mutates random elites, "line" also moves them along the line to a second elite (Iso+LineDD), and "cma-mae" samples from several CMA-ES instances.
            sigma: Standard deviation of the Gaussian mutation, or the initial step size of CMA-MAE's emitters.
            line_sigma: Standard deviation of the "line" emitter's step towards the second elite, as a fraction of the distance between the two elites.
            n_emitters: Number of CMA-ES instances in CMA-MAE. None selects one for every 36 members.
            archive_learning_rate: Rate at which CMA-MAE raises a cell's acceptance threshold towards the fitness of new members. Values near 0 favour fitness, and values near 1 favour diversity.
            min_fitness: Initial acceptance threshold of every cell in CMA-MAE. None selects 0, or the first generation's lowest fitness if that is negative.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation.'] = 540,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        measures: Annotated[Any, 'Behaviour measures (descriptors) that assign an episode to a cell: a list of names such as "last_observation_0" and "length", or a function that receives the episode and returns the measures. It is required when training on an environment.'] = None,
        cells: Annotated[Sequence[int], 'Number of cells in the archive along each measure.'] = ...,
        measure_ranges: Annotated[Sequence[tuple[float, float]] | None, 'Range of each measure, as a list of (low, high) pairs. With None, the ranges grow automatically to include every member.'] = None,
        emitter: Annotated[Literal['gaussian', 'line', 'cma-mae'], 'Method that generates new members: "gaussian" mutates random elites, "line" also moves them along the line to a second elite (Iso+LineDD), and "cma-mae" samples from several CMA-ES instances.'] = 'gaussian',
        sigma: Annotated[float, "Standard deviation of the Gaussian mutation, or the initial step size of CMA-MAE's emitters."] = 0.1,
        line_sigma: Annotated[float, 'Standard deviation of the "line" emitter\'s step towards the second elite, as a fraction of the distance between the two elites.'] = 0.2,
        n_emitters: Annotated[int | None, 'Number of CMA-ES instances in CMA-MAE. None selects one for every 36 members.'] = None,
        archive_learning_rate: Annotated[float, "Rate at which CMA-MAE raises a cell's acceptance threshold towards the fitness of new members. Values near 0 favour fitness, and values near 1 favour diversity."] = 0.01,
        min_fitness: Annotated[float | None, "Initial acceptance threshold of every cell in CMA-MAE. None selects 0, or the first generation's lowest fitness if that is negative."] = None,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            population_size: Number of members (candidate solutions) in each generation.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            measures: Behaviour measures (descriptors) that assign an episode to a cell: a list of names such as "last_observation_0" and "length", or a function that receives the episode and returns the measures. It is required when training on an environment.
            cells: Number of cells in the archive along each measure.
            measure_ranges: Range of each measure, as a list of (low, high) pairs. With None, the ranges grow automatically to include every member.
            emitter: Method that generates new members: "gaussian" mutates random elites, "line" also moves them along the line to a second elite (Iso+LineDD), and "cma-mae" samples from several CMA-ES instances.
            sigma: Standard deviation of the Gaussian mutation, or the initial step size of CMA-MAE's emitters.
            line_sigma: Standard deviation of the "line" emitter's step towards the second elite, as a fraction of the distance between the two elites.
            n_emitters: Number of CMA-ES instances in CMA-MAE. None selects one for every 36 members.
            archive_learning_rate: Rate at which CMA-MAE raises a cell's acceptance threshold towards the fitness of new members. Values near 0 favour fitness, and values near 1 favour diversity.
            min_fitness: Initial acceptance threshold of every cell in CMA-MAE. None selects 0, or the first generation's lowest fitness if that is negative.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class PBTSignature(Agent):
    model_class: Any
    """Gradient-based algorithm that trains each member, given as a class or by name. PBT also accepts all of that algorithm's settings."""
    population_size: int
    """Number of agents (members) in the population."""
    search_space: dict[str, tuple[float, float]]
    """Hyperparameters to tune, as a dict that maps the name of each setting to its (low, high) range."""
    perturbation_interval: int
    """Number of timesteps that each member trains for between two rounds of exploitation and exploration."""
    exploit_share: float
    """Fraction of the population that is replaced in each round. With 0.25, each member in the worst quarter copies a random member of the best quarter."""
    resample_probability: float
    """Probability that a copied hyperparameter is resampled from its range instead of being perturbed."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    def __init__(
        self,
        model_class: type[Agent] | str | None = None,
        env: Any = None,
        *,
        policy: str = 'MlpPolicy',
        settings: PBTSettings | None = None,
        population_size: Annotated[int, 'Number of agents (members) in the population.'] = 8,
        search_space: Annotated[dict[str, tuple[float, float]], 'Hyperparameters to tune, as a dict that maps the name of each setting to its (low, high) range.'] = ...,
        perturbation_interval: Annotated[int, 'Number of timesteps that each member trains for between two rounds of exploitation and exploration.'] = 5000,
        exploit_share: Annotated[float, 'Fraction of the population that is replaced in each round. With 0.25, each member in the worst quarter copies a random member of the best quarter.'] = 0.25,
        resample_probability: Annotated[float, 'Probability that a copied hyperparameter is resampled from its range instead of being perturbed.'] = 0.25,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
        **settings_of_the_algorithm: Any,
    ) -> None:
        """Trains agents with different hyperparameters, and regularly replaces the worst by perturbed copies of the best.

        `PBT(PPO, env)` returns a PPO agent that holds the best member's weights. The steps of all members count towards the
        timestep budget.

        Args:
            model_class: Gradient-based algorithm that trains each member, given as a class or by name. PBT also accepts all of that algorithm's settings.
            population_size: Number of agents (members) in the population.
            search_space: Hyperparameters to tune, as a dict that maps the name of each setting to its (low, high) range.
            perturbation_interval: Number of timesteps that each member trains for between two rounds of exploitation and exploration.
            exploit_share: Fraction of the population that is replaced in each round. With 0.25, each member in the worst quarter copies a random member of the best quarter.
            resample_probability: Probability that a copied hyperparameter is resampled from its range instead of being perturbed.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """

class PGPESignature(Search):
    population_size: int
    """Number of members (candidate solutions) in each generation. It must be even, because members are sampled in symmetric pairs."""
    episodes_per_member: int
    """Number of episodes that each member plays in a generation. Its fitness is the mean of their returns."""
    fitness_steps: int | None
    """Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."""
    common_seeds: bool
    """Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare."""
    alive_bonus: float
    """Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."""
    sample_actions: bool
    """Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    learning_rate: float | Callable[[float], float] | Any
    """Step size of the ClipUp optimiser, which updates the mean. It multiplies the normalised gradient. It can be a schedule."""
    max_speed: float | Callable[[float], float] | Any
    """Maximum Euclidean norm of ClipUp's velocity, and therefore of each update of the mean. It can be a schedule."""
    momentum: float
    """Momentum coefficient of the ClipUp optimiser."""
    sigma: float
    """Initial standard deviation of the noise on each parameter."""
    sigma_learning_rate: float
    """Learning rate of the standard deviations. With 0, they stay constant."""
    max_sigma_change: float
    """Maximum change of a standard deviation in one generation, as a fraction of its current value."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation. It must be even, because members are sampled in symmetric pairs.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Step size of the ClipUp optimiser, which updates the mean. It multiplies the normalised gradient. It can be a schedule.'] = 0.075,
        max_speed: Annotated[float | Callable[[float], float] | str | dict[str, float], "Maximum Euclidean norm of ClipUp's velocity, and therefore of each update of the mean. It can be a schedule."] = 0.15,
        momentum: Annotated[float, 'Momentum coefficient of the ClipUp optimiser.'] = 0.9,
        sigma: Annotated[float, 'Initial standard deviation of the noise on each parameter.'] = 0.1,
        sigma_learning_rate: Annotated[float, 'Learning rate of the standard deviations. With 0, they stay constant.'] = 0.1,
        max_sigma_change: Annotated[float, 'Maximum change of a standard deviation in one generation, as a fraction of its current value.'] = 0.2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Policy gradients with parameter-based exploration: ES that learns a standard deviation for each parameter.

        The attribute `spread` holds the current standard deviations.

        Args:
            population_size: Number of members (candidate solutions) in each generation. It must be even, because members are sampled in symmetric pairs.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            learning_rate: Step size of the ClipUp optimiser, which updates the mean. It multiplies the normalised gradient. It can be a schedule.
            max_speed: Maximum Euclidean norm of ClipUp's velocity, and therefore of each update of the mean. It can be a schedule.
            momentum: Momentum coefficient of the ClipUp optimiser.
            sigma: Initial standard deviation of the noise on each parameter.
            sigma_learning_rate: Learning rate of the standard deviations. With 0, they stay constant.
            max_sigma_change: Maximum change of a standard deviation in one generation, as a fraction of its current value.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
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
        population_size: Annotated[int, 'Number of members (candidate solutions) in each generation. It must be even, because members are sampled in symmetric pairs.'] = 64,
        episodes_per_member: Annotated[int, 'Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.'] = 1,
        fitness_steps: Annotated[int | None, "Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened."] = None,
        common_seeds: Annotated[bool, 'Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.'] = True,
        alive_bonus: Annotated[float, "Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded."] = 0.0,
        sample_actions: Annotated[bool, 'Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.'] = False,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Step size of the ClipUp optimiser, which updates the mean. It multiplies the normalised gradient. It can be a schedule.'] = 0.075,
        max_speed: Annotated[float | Callable[[float], float] | str | dict[str, float], "Maximum Euclidean norm of ClipUp's velocity, and therefore of each update of the mean. It can be a schedule."] = 0.15,
        momentum: Annotated[float, 'Momentum coefficient of the ClipUp optimiser.'] = 0.9,
        sigma: Annotated[float, 'Initial standard deviation of the noise on each parameter.'] = 0.1,
        sigma_learning_rate: Annotated[float, 'Learning rate of the standard deviations. With 0, they stay constant.'] = 0.1,
        max_sigma_change: Annotated[float, 'Maximum change of a standard deviation in one generation, as a fraction of its current value.'] = 0.2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> Self:
        """Create a search that maximises the black-box function `f`, or minimises it with `minimize=True`.

        The search starts at `x0`. To constrain it, pass either `bounds=(low, high)`, where each is a number or an
        array, or a Gymnasium `space`. `f` receives one candidate, or all candidates at once with `vectorized=True`. It
        can be None if you call `ask` and `tell` yourself. Each evaluation counts as one timestep.

        Args:
            population_size: Number of members (candidate solutions) in each generation. It must be even, because members are sampled in symmetric pairs.
            episodes_per_member: Number of episodes that each member plays in a generation. Its fitness is the mean of their returns.
            fitness_steps: Maximum number of steps in the episodes that measure a member's fitness. None sets no extra limit. Evaluation episodes are not shortened.
            common_seeds: Whether all members of a generation play episodes with the same seeds (common random numbers), which makes their fitness easier to compare.
            alive_bonus: Amount subtracted from each step's reward when the fitness is computed. Set it to the environment's survival bonus, so that standing still is not rewarded.
            sample_actions: Whether members sample discrete actions from the softmax of their outputs. By default they take the action with the highest output.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            learning_rate: Step size of the ClipUp optimiser, which updates the mean. It multiplies the normalised gradient. It can be a schedule.
            max_speed: Maximum Euclidean norm of ClipUp's velocity, and therefore of each update of the mean. It can be a schedule.
            momentum: Momentum coefficient of the ClipUp optimiser.
            sigma: Initial standard deviation of the noise on each parameter.
            sigma_learning_rate: Learning rate of the standard deviations. With 0, they stay constant.
            max_sigma_change: Maximum change of a standard deviation in one generation, as a fraction of its current value.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    @classmethod
    def from_function(cls: type[_HasOwnSettings], *args: Any, **settings: Any) -> Self: ...

class PPOSignature(OnPolicyAgent):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    n_steps: int
    """Number of steps to run in each environment per update. The rollout size is n_steps times n_envs."""
    gamma: float
    """Discount factor for future rewards."""
    gae_lambda: float
    """Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    normalize_values: bool
    """Whether to standardise the returns that the critic is trained to predict."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer. None selects the standard buffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the rollout buffer's constructor."""
    sequence_length: int | None
    """Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller."""
    ent_coef: float | Callable[[float], float] | Any
    """Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """Weight of the value function (critic) loss in the total loss. It can be a schedule."""
    max_grad_norm: float
    """Maximum norm of the gradient. Larger gradients are scaled down to it."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    cost_kp: float
    """Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost."""
    cost_ki: float
    """Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it."""
    cost_kd: float
    """Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    batch_size: int
    """Number of transitions in each minibatch."""
    n_epochs: int
    """Number of epochs (passes over the rollout) in each update."""
    clip_range: float | Callable[[float], float] | Any
    """Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule."""
    clip_range_vf: float | Callable[[float], float] | None | Any
    """Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off."""
    normalize_advantage: bool
    """Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1."""
    target_kl: float | None
    """Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        n_steps: Annotated[int, 'Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.'] = 2048,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gae_lambda: Annotated[float, 'Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.'] = 0.95,
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.'] = -1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        normalize_values: Annotated[bool, 'Whether to standardise the returns that the critic is trained to predict.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer. None selects the standard buffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the rollout buffer's constructor."] = None,
        sequence_length: Annotated[int | None, 'Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the value function (critic) loss in the total loss. It can be a schedule.'] = 0.5,
        max_grad_norm: Annotated[float, 'Maximum norm of the gradient. Larger gradients are scaled down to it.'] = 0.5,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        cost_kp: Annotated[float, 'Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.'] = 1.0,
        cost_ki: Annotated[float, 'Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.'] = 0.2,
        cost_kd: Annotated[float, 'Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.'] = 0.0,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0003,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 64,
        n_epochs: Annotated[int, 'Number of epochs (passes over the rollout) in each update.'] = 10,
        clip_range: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule.'] = 0.2,
        clip_range_vf: Annotated[float | Callable[[float], float] | str | dict[str, float] | None, 'Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off.'] = None,
        normalize_advantage: Annotated[bool, 'Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1.'] = True,
        target_kl: Annotated[float | None, 'Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit.'] = None,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Proximal policy optimisation, which alternates between collecting a rollout and optimising a clipped objective.

        The policy runs for `n_steps` steps in each of the `n_envs` environments. The rollout stores each step's
        observation, action, log-probability, reward and next observation, and whether the episode ended. `update` trains on
        the rollout and then discards it.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            n_steps: Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.
            gamma: Discount factor for future rewards.
            gae_lambda: Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            normalize_values: Whether to standardise the returns that the critic is trained to predict.
            critic_loss: Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.
            rollout_buffer_class: Your own subclass of RolloutBuffer. None selects the standard buffer.
            rollout_buffer_kwargs: Keyword arguments for the rollout buffer's constructor.
            sequence_length: Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.
            ent_coef: Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.
            vf_coef: Weight of the value function (critic) loss in the total loss. It can be a schedule.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            cost_kp: Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.
            cost_ki: Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.
            cost_kd: Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            batch_size: Number of transitions in each minibatch.
            n_epochs: Number of epochs (passes over the rollout) in each update.
            clip_range: Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule.
            clip_range_vf: Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off.
            normalize_advantage: Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1.
            target_kl: Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit.
            actor_loss: Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class RecurrentPPOSignature(PPO):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    n_steps: int
    """Number of steps to run in each environment per update. The rollout size is n_steps times n_envs."""
    gamma: float
    """Discount factor for future rewards."""
    gae_lambda: float
    """Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    normalize_values: bool
    """Whether to standardise the returns that the critic is trained to predict."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer. None selects the standard buffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the rollout buffer's constructor."""
    sequence_length: int | None
    """Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller."""
    ent_coef: float | Callable[[float], float] | Any
    """Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """Weight of the value function (critic) loss in the total loss. It can be a schedule."""
    max_grad_norm: float
    """Maximum norm of the gradient. Larger gradients are scaled down to it."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    cost_kp: float
    """Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost."""
    cost_ki: float
    """Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it."""
    cost_kd: float
    """Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    batch_size: int
    """Number of transitions in each minibatch."""
    n_epochs: int
    """Number of epochs (passes over the rollout) in each update."""
    clip_range: float | Callable[[float], float] | Any
    """Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule."""
    clip_range_vf: float | Callable[[float], float] | None | Any
    """Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off."""
    normalize_advantage: bool
    """Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1."""
    target_kl: float | None
    """Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        n_steps: Annotated[int, 'Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.'] = 128,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gae_lambda: Annotated[float, 'Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.'] = 0.95,
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.'] = -1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        normalize_values: Annotated[bool, 'Whether to standardise the returns that the critic is trained to predict.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer. None selects the standard buffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the rollout buffer's constructor."] = None,
        sequence_length: Annotated[int | None, 'Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the value function (critic) loss in the total loss. It can be a schedule.'] = 0.5,
        max_grad_norm: Annotated[float, 'Maximum norm of the gradient. Larger gradients are scaled down to it.'] = 0.5,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        cost_kp: Annotated[float, 'Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.'] = 1.0,
        cost_ki: Annotated[float, 'Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.'] = 0.2,
        cost_kd: Annotated[float, 'Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.'] = 0.0,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0003,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 128,
        n_epochs: Annotated[int, 'Number of epochs (passes over the rollout) in each update.'] = 10,
        clip_range: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule.'] = 0.2,
        clip_range_vf: Annotated[float | Callable[[float], float] | str | dict[str, float] | None, 'Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off.'] = None,
        normalize_advantage: Annotated[bool, 'Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1.'] = True,
        target_kl: Annotated[float | None, 'Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit.'] = None,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """PPO with one LSTM in the actor and another in the critic, for partially observable tasks.

        The rollout also stores the hidden states. A minibatch consists of sequences of consecutive steps. Each sequence
        starts from its stored hidden state, and the gradient is backpropagated through time within the sequence.

        When you call `predict`, pass it the hidden state that the previous call returned.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            n_steps: Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.
            gamma: Discount factor for future rewards.
            gae_lambda: Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            normalize_values: Whether to standardise the returns that the critic is trained to predict.
            critic_loss: Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.
            rollout_buffer_class: Your own subclass of RolloutBuffer. None selects the standard buffer.
            rollout_buffer_kwargs: Keyword arguments for the rollout buffer's constructor.
            sequence_length: Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.
            ent_coef: Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.
            vf_coef: Weight of the value function (critic) loss in the total loss. It can be a schedule.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            cost_kp: Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.
            cost_ki: Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.
            cost_kd: Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            batch_size: Number of transitions in each minibatch.
            n_epochs: Number of epochs (passes over the rollout) in each update.
            clip_range: Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule.
            clip_range_vf: Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off.
            normalize_advantage: Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1.
            target_kl: Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit.
            actor_loss: Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MaskablePPOSignature(PPO):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    n_steps: int
    """Number of steps to run in each environment per update. The rollout size is n_steps times n_envs."""
    gamma: float
    """Discount factor for future rewards."""
    gae_lambda: float
    """Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    normalize_values: bool
    """Whether to standardise the returns that the critic is trained to predict."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer. None selects the standard buffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the rollout buffer's constructor."""
    sequence_length: int | None
    """Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller."""
    ent_coef: float | Callable[[float], float] | Any
    """Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule."""
    vf_coef: float | Callable[[float], float] | Any
    """Weight of the value function (critic) loss in the total loss. It can be a schedule."""
    max_grad_norm: float
    """Maximum norm of the gradient. Larger gradients are scaled down to it."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    cost_kp: float
    """Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost."""
    cost_ki: float
    """Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it."""
    cost_kd: float
    """Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    batch_size: int
    """Number of transitions in each minibatch."""
    n_epochs: int
    """Number of epochs (passes over the rollout) in each update."""
    clip_range: float | Callable[[float], float] | Any
    """Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule."""
    clip_range_vf: float | Callable[[float], float] | None | Any
    """Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off."""
    normalize_advantage: bool
    """Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1."""
    target_kl: float | None
    """Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        n_steps: Annotated[int, 'Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.'] = 2048,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gae_lambda: Annotated[float, 'Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.'] = 0.95,
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.'] = -1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        normalize_values: Annotated[bool, 'Whether to standardise the returns that the critic is trained to predict.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer. None selects the standard buffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the rollout buffer's constructor."] = None,
        sequence_length: Annotated[int | None, 'Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.'] = None,
        ent_coef: Annotated[float | Callable[[float], float] | Any, 'Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.'] = 0.0,
        vf_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the value function (critic) loss in the total loss. It can be a schedule.'] = 0.5,
        max_grad_norm: Annotated[float, 'Maximum norm of the gradient. Larger gradients are scaled down to it.'] = 0.5,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        cost_kp: Annotated[float, 'Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.'] = 1.0,
        cost_ki: Annotated[float, 'Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.'] = 0.2,
        cost_kd: Annotated[float, 'Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.'] = 0.0,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0003,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 64,
        n_epochs: Annotated[int, 'Number of epochs (passes over the rollout) in each update.'] = 10,
        clip_range: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule.'] = 0.2,
        clip_range_vf: Annotated[float | Callable[[float], float] | str | dict[str, float] | None, 'Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off.'] = None,
        normalize_advantage: Annotated[bool, 'Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1.'] = True,
        target_kl: Annotated[float | None, 'Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit.'] = None,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """PPO in which a masked action has probability zero, both when acting and in the loss.

        The PPO class also applies action masks. This subclass adds the `use_masking` argument of `learn`, and warns if the
        environment provides no masks.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            n_steps: Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.
            gamma: Discount factor for future rewards.
            gae_lambda: Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            normalize_values: Whether to standardise the returns that the critic is trained to predict.
            critic_loss: Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.
            rollout_buffer_class: Your own subclass of RolloutBuffer. None selects the standard buffer.
            rollout_buffer_kwargs: Keyword arguments for the rollout buffer's constructor.
            sequence_length: Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.
            ent_coef: Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule.
            vf_coef: Weight of the value function (critic) loss in the total loss. It can be a schedule.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            cost_kp: Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.
            cost_ki: Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.
            cost_kd: Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            batch_size: Number of transitions in each minibatch.
            n_epochs: Number of epochs (passes over the rollout) in each update.
            clip_range: Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from 1 - epsilon to 1 + epsilon. It can be a schedule.
            clip_range_vf: Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale of the rewards. None turns this clipping off.
            normalize_advantage: Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1.
            target_kl: Target for the KL divergence between the old and the new policy. An update stops early when the divergence exceeds 1.5 times this value, and None sets no limit.
            actor_loss: Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the advantages and the clip range, and returns a scalar tensor.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class QMIXSignature(JointAgent):
    exploration_fraction: float
    """Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value."""
    exploration_initial_eps: float
    """Initial value of epsilon, the probability of taking a random action."""
    exploration_final_eps: float
    """Final value of epsilon, the probability of taking a random action."""
    dueling: bool
    """Whether to use a dueling network, which estimates the state value and the action advantages in separate heads."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the Adam optimiser. It can be a function of the remaining progress (from 1 to 0)."""
    buffer_size: int
    """Size of the replay buffer, in joint steps (one step of all the agents in an environment)."""
    learning_starts: int
    """Number of steps with random actions before learning starts."""
    batch_size: int
    """Minibatch size, in joint steps."""
    gamma: float
    """Discount factor."""
    tau: float
    """Soft update (Polyak averaging) coefficient of the target networks."""
    train_freq: int
    """Number of steps in each environment between updates."""
    gradient_steps: int
    """Number of gradient steps in each update."""
    n_steps: int
    """Number of steps in the n-step return."""
    max_grad_norm: float
    """Maximum norm of the gradient, for gradient clipping."""
    sequence_length: int
    """Length of the training sequences of a recurrent policy."""
    burn_in: int
    """Number of steps before each training sequence that only initialise a recurrent policy's hidden state."""
    mixer: Literal['qmix', 'vdn']
    """How the agents' Q-values are combined: "qmix" uses a monotonic mixing network, and "vdn" (value decomposition networks) uses their sum."""
    mixer_size: int
    """Size of the mixing network's hidden layer."""
    hypernet_size: int
    """Size of the hidden layer of the hypernetworks, which compute the mixing network's weights from the state."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        exploration_fraction: Annotated[float, 'Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.'] = 0.1,
        exploration_initial_eps: Annotated[float, 'Initial value of epsilon, the probability of taking a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'Final value of epsilon, the probability of taking a random action.'] = 0.05,
        dueling: Annotated[bool, 'Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.'] = False,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the Adam optimiser. It can be a function of the remaining progress (from 1 to 0).'] = 0.0005,
        buffer_size: Annotated[int, 'Size of the replay buffer, in joint steps (one step of all the agents in an environment).'] = 200000,
        learning_starts: Annotated[int, 'Number of steps with random actions before learning starts.'] = 1000,
        batch_size: Annotated[int, 'Minibatch size, in joint steps.'] = 256,
        gamma: Annotated[float, 'Discount factor.'] = 0.99,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient of the target networks.'] = 0.01,
        train_freq: Annotated[int, 'Number of steps in each environment between updates.'] = 8,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        max_grad_norm: Annotated[float, 'Maximum norm of the gradient, for gradient clipping.'] = 10.0,
        sequence_length: Annotated[int, 'Length of the training sequences of a recurrent policy.'] = 32,
        burn_in: Annotated[int, "Number of steps before each training sequence that only initialise a recurrent policy's hidden state."] = 8,
        mixer: Annotated[Literal['qmix', 'vdn'], 'How the agents\' Q-values are combined: "qmix" uses a monotonic mixing network, and "vdn" (value decomposition networks) uses their sum.'] = 'qmix',
        mixer_size: Annotated[int, "Size of the mixing network's hidden layer."] = 32,
        hypernet_size: Annotated[int, "Size of the hidden layer of the hypernetworks, which compute the mixing network's weights from the state."] = 64,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Cooperative multi-agent Q-learning, in which a mixing network combines the agents' Q-values into a team value.

        The team value, Q_tot, is trained on the mean of the agents' rewards.

        Args:
            exploration_fraction: Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.
            exploration_initial_eps: Initial value of epsilon, the probability of taking a random action.
            exploration_final_eps: Final value of epsilon, the probability of taking a random action.
            dueling: Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.
            learning_rate: Learning rate of the Adam optimiser. It can be a function of the remaining progress (from 1 to 0).
            buffer_size: Size of the replay buffer, in joint steps (one step of all the agents in an environment).
            learning_starts: Number of steps with random actions before learning starts.
            batch_size: Minibatch size, in joint steps.
            gamma: Discount factor.
            tau: Soft update (Polyak averaging) coefficient of the target networks.
            train_freq: Number of steps in each environment between updates.
            gradient_steps: Number of gradient steps in each update.
            n_steps: Number of steps in the n-step return.
            max_grad_norm: Maximum norm of the gradient, for gradient clipping.
            sequence_length: Length of the training sequences of a recurrent policy.
            burn_in: Number of steps before each training sequence that only initialise a recurrent policy's hidden state.
            mixer: How the agents' Q-values are combined: "qmix" uses a monotonic mixing network, and "vdn" (value decomposition networks) uses their sum.
            mixer_size: Size of the mixing network's hidden layer.
            hypernet_size: Size of the hidden layer of the hypernetworks, which compute the mixing network's weights from the state.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class QRDQNSignature(DQN):
    exploration_fraction: float
    """Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value."""
    exploration_initial_eps: float
    """Initial value of epsilon, the probability of taking a random action."""
    exploration_final_eps: float
    """Final value of epsilon, the probability of taking a random action."""
    dueling: bool
    """Whether to use a dueling network, which estimates the state value and the action advantages in separate heads."""
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    target_update_interval: int
    """Number of transitions, counted over all environments, between two updates of the target network."""
    max_grad_norm: float | None
    """Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off."""
    double_q: bool
    """Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it."""
    prioritized_replay: bool
    """Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often."""
    prioritized_replay_alpha: float
    """Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform."""
    prioritized_replay_beta: float
    """Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the quantile network. It receives the predicted quantiles, the target quantiles and, with prioritised replay, the importance-sampling weights. Its scalar result is multiplied by the number of quantiles."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        exploration_fraction: Annotated[float, 'Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.'] = 0.005,
        exploration_initial_eps: Annotated[float, 'Initial value of epsilon, the probability of taking a random action.'] = 1.0,
        exploration_final_eps: Annotated[float, 'Final value of epsilon, the probability of taking a random action.'] = 0.01,
        dueling: Annotated[bool, 'Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.'] = False,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 5e-05,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 32,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.'] = 1.0,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 4,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        target_update_interval: Annotated[int, 'Number of transitions, counted over all environments, between two updates of the target network.'] = 10000,
        max_grad_norm: Annotated[float | None, 'Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.'] = None,
        double_q: Annotated[bool, 'Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.'] = False,
        prioritized_replay: Annotated[bool, 'Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.'] = False,
        prioritized_replay_alpha: Annotated[float, 'Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.'] = 0.6,
        prioritized_replay_beta: Annotated[float, 'Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.'] = 0.4,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the quantile network. It receives the predicted quantiles, the target quantiles and, with prioritised replay, the importance-sampling weights. Its scalar result is multiplied by the number of quantiles.'] = ...,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Quantile regression DQN, which learns each action's return distribution and selects actions by its mean.

        Args:
            exploration_fraction: Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final value.
            exploration_initial_eps: Initial value of epsilon, the probability of taking a random action.
            exploration_final_eps: Final value of epsilon, the probability of taking a random action.
            dueling: Whether to use a dueling network, which estimates the state value and the action advantages in separate heads.
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the online network.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            target_update_interval: Number of transitions, counted over all environments, between two updates of the target network.
            max_grad_norm: Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.
            double_q: Whether to use double Q-learning, which reduces overestimation. The online network then selects the next action, and the target network evaluates it.
            prioritized_replay: Whether to use prioritised experience replay, which samples transitions with a large temporal-difference (TD) error more often.
            prioritized_replay_alpha: Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.
            prioritized_replay_beta: Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during training.
            critic_loss: Loss function of the quantile network. It receives the predicted quantiles, the target quantiles and, with prioritised replay, the importance-sampling weights. Its scalar result is multiplied by the number of quantiles.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class SACSignature(OffPolicyAgent):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    action_noise: Any
    """Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space."""
    ent_coef: str | float | Callable[[float], float] | Any
    """Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the entropy coefficient."""
    target_entropy: Literal['auto'] | float
    """Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update."""
    use_sde_at_warmup: bool
    """Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets. Its scalar result is multiplied by 0.5."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    cost_kp: float
    """Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost."""
    cost_ki: float
    """Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it."""
    cost_kd: float
    """Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded."""
    target_update_interval: int
    """Number of gradient steps between two updates of the target critics."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0003,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        action_noise: Annotated[Any, 'Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.'] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.'] = 'auto',
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the entropy coefficient.'] = 1,
        target_entropy: Annotated[Literal['auto'] | float, 'Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.'] = 'auto',
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.'] = -1,
        use_sde_at_warmup: Annotated[bool, 'Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets. Its scalar result is multiplied by 0.5.'] = ...,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        cost_kp: Annotated[float, 'Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.'] = 0.4,
        cost_ki: Annotated[float, 'Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.'] = 0.1,
        cost_kd: Annotated[float, 'Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.'] = 0.0,
        target_update_interval: Annotated[int, 'Number of gradient steps between two updates of the target critics.'] = 1,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Soft actor-critic, which trains a stochastic policy off-policy to maximise the return plus an entropy bonus.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            action_noise: Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.
            ent_coef: Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.
            policy_delay: Number of critic updates for each update of the actor and of the entropy coefficient.
            target_entropy: Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.
            use_sde_at_warmup: Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.
            actor_loss: Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets. Its scalar result is multiplied by 0.5.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            cost_kp: Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.
            cost_ki: Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.
            cost_kd: Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.
            target_update_interval: Number of gradient steps between two updates of the target critics.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TD3Signature(OffPolicyAgent):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor."""
    action_noise: Any
    """Exploration noise that is added to the actions during training, such as NormalActionNoise or OrnsteinUhlenbeckActionNoise. None adds no noise."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the target networks."""
    target_policy_noise: float
    """Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."""
    target_noise_clip: float
    """Maximum absolute value of the target policy smoothing noise."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        actor_loss: Annotated[Callable[..., Tensor] | Any, "Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.'] = ...,
        action_noise: Annotated[Any, 'Exploration noise that is added to the actions during training, such as NormalActionNoise or OrnsteinUhlenbeckActionNoise. None adds no noise.'] = None,
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the target networks.'] = 2,
        target_policy_noise: Annotated[float, "Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."] = 0.2,
        target_noise_clip: Annotated[float, 'Maximum absolute value of the target policy smoothing noise.'] = 0.5,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """DDPG with clipped double Q-learning, delayed policy updates and target policy smoothing.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            actor_loss: Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.
            action_noise: Exploration noise that is added to the actions during training, such as NormalActionNoise or OrnsteinUhlenbeckActionNoise. None adds no noise.
            policy_delay: Number of critic updates for each update of the actor and of the target networks.
            target_policy_noise: Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing).
            target_noise_clip: Maximum absolute value of the target policy smoothing noise.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TD3BCSignature(OfflineAgent, TD3):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a cosine."""
    buffer_size: int
    """Maximum number of new transitions that online training keeps."""
    learning_starts: int
    """Number of transitions that online training collects with the policy before its first update."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by the standard deviation of the data's discounted returns."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor."""
    action_noise: Any
    """Exploration noise that is added to the actions in online training."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the target networks."""
    target_policy_noise: float
    """Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."""
    target_noise_clip: float
    """Maximum absolute value of the target policy smoothing noise."""
    online: bool
    """Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise it takes gradient steps on the data alone."""
    online_actor_learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned while the critics adapt. It can be a schedule."""
    validation_fraction: float
    """Fraction of the data's episodes that is held out for diagnostics."""
    alpha: float
    """Weight of the normalised Q-value in the actor's loss. With 0 the actor clones the data, and higher values let it stray further from the data's actions."""
    adaptive_alpha: bool
    """Whether to multiply alpha by the root mean square of the cloning error, so that the actor stays closer to data whose actions vary little. To match the paper, turn it off and set alpha to 2.5."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to standardise Box observations with the mean and standard deviation of the data."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a cosine."] = 0.001,
        buffer_size: Annotated[int, 'Maximum number of new transitions that online training keeps.'] = 100000,
        learning_starts: Annotated[int, 'Number of transitions that online training collects with the policy before its first update.'] = 1000,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, "Whether to divide the rewards by the standard deviation of the data's discounted returns."] = True,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        actor_loss: Annotated[Callable[..., Tensor] | Any, "Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor."] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.'] = ...,
        action_noise: Annotated[Any, 'Exploration noise that is added to the actions in online training.'] = ...,
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the target networks.'] = 2,
        target_policy_noise: Annotated[float, "Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing)."] = 0.2,
        target_noise_clip: Annotated[float, 'Maximum absolute value of the target policy smoothing noise.'] = 0.5,
        online: Annotated[bool, 'Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise it takes gradient steps on the data alone.'] = False,
        online_actor_learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned while the critics adapt. It can be a schedule.'] = 1e-05,
        validation_fraction: Annotated[float, "Fraction of the data's episodes that is held out for diagnostics."] = 0.05,
        alpha: Annotated[float, "Weight of the normalised Q-value in the actor's loss. With 0 the actor clones the data, and higher values let it stray further from the data's actions."] = 5.0,
        adaptive_alpha: Annotated[bool, 'Whether to multiply alpha by the root mean square of the cloning error, so that the actor stays closer to data whose actions vary little. To match the paper, turn it off and set alpha to 2.5.'] = True,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to standardise Box observations with the mean and standard deviation of the data.'] = True,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """TD3+BC, an offline algorithm whose actor maximises the Q-value while it stays close to the data's actions.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a cosine.
            buffer_size: Maximum number of new transitions that online training keeps.
            learning_starts: Number of transitions that online training collects with the policy before its first update.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by the standard deviation of the data's discounted returns.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            actor_loss: Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their targets, and returns a scalar tensor.
            action_noise: Exploration noise that is added to the actions in online training.
            policy_delay: Number of critic updates for each update of the actor and of the target networks.
            target_policy_noise: Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy smoothing).
            target_noise_clip: Maximum absolute value of the target policy smoothing noise.
            online: Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise it takes gradient steps on the data alone.
            online_actor_learning_rate: Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned while the critics adapt. It can be a schedule.
            validation_fraction: Fraction of the data's episodes that is held out for diagnostics.
            alpha: Weight of the normalised Q-value in the actor's loss. With 0 the actor clones the data, and higher values let it stray further from the data's actions.
            adaptive_alpha: Whether to multiply alpha by the root mean square of the cloning error, so that the actor stays closer to data whose actions vary little. To match the paper, turn it off and set alpha to 2.5.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to standardise Box observations with the mean and standard deviation of the data.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TQCSignature(SAC):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the optimiser. It can be a schedule."""
    buffer_size: int
    """Maximum number of transitions in the replay buffer."""
    learning_starts: int
    """Number of transitions to collect before the first gradient step."""
    batch_size: int
    """Number of transitions in each minibatch."""
    tau: float
    """Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks."""
    gamma: float
    """Discount factor for future rewards."""
    gradient_steps: int
    """Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update."""
    n_steps: int
    """Number of steps in the n-step return."""
    replay_buffer_class: Any
    """Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer."""
    replay_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the replay buffer's constructor."""
    optimize_memory_usage: bool
    """This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    train_freq: int | tuple[int, str] | Any
    """Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    explorer: Any
    """Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."""
    sequence_length: int
    """Length of the training sequences for backpropagation through time. It applies only to a recurrent policy."""
    burn_in: int
    """Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state."""
    offline_data: Any
    """Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data."""
    columns: dict[str, Any] | None
    """If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode."""
    offline_fraction: float
    """Fraction of each minibatch that comes from offline_data while the agent trains in an environment."""
    action_noise: Any
    """Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space."""
    ent_coef: str | float | Callable[[float], float] | Any
    """Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1."""
    policy_delay: int
    """Number of critic updates for each update of the actor and of the entropy coefficient."""
    target_entropy: Literal['auto'] | float
    """Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update."""
    use_sde_at_warmup: bool
    """Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts."""
    actor_loss: Callable[..., Tensor] | Any
    """Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critics. It receives the predicted quantiles, with shape (n_critics, batch_size, n_quantiles), and a row of target quantiles for each transition, and returns a scalar tensor."""
    cost_limit: float | None
    """Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit."""
    cost_kp: float
    """Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost."""
    cost_ki: float
    """Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it."""
    cost_kd: float
    """Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded."""
    target_update_interval: int
    """Number of gradient steps between two updates of the target critics."""
    top_quantiles_to_drop_per_net: int
    """Number of the highest target quantiles to drop, per critic. Dropping more of them reduces overestimation."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Learning rate of the optimiser. It can be a schedule.'] = 0.0003,
        buffer_size: Annotated[int, 'Maximum number of transitions in the replay buffer.'] = 1000000,
        learning_starts: Annotated[int, 'Number of transitions to collect before the first gradient step.'] = 100,
        batch_size: Annotated[int, 'Number of transitions in each minibatch.'] = 256,
        tau: Annotated[float, 'Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.'] = 0.005,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gradient_steps: Annotated[int, 'Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.'] = 1,
        n_steps: Annotated[int, 'Number of steps in the n-step return.'] = 1,
        replay_buffer_class: Annotated[Any, 'Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.'] = None,
        replay_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the replay buffer's constructor."] = None,
        optimize_memory_usage: Annotated[bool, 'This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.'] = False,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        train_freq: Annotated[int | tuple[int, str] | Any, 'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.'] = 1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        explorer: Annotated[Any, "Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take."] = None,
        sequence_length: Annotated[int, 'Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.'] = 32,
        burn_in: Annotated[int, 'Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.'] = 8,
        offline_data: Annotated[Any, 'Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.'] = None,
        columns: Annotated[dict[str, Any] | None, 'If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.'] = None,
        offline_fraction: Annotated[float, 'Fraction of each minibatch that comes from offline_data while the agent trains in an environment.'] = 0.5,
        action_noise: Annotated[Any, 'Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.'] = None,
        ent_coef: Annotated[str | float | Callable[[float], float] | Any, 'Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.'] = 'auto',
        policy_delay: Annotated[int, 'Number of critic updates for each update of the actor and of the entropy coefficient.'] = 1,
        target_entropy: Annotated[Literal['auto'] | float, 'Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.'] = 'auto',
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.'] = -1,
        use_sde_at_warmup: Annotated[bool, 'Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.'] = False,
        actor_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.'] = ...,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critics. It receives the predicted quantiles, with shape (n_critics, batch_size, n_quantiles), and a row of target quantiles for each transition, and returns a scalar tensor.'] = ...,
        cost_limit: Annotated[float | None, 'Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.'] = None,
        cost_kp: Annotated[float, 'Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.'] = 0.4,
        cost_ki: Annotated[float, 'Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.'] = 0.1,
        cost_kd: Annotated[float, 'Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.'] = 0.0,
        target_update_interval: Annotated[int, 'Number of gradient steps between two updates of the target critics.'] = 1,
        top_quantiles_to_drop_per_net: Annotated[int, 'Number of the highest target quantiles to drop, per critic. Dropping more of them reduces overestimation.'] = 2,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """SAC with distributional critics, whose highest target quantiles are dropped to control overestimation.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            learning_rate: Learning rate of the optimiser. It can be a schedule.
            buffer_size: Maximum number of transitions in the replay buffer.
            learning_starts: Number of transitions to collect before the first gradient step.
            batch_size: Number of transitions in each minibatch.
            tau: Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks towards the online networks.
            gamma: Discount factor for future rewards.
            gradient_steps: Number of gradient steps in each update. With -1, there is one for each transition collected since the previous update.
            n_steps: Number of steps in the n-step return.
            replay_buffer_class: Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard buffer.
            replay_buffer_kwargs: Keyword arguments for the replay buffer's constructor.
            optimize_memory_usage: This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation only once.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            train_freq: Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes instead.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            explorer: Exploration strategy that modifies the policy's actions during training. It receives the agent, the actions, the action masks and the environment indices (slots), and returns the actions to take.
            sequence_length: Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.
            burn_in: Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise the hidden state.
            offline_data: Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset. After the agent has read the data, this attribute holds True instead of the data.
            columns: If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards and the episode.
            offline_fraction: Fraction of each minibatch that comes from offline_data while the agent trains in an environment.
            action_noise: Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the policy. It needs a Box action space.
            ent_coef: Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and with "auto_0.1" it is learned from an initial value of 0.1.
            policy_delay: Number of critic updates for each update of the actor and of the entropy coefficient.
            target_entropy: Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.
            use_sde_at_warmup: Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.
            actor_loss: Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, and returns a scalar tensor.
            critic_loss: Loss function of the critics. It receives the predicted quantiles, with shape (n_critics, batch_size, n_quantiles), and a row of target quantiles for each transition, and returns a scalar tensor.
            cost_limit: Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each step. None sets no limit.
            cost_kp: Proportional gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It damps oscillations, but passes on the noise in the measured cost.
            cost_ki: Integral gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. Higher values reach the limit sooner, and oscillate more around it.
            cost_kd: Derivative gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. It resists a rising cost before the limit is exceeded.
            target_update_interval: Number of gradient steps between two updates of the target critics.
            top_quantiles_to_drop_per_net: Number of the highest target quantiles to drop, per critic. Dropping more of them reduces overestimation.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class TRPOSignature(OnPolicyAgent):
    extra_loss: Any
    """Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor."""
    curiosity: Any
    """Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module."""
    curiosity_coef: float | Callable[[float], float] | Any
    """Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule."""
    n_steps: int
    """Number of steps to run in each environment per update. The rollout size is n_steps times n_envs."""
    gamma: float
    """Discount factor for future rewards."""
    gae_lambda: float
    """Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias."""
    use_sde: bool
    """Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step."""
    sde_sample_freq: int
    """Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout."""
    normalize_rewards: bool
    """Whether to divide the rewards by a running standard deviation of the discounted return."""
    normalize_values: bool
    """Whether to standardise the returns that the critic is trained to predict."""
    critic_loss: Callable[..., Tensor] | Any
    """Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor."""
    rollout_buffer_class: Any
    """Your own subclass of RolloutBuffer. None selects the standard buffer."""
    rollout_buffer_kwargs: dict[str, Any] | None
    """Keyword arguments for the rollout buffer's constructor."""
    sequence_length: int | None
    """Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller."""
    learning_rate: float | Callable[[float], float] | Any
    """Learning rate of the critic's optimiser. It can be a schedule."""
    batch_size: int
    """Number of transitions in each minibatch for training the critic."""
    n_critic_updates: int
    """Number of epochs (passes over the rollout) for which the critic is trained in each update."""
    normalize_advantage: bool
    """Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1."""
    target_kl: float
    """Size of the trust region: the maximum KL divergence between the policies before and after an update."""
    cg_max_steps: int
    """Maximum number of conjugate gradient iterations for computing the natural gradient."""
    cg_damping: float
    """Damping that is added to the diagonal of the Fisher information matrix for numerical stability."""
    line_search_shrinking_factor: float
    """Factor by which the backtracking line search multiplies the step size after each rejected step."""
    line_search_max_iter: int
    """Maximum number of step sizes that the line search tries. If it rejects them all, the policy stays unchanged."""
    sub_sampling_factor: int
    """Factor by which the rollout is subsampled for the policy update, to save computation. With 1, all transitions are used."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    @overload
    def __init__(
        self,
        policy: str | type = 'MlpPolicy',
        env: Any = None,
        *,
        settings: Settings | None = None,
        extra_loss: Annotated[Any, 'Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.'] = None,
        curiosity: Annotated[Any, 'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.'] = None,
        curiosity_coef: Annotated[float | Callable[[float], float] | str | dict[str, float], 'Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.'] = 0.01,
        n_steps: Annotated[int, 'Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.'] = 2048,
        gamma: Annotated[float, 'Discount factor for future rewards.'] = 0.99,
        gae_lambda: Annotated[float, 'Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.'] = 0.95,
        use_sde: Annotated[bool, 'Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.'] = False,
        sde_sample_freq: Annotated[int, 'Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.'] = -1,
        normalize_rewards: Annotated[bool, 'Whether to divide the rewards by a running standard deviation of the discounted return.'] = False,
        normalize_values: Annotated[bool, 'Whether to standardise the returns that the critic is trained to predict.'] = False,
        critic_loss: Annotated[Callable[..., Tensor] | Any, 'Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.'] = ...,
        rollout_buffer_class: Annotated[Any, 'Your own subclass of RolloutBuffer. None selects the standard buffer.'] = None,
        rollout_buffer_kwargs: Annotated[dict[str, Any] | None, "Keyword arguments for the rollout buffer's constructor."] = None,
        sequence_length: Annotated[int | None, 'Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.'] = None,
        learning_rate: Annotated[float | Callable[[float], float] | str | dict[str, float], "Learning rate of the critic's optimiser. It can be a schedule."] = 0.001,
        batch_size: Annotated[int, 'Number of transitions in each minibatch for training the critic.'] = 128,
        n_critic_updates: Annotated[int, 'Number of epochs (passes over the rollout) for which the critic is trained in each update.'] = 10,
        normalize_advantage: Annotated[bool, 'Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1.'] = True,
        target_kl: Annotated[float, 'Size of the trust region: the maximum KL divergence between the policies before and after an update.'] = 0.01,
        cg_max_steps: Annotated[int, 'Maximum number of conjugate gradient iterations for computing the natural gradient.'] = 15,
        cg_damping: Annotated[float, 'Damping that is added to the diagonal of the Fisher information matrix for numerical stability.'] = 0.1,
        line_search_shrinking_factor: Annotated[float, 'Factor by which the backtracking line search multiplies the step size after each rejected step.'] = 0.8,
        line_search_max_iter: Annotated[int, 'Maximum number of step sizes that the line search tries. If it rejects them all, the policy stays unchanged.'] = 10,
        sub_sampling_factor: Annotated[int, 'Factor by which the rollout is subsampled for the policy update, to save computation. With 1, all transitions are used.'] = 1,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
    ) -> None:
        """Trust region policy optimisation, which maximises a surrogate objective under a KL divergence constraint.

        The policy runs for `n_steps` steps in each of the `n_envs` environments. `update` trains on this rollout and then
        discards it.

        Args:
            extra_loss: Function or torch module that computes an additional loss term. It receives the policy and the minibatch, and returns a scalar tensor.
            curiosity: Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.
            curiosity_coef: Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a schedule.
            n_steps: Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.
            gamma: Discount factor for future rewards.
            gae_lambda: Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and higher values reduce their bias.
            use_sde: Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than independent noise at each step.
            sde_sample_freq: Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of each rollout.
            normalize_rewards: Whether to divide the rewards by a running standard deviation of the discounted return.
            normalize_values: Whether to standardise the returns that the critic is trained to predict.
            critic_loss: Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.
            rollout_buffer_class: Your own subclass of RolloutBuffer. None selects the standard buffer.
            rollout_buffer_kwargs: Keyword arguments for the rollout buffer's constructor.
            sequence_length: Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the minibatch size if that is smaller.
            learning_rate: Learning rate of the critic's optimiser. It can be a schedule.
            batch_size: Number of transitions in each minibatch for training the critic.
            n_critic_updates: Number of epochs (passes over the rollout) for which the critic is trained in each update.
            normalize_advantage: Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1.
            target_kl: Size of the trust region: the maximum KL divergence between the policies before and after an update.
            cg_max_steps: Maximum number of conjugate gradient iterations for computing the natural gradient.
            cg_damping: Damping that is added to the diagonal of the Fisher information matrix for numerical stability.
            line_search_shrinking_factor: Factor by which the backtracking line search multiplies the step size after each rejected step.
            line_search_max_iter: Maximum number of step sizes that the line search tries. If it rejects them all, the policy stays unchanged.
            sub_sampling_factor: Factor by which the rollout is subsampled for the policy update, to save computation. With 1, all transitions are used.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
    @overload
    def __init__(self: _HasOwnSettings, *args: Any, **settings: Any) -> None: ...

class MultiAgentSignature(Agent):
    policies: Any
    """Which agents share a policy: "shared" (one policy for all), "independent" (one per agent) or a dict {agent: policy name}. With None, agents share a policy if they have the same name prefix and the same spaces."""
    per_policy: Any
    """Settings for individual policies, as {policy name: settings}. These may include "algorithm" and "policy"."""
    opponents: Any
    """Policies that do not learn, as {policy name: opponent}. An opponent is a function from an observation to an action, a trained agent, the path of a model file, "random", "lookahead", "minimax" or "minimax:DEPTH"."""
    centralized_critic: bool
    """Give the critic of PPO, A2C or TRPO the global state as input, as in MAPPO."""
    agent_ids: bool
    """Add a one-hot agent id to the observations of agents that share a policy."""
    eval_opponents: Any
    """Functions or built-in players that evaluation plays against, from each side in turn. They also decide which model is the best. With None, self-play is evaluated against "random"."""
    self_play: bool
    """Train one policy by playing it against itself."""
    pool_opponents: Any
    """Functions or built-in players that join the past policies in self-play's opponent pool."""
    pool_size: int
    """Number of past policies that self-play keeps in its opponent pool."""
    pool_share: float
    """Fraction of self-play games that are played against an opponent from the pool."""
    pool_interval: int
    """Number of timesteps between snapshots of the policy for the opponent pool."""
    pool_priority: float
    """How strongly self-play prefers hard opponents. The probability of drawing an opponent is proportional to its recent score against the policy, raised to this power. With 0, all opponents are equally likely."""
    policy_kwargs: dict[str, Any] | None
    """Options for the networks, such as `net_arch` and `activation_fn`."""
    seed: int | None
    """Seed of the agent's random number generators. The global generators are not changed."""
    engine: Literal['auto', 'compiled', 'eager']
    """How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging."""
    precision: Literal['float32', 'bfloat16']
    """Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors."""
    verbose: int
    """Verbosity level: 0 for no output, 1 to print the training statistics."""
    tensorboard_log: str | None | Any
    """Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk."""
    stats_window_size: int
    """Number of recent episodes over which the logged return, length and success rate are averaged."""
    n_workers: int
    """Number of worker processes that run the environments. With 1, they run in the main process."""
    backend: Literal['process', 'ray']
    """Where the workers run: "process" for local processes, or "ray" for a Ray cluster."""
    asynchronous: bool
    """Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible."""
    on_env_error: Literal['raise', 'restart']
    """What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training."""
    step_timeout: float | None
    """Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."""
    max_env_errors: int
    """Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout."""
    env_kwargs: dict[str, Any] | None
    """Keyword arguments for the environment, when `env` is an id."""
    env_wrapper: list[Any] | None | Any
    """Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}."""
    max_episode_steps: int | None
    """Time limit at which episodes are truncated. It replaces the limit that an id is registered with."""
    frame_stack: int
    """Number of consecutive observations to stack as the policy's input."""
    normalize_observations: bool
    """Whether to normalise Box observations with their running mean and standard deviation."""
    rescale_actions: bool
    """Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space."""
    action_masking: bool
    """Whether to restrict the policy to legal actions when the environment provides action masks."""
    def __init__(
        self,
        algorithm: type[Agent] | str,
        env: Any = None,
        *,
        policy: str = 'MlpPolicy',
        settings: TeamSettings | None = None,
        policies: Annotated[Any, 'Which agents share a policy: "shared" (one policy for all), "independent" (one per agent) or a dict {agent: policy name}. With None, agents share a policy if they have the same name prefix and the same spaces.'] = None,
        per_policy: Annotated[Any, 'Settings for individual policies, as {policy name: settings}. These may include "algorithm" and "policy".'] = None,
        opponents: Annotated[Any, 'Policies that do not learn, as {policy name: opponent}. An opponent is a function from an observation to an action, a trained agent, the path of a model file, "random", "lookahead", "minimax" or "minimax:DEPTH".'] = None,
        centralized_critic: Annotated[bool, 'Give the critic of PPO, A2C or TRPO the global state as input, as in MAPPO.'] = False,
        agent_ids: Annotated[bool, 'Add a one-hot agent id to the observations of agents that share a policy.'] = False,
        eval_opponents: Annotated[Any, 'Functions or built-in players that evaluation plays against, from each side in turn. They also decide which model is the best. With None, self-play is evaluated against "random".'] = None,
        self_play: Annotated[bool, 'Train one policy by playing it against itself.'] = False,
        pool_opponents: Annotated[Any, "Functions or built-in players that join the past policies in self-play's opponent pool."] = None,
        pool_size: Annotated[int, 'Number of past policies that self-play keeps in its opponent pool.'] = 8,
        pool_share: Annotated[float, 'Fraction of self-play games that are played against an opponent from the pool.'] = 0.5,
        pool_interval: Annotated[int, 'Number of timesteps between snapshots of the policy for the opponent pool.'] = 20000,
        pool_priority: Annotated[float, 'How strongly self-play prefers hard opponents. The probability of drawing an opponent is proportional to its recent score against the policy, raised to this power. With 0, all opponents are equally likely.'] = 2.0,
        policy_kwargs: Annotated[dict[str, Any] | None, 'Options for the networks, such as `net_arch` and `activation_fn`.'] = None,
        seed: Annotated[int | None, "Seed of the agent's random number generators. The global generators are not changed."] = None,
        device: Annotated[str | Any, 'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.'] = 'auto',
        engine: Annotated[Literal['auto', 'compiled', 'eager'], 'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.'] = 'auto',
        precision: Annotated[Literal['float32', 'bfloat16'], 'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.'] = 'float32',
        verbose: Annotated[int, 'Verbosity level: 0 for no output, 1 to print the training statistics.'] = 0,
        tensorboard_log: Annotated[str | None | Any, 'Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.'] = None,
        stats_window_size: Annotated[int, 'Number of recent episodes over which the logged return, length and success rate are averaged.'] = 100,
        n_envs: Annotated[int | None, 'Number of parallel environments to create when `env` is an id or a function.'] = None,
        n_workers: Annotated[int, 'Number of worker processes that run the environments. With 1, they run in the main process.'] = 1,
        backend: Annotated[Literal['process', 'ray'], 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.'] = 'process',
        asynchronous: Annotated[bool, 'Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.'] = False,
        on_env_error: Annotated[Literal['raise', 'restart'], 'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.'] = 'raise',
        step_timeout: Annotated[float | None, "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes."] = None,
        max_env_errors: Annotated[int, 'Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.'] = 10,
        env_kwargs: Annotated[dict[str, Any] | None, 'Keyword arguments for the environment, when `env` is an id.'] = None,
        env_wrapper: Annotated[Sequence[Any] | None | Any, 'Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.'] = None,
        max_episode_steps: Annotated[int | None, 'Time limit at which episodes are truncated. It replaces the limit that an id is registered with.'] = None,
        frame_stack: Annotated[int, "Number of consecutive observations to stack as the policy's input."] = 1,
        normalize_observations: Annotated[bool, 'Whether to normalise Box observations with their running mean and standard deviation.'] = False,
        rescale_actions: Annotated[bool, 'Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.'] = False,
        action_masking: Annotated[bool, 'Whether to restrict the policy to legal actions when the environment provides action masks.'] = True,
        **settings_of_the_algorithm: Any,
    ) -> None:
        """Trains a team of policies on a PettingZoo environment. Each policy is an ordinary agent of `algorithm`.

        Keyword arguments other than the team settings are passed to the algorithm. `predict` takes `{agent: observation}`
        and returns `{agent: action}`; action masks are also dicts keyed by agent.

        A timestep is one step of the environment: one joint action in a Parallel environment, or one move in a turn-based
        one. The team's return is the mean return of the agents that learn.

        Args:
            policies: Which agents share a policy: "shared" (one policy for all), "independent" (one per agent) or a dict {agent: policy name}. With None, agents share a policy if they have the same name prefix and the same spaces.
            per_policy: Settings for individual policies, as {policy name: settings}. These may include "algorithm" and "policy".
            opponents: Policies that do not learn, as {policy name: opponent}. An opponent is a function from an observation to an action, a trained agent, the path of a model file, "random", "lookahead", "minimax" or "minimax:DEPTH".
            centralized_critic: Give the critic of PPO, A2C or TRPO the global state as input, as in MAPPO.
            agent_ids: Add a one-hot agent id to the observations of agents that share a policy.
            eval_opponents: Functions or built-in players that evaluation plays against, from each side in turn. They also decide which model is the best. With None, self-play is evaluated against "random".
            self_play: Train one policy by playing it against itself.
            pool_opponents: Functions or built-in players that join the past policies in self-play's opponent pool.
            pool_size: Number of past policies that self-play keeps in its opponent pool.
            pool_share: Fraction of self-play games that are played against an opponent from the pool.
            pool_interval: Number of timesteps between snapshots of the policy for the opponent pool.
            pool_priority: How strongly self-play prefers hard opponents. The probability of drawing an opponent is proportional to its recent score against the policy, raised to this power. With 0, all opponents are equally likely.
            policy_kwargs: Options for the networks, such as `net_arch` and `activation_fn`.
            seed: Seed of the agent's random number generators. The global generators are not changed.
            device: PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.
            engine: How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and "eager" uses plain PyTorch, for debugging.
            precision: Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.
            verbose: Verbosity level: 0 for no output, 1 to print the training statistics.
            tensorboard_log: Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.
            stats_window_size: Number of recent episodes over which the logged return, length and success rate are averaged.
            n_envs: Number of parallel environments to create when `env` is an id or a function.
            n_workers: Number of worker processes that run the environments. With 1, they run in the main process.
            backend: Where the workers run: "process" for local processes, or "ray" for a Ray cluster.
            asynchronous: Whether to choose actions for the workers that have finished their step, without waiting for the others. Such a run is not reproducible.
            on_env_error: What happens when an environment raises an exception. "restart" truncates its episode, builds it again and continues training.
            step_timeout: Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. Setting it makes the environments run in worker processes.
            max_env_errors: Maximum number of consecutive failures of one environment before training stops with an error. It applies with on_env_error="restart" or step_timeout.
            env_kwargs: Keyword arguments for the environment, when `env` is an id.
            env_wrapper: Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.
            max_episode_steps: Time limit at which episodes are truncated. It replaces the limit that an id is registered with.
            frame_stack: Number of consecutive observations to stack as the policy's input.
            normalize_observations: Whether to normalise Box observations with their running mean and standard deviation.
            rescale_actions: Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.
            action_masking: Whether to restrict the policy to legal actions when the environment provides action masks.
        """
