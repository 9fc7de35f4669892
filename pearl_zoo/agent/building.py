"""Builds an agent: its parts, and then its algorithm's networks on the device that suits them."""

from functools import partial
from typing import Any

import torch

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.collector import Collector
from pearl_zoo.agent.curiosity import Curiosity
from pearl_zoo.agent.devices import better_device, named_device
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.health import Health
from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.resume_state import ResumeState
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.engine import Engine, Optimizer
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models.builder import LSTM_POLICIES, NetworkBuilder, suited_policy
from pearl_zoo.models.encoders import set_precision
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.models.sets import require_memory_for_sets
from pearl_zoo.models.states import SlotMemories
from pearl_zoo.rollout.source import EnvSource
from pearl_zoo.settings import Settings
from pearl_zoo.settings.policy_options import MEMORY_KEYS, PolicyOptions
from pearl_zoo.signals.curiosity import CURIOSITY
from pearl_zoo.spaces.composite import codec_for
from pearl_zoo.spaces.normalize import Normalizer, RewardScaler
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.sets import sets_in
from pearl_zoo.spaces.structure import Spaces


def build(agent: Learner, settings: Settings, env: Any) -> None:
    if torch.get_default_dtype() != torch.float32:
        raise UsageError(
            f"torch's default dtype is {torch.get_default_dtype()}, and agents work in float32. Call "
            "torch.set_default_dtype(torch.float32) before you build or load one."
        )
    envs, users = agent.env_source_class(env, settings), set(vars(agent))
    _build_on(named_device(settings.device), agent, RunState(settings), envs)
    # The size of the networks is known only after they are built.
    if settings.device == "auto" and (device := better_device(agent)) is not None:
        _build_on(device, agent, RunState(settings), envs)
    _choose_precision(agent)
    if envs.batch is not None:
        agent.check_memory()
        agent.step_preprocessor.health.check_setup()
    if agent.offline_source is not None:
        agent.offline_source.read_setting()
    agent.built_attributes = {name: value for name, value in vars(agent).items() if name not in users}


def _build_on(device: torch.device, agent: Learner, run: RunState, envs: EnvSource) -> None:
    settings, spaces = run.settings, envs.spaces
    if agent.policy_name == "auto":
        agent.policy_name = suited_policy(ObservationCodec(spaces.observation_space, envs.padding))
    policy, options = _policy_and_options(agent, settings, spaces)
    observations = ObservationCodec(
        spaces.observation_space, envs.padding, scale_images=options.normalize_images, critic_only=options.critic_only
    )
    minibatch = None if envs.batch is None else getattr(settings, "batch_size", None)
    require_memory_for_sets(observations, options, minibatch if isinstance(minibatch, int) else 1)
    envs.actor_space = observations.for_actor.space if options.critic_only else None
    if observations.selected is not None and not settings.action_masking:
        raise UsageError("select_from masks the absent items, so it needs action_masking=True. Remove that setting.")
    if not isinstance(spaces.action_space, agent.action_spaces):
        raise UsageError(
            f"{type(agent).__name__} supports {' or '.join(kind.__name__ for kind in agent.action_spaces)} action "
            f"spaces, not {spaces.action_space}. PPO, A2C, ES, AdamES and GA support the widest range of action "
            "spaces."
        )
    rescaled = settings.rescale_actions and envs.task is None  # a function's argument is searched as it is
    squashed = options.squash_output and (envs.task is None or "squash_output" in (settings.policy_kwargs or {}))
    actions = codec_for(spaces.action_space, squashed=squashed, rescaled=rescaled)
    if envs.batch is not None:  # an agent that is loaded only for prediction may have any bounds
        actions.require_real_bounds()
    normalizer = Normalizer.of(observations) if settings.normalize_observations else None
    reward_scaler = RewardScaler(envs.n_envs) if getattr(settings, "normalize_rewards", False) else None

    engine = Engine(
        device,
        eager=settings.engine == "eager",
        report=lambda text: run.logger.info(text),
        draw_seed=run.draw_seed,
        is_too_soon=run.is_too_short_to_compile,
    )
    epsilon = (lambda: agent.exploration_rate) if agent.is_epsilon_greedy else None
    runner = PolicyRunner(observations, actions, normalizer, engine, settings.action_masking, epsilon)
    agent.run_state, agent.env_source, agent.policy_runner = run, envs, runner
    agent.callback_runner, agent.resume_state = CallbackRunner(agent, run.phase), ResumeState()
    agent.observation_space, agent.action_space = spaces.observation_space, spaces.action_space
    builder = (
        NetworkBuilder if options.policy_class is None else extension().policy_class_builder(settings.policy_kwargs)
    )
    agent.networks = builder(policy, observations, actions, options)
    agent.networks.device, agent.networks.state_size = device, spaces.state_size
    with engine.private_torch_generator():
        agent.setup()
        curiosity = None
        # A user's algorithm may have a setting of this name with another meaning.
        if settings.declares("curiosity", CURIOSITY) and settings.curiosity is not None:
            uses_replay = "replay_buffer" in agent.saved_with_replay
            curiosity = Curiosity(run, envs, agent.networks, engine, uses_replay=uses_replay)
    memories = None
    if runner.has_memory:
        size = runner.recurrent_encoders(with_critic=True)[-1].entries.stop
        memories = SlotMemories(partial(runner.recall, with_critic=True), size)
    agent.policy.to(device).eval()
    health = Health(agent, is_curious=curiosity is not None, scales_rewards=reward_scaler is not None)
    agent.step_preprocessor = Preprocessor(agent, runner, health, reward_scaler, curiosity, memories)
    agent.step_collector = Collector(run, envs, agent.callback_runner, agent.collecting_policy())
    health.note_first_weights()
    engine.track(agent.policy, [part for part in vars(agent).values() if isinstance(part, Optimizer)])


