import os
import subprocess
import sys

import pytest

from pearl_zoo.cli import check, main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe differently")


@pytest.fixture
def closed_pipe():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "w", buffering=1) as pipe:
        yield pipe


def test_the_process_exits_quietly(closed_pipe):
    done = subprocess.run([sys.executable, "-m", "pearl_zoo", "--help"], stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("compare log", "."),
        ("list --json", "."),
        ("plot -p log --save-path out.svg", "out.svg"),
        ("train --algo es --env Sphere -n 50 --eval-freq 0", "logs/es/Sphere_1/result.json"),
    ],
)
def test_a_command_finishes_its_work(command, result, closed_pipe, tmp_path, monkeypatch):
    (tmp_path / "log").mkdir()
    (tmp_path / "log" / "progress.csv").write_text("time/total_timesteps,rollout/ep_rew_mean\n1,2\n")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(sys, "stdout", closed_pipe)
        assert main(command.split()) == 0
    assert (tmp_path / result).exists()


def test_the_broken_pipe_of_a_simulator_is_still_an_error(monkeypatch):
    def run(args):
        raise BrokenPipeError

    monkeypatch.setattr(check, "run", run)
    with pytest.raises(BrokenPipeError):
        main(["check"])
