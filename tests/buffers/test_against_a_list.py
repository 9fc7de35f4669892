"""The buffers, with wrap-around and several slots, against plain lists."""

import copy
from dataclasses import dataclass

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from pearl_zoo.buffers import HerReplayBuffer, ReplayBuffer, RolloutBuffer, Transitions
from pearl_zoo.buffers.samplers import PrioritizedSampler
from pearl_zoo.envs.bit_flip import BitFlip
from pearl_zoo.envs.env_list import EnvList
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import capture

NUMBER = spaces.Box(-1, 10_000, ())
CODEC = ObservationCodec(spaces.Dict(achieved_goal=NUMBER, desired_goal=NUMBER))
ACTIONS = ActionCodec(spaces.Discrete(1000))
GAMMA = 0.5

# Each event is a step of one of three slots and how it ends, or a drop of all episodes, or a save and load.
endings = st.sampled_from(["on"] * 6 + ["terminated", "truncated", "both"])
events = st.lists(st.tuples(st.integers(0, 2), endings) | st.sampled_from(["drop", "save"]), max_size=60, min_size=20)
capacities = st.integers(1, 25)


@dataclass
class Step:
    number: int  # also its action and its reward
    before: int
    terminated: bool
    episode: list["Step"]

    @property
    def after(self):
        return self.number + 1000

    def onwards(self):
        return self.episode[[step.number for step in self.episode].index(self.number) :]


def packed(value):
    return CODEC.pack([{"achieved_goal": value, "desired_goal": -1}])


def fill(make, history):
    """Return the buffer after the events, all steps, and the episodes that are over, in the order they ended."""
    buffer, steps, running, over = make(), [], {}, []
    for event in history:
        if event == "save":
            state, buffer = copy.deepcopy(capture(buffer)), make()
            buffer.load_state_dict(state)
        elif event == "drop":
            buffer.end_episodes()
            over += reversed(running.values())
            running = {}
        else:
            slot, ending = event
            episode = running.setdefault(slot, [])
            step = Step(len(steps), episode[-1].after if episode else len(steps), ending in "both terminated", episode)
            episode.append(step), steps.append(step)
            number, flags = np.array([step.number]), np.array([[step.terminated], [ending in "both truncated"]])
            row = Transitions(np.array([slot]), packed(step.before), number, number * 1.0, packed(step.after), *flags)
            row.notes = {"observations": np.array([[step.before]], np.float32)}
            buffer.add(row, row.rewards) if isinstance(buffer, RolloutBuffer) else buffer.add(row)
            if ending != "on":
                over.append(running.pop(slot))
    return buffer, steps, over


def rows_of(batch):
    before, after = (batch[key]["achieved_goal"] for key in ("observations", "next_observations"))
    return list(zip(batch["actions"], before, batch["rewards"], after, batch["terminated"], strict=True))


def plain(steps):
    return [(step.number, step.before, step.number, step.after, step.terminated) for step in steps]


@given(events, capacities, st.integers(0, 30))
def test_replay_read_whole_and_from_the_end(history, capacity, size):
    buffer, steps, _ = fill(lambda: ReplayBuffer(capacity, CODEC, ACTIONS), history)
    kept = steps[-capacity:]
    assert len(buffer) == len(kept)
    assert rows_of(buffer.all()) == plain(kept)
    assert rows_of(buffer.last(size)) == plain(kept[::-1][:size][::-1])
    assert len(buffer.ring.tails.rows) - len(buffer.ring.tails.free) == sum(len(step.onwards()) == 1 for step in kept)


@given(events.filter(lambda history: any(isinstance(e, tuple) for e in history)), capacities, st.integers(1, 5))
def test_replay_samples_span_n_steps_of_one_episode(history, capacity, n_steps):
    buffer, steps, _ = fill(lambda: ReplayBuffer(capacity, CODEC, ACTIONS), history)
    batch = buffer.sample(400, np.random.default_rng(0), n_steps, GAMMA)
    expected = set()
    for step in steps[-capacity:]:
        span = step.onwards()[:n_steps]
        reward, last = sum(GAMMA**at * later.number for at, later in enumerate(span)), span[-1]
        discount = 0 if last.terminated else GAMMA ** len(span)
        expected.add(((step.number, step.before, reward, last.after, last.terminated), discount))
    assert set(zip(rows_of(batch), batch["discounts"], strict=True)) == expected


