import csv
import io
import json

import numpy as np
import pytest

from pearl_zoo.cli import main
from pearl_zoo.experiments.config.yaml_files import dump_yaml
from pearl_zoo.experiments.statistics import interquartile_mean, interval_of_means, probability_of_improvement

# Three tasks, with six seeds and with five. The expected figures are those of rliable 1.2.0 on them.
FIRST = [[0.1, 0.4, 0.35, 0.8, 0.2, 0.55], [1.2, 0.9, 1.4, 1.0, 0.6, 1.1], [0.5, 0.7, 0.2, 0.9, 0.65, 0.5]]
SECOND = [[0.3, 0.05, 0.2, 0.5, 0.15], [0.8, 0.9, 0.7, 1.3, 0.5], [0.1, 0.45, 0.6, 0.3, 0.5]]


def test_the_statistics_are_those_of_rliable():
    middle, chance = interquartile_mean(FIRST), probability_of_improvement(FIRST, SECOND)
    assert (middle.value, chance.value) == pytest.approx((0.65, 0.7333333333333334))
    assert (middle.low, middle.high) == pytest.approx((0.515, 0.775), abs=0.011)
    assert (chance.low, chance.high) == pytest.approx((0.539, 0.9), abs=0.012)
    assert interval_of_means(np.transpose(FIRST[:1])).ravel() == pytest.approx((0.225, 0.592), abs=0.017)


def add_run(root, algo, env, seed, score, finished=True, **config):
    folder = root / algo / f"{env}_{len(list(root.glob(f'{algo}/{env}_*'))) + 1}"
    (folder / "checkpoints").mkdir(parents=True)
    (folder / "train.log").touch()
    (folder / "config.yml").write_text(dump_yaml({env: {"algo": algo, "seed": seed, **config}}))
    (folder / "progress.csv").write_text(f"time/total_timesteps,Reward/eval_reward\n1,0\n2,{-score}\n")
    if finished:
        (folder / "model.zip").touch()
        (folder / "result.json").write_text(json.dumps({"mean_reward": score}))
    return folder


@pytest.fixture
def logs(tmp_path):
    for algo, tasks in (("ppo", FIRST), ("sac", SECOND)):
        for env, scores in zip("ABC", tasks, strict=True):
            for seed, score in enumerate(scores):
                add_run(tmp_path, algo, env, seed, score)
    return tmp_path


def table(capsys, *arguments):
    assert main(["compare", *map(str, arguments), "--format", "csv"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    return {(row["environment"], row["experiment"], row["statistic"]): row for row in rows}


def test_each_environment_and_all_together(logs, capsys):
    rows = table(capsys, logs, logs / "ppo")
    assert rows["A", "ppo", "mean"]["seeds"] == "6"
    assert float(rows["A", "ppo", "interquartile_mean"]["value"]) == pytest.approx((0.2 + 0.35 + 0.4 + 0.55) / 4)
    assert float(rows["all, scaled", "ppo", "probability_of_improvement"]["value"]) == pytest.approx(0.7333333)


def test_all_runs_are_scored_alike_and_unfinished_ones_are_left_out(logs, capsys):
    (logs / "sac" / "A_1" / "result.json").unlink()
    add_run(logs, "ppo", "A", 9, 100.0, finished=False)
    assert float(table(capsys, logs)["A", "ppo", "mean"]["value"]) == pytest.approx(-0.4)


def test_a_run_from_before_a_setting_existed_joins_those_at_its_default(logs, capsys):
    add_run(logs, "ppo", "A", 6, 1.0, rescale_actions=False, callback=[])
    assert table(capsys, logs)["A", "ppo", "mean"]["seeds"] == "7"


@pytest.mark.parametrize(
    ("name", "cell"), [("t.txt", "my_a|b&c "), ("t.md", r"| my\_a\|b&c |"), ("t.tex", r"my\_a|b\&c & ppo & 1 & 2.00")]
)
def test_names_stay_text_in_every_format(tmp_path, name, cell):
    add_run(tmp_path, "ppo", "my_a|b&c", 0, 2.0)
    assert main(["compare", str(tmp_path), "-o", str(tmp_path / name)]) == 0
    assert cell in (tmp_path / name).read_text()
