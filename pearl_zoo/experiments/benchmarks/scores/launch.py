"""Runs jobs in fresh one-thread processes, a few at a time, and stores each result as it arrives."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from pearl_zoo.experiments.benchmarks.scores import run
from pearl_zoo.experiments.benchmarks.scores.results import Job, read_result, stored_result
from pearl_zoo.experiments.runs.interrupts import RunInterrupted, StopSignals
from pearl_zoo.utils.files import write_file
from pearl_zoo.utils.threads import ONE_THREAD

_POLL_SECONDS = 0.1


def run_missing(jobs: Sequence[Job], folder: Path, at_once: int, say: Callable[[str], None]) -> list[Job]:
    """Run the jobs that have no result in `folder`, and return those that failed."""
    waiting = deque(job for job in jobs if stored_result(folder, job) is None)
    say(f"{len(jobs) - len(waiting)} of {len(jobs)} runs are in {folder} already.")
    running: list[_Process] = []
    failed = []
    with StopSignals() as signals:
        try:
            while (waiting or running) and signals.received is None:
                while waiting and len(running) < at_once:
                    running.append(_Process(waiting.popleft()))
                time.sleep(_POLL_SECONDS)
                for process in [each for each in running if each.has_ended()]:
                    if result := read_result(process.result_file):
                        write_file(result.job.file_in(folder), result.to_json())
                        say(f"{process.job}: {result.final_score:.1f} after {result.seconds[-1]:.0f} s")
                    elif signals.received is None:
                        failed.append(process.job)
                        say(f"{process.job} failed:\n{process.last_words()}")
                    running.remove(process)
                    process.close()
        finally:
            for process in running:
                process.close()
    if signals.received is not None:
        raise RunInterrupted("Stopped. Finished runs are kept, and the same command goes on.", signals.received)
    return failed


class _Process:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._scratch = tempfile.TemporaryDirectory()  # its working folder too, as MuJoCo writes a log there
        self.result_file, self._log = Path(self._scratch.name, "result.json"), Path(self._scratch.name, "log")
        arguments = [json.dumps(dataclasses.asdict(job)), str(time.time()), str(self.result_file)]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", run.__name__, *arguments],
                cwd=self._scratch.name,
                env=os.environ | ONE_THREAD,
                stdout=log,
                stderr=log,
            )

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def last_words(self) -> str:
        return self._log.read_text(errors="replace").strip()[-2000:] or f"Exit status {self._process.returncode}."

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()