@given(events, st.integers(1, 12), st.sampled_from(["future", "final", "episode"]))
def test_hindsight_goals_come_from_the_same_episode(history, capacity, strategy):
    judge = BitFlip()
    judge.compute_terminated = lambda achieved, desired, info: achieved == desired
    judge = EnvList(judge)

    def make():
        buffer = HerReplayBuffer(capacity, CODEC, ACTIONS, 4, strategy)
        buffer.connect(lambda: judge)
        return buffer

    buffer, _, over = fill(make, history)
    kept = [step for episode in over for step in episode][-capacity:]
    assert rows_of(buffer.all()) == plain(kept)
    if not kept:
        return
    expected, numbers = set(), {step.number for step in kept}
    for step in kept:
        sources = {"future": step.onwards(), "final": step.episode[-1:], "episode": step.episode}[strategy]
        expected |= {
            (step.number, source.after, -(source is not step)) for source in sources if source.number in numbers
        }
        expected.add((step.number, -1, step.number))
    batch = buffer.sample(3000, np.random.default_rng(0))
    assert set(zip(batch["actions"], batch["observations"]["desired_goal"], batch["rewards"], strict=True)) == expected


@given(events.filter(lambda history: any(isinstance(e, tuple) for e in history)), st.sampled_from([0, 0.5, 1]))
def test_rollout_advantages(history, gae_lambda):
    buffer, steps, _ = fill(lambda: RolloutBuffer(CODEC.dtype), history)
    assert buffer.last(3)["actions"].tolist() == [step.number for step in steps[-3:]]
    assert set(buffer.sample(800, np.random.default_rng(0))["actions"]) == set(range(len(steps)))
    size = max(len(steps) - 2, 1)
    rollout = buffer.take(size, lambda seen: seen[:, 0], CODEC.features, GAMMA, gae_lambda)
    expected = [
        sum(
            (GAMMA * gae_lambda) ** at * (later.number + GAMMA * later.after * (not later.terminated) - later.before)
            for at, later in enumerate(step.onwards())
        )
        for step in steps[:size]
    ]
    assert rollout["advantages"].tolist() == pytest.approx(expected, abs=1e-3)
    assert len(buffer) == len(steps) - size


@given(st.integers(1, 40), st.integers(1, 9))
def test_minibatches_cover_each_epoch_once(count, size):
    rollout = {"actions": np.arange(count), "twice": 2 * np.arange(count)}
    batches = list(RolloutBuffer.minibatches(rollout, size, 2, np.random.default_rng(0)))
    assert all(np.array_equal(batch["twice"], 2 * batch["actions"]) for batch in batches)
    for epoch in np.concatenate([batch["actions"] for batch in batches]).reshape(2, count):
        assert sorted(epoch) == list(range(count))


@given(st.integers(1, 400), st.lists(st.integers(1, 300), min_size=1, max_size=5), st.sampled_from([0, 0.6, 1]))
def test_priorities(capacity, additions, alpha):
    rng, priorities = np.random.default_rng(0), PrioritizedSampler(capacity)
    expected, highest, count = {}, 1.0, 0
    for added in additions:
        expected.update({at % capacity: highest for at in range(count, count + added)})
        count += added
        rows = np.unique(priorities.sample(count, 20, rng, 0.4)[0])
        errors = 9 * rng.standard_normal(len(rows))
        priorities.update(rows, errors, alpha)
        expected.update(zip(rows.tolist(), (np.abs(errors) + 1e-6) ** alpha, strict=True))
        highest = max(highest, *expected.values())

    chances = np.array([expected[row] for row in range(len(expected))]) / sum(expected.values())
    rows, weights = priorities.sample(count, 4000, rng, 0.4)
    found = np.bincount(rows, minlength=len(chances)) / len(rows)
    assert np.abs(found.cumsum() - chances.cumsum()).max() < 0.035  # Kolmogorov's bound at a level of 1e-4
    np.testing.assert_allclose(weights, (chances[rows] / chances[rows].min()) ** -0.4, rtol=1e-5)
