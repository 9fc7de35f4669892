"""Logs as tables on the screen, text, CSV and TensorBoard, behind the interface of SB3's logger."""

import csv
import io
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from pearl_zoo.errors import StorageError, UsageError, suggest
from pearl_zoo.utils.files import atomic_write

STEP_KEY = "time/total_timesteps"


class _Output:
    name: str

    def write(self, values: dict[str, Any], step: int) -> None:
        raise NotImplementedError

    def write_text(self, text: str) -> None:
        """Only the outputs that people read take messages."""

    def close(self) -> None:
        """Only an output that keeps a file open has work here."""


class _Text(_Output):
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.name = "stdout" if path is None else "log"

    def write(self, values: dict[str, Any], step: int) -> None:
        shown = {key: f"{value:.6g}" if isinstance(value, float) else f"{value!s:.40}" for key, value in values.items()}
        width = max(map(len, shown))
        rows = [f"| {key:<{width}} | {text:<12} |" for key, text in sorted(shown.items())]
        self.write_text("\n".join(["-" * len(rows[0]), *rows, "-" * len(rows[0])]))

    def write_text(self, text: str) -> None:
        if self._path is None:
            print(text, file=sys.stdout, flush=True)
        else:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(text + "\n")


class _Csv(_Output):
    name = "csv"

    def __init__(self, path: Path, resume_from: int | None) -> None:
        self._path = path
        self._columns = [STEP_KEY]
        kept = [] if resume_from is None else [row for row in self._read() if int(row[STEP_KEY]) <= resume_from]
        self._rewrite(kept)

    def write(self, values: dict[str, Any], step: int) -> None:
        row = {STEP_KEY: step, **{key: value for key, value in values.items() if isinstance(value, Real | str)}}
        if not row.keys() <= set(self._columns):
            return self._rewrite([*self._read(), row])
        with self._path.open("a", encoding="utf-8", newline="") as file:
            csv.DictWriter(file, self._columns).writerow(row)
        return None

    def _read(self) -> list[dict[str, Any]]:
        text = self._path.read_text("utf-8", errors="replace") if self._path.exists() else ""
        whole_lines = text[: text.rfind("\n") + 1]  # a kill may have cut the last one short
        return [row for row in csv.DictReader(io.StringIO(whole_lines)) if (row.get(STEP_KEY) or "").isdigit()]

    def _rewrite(self, rows: list[dict[str, Any]]) -> None:
        self._columns = list(dict.fromkeys([*self._columns, *(key for row in rows for key in row if key)]))
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
        with atomic_write(self._path) as file:
            file.write(text.getvalue().encode())


class _TensorBoard(_Output):
    name = "tensorboard"

    def __init__(self, folder: Path, resume_from: int | None) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # The purge step hides what a run logged after the checkpoint that it resumes from.
        self.writer = SummaryWriter(str(folder), purge_step=None if resume_from is None else resume_from + 1)

    def write(self, values: dict[str, Any], step: int) -> None:
        from tensorboard.compat.proto.summary_pb2 import Summary

        scalars = []
        for key, value in values.items():
            if isinstance(value, Real):
                scalars.append(Summary.Value(tag=key, simple_value=float(value)))
            else:
                self._write_object(key, value, step)
        # One event for all is far quicker than one for each.
        self.writer._get_file_writer().add_summary(Summary(value=scalars), step)  # noqa: SLF001 (torch's)
        self.writer.flush()

    def _write_object(self, key: str, value: Any, step: int) -> None:
        """Text, arrays, and SB3's Image, Figure, Video and HParam."""
        if isinstance(value, str):
            self.writer.add_text(key, value, step)
        elif hasattr(value, "dataformats"):
            self.writer.add_image(key, value.image, step, dataformats=value.dataformats)
        elif hasattr(value, "figure"):
            self.writer.add_figure(key, value.figure, step, close=value.close)
        elif hasattr(value, "frames"):
            self.writer.add_video(key, value.frames, step, value.fps)
        elif hasattr(value, "hparam_dict"):
            self.writer.add_hparams(value.hparam_dict, value.metric_dict, run_name=".")
        elif hasattr(value, "shape"):
            self.writer.add_histogram(key, value, step)

    def close(self) -> None:
        self.writer.close()


