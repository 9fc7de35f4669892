"""Builds the agent that a run starts with: a new one, a trained one, or the one in its newest checkpoint."""

from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.algorithms.pbt import PBT
from pearl_zoo.errors import ModelFileError, UsageError
from pearl_zoo.experiments.config.live_objects import needs_team
from pearl_zoo.experiments.config.run_config import DATA_SETTINGS, RunConfig
from pearl_zoo.experiments.runs import loading
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.multiagent.team import MultiAgent
from pearl_zoo.storage.values import find_custom, from_data, to_data

# Editing these in config.yml affects a resumed run.
_OF_THE_MACHINE = ("device", "verbose", "n_workers", "backend", "on_env_error", "step_timeout", "max_env_errors")
# These cannot be changed on an existing agent, but they do not affect its weights or its optimiser.
_OF_THE_RUN = (*_OF_THE_MACHINE, "seed", "engine", "n_envs", "env_kwargs", "env_wrapper", "max_episode_steps")


def new_model(config: RunConfig) -> Agent:
    """Build the agent that a config describes. Slow work, such as pretraining, is left to `prepare`."""
    if config.options.trained_agent is not None:
        return _trained_model(config, config.options.trained_agent)
    env, policy, settings = config.training_env, config.live_policy(), config.live_settings()
    if env is None:
        if (data := settings.pop("offline_data", None)) is None:
            raise UsageError("The run has neither an environment nor data. Give --env or --dataset.")
        return algorithm_class(config.options.algo).from_dataset(data, policy=policy, **settings)
    if needs_team(config.options.algo, env):
        return MultiAgent(config.options.algo, env, policy=policy, **settings)
    if issubclass(kind := algorithm_class(config.options.algo), PBT):
        return kind(env=env, policy=policy, **settings)
    return kind(policy, env, **settings)


def prepare(model: Agent, config: RunConfig) -> list[str]:
    """Pretrain a new agent if the config asks for it, and return notes to print for the user."""
    options, notes = config.options, []
    if options.save_replay_buffer and not hasattr(model, "save_replay_buffer"):
        raise UsageError(f"{type(model).__name__} has no replay buffer to save. Remove save_replay_buffer.")
    if options.trained_agent is not None:
        kept = _differences(model, config)
        notes.append(
            f"Continuing from {options.trained_agent}" + f", which keeps its own {', '.join(kept)}" * bool(kept)
        )
    if options.pretrain is not None:
        model.pretrain(options.pretrain, options.pretrain_epochs, columns=options.pretrain_columns)
        notes.append(f"Pretrained on {options.pretrain} for {options.pretrain_epochs} epoch(s)")
    return notes


def newest_model(run: RunFolder, config: RunConfig) -> tuple[Agent, list[str]]:
    """Return the agent to resume from, and notes to print for the user."""
    notes = []
    local = {key: config.settings[key] for key in _OF_THE_MACHINE if key in config.settings}
    for checkpoint in run.checkpoints():
        try:
            model = loading.load_of_run(
                run, checkpoint, config.training_env, custom_objects=own_objects(config), **local
            )
        except ModelFileError as error:
            notes.append(f"Skipping a checkpoint that cannot be read. {error}")
            continue
        if edited := _differences(model, config, with_defaults=True):
            notes.append(
                f"config.yml differs from the checkpoint in {', '.join(edited)}. The checkpoint's values are used."
            )
        return model, notes
    if notes:
        raise ModelFileError(
            f"No checkpoint in {run.checkpoint_folder} can be read. Delete them to start the run again. {notes[0]}"
        )
    model = new_model(config)
    return model, prepare(model, config)


def own_objects(config: RunConfig) -> dict[str, Any]:
    """Return the settings that are Python objects, of which the run's model files store only the names."""
    settings = config.live_settings()
    if isinstance(policy := config.live_policy(), type):
        settings["policy_kwargs"] = {**(settings.get("policy_kwargs") or {}), "policy_class": policy}
    return {key: value for key, value in settings.items() if find_custom(from_data(to_data(value)))}


def _trained_model(config: RunConfig, source: str) -> Agent:
    """Load a trained agent. It keeps its fixed settings, takes the rest from the config, and restarts at step 0."""
    file, kind = loading.choose(source, best=False), algorithm_class(config.options.algo)
    kind, settings = MultiAgent if needs_team(config.options.algo, config.env) else kind, config.live_settings()
    fields = type(config.parsed_settings())
    renewed = (*_OF_THE_RUN, *(DATA_SETTINGS if "offline_data" in settings else ()))
    free = {key: value for key, value in settings.items() if key in renewed or not fields.is_fixed(key)}
    packages = [*config.options.gym_packages, *loading.remembered_packages(file)]
    own = loading.objects_for(file, packages, for_training=True)
    model = kind.load(loading.confined_if_foreign(file), config.training_env, custom_objects=own, **free)
    model.run_state.start_afresh()
    model.step_collector.set_episodes(None)
    model.callback_runner.load_state_dict({})
    buffer_file = RunFolder(Path(file).expanduser().parent).replay_buffer_file
    if hasattr(model, "load_replay_buffer") and buffer_file.is_file():
        model.load_replay_buffer(buffer_file)
    return model


def _differences(model: Agent, config: RunConfig, *, with_defaults: bool = False) -> list[str]:
    own, written = model.settings.to_data(), config.parsed_settings().to_data()
    keys = [key for key in own if key not in DATA_SETTINGS and (with_defaults or key in config.settings)]
    return [key for key in keys if own[key] != written.get(key)]
