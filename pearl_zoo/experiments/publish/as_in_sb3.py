"""`package_to_hub` and `load_from_hub`, with the same arguments as in huggingface_sb3."""

import glob
import inspect
import io
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pearl_zoo.agent import Agent
from pearl_zoo.envs.sb3_vector import SB3Vector
from pearl_zoo.errors import NotFoundError, UsageError, warn
from pearl_zoo.experiments.publish import local_copy, push
from pearl_zoo.experiments.publish.model_card import ModelCard, code
from pearl_zoo.experiments.redaction import ATTRIBUTE
from pearl_zoo.logger.outputs import EVENTS_PREFIX
from pearl_zoo.storage import hub
from pearl_zoo.storage.model_file import MEMBERS, write_zip
from pearl_zoo.storage.private_text import has_text, is_plain_text

_LOG_FILES = (f"{EVENTS_PREFIX}*", "progress*.csv", "progress.json", "*monitor.csv", "evaluations.npz")


def load_from_hub(repo_id: str, filename: str) -> str:
    """Download one file from a Hugging Face repository into the hub's local cache, and return its path."""
    address = hub.Address.parse(repo_id)
    path = hub.fetch(address, [glob.escape(filename)]) / filename
    if not path.is_file():
        raise NotFoundError(f"{address} has no file {filename!r}. Check its name on the repository's page.")
    return str(path)


def package_to_hub(
    model: Any,
    model_name: str,
    model_architecture: str,
    env_id: str,
    eval_env: Any,
    repo_id: str,
    commit_message: str,
    is_deterministic: bool = True,
    n_eval_episodes: int = 10,
    token: str | None = None,
    video_length: int = 1000,
    logs: str | os.PathLike[str] | None = None,
    *,
    publish: Sequence[str] = (),
) -> str:
    """Publish a pearl_zoo or SB3 agent as `<model_name>.zip` with a model card, and return the repository's URL.

    The arguments are those of `huggingface_sb3.package_to_hub`. The agent is evaluated and recorded on `eval_env`. If
    `logs` names a folder, its TensorBoard event files and score tables are uploaded too. As in `push_to_hub`, `publish`
    lists the keyword arguments, settings and attributes whose string values may be published.
    """
    if Path(model_name).name != model_name or not model_name:
        raise UsageError(f"model_name must be a file name without a folder, not {model_name!r}.")
    if logs is not None and not Path(logs).is_dir():
        raise NotFoundError(f"There is no log folder at {logs}. Check the path, or omit `logs`.")
    repo_id, token, name = push.main_branch(repo_id), hub.write_token(token), f"{model_name.removesuffix('.zip')}.zip"
    seconds = video_length / (getattr(eval_env, "metadata", {}).get("render_fps") or 30)
    how = {"n_eval_episodes": n_eval_episodes, "deterministic": is_deterministic, "video_seconds": seconds}
    options = push.PushOptions.parse({"env": eval_env, "publish": publish, **how})
    if isinstance(model, Agent):
        files = push.files_of(model, repo_id, options, env_id)
        write_zip(content := io.BytesIO(), {member: [files[member]] for member in MEMBERS if member in files})
        files[name] = content.getvalue()
    else:
        files = _sb3_files(model, name, model_architecture, env_id, repo_id, options)
    files.update(_statistics(eval_env))
    if logs is not None:
        files.update(_log_files(Path(logs)))
    return hub.upload(repo_id, files, replaces=local_copy.NAMES, message=commit_message, private=False, token=token)


@dataclass(frozen=True)
class _SB3Card(ModelCard):
    library: ClassVar[str] = "stable-baselines3"

    def _usage(self) -> list[str]:
        (name,) = (name for name in self.files if name.endswith(".zip"))
        lines = ["from huggingface_sb3 import load_from_hub", "", f"path = load_from_hub({self.repo_id!r}, {name!r})"]
        return ["## Usage", "Open this file with Stable-Baselines3's `load`.", code("\n".join(lines), "python")]

    def _training(self) -> list[str]:
        return []


def _sb3_files(
    model: Any, name: str, algorithm: str, env_id: str, repo_id: str, options: push.PushOptions
) -> dict[str, bytes]:
    content = io.BytesIO()
    private = [name for name in _private_attributes(model) if name not in options.publish]
    model.save(content, exclude=["tensorboard_log", *private])
    score = push.score_on(options.env, model, options)
    files = {name: content.getvalue(), **push.video_of(model, options)}
    card = _SB3Card(
        repo_id, algorithm, env_id, model.num_timesteps, {}, score, "", set(files), withheld={ATTRIBUTE: private}
    )
    return {**files, hub.CARD: card.render()}


def _private_attributes(model: Any) -> list[str]:
    """Return the attributes of an SB3 model that contain strings, except plain words given to its constructor."""
    never_saved = {"tensorboard_log", *model._excluded_save_params()}  # noqa: SLF001
    arguments = {name for kind in type(model).__mro__[:-1] for name in inspect.signature(kind).parameters}
    saved = {name: value for name, value in vars(model).items() if name not in never_saved}
    return [
        name
        for name, value in saved.items()
        if (has_text(value, is_plain_text) if name in arguments else has_text(value))
    ]


def _log_files(folder: Path) -> dict[str, bytes]:
    """Return the logs to upload. TensorBoard's file names contain the host name, so they are numbered instead."""
    found, files = sorted(filter(Path.is_file, folder.rglob("*"))), {}
    logs = [path for path in found if any(map(path.match, _LOG_FILES)) and not path.is_symlink()]
    if others := [path.relative_to(folder).as_posix() for path in found if path not in logs]:
        message = (
            f"Only score logs are published from {folder}. These files were not uploaded: {', '.join(others):.300}."
        )
        warn(message)
    for number, path in enumerate(logs):
        public = path.with_name(f"{EVENTS_PREFIX}{number:010}") if path.name.startswith(EVENTS_PREFIX) else path
        files[f"logs/{public.relative_to(folder).as_posix()}"] = path.read_bytes()
    return files


def _statistics(env: Any) -> dict[str, bytes]:
    if not hasattr(env, "step_wait") or (normalization := SB3Vector(env).normalization) is None:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        normalization.wrapper.save(str(path := Path(folder, "vec_normalize.pkl")))
        return {path.name: path.read_bytes()}
