from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces

from pearl_zoo import PearlError, signals
from pearl_zoo.spaces.actions import ActionCodec

DISCRETE, BOX = spaces.Discrete(4), spaces.Box(-2, 2, (2,))
ONES = SimpleNamespace(standard_normal=np.ones)  # makes every shock one standard deviation


def agent(space, rng=None, steps=0, remaining=1.0):
    return SimpleNamespace(
        action_space=space,
        action_codec=ActionCodec(space, squashed=True),
        rng=rng or np.random.default_rng(0),
        num_timesteps=steps,
        progress_remaining_at=lambda timestep: remaining,
    )


def shares(explorer, owner, allowed=None):
    """How often each action comes out when the policy always proposes 0."""
    rows = 10_000
    proposed, masks = np.zeros(rows, int), None if allowed is None else np.tile(np.array(allowed, bool), (rows, 1))
    actions = explorer(owner, proposed, masks, np.arange(rows))
    assert not proposed.any()
    return pytest.approx(np.bincount(actions, minlength=4) / rows, abs=0.02)


def test_warm_up_is_uniform_until_its_last_step():
    explorer = signals.UniformWarmUp(10)
    assert shares(explorer, agent(DISCRETE, steps=9)) == [0.25] * 4
    assert shares(explorer, agent(DISCRETE, steps=9), [1, 0, 0, 1]) == [0.5, 0, 0, 0.5]
    assert shares(explorer, agent(DISCRETE, steps=10)) == [1, 0, 0, 0]


def test_epsilon_greedy_follows_its_schedule_and_the_masks():
    assert shares(signals.EpsilonGreedy(0.4), agent(DISCRETE)) == [0.7, 0.1, 0.1, 0.1]
    assert shares(signals.EpsilonGreedy("lin_0.8"), agent(DISCRETE, remaining=0.5), [1, 0, 1, 0]) == [0.8, 0, 0.2, 0]


def test_persistent_epsilon_greedy_keeps_an_action_for_a_zeta_distributed_time():
    explorer, rows = signals.PersistentEpsilonGreedy("lin_0.8"), 10_000

    def random_share(owner):
        return (explorer(owner, np.full(rows, -1), None, np.arange(rows)) != -1).mean()

    assert random_share(agent(DISCRETE, remaining=0.5)) == pytest.approx(0.4, abs=0.015)
    # No further hold begins. One lasts 1 step with a chance of 6 / pi**2 = 0.608, and 2 with a quarter of that.
    ended = agent(DISCRETE, remaining=0)
    assert random_share(ended) == pytest.approx(0.4 * (1 - 0.608), abs=0.01)
    assert random_share(ended) == pytest.approx(0.4 * (1 - 0.608 - 0.152), abs=0.01)


@pytest.mark.parametrize(
    ("space", "first", "second"),
    [(DISCRETE, 2, 3), (spaces.MultiDiscrete([2, 2]), [1, 0], [1, 1])],
)
def test_a_held_action_ends_with_its_time_its_episode_or_its_permission(space, first, second):
    rng = SimpleNamespace(random=np.random.default_rng(0).random, zipf=lambda exponent: 3)
    explorer, slots = signals.PersistentEpsilonGreedy("lin_1"), np.arange(3)
    only_first, only_second = ([0, 0, 1, 0], [0, 0, 0, 1]) if space is DISCRETE else ([0, 1, 1, 0], [0, 1, 0, 1])

    def step(remaining, masks):
        owner = agent(space, rng, remaining=remaining)
        return explorer(owner, np.array([second] * 3), np.array(masks, bool), slots).tolist()

    anything = [1] * 4
    assert step(1, [only_first] * 3) == [first] * 3
    explorer.end_episodes([1])
    assert step(0, [anything, anything, only_second]) == [first, second, second]
    assert step(0, [anything] * 3) == [first, second, second]
    assert step(0, [anything] * 3) == [second] * 3


def test_normal_noise_is_scaled_shifted_and_clipped():
    noise = signals.NormalActionNoise(mean=[0.1, 0], sigma=[0.2, 0.5])
    actions = noise(agent(BOX, ONES), np.array([[0, 0], [-0.5, 0.75]]), None, np.arange(2))
    assert actions == pytest.approx(np.array([[0.3, 0.5], [-0.2, 1]]))


def test_ornstein_uhlenbeck_noise_drifts_in_each_slot_and_restarts():
    # Each step goes half of the way to 0.2, and adds 0.2 * sqrt(0.25).
    noise, owner = signals.OrnsteinUhlenbeckActionNoise(mean=0.2, sigma=0.2, theta=2, dt=0.25), agent(BOX, ONES)

    def step(*slots):
        return pytest.approx(noise(owner, np.zeros((len(slots), 2)), None, np.array(slots))[:, 0].tolist())

    assert step(0) == [0.2]
    assert step(0, 1) == [0.3, 0.2]
    noise.end_episodes([1])
    assert step(0, 1) == [0.35, 0.2]


def test_noise_of_the_wrong_size_is_refused():
    with pytest.raises(PearlError, match="one for each"):
        signals.NormalActionNoise(0, [1, 1, 1])(agent(BOX), np.zeros((1, 2)), None, np.arange(1))
