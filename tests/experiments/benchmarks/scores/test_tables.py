import csv
from dataclasses import asdict, replace

import pytest

from pearl_zoo.experiments.benchmarks.scores.results import OURS, SB3, RunSpec, make_record
from pearl_zoo.experiments.benchmarks.scores.tables import ScoreTables
from pearl_zoo.experiments.records import EVALUATIONS, Series


def run(library, env, seed, reaches_after, final=100.0):
    """A run of 1,000 seconds, whose CPU time is half of that for pearl_zoo. The mark is 100."""
    job = RunSpec(library, "ppo", env, seed, 3000, {}, env, 1.0, 20, 100)
    seconds = [1.0, reaches_after or 2.0, 1000.0]
    cpu_seconds = [each / (2 if library == OURS else 1) for each in seconds]
    scores = [0.0, 100.0 if reaches_after else 99.0, 50.0]
    return make_record(
        asdict(job), Series([500, 1000, 3000], scores, seconds, cpu_seconds), 1000, final, 0.0, {"cores": "2"}
    )


def tables(results):
    return ScoreTables(results, {"A": 100, "B": 100}, {"A": -100, "B": 0})


def test_ratios_are_of_medians_and_their_mean_is_geometric():
    times = {(OURS, "A"): [10, 5, None], (SB3, "A"): [20, 900, 10], (OURS, "B"): [5, 5, 5], (SB3, "B"): [40, 40, 40]}
    text = tables([run(*key, seed, time) for key in times for seed, time in enumerate(times[key])]).markdown()
    assert "| ppo, A | 100 | 2 of 3 / 3 of 3 | 1,000 / 1,000 | 10.0 / 20.0 | 2.00 | 4.00 |" in text
    assert "| **4.00** | **8.00** |" in text


@pytest.mark.parametrize(
    ("ours", "theirs", "ratio", "mean"),
    [(10, None, "> 100.00", "> 10.00"), (None, 10, "< 0.01", "< 0.10"), (None, None, "unknown", "unknown")],
)
def test_a_miss_gives_a_bound_and_is_not_dropped_from_the_mean(ours, theirs, ratio, mean):
    results = [run(OURS, "A", 0, ours), run(SB3, "A", 0, theirs), run(OURS, "B", 0, 7), run(SB3, "B", 0, 7)]
    text = tables(results).markdown()
    assert f"| {ratio} |" in text
    assert f"| **{mean}** |" in text


def test_scores_are_scaled_from_random_actions_to_the_mark_and_compared_on_shared_pairs():
    text = tables([run(OURS, "A", 0, 5, 200), run(SB3, "A", 0, 5, 0), run(OURS, "B", 0, 5, 10)]).markdown()
    assert "| pearl_zoo | All pairs that both ran (1) | 1.500 | - |" in text
    assert "| The difference | All pairs that both ran (1) | 1.000 |" in text
    assert "| pearl_zoo, ppo | A, B | 0.800 |" in text


def test_equal_steps_cut_the_longer_run_and_keep_the_last_rollout_of_the_shorter():
    def with_curve(result, budget, steps, scores):
        curve = replace(result.evaluations, steps=steps, values=scores)
        return replace(result, config={**result.config, "steps": budget}, metrics={EVALUATIONS: curve})

    ours = with_curve(run(OURS, "A", 0, 5), 1000, [500, 900, 1024], [10.0, 20.0, 30.0])
    theirs = with_curve(run(SB3, "A", 0, 5), 3000, [500, 1000, 3000], [50.0, 40.0, 90.0])
    assert "| ppo, A | 1,000 | 30.0 / 50.0 | 30.0 / 50.0 |" in tables([ours, theirs]).markdown()
    assert "At equal steps" not in tables([ours]).markdown()


def test_the_csv_leaves_the_time_of_a_miss_empty():
    reached, missed = csv.DictReader(tables([run(OURS, "A", 0, 5.0), run(OURS, "A", 1, None)]).csv().splitlines())
    assert (reached["seconds_to_mark"], reached["cpu_seconds_to_mark"], missed["seconds_to_mark"]) == ("5.0", "2.5", "")
