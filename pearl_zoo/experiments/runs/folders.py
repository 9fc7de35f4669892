"""Run folders: `<log folder>/<algo>/<env>_<k>/`."""

import contextlib
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pearl_zoo.errors import NotFoundError, StorageError, UsageError, warn
from pearl_zoo.utils.files import PARTIAL_FILES, safe_name

DEFAULT_LOG_FOLDER = "logs"


@dataclass
class RunFolder:
    """The files of one training run."""

    folder: Path

    def __post_init__(self) -> None:
        self.config_file = self.folder / "config.yml"
        self.model_file = self.folder / "model.zip"
        self.best_model_file = self.folder / "best_model.zip"
        self.checkpoint_folder = self.folder / "checkpoints"
        self.result_file = self.folder / "result.json"
        self.replay_buffer_file = self.folder / "replay_buffer.zip"

    @property
    def was_trained_here(self) -> bool:
        """Whether the folder has the layout that `train` creates. A config is not enough, as downloads have one too."""
        return self.config_file.is_file() and self.checkpoint_folder.is_dir() and (self.folder / "train.log").is_file()

    @property
    def is_finished(self) -> bool:
        return self.model_file.is_file()

    def remove_partial_files(self) -> None:
        """Delete the partly written files that a killed process left behind."""
        for file in [*self.folder.glob(PARTIAL_FILES), *self.checkpoint_folder.glob(PARTIAL_FILES)]:
            file.unlink()

    def checkpoints(self) -> list[Path]:
        """Return the checkpoints, newest first."""
        files = [file for file in self.checkpoint_folder.glob("*.zip") if file.stem.isdecimal()]
        return sorted(files, key=lambda file: int(file.stem), reverse=True)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Prevent other processes from training in this folder. The lock is released if the process dies."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"Another process is training in {self.folder}. Stop it first.") from None
            except OSError:
                pass  # Some network file systems have no locks.
            yield
        finally:
            os.close(descriptor)


def create_run(log_folder: Path, algo: str, env_id: str, config_text: str) -> RunFolder:
    """Create the next numbered run folder atomically, with its config, so that concurrent runs never share one."""
    parent = log_folder / safe_name(algo)
    draft = RunFolder(parent / f".new-{uuid.uuid4().hex}")
    try:
        draft.checkpoint_folder.mkdir(parents=True)
        draft.config_file.write_text(config_text, encoding="utf-8")
        while True:
            number = max(_numbered(parent, env_id), default=0) + 1
            folder = parent / f"{safe_name(env_id)}_{number}"
            try:
                return _with_consent(RunFolder(draft.folder.rename(folder)))
            except OSError:
                if not folder.exists():
                    raise
    except OSError as error:
        shutil.rmtree(draft.folder, ignore_errors=True)
        raise StorageError(
            f"Cannot create a run folder in {parent}: {error.strerror}. Choose another log folder with -f."
        ) from error


def _with_consent(run: RunFolder) -> RunFolder:
    """Record the user's permission for everything in the new run's config, so that later commands need not ask."""
    from pearl_zoo.experiments.config import consent  # imported here, so that `--help` does not load torch

    try:
        with contextlib.suppress(UsageError):  # an unreadable config makes no requests
            consent.allow(run.folder, consent.requests_in(run.config_file))
    except StorageError as error:
        message = (
            "Your permission to import this run's modules could not be recorded, so later commands will ask for it. "
            f"{error}"
        )
        warn(message)
    return run


def open_run(folder: Path) -> RunFolder:
    """Return the run in `folder` for resuming, if this user has allowed all that it imports and writes."""
    from pearl_zoo.experiments.config import consent

    run = _existing_run(folder)
    consent.require(folder, consent.requests_of_run(run.config_file))
    return run


def _existing_run(folder: Path) -> RunFolder:
    run = RunFolder(folder)
    if not run.config_file.is_file():
        raise NotFoundError(
            f"{folder} is not a run folder: it has no config.yml. Name one such as logs/ppo/CartPole-v1_1."
        )
    return run


def runs_in(folder: Path) -> list[RunFolder]:
    """Return the run in `folder` or, if it is not a run folder, all the runs in its subfolders."""
    below = [] if RunFolder(folder).config_file.is_file() else sorted(folder.glob("**/checkpoints"))
    runs = [run for found in below if (run := RunFolder(found.parent)).config_file.is_file()]
    return [run for run in runs if not run.folder.name.startswith(".")] or [_existing_run(folder)]


def find_runs(log_folder: Path, algo: str, env_id: str) -> list[RunFolder]:
    """Return the runs of an algorithm on an environment, newest first."""
    folders = _numbered(log_folder / safe_name(algo), env_id)
    return [RunFolder(folders[number]) for number in sorted(folders, reverse=True)]


def _numbered(parent: Path, env_id: str) -> dict[int, Path]:
    # Some file systems ignore case, so names that differ only in case share one numbering.
    pattern = re.compile(rf"{re.escape(safe_name(env_id))}_([0-9]+)", re.IGNORECASE)
    return {int(match[1]): path for path in parent.glob("*") if (match := pattern.fullmatch(path.name))}
