"""Reads and runs the examples on the pages of the manual."""

import re
import shlex
from pathlib import Path

from pearl_zoo import Agent

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    """Return the arguments of each `pearl-zoo` line, except those that need a shell to fill them in."""
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").splitlines()
    plain = [line for line in lines if line.startswith("pearl-zoo ") and not re.search("[$|&>]", line)]
    return [shlex.split(line, comments=True)[1:] for line in plain]


def run_python(page):
    """Run a page's Python blocks in order, and return the names that they leave."""
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    return names


def cut_budgets(monkeypatch):
    learn = Agent.learn
    monkeypatch.setattr(Agent, "learn", lambda self, total_timesteps, *args, **kwargs: learn(self, 8, *args, **kwargs))