class Logger:
    """Collects values with `record`, and writes them as one row with `dump`. Make one with `configure`."""

    def __init__(self, folder: str | None = None, output_formats: Sequence[_Output] = ()) -> None:
        self.dir = folder
        self.output_formats = list(output_formats)
        self.name_to_value: dict[str, Any] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)
        self._excluded: dict[str, tuple[str, ...]] = {}

    def record(self, key: str, value: Any, exclude: str | Iterable[str] | None = None) -> None:
        """Set a value for the next row. `exclude` names outputs that do not get it."""
        self.name_to_value[key] = value
        if exclude is not None:
            self._excluded[key] = (exclude,) if isinstance(exclude, str) else tuple(exclude)

    def record_mean(self, key: str, value: float | None, exclude: str | Iterable[str] | None = None) -> None:
        """Like `record`, but the row gets the mean of all values since the last one."""
        if value is not None:
            self._counts[key] += 1
            mean = self.name_to_value[key]
            self.record(key, mean + (value - mean) / self._counts[key], exclude)

    def dump(self, step: int = 0) -> None:
        for output in self.output_formats:
            values = {
                key: value.item() if getattr(value, "ndim", None) == 0 else value
                for key, value in self.name_to_value.items()
                if output.name not in self._excluded.get(key, ())
            }
            if values:
                self._guarded(output.write, values, step)
        for record in (self.name_to_value, self._counts, self._excluded):
            record.clear()

    def info(self, *words: object) -> None:
        """Write a message to the screen and the text log, where those are in use."""
        for output in self.output_formats:
            self._guarded(output.write_text, " ".join(map(str, words)))

    log = warn = error = info

    def debug(self, *words: object) -> None:
        """Drop the message, as SB3's logger does at its default level."""

    def get_dir(self) -> str | None:
        return self.dir

    def close(self) -> None:
        for output in self.output_formats:
            output.close()

    def _guarded(self, write: Any, *args: Any) -> None:
        try:
            write(*args)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise StorageError(f"Cannot write the logs in {self.dir}: {error}. Make room, then go on.") from error


def mean_metrics(history: list[dict[str, float]], extras: dict[str, float]) -> dict[str, float]:
    """Average each value over the gradient steps that gave it. Without any steps there is nothing to log."""
    if len(history) < 2:
        return {**history[0], **extras} if history else {}
    names = dict.fromkeys(name for metrics in history for name in metrics)
    columns = {name: [metrics[name] for metrics in history if name in metrics] for name in names}
    return {**{name: sum(values) / len(values) for name, values in columns.items()}, **extras}


def configure(
    folder: str | os.PathLike[str] | None = None,
    format_strings: Sequence[str] | None = None,
    *,
    resume_from: int | None = None,
) -> Logger:
    """Make a logger for `set_logger`, with any of the formats "stdout", "log", "csv" and "tensorboard".

    With `resume_from` the folder's logs go on from that step, and what they held beyond it is dropped.
    """
    path = Path(folder or ".")
    makers = {
        "stdout": lambda: _Text(None),
        "log": lambda: _Text(path / "train.log"),
        "csv": lambda: _Csv(path / "progress.csv", resume_from),
        "tensorboard": lambda: _TensorBoard(path, resume_from),
    }
    if format_strings is None:
        format_strings = ["stdout"] if folder is None else ["stdout", "log", "csv"]
    for name in format_strings:
        if name not in makers:
            raise UsageError(f"There is no log format {name!r}. {suggest(name, makers)}")
        if name != "stdout" and folder is None:
            raise UsageError(f"The log format {name!r} needs a folder. Pass one as the first argument.")
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot make the log folder {path}: {error.strerror}. Choose another.") from error
    return Logger(None if folder is None else str(path), [makers[name]() for name in format_strings])


def logger_for_learn(verbose: int, root: str | None, name: str, resume_from: int | None) -> Logger:
    """Make the logger of one `learn` call, in `<root>/<name>_<k>`. A run that goes on keeps the last k."""
    screen = ["stdout"] if verbose else []
    if root is None:
        return configure(None, screen)
    base = Path(root, name)
    suffixes = (path.name.removeprefix(f"{base.name}_") for path in base.parent.glob("*_*"))
    last = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)
    folder = _claim_folder(base, last + 1) if resume_from is None else f"{base}_{max(last, 1)}"
    return configure(folder, [*screen, "log", "csv", "tensorboard"], resume_from=resume_from)


def _claim_folder(base: Path, number: int) -> str:
    """Create the first free `<base>_<k>`, so that runs which start at once never share one."""
    try:
        Path(f"{base}_{number}").mkdir(parents=True)
    except FileExistsError:
        if base.parent.is_dir():
            return _claim_folder(base, number + 1)
    except OSError:
        pass  # `configure` meets the same fault, and reports it
    return f"{base}_{number}"
