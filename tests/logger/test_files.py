"""Log files as people save them again, and on a disk that is full."""

import errno
import tracemalloc

import numpy as np
import pytest
from stable_baselines3.common.logger import HParam
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pearl_zoo.errors import StorageError, UsageError
from pearl_zoo.experiments.plots.run_logs import read_run
from pearl_zoo.logger import configure

CLEAN = "time/total_timesteps,score,other\n10,1.25,\n20,2.5,7\n"
READABLE = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode(),
    "spaces after commas": CLEAN.replace(",", ", ").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "quotes and exponents": CLEAN.replace("20,2.5", '"2.0E+01","2.50"').encode(),
    "empty cells dropped": CLEAN.replace(",\n", "\n").encode(),
    "cut short": CLEAN.encode() + b"3",
}
UNREADABLE = {
    "first line is 'time/total_timesteps;": CLEAN.replace(",", ";").replace(".", ",").encode(),
    r"first line is 'time/total_timesteps\\t": CLEAN.replace(",", "\t").encode(),
    "not UTF-8": CLEAN.encode("utf-16"),
    "first line is 'TIME": CLEAN.upper().encode(),
    "first line is 'My run'": b"My run\n" + CLEAN.encode(),
    "line 3 has '2 000' under time/total_timesteps": CLEAN.replace("20,", "2 000,").encode(),
    "line 3 has more cells": CLEAN.replace("2.5", "2,5").encode(),
}


def scores(folder):
    return np.transpose(read_run(folder).series("score", "step")).tolist()


def log(folder, formats, resume_from, *points):
    logger = configure(folder, formats, resume_from=resume_from)
    for step, score in points:
        logger.record("score", score)
        logger.dump(step)
    logger.close()


@pytest.mark.parametrize("content", READABLE.values(), ids=READABLE)
def test_a_file_saved_again_is_plotted_and_continued(content, tmp_path):
    (tmp_path / "progress.csv").write_bytes(content)
    assert scores(tmp_path) == [[10, 1.25], [20, 2.5]]
    log(tmp_path, ["csv"], 20, (30, 3.5))
    assert scores(tmp_path) == [[10, 1.25], [20, 2.5], [30, 3.5]]


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_is_not_understood_is_named_and_kept(cause, tmp_path):
    (tmp_path / "progress.csv").write_bytes(UNREADABLE[cause])
    for use in (scores, lambda folder: log(folder, ["csv"], 20)):
        with pytest.raises(UsageError, match=f"progress.csv cannot be read.*{cause}"):
            use(tmp_path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [UNREADABLE[cause]]


def test_a_cell_that_is_no_number_is_named(tmp_path):
    (tmp_path / "progress.csv").write_text(CLEAN.replace("2.5", "#VALUE!"))
    with pytest.raises(UsageError, match="line 3 has '#VALUE!' under score"):
        scores(tmp_path)


def test_text_is_never_a_formula_and_columns_keep_their_names(tmp_path):
    for step in (1, 2):
        logger = configure(tmp_path, ["csv"], resume_from=step - 1)
        for key, value in {"-loss": -step, "'-loss": 5, "note": "=1+1", "mail": " @me", "text": "-1.5"}.items():
            logger.record(key, value)
        logger.dump(step)
    assert (tmp_path / "progress.csv").read_text().splitlines() == [
        "time/total_timesteps,'-loss,''-loss,note,mail,text",
        "1,-1,5,'=1+1,' @me,-1.5",
        "2,-2,5,'=1+1,' @me,-1.5",
    ]
    assert read_run(tmp_path).series("-loss", "step")[1].tolist() == [-1, -2]


def test_a_new_log_keeps_the_one_before_it(tmp_path):
    for score in (1, 2, 3):
        log(tmp_path, ["csv"], None, (10, score))
    ends = {file.name: file.read_text().split()[-1] for file in tmp_path.iterdir()}
    assert ends == {"progress.1.csv": "10,1", "progress.2.csv": "10,2", "progress.csv": "10,3"}


def test_memory_follows_the_wanted_column_alone(tmp_path):
    rows, wide = 5_000, ",0.123456789" * 30
    header = "time/total_timesteps,score" + "".join(f",c{number}" for number in range(30))
    (tmp_path / "progress.csv").write_text("\n".join([header, *(f"{step},1{wide}" for step in range(rows)), ""]))
    tracemalloc.start()
    log(tmp_path, ["csv"], rows)
    assert len(read_run(tmp_path).series("score", "step")[0]) == rows
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 * rows


def events(folder, tag):
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def test_a_resumed_curve_does_not_depend_on_the_clock(tmp_path):
    log(tmp_path, ["tensorboard"], None, (10, 1), (20, 2), (30, 3))
    next(tmp_path.iterdir()).rename(tmp_path / "events.out.tfevents.9000000000.zzz")
    log(tmp_path, ["tensorboard"], 10, (20, 5))
    assert events(tmp_path, "score") == [(10, 1), (20, 5)]


def test_hyperparameters_add_no_point(tmp_path):
    logger = configure(tmp_path, ["tensorboard"])
    logger.record("hparams", HParam({"gamma": 0.9}, {"score": 0.0}))
    logger.record("score", 4.0)
    logger.dump(10)
    logger.close()
    assert events(tmp_path, "score") == [(10, 4)]
    assert EventAccumulator(str(tmp_path)).Reload().PluginTagToContent("hparams")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # TensorBoard's thread raises too
def test_a_full_disk_is_one_error(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    logger = configure(tmp_path, ["tensorboard"])
    monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", full)
    logger.record("score", 1.0)
    with pytest.raises(StorageError, match="No space left"):
        logger.dump(1)
    logger.close()
    with pytest.raises(StorageError, match="No space left"):
        configure(tmp_path, ["tensorboard"])