def _choose_precision(agent: Learner) -> None:
    if agent.settings.precision == "float32":
        return
    if not set_precision(agent.policy, agent.settings.precision):
        raise UsageError(
            "precision applies only to a CNN or a custom features extractor, and this policy has neither. Remove the "
            "setting."
        )
    if agent.device.type == "cpu" and not any(
        has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name
    ):
        message = "This processor has no instructions for bfloat16 and emulates them, which is slower than float32."
        warn(f'{message} Use precision="float32".')


def _policy_and_options(agent: Learner, settings: Settings, spaces: Spaces) -> tuple[str, PolicyOptions]:
    """Return the policy's base name and its options. "Lstm" or "Linear" in a name only changes the default options."""
    name, defaults, given = agent.policy_name, settings.policy_defaults, settings.policy_kwargs or {}
    if isinstance(name, str) and name in LSTM_POLICIES:
        if "memory" not in defaults:
            raise UsageError(
                f"{type(agent).__name__} does not support recurrent policies. Use {LSTM_POLICIES[name]} instead of "
                f"{name}."
            )
        name, defaults = LSTM_POLICIES[name], {**defaults, "memory": "lstm", "lstm_hidden_size": 256}
    if name == "LinearPolicy" and "with_bias" in defaults:
        name, defaults = "MlpPolicy", {**defaults, "net_arch": [], "with_bias": False, "squash_output": False}
    # The critic reads other keys than the actor, or would dominate the gradient of a shared set encoder.
    if given.get("critic_only") or (sets_in(spaces.observation_space) and not given.get("shared_lstm")):
        defaults = {**defaults, "share_features_extractor": False}
    options = PolicyOptions.of(given, defaults)
    if options.memory is None and (idle := [key for key in MEMORY_KEYS if given.get(key)]):
        raise UsageError(
            f'policy_kwargs has {idle[0]}, but the policy is not recurrent. Add memory="lstm" to policy_kwargs.'
        )
    if options.memory is not None and options.policy_class is not None:
        raise UsageError(
            "A custom policy class cannot be made recurrent with the memory option. Use a built-in policy, and pass "
            "your modules in policy_kwargs."
        )
    return name, options
