"""What the hybrids add to their halves, with the tuned settings. Run with `-s` for the figures in docs/zoo.md."""

import pytest

import pearl_zoo
from pearl_zoo import DQN
from pearl_zoo.zoo import shipped
from pearl_zoo.zoo.config import resolve_config
from pearl_zoo.zoo.measures import measure
from pearl_zoo.zoo.records import Record
from pearl_zoo.zoo.timed_runs import timed_run

pytestmark = pytest.mark.slow
BIT_FLIP = "pearl_zoo/BitFlip-v0"


def scores(record, **changes):
    """Train the record's entry on its seeds, and score the best models as the record's were."""
    configs = [resolve_config(record.algo, record.env, overrides={"seed": run.seed, **changes}) for run in record.runs]
    results = [measure(timed_run(config).best_model, record.goal)[0] for config in configs]
    print(record.algo, record.env, changes, [record.goal.show(score) for score in results])
    return results


def record_of(algo, env):
    return Record.read(shipped.record_file(algo, env))


@pytest.mark.parametrize(
    ("algo", "env"),
    [
        *((algo, "CartPole-v1") for algo in ("ppo", "a2c", "dqn", "dynaq", "es", "adames", "ga")),
        *((algo, "Pendulum-v1") for algo in ("sac", "td3", "ddpg", "cemrl")),
        ("her", BIT_FLIP),
        ("her", "FetchReach-v4"),
    ],
)
def test_todays_code_reaches_the_mark_on_most_seeds(algo, env):
    record = record_of(algo, env)
    assert sum(score >= record.goal.mark for score in scores(record)) >= 2


@pytest.mark.parametrize("search", [{}, {"initial_variance": 0.05, "variance_floor": 0.01, "shrink_variance": False}])
def test_cem_rl_beats_plain_cem_at_the_same_budget(search):
    hybrid = record_of("cemrl", "Pendulum-v1")
    assert max(scores(hybrid, n_learners=0, **search)) < min(run.score for run in hybrid.runs) - 300


def test_without_hindsight_dqn_does_not_solve_bit_flipping():
    record, tuned = record_of("her", BIT_FLIP), pearl_zoo.pretrained("her", BIT_FLIP)
    settings = {name: value for name, value in tuned.settings if name in DQN.Settings.model_fields}
    alone = [DQN("MultiInputPolicy", BIT_FLIP, **settings | {"seed": run.seed}) for run in record.runs]
    rates = [measure(model.learn(record.entry["n_timesteps"]), record.goal)[0] for model in alone]
    print("dqn without hindsight:", rates)
    assert max(rates) < 0.1
