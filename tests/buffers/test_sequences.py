import numpy as np
import pytest
from gymnasium import spaces

from pearl_zoo.buffers import ReplayBuffer, Transitions
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec

LENGTH, BURN_IN = 4, 3


def filled(size):
    """An observation is (episode, step), and the action is the transition's number."""
    buffer = ReplayBuffer(size, ObservationCodec(spaces.Box(0, 999, (2,))), ActionCodec(spaces.Discrete(999)))
    buffer.configure(sequences=True)
    rng, now, episodes, log = np.random.default_rng(0), {0: (0, 0), 1: (1, 0)}, 2, []
    for number in range(150):
        slot, ends = int(rng.integers(2)), rng.random() < 0.12
        (episode, step), flags = now[slot], (np.array([ends]), np.array([False]))
        seen, following = np.float32([[episode, step]]), np.float32([[episode, step + 1]])
        buffer.add(Transitions(np.array([slot]), seen, np.array([number]), np.ones(1), following, *flags))
        now[slot], episodes = ((episodes, 0), episodes + 1) if ends else ((episode, step + 1), episodes)
        log.append((episode, step))
    return buffer, log


@pytest.mark.parametrize("n_steps", [1, 3])
@pytest.mark.parametrize("size", [37, 200])
def test_a_window_holds_what_is_left_of_the_steps_before_its_picks(size, n_steps):
    buffer, log = filled(size)
    kept, batch = log[-size:], buffer.sample_windows(1, 400, np.random.default_rng(1), n_steps, 1.0, LENGTH, BURN_IN)
    for number, reward, *picks in zip(
        *(batch[key] for key in ("actions", "rewards", "picks", "next_picks")), strict=True
    ):
        (window, other), (place, next_place) = np.divmod(picks, LENGTH + n_steps)
        (episode, step), start = log[number], batch["resets"][window].argmax()
        first = max(step - step % LENGTH - BURN_IN, min(at for own, at in kept if own == episode))
        last = min(step + n_steps, 1 + max(at for own, at in kept if own == episode))
        assert (other, next_place - place, reward, batch["resets"][window].sum()) == (
            window,
            last - step,
            last - step,
            1,
        )
        expected = [[episode, at] for at in range(first, last + 1)]
        assert batch["observations"][window, start : BURN_IN + next_place + 1].tolist() == expected


def test_every_transition_is_as_likely_as_any_other():
    buffer, _ = filled(37)
    numbers = buffer.sample_windows(2000, 37, np.random.default_rng(1), 1, 1.0, LENGTH, BURN_IN)["actions"]
    np.testing.assert_allclose(np.bincount(numbers)[-37:], 2000, rtol=0.15)
