"""Writes TensorBoard's events. It imports torch, so it is loaded only when asked for."""

import contextlib
from numbers import Real
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.summary_pb2 import Summary
from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from pearl_zoo.logger.outputs import EVENTS_PREFIX, Output


class TensorBoardOutput(Output):
    name = "tensorboard"

    def __init__(self, folder: Path, resume_from: int | None) -> None:
        earlier = sorted(folder.glob(f"{EVENTS_PREFIX}*"))
        # The purge step hides what the run logged after its checkpoint.
        self.writer = SummaryWriter(str(folder), purge_step=None if resume_from is None else resume_from + 1)
        # TensorBoard reads files in the order of their names, which start with the time. Clocks can disagree.
        if resume_from is not None and max(folder.glob(f"{EVENTS_PREFIX}*"), default=None) in earlier:
            for number, file in enumerate(earlier):
                file.rename(folder / f"{EVENTS_PREFIX}{number:010}")

    @property
    def _events(self) -> Any:
        """The writer opens a new file if it has been closed, as it is after `learn`."""
        return self.writer._get_file_writer()  # noqa: SLF001

    def write(self, values: dict[str, Any], step: int) -> None:
        scalars = []
        for key, value in values.items():
            if isinstance(value, Real):
                scalars.append(Summary.Value(tag=key, simple_value=float(value)))
            else:
                self._write_object(key, value, step)
        self._events.add_summary(Summary(value=scalars), step)  # one event for all is far quicker than one for each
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
        elif hasattr(value, "hparam_dict"):  # `add_hparams` would also log the metrics' placeholders as points
            for summary in hparams(value.hparam_dict, value.metric_dict):
                self._events.add_summary(summary)
        elif hasattr(value, "shape"):
            self.writer.add_histogram(key, value, step)

    def close(self) -> None:
        with contextlib.suppress(OSError):  # `write` has reported a full disk
            self.writer.close()
