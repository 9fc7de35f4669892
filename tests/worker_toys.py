"""What the tests of workers give them to run. It imports no torch, so that those workers start quickly."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil


def die_once(marker):
    """Kill this process, unless another has already died for the same file."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


class Fragile(gym.Env):
    """A noisy walk of 3 to 8 steps. At its step number `at` it raises, returns NaN, or dies once for `marker`."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (2,))
    action_space = gym.spaces.Box(-1.0, 1.0, (1,))
    bonus = 0.0

    def __init__(self, at=None, marker=None, fault=None):
        self.at, self.marker, self.fault, self.lifetime = at, marker, fault, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.point = self.np_random.integers(3, 9), self.np_random.normal(size=2)
        return self.point.astype(np.float32), {}

    def step(self, action):
        self.lifetime, self.left = self.lifetime + 1, self.left - 1
        self.point = self.point + action + self.np_random.normal(size=2)
        reward = self.bonus - abs(self.point[0])
        if self.lifetime == self.at:
            if self.fault == "raise":
                raise KeyError("the simulator broke")
            if self.fault == "nan":
                reward = np.nan
            else:
                die_once(self.marker)
        return self.point.astype(np.float32), reward, self.left == 0, False, {"pid": os.getpid()}

    def raise_bonus(self, by):
        self.bonus += by
        return self.bonus


gym.register("toy/Fragile-v0", Fragile, disable_env_checker=True)


class Hangs(gym.Wrapper):
    """At its ninth step it sends SIGTERM to `pid` and hangs, once. The first one built does so only `in_training`."""

    built = 0

    def __init__(self, env, pid, marker, in_training):
        super().__init__(env)
        self.pid, self.marker, self.steps = pid, Path(marker), 0
        self.is_faulty, Hangs.built = in_training or Hangs.built > 0, Hangs.built + 1

    def step(self, action):
        self.steps += 1
        if self.is_faulty and self.steps == 9:
            with contextlib.suppress(FileExistsError):
                self.marker.touch(exist_ok=False)
                if self.pid:
                    os.kill(self.pid, signal.SIGTERM)
                time.sleep(600)
        return self.env.step(action)


def start_script(folder, code, **env):
    """Run `code` as a user's script, in a process group of its own, as a shell would."""
    script = Path(folder, "script.py")
    script.write_text(textwrap.dedent(code))
    path = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])])
    return subprocess.Popen(
        [sys.executable, script],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path, **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    )


def output_of(script):
    try:
        output = script.communicate(timeout=600)[0]
    finally:
        script.kill()
    assert script.returncode == 0, output
    return output


def workers():
    return [
        child for child in psutil.Process().children() if is_alive(child) and "pearl_zoo.workers" in child.cmdline()
    ]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120  # only so that a failure ends
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
