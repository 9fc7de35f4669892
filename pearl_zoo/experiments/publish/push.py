"""Publishes an agent together with its config, score, video, learning curve and model card."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.agent import Agent, saving
from pearl_zoo.envs.atari import is_atari
from pearl_zoo.envs.compiled.ids import ORIGINALS
from pearl_zoo.envs.pettingzoo_api import takes_turns
from pearl_zoo.envs.recipe import bare_id, foreign_wrappers
from pearl_zoo.errors import MissingExtraError, NotFoundError, PearlError, UsageError, suggest, warn
from pearl_zoo.evaluation import episode_seeds, evaluate_policy
from pearl_zoo.experiments.config import consent
from pearl_zoo.experiments.config.run_options import PORTABLE_OPTIONS
from pearl_zoo.experiments.config.yaml_files import dump_yaml
from pearl_zoo.experiments.playback import can_record, record_episode
from pearl_zoo.experiments.plots import figures
from pearl_zoo.experiments.plots.curves import Curve
from pearl_zoo.experiments.plots.run_logs import read_run
from pearl_zoo.experiments.publish import local_copy
from pearl_zoo.experiments.publish.model_card import CONFIG, CURVE, GIF, MP4, CardScore, ModelCard
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.redaction import ENV_KEYWORD, Redaction
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.multiagent.team import MultiAgent
from pearl_zoo.storage import hub
from pearl_zoo.storage.private_text import is_withheld
from pearl_zoo.storage.values import find_custom, from_data


@dataclass(frozen=True)
class PushOptions:
    """The keyword arguments of `push_to_hub`. docs/sharing.md explains them."""

    token: str | None = None
    commit_message: str | None = None
    description: str | None = None
    license: str | None = None
    env: Any = None
    n_eval_episodes: int = 20
    deterministic: bool = True
    seed: int = 0
    video: bool = True
    video_seconds: float = 30
    run_folder: str | os.PathLike[str] | None = None
    gym_packages: tuple[str, ...] = ()
    dry_run: str | os.PathLike[str] | None = None
    publish: Sequence[str] = ()

    @classmethod
    def parse(cls, given: dict[str, Any]) -> "PushOptions":
        names = [field.name for field in fields(cls)]
        for name, value in given.items():
            if name not in names:
                raise UsageError(f"push_to_hub has no option {name!r}. {suggest(name, names)}")
            if name in ("commit_message", "description", "license") and not isinstance(value, str | None):
                raise UsageError(f"{name} must be a string, not {value!r:.80}.")
        if not isinstance(given.get("dry_run"), str | os.PathLike | None):
            raise UsageError('dry_run must be the folder to write to, as in dry_run="preview".')
        named = given.get("publish", ())
        if not (isinstance(named, list | tuple | set) and all(isinstance(name, str) for name in named)):
            raise UsageError(
                'publish must be a list of names of keyword arguments, settings or attributes, as in publish=["level"].'
            )
        options = cls(**given)  # seed=None is replaced by a random seed, so that the card can state it
        return replace(options, seed=episode_seeds(options.n_eval_episodes or 1, options.seed)[0])


def publish(model: Agent, repo_id: str, *, private: bool = False, **given: Any) -> str:
    """Upload the agent in one commit and return the repository's URL. With `dry_run`, write and return a folder."""
    options, repo_id = PushOptions.parse(given), main_branch(repo_id)
    if options.dry_run is not None:
        folder = local_copy.writable(options.dry_run)
        local_copy.write(folder, files_of(model, repo_id, options))
        return str(folder)
    token = hub.write_token(options.token)  # fail early, before the slow evaluation
    return hub.upload(
        repo_id,
        files_of(model, repo_id, options),
        replaces=local_copy.NAMES,
        message=options.commit_message or f"Publish {_algorithm(model).__name__} on {_env_name(model, options.env)}",
        private=private,
        token=token,
    )


def main_branch(given: str) -> str:
    """Return the id of the repository to push to."""
    repo_id = hub.Address.parse(given).repo_id
    if "@" in given:
        raise UsageError(f"Agents are always pushed to the main branch. Write {repo_id}, without a revision.")
    return repo_id


