"""The tutorial runs as it is written, on small budgets."""

import re
import sys

import gymnasium as gym
import numpy as np
import onnxruntime
from manual import blocks, commands

from pearl_zoo.cli import main
from pearl_zoo.experiments.config.entries import read_entry

PAGE = "docs/tutorial.md"
SMALLER = {"100000": "2048", "30000": "1024", "8": "2", "2": "1"}


def test_from_an_environment_file_to_a_published_agent(tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: (sys.modules.pop("shop", None), gym.registry.pop("Shop-v0", None)))
    (tmp_path / "shop.py").write_text(blocks(PAGE, "python")[0])
    (tmp_path / "shop.yml").write_text(blocks(PAGE, "yaml")[0].replace("100_000", "2048\n  eval_freq: 0"))
    for arguments in commands(PAGE):
        is_budget = [flag in ("-n", "--n-trials", "--jobs") for flag in ["", *arguments]]
        words = [SMALLER[word] if cut else word for word, cut in zip(arguments, is_budget, strict=False)]
        assert main(words + ["--eval-freq", "0"] * (words[0] == "train")) == 0, words
    output = capsys.readouterr().out
    assert "Set rescale_actions=True" in output
    assert len(re.findall(r"^Shop-v0 .* 5 +-?\d+\.\d\d ", output, re.MULTILINE)) == 2
    assert "default (5 runs); tuned (5 runs)" in output
    assert read_entry(None, None, "tuned.yml")[1]["n_timesteps"] == 2048
    assert (tmp_path / "curves.png").is_file()
    assert "Probability of improvement" in (tmp_path / "scores.tex").read_text()
    assert "--gym-packages shop" in (tmp_path / "preview" / "README.md").read_text()
    orders = onnxruntime.InferenceSession("shop.onnx").run(None, {"observation": np.float32([[100, 180]])})[0]
    assert 100 < orders.item() < 400
