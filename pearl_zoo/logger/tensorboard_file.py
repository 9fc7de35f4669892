"""Writes TensorBoard's events. It imports torch, so it is loaded only when asked for."""

import os
import time
from numbers import Real
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import FileWriter, SummaryWriter
from torch.utils.tensorboard import writer as torch_writer
from torch.utils.tensorboard.summary import hparams

from pearl_zoo.logger.outputs import Output

_PREFIX = "events.out.tfevents."


class _EventFile(FileWriter):
    """Writes in the caller's thread: a full disk would kill torch's own, and hang or flood the caller."""

    def __init__(self, folder: Path) -> None:
        # TensorBoard reads files in the order of their names, so ours must come last whatever the clock says.
        stamps = [file.name.removeprefix(_PREFIX).partition(".")[0] for file in folder.glob(f"{_PREFIX}*")]
        stamp = max([int(time.time()), *(int(earlier) + 1 for earlier in stamps if earlier.isdecimal())])
        self._folder = folder
        self._records = RecordWriter((folder / f"{_PREFIX}{stamp:010}.{os.getpid()}").open("ab", buffering=0))
        self.add_event(Event(file_version="brain.Event:2"))

    def get_logdir(self) -> str:
        return str(self._folder)

    def add_event(self, event: Any, step: int | None = None, walltime: float | None = None) -> None:
        event.wall_time = time.time() if walltime is None else walltime
        if step is not None:
            event.step = int(step)
        self._records.write(event.SerializeToString())

    def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        self._records.close()


class _Writer(SummaryWriter):
    def __init__(self, events: FileWriter) -> None:
        self._events = events
        super().__init__(events.get_logdir())

    def _get_file_writer(self) -> FileWriter:
        return self._events


class TensorBoardOutput(Output):
    name = "tensorboard"

    def __init__(self, folder: Path, resume_from: int | None) -> None:
        # wandb's `sync_tensorboard` puts its own class there, and follows only the files which that one writes.
        is_watched = not torch_writer.EventFileWriter.__module__.startswith("tensorboard.")
        self._events = FileWriter(str(folder), max_queue=1, flush_secs=1) if is_watched else _EventFile(folder)
        self.writer = _Writer(self._events)
        if resume_from is not None:  # this hides what the run logged after the checkpoint
            self._events.add_event(Event(session_log=SessionLog(status=SessionLog.START)), resume_from + 1)

    def write(self, values: dict[str, Any], step: int) -> None:
        scalars = []
        for key, value in values.items():
            if isinstance(value, Real):
                scalars.append(Summary.Value(tag=key, simple_value=float(value)))
            else:
                self._write_object(key, value, step)
        self._events.add_summary(Summary(value=scalars), step)  # one event for all is far quicker than one for each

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
        elif hasattr(value, "hparam_dict"):  # `add_hparams` would also log the metrics' placeholders as points
            for summary in hparams(value.hparam_dict, value.metric_dict):
                self._events.add_summary(summary)
        elif hasattr(value, "shape"):
            self.writer.add_histogram(key, value, step)

    def close(self) -> None:
        self._events.close()