def files_of(model: Agent, repo_id: str, options: PushOptions, env_id: str | None = None) -> dict[str, bytes]:
    excluded = model._excluded_save_params()  # noqa: SLF001
    redaction = Redaction(model, options.publish)
    file = redaction.apply(saving.to_file(model, include_replay=False, policy_only=False, excluded=excluded))
    files, stored_env = file.members(), file.manifest["env"]
    log, env_id = _run_log(model, options.run_folder), env_id or _env_name(model, options.env)
    entry = _config_entry(model, file.manifest, log)
    if env_id == ORIGINALS.get(stored_env["id"]):
        entry["compiled"] = True
    config = dump_yaml({env_id: entry})
    files[CONFIG] = config.encode()

    score = _score(model, options)
    if options.video and score is not None:
        files.update(video_of(model, options))
    files.update(_curve(model, log, f"{_algorithm(model).__name__} on {env_id}"))
    is_team = isinstance(model, MultiAgent)
    keywords = from_data(stored_env.get("kwargs")) or {}
    needed = [*(value for value in keywords.values() if not is_withheld(value)), from_data(stored_env.get("wrappers"))]
    lacking = {name: custom for name, value in entry.items() if (custom := find_custom(from_data(value)))}
    card = ModelCard(
        repo_id,
        _algorithm(model).__name__,
        env_id,
        model.num_timesteps,
        file.manifest["versions"],
        score,
        config,
        set(files),
        options.description,
        options.license,
        is_team=is_team,
        stickiness=_stickiness(model),
        has_memory=model.policy_runner.has_memory,
        was_under_vec_normalize=bool((model.env_source.outer_statistics() or {}).get("norm_obs")),
        is_turn_based=is_team and _is_turn_based(model, options.env),
        is_search=model.env_source.task is not None,
        has_recipe=model.recipe is not None and find_custom(needed) is None,
        is_seeded=entry.get("seed") is not None,
        packages=_packages(model, log, options),
        foreign_wrappers=foreign_wrappers(entry["env_wrapper"]),
        own_objects=[name for name, custom in lacking.items() if not is_withheld(custom)],
        needs_consent=bool(consent.requests_of("", entry)),
        withheld=redaction.withheld,
        env_keywords=redaction.withheld.get(ENV_KEYWORD, ()),
    )
    return {**files, hub.CARD: card.render()}


def _algorithm(model: Agent) -> type[Agent]:
    return model.algorithm if isinstance(model, MultiAgent) else type(model)


def _stickiness(model: Agent) -> float | None:
    recipe = model.recipe
    if recipe is None or not is_atari(recipe.id) or "Atari" not in recipe.wrapper_names():
        return None
    return recipe.kwargs.get("repeat_action_probability", 0.25 if recipe.id.endswith("-v5") else 0.0)


def _is_own_function(model: Agent) -> bool:
    return model.env_source.task is not None and model.recipe is None


def _env_name(model: Agent, env: Any) -> str:
    if _is_own_function(model):
        return "function"
    if isinstance(env, str) or model.recipe is not None:
        name = bare_id(env if isinstance(env, str) else model.recipe.original().id)  # type: ignore[union-attr]
    else:
        name = getattr(model.env_source.batch, "name", type(env).__name__ if env is not None else "custom")
    return " ".join(name.split())


def _is_turn_based(model: Agent, env: Any) -> bool:
    if isinstance(env, str | None) and model.recipe is not None:
        with contextlib.suppress(PearlError), contextlib.closing(model.make_env()) as own:
            return takes_turns(own)
    return takes_turns(env)


def _run_log(model: Agent, folder: str | os.PathLike[str] | None) -> RunRecord | None:
    """Return the training logs: from `folder`, from the agent's logger, or from the run that it was loaded from."""
    if folder is not None:
        log = read_run(Path(folder).expanduser())
        if not log.metrics:
            raise NotFoundError(f"There are no logs in {folder}. Name the folder of a single run, or omit run_folder.")
        return log
    if written := model.logger.get_dir():
        return read_run(Path(written))
    resume = model.resume_state
    if model.num_timesteps != resume.source_timesteps:
        return None
    source = Path(resume.source)
    for run in map(RunFolder, source.parents[:2]):
        if run.config_file.is_file() and source in (run.model_file, run.best_model_file, *run.checkpoints()):
            return read_run(run.folder)
    return None


