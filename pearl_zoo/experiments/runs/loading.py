"""Finds and loads a trained agent."""

import importlib.util
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.agent.loading import read
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.envs.recipe import foreign_wrappers
from pearl_zoo.errors import NotFoundError, SB3FileError, UsageError, blaming, warn
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config import consent
from pearl_zoo.experiments.config.dotted_names import dotted_names, found_in, is_dotted, own_object
from pearl_zoo.experiments.config.entries import read_entry
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.rl_zoo_keys import parsed
from pearl_zoo.experiments.pretrained import alternatives
from pearl_zoo.experiments.runs.folders import RunFolder, find_runs
from pearl_zoo.multiagent.loading import without_trained
from pearl_zoo.storage.model_file import ModelFile, damaged, is_sb3s, refuse_two_readings
from pearl_zoo.storage.private_text import confine

_FOR_ACTING = ("policy_kwargs", "per_policy", "env_kwargs", "env_wrapper", "opponents", "eval_opponents")
_STOCK = ("torch.", "stable_baselines3.", "sb3_contrib.")


def find(algo: str, env_id: str, log_folder: str, *, best: bool) -> tuple[str, str]:
    """Return the newest run's model file or, failing that, the pretrained one, with a description of the choice."""
    algo = algorithm_class(algo).algorithm_name
    for run in find_runs(Path(log_folder).expanduser(), algo, env_id):
        if file := _model_of(run, best):
            return str(file), f"the newest run with a model: {file}"
    pretrained = package_data.pretrained_file(algo, env_id)
    if pretrained.is_file():
        return str(pretrained), f"the pretrained agent: {pretrained}"
    raise NotFoundError(
        f"There is no model of {algo} on {env_id} in {log_folder}, and no pretrained one. Train one with "
        f"`pearl-zoo train --algo {algo} --env {env_id}`, or name the folder of your runs with -f. "
        + alternatives(algo, env_id)
    )


def choose(source: str, *, best: bool) -> str:
    """Return the model file in a run folder. Any other source is returned unchanged, for `load` to handle."""
    path = Path(source).expanduser()
    file = _model_of(run := RunFolder(path), best)
    if best and file is None and path.name != run.best_model_file.name:
        raise NotFoundError(f"{source} is not a run folder with a best_model.zip. Remove --load-best.")
    if file is not None and not best:
        refuse_two_readings(path, file)
    return str(file or source)


def remembered_packages(source: str, named: Collection[str] = ()) -> list[str]:
    """Return the modules in the config of the run that contains this model file, if the user has allowed them."""
    if (run := _run_around(source)) is None:
        return []
    env_id, entry, _ = read_entry(None, None, run.config_file)
    imports = [request for request in consent.requests_of(env_id, entry) if request.action == consent.IMPORT]
    if consent.not_allowed(run.folder, imports):
        if refused := consent.not_allowed(run.folder, imports, named):
            message = (
                f"{run.folder} asks to {consent.listed(refused)}. This was skipped, because you have not allowed it."
            )
            warn(f"{message} {consent.remedy(run.folder)}")
        return []
    entry = parsed(entry)
    listed, wrappers = entry.get("gym_packages") or [], foreign_wrappers(entry.get("env_wrapper"))
    names = [name for _, name in dotted_names(entry) if not name.startswith(_STOCK)] + list(filter(is_dotted, wrappers))
    modules = [*([listed] if isinstance(listed, str) else listed), env_id.rpartition(":")[0]]
    modules += [name.partition(".")[0] for name in names if importlib.util.find_spec(name.partition(".")[0])]
    return list(dict.fromkeys(filter(None, modules)))


def objects_for(source: str, packages: Collection[str], *, for_training: bool = False) -> dict[str, Any]:
    """Import the packages, and return the `custom_objects` that they provide for a model file."""
    import_packages(packages)
    try:
        manifest = read(source).manifest if packages else {}
    except SB3FileError:
        return {}
    with blaming(damaged, source):
        stored = dict(manifest.get("settings", {}))
        found = found_in(packages, {key: stored[key] for key in stored if for_training or key in _FOR_ACTING})
        wrappers = foreign_wrappers(stored.get("env_wrapper"))
    if isinstance(found.get("opponents"), dict):
        found["opponents"] = without_trained(found["opponents"])  # the file has them, and must not name other files
    if wrappers and all(own_object(name, packages) for name in wrappers):  # naming a package implies trusting it
        found.setdefault("env_wrapper", stored["env_wrapper"])
    return found


def load(source: str, env_id: str | None, env_kwargs: dict[str, Any], **options: Any) -> Agent:
    """Load an agent for the environment `env_id` (by default, the stored one), with `env_kwargs` merged in."""
    file = source if options.get("trust_wrappers") else confined_if_foreign(source)
    model = Agent.load(file, **options)
    if (recipe := model.recipe) is not None:
        if env_id in (None, recipe.id) and not env_kwargs:
            return model
        own = recipe.kwargs if env_id is None or model.env_source.is_own_id(env_id) else {}
        env_id, env_kwargs = env_id or recipe.id, {**own, **env_kwargs}
    return model if env_id is None else Agent.load(file, env_id, env_kwargs=env_kwargs, **options)


def load_of_run(run: RunFolder, path: Path, env_id: str | None = None, **options: Any) -> Agent:
    """Load a model from a trusted run. The model may use only the wrappers and paths that the run's config names."""
    file, in_config = read(path), consent.requests_in(run.config_file)
    with blaming(damaged, file.name):
        requests = [request for request in consent.requests_of_model(file.manifest) if request not in in_config]
    if refused := consent.not_allowed(run.folder, requests):
        raise UsageError(
            f"Loading {path} would {consent.listed(refused)}, which the run's config.yml does not name. If you have "
            "edited config.yml, undo the change. Otherwise, continue in a new run with `train -i`."
        )
    return Agent.load(file, env_id, trust_wrappers=True, **options)


def _run_around(source: str) -> RunFolder | None:
    file = Path(source).expanduser()
    runs = (run for run in map(RunFolder, file.absolute().parents[:2]) if run.was_trained_here)
    return next(runs, None) if os.path.isfile(file) else None  # noqa: PTH113 (Path.is_file raises on a long name)


def confined_if_foreign(source: str) -> str | ModelFile:
    """Treat a model in a run folder like a download: remove any paths that the user has not allowed."""
    if (run := _run_around(source)) is None or is_sb3s(Path(source).expanduser()):
        return source
    file = read(source)
    with blaming(damaged, file.name):
        requests = consent.not_allowed(run.folder, consent.requests_of_model(file.manifest))
        if any(request.action != consent.IMPORT for request in requests):
            confine(file.manifest)
    return file


def _model_of(run: RunFolder, best: bool) -> Path | None:
    """Return the run's best or final model file. An unfinished run has no final model, so its best one is used."""
    of_rl_zoo = run.folder / f"{Path(os.path.abspath(run.folder)).name.rpartition('_')[0]}.zip"  # noqa: PTH100
    files = [run.best_model_file] if best else [run.model_file, of_rl_zoo, run.best_model_file]
    return next(filter(os.path.isfile, files), None)