def _config_entry(model: Agent, manifest: dict[str, Any], log: RunRecord | None) -> dict[str, Any]:
    """Return an entry for `--conf-file`. It omits `gym_packages`, which the card's commands pass as a flag."""
    of_run = {key: value for key, value in (log.config if log else {}).items() if key in PORTABLE_OPTIONS}
    own = {"algo": _algorithm(model).algorithm_name, "policy": model.policy_name}
    entry = {**own, "n_timesteps": max(1, manifest["total_timesteps"]), **of_run, **manifest["settings"]}
    env = manifest["env"]
    if env["id"] is not None:  # for an environment passed as an object, these are in the recipe only
        entry.update(env_kwargs=env["kwargs"] or None, env_wrapper=env["wrappers"] or None)
        if not env["from_id"]:
            entry["n_envs"] = env["n_envs"]
    return entry


def _packages(model: Agent, log: RunRecord | None, options: PushOptions) -> list[str]:
    prefix = model.recipe.id.rpartition(":")[0] if model.recipe else ""
    names: list[str] = []
    for listed in (options.gym_packages, (log.config if log else {}).get("gym_packages") or (), prefix):
        names += [listed] if isinstance(listed, str) else listed
    return [name for name in dict.fromkeys(map(str, names)) if all(map(str.isidentifier, name.split(".")))]


def _score(model: Agent, options: PushOptions) -> CardScore | None:
    if options.n_eval_episodes == 0 or _is_own_function(model):
        return None
    if options.env is None and model.recipe is None:
        _warn(
            "The model card will have no score and no video, because the environment has no id. Pass an environment "
            "to evaluate on as `env`."
        )
        return None
    return score_on(model.recipe.id if options.env is None else options.env, model, options)  # type: ignore[union-attr]


def score_on(env: Any, model: Agent, options: PushOptions) -> CardScore:
    mean, std = evaluate_policy(model, env, options.n_eval_episodes, options.deterministic, seed=options.seed)
    return CardScore(mean, std, options.n_eval_episodes, options.seed, options.deterministic)


def video_of(model: Agent, options: PushOptions) -> dict[str, bytes]:
    """Return an MP4, or a GIF if the video extra is missing. A rendering error only causes a warning."""
    env = options.env
    if isinstance(env, str) and model.recipe is not None and bare_id(env) == bare_id(model.recipe.id):
        env = None
    how = {"seed": options.seed, "deterministic": options.deterministic, "max_seconds": options.video_seconds}
    try:
        for name in (MP4, GIF) if can_record(model, env) else ():
            with tempfile.TemporaryDirectory() as folder, contextlib.suppress(MissingExtraError):
                record_episode(model, Path(folder, name), env, **how)  # type: ignore[arg-type]
                return {name: Path(folder, name).read_bytes()}
    except PearlError as error:
        _warn(f"The model card will have no video. {error}")
    return {}


def _curve(model: Agent, log: RunRecord | None, title: str) -> dict[str, bytes]:
    """Plot the learning curve from the logs or, without logs, from the subsampled curve stored in the agent."""
    series = {"training": log.series("reward", "step"), "evaluation": log.series("eval", "step")} if log else {}
    if series.get("training") is None and model.run_state.progress.curve:
        steps, returns = np.array(model.run_state.progress.curve).T
        series["training"] = steps, returns
    curves = {name: Curve.of([points]) for name, points in series.items() if points is not None}
    if not curves:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        figures.save(figures.draw([figures.Panel(title, "Steps", "Episode return", curves)], 1), Path(folder, CURVE))
        return {CURVE: Path(folder, CURVE).read_bytes()}


def _warn(message: str) -> None:
    warn(message)
