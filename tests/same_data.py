"""Gives one of our agents the rollout, the batch and the noise that one of SB3's gets."""

import numpy as np
import torch
from stable_baselines3.common.type_aliases import ReplayBufferSamples

import pearl_zoo
from pearl_zoo.buffers import Transitions

BATCH = 32


def share_a_rollout(ours, theirs):
    """Let SB3 collect, and hand the same steps to our agent with the raw rewards and flags."""
    steps = []

    def note(seen, _):
        dones, infos = seen["dones"], seen["infos"]
        truncated = np.array([info["TimeLimit.truncated"] for info in infos])
        following = [info.get("terminal_observation", new) for info, new in zip(infos, seen["new_obs"], strict=True)]
        before, actions = seen["obs_tensor"].numpy().copy(), seen["actions"].astype(ours.action_codec.dtype)
        outcome = seen["rewards"].copy(), np.array(following), dones & ~truncated, truncated
        notes = {"observations": before, "log_probs": seen["log_probs"].numpy()}
        steps.append(Transitions(np.arange(len(dones)), before, actions, *outcome, notes=notes))
        return True

    _, callback = theirs._setup_learn(1000, note)
    theirs.collect_rollouts(theirs.env, callback, theirs.rollout_buffer, theirs.n_steps)
    for step in steps:
        ours.observe(step)
    assert ours.ready()
    return steps


def share_a_batch(ours, theirs):
    """Make both replay buffers give one batch, the whole of ours."""
    rng = np.random.default_rng(0)
    before, after = rng.standard_normal((2, BATCH, 3), np.float32)
    actions, rewards = ours.action_codec.uniform(rng, BATCH), 3 * rng.standard_normal(BATCH, np.float32)
    terminated, truncated = rng.random((2, BATCH)) < 0.3
    ours.replay_buffer.add(Transitions(np.arange(BATCH), before, actions, rewards, after, terminated, truncated))
    ours.replay_buffer.sample = lambda size, *options: ours.replay_buffer.read(np.arange(size) % BATCH, *options)
    ours.num_timesteps = 1000
    columns = before, actions.reshape(BATCH, -1), after, terminated[:, None].astype(np.float32), rewards[:, None]
    theirs.replay_buffer.sample = lambda *_, **__: ReplayBufferSamples(*map(torch.tensor, columns))


class TorchNoise:
    """Gives our agent the normal values that SB3 draws from torch's generator after the same seed."""

    def __init__(self, in_pairs):
        self.in_pairs = in_pairs

    def standard_normal(self, shape, dtype):
        if len(shape) != 2:
            return torch.empty(shape).normal_().numpy()
        draws = [torch.empty(BATCH, shape[1]).normal_() for _ in range(shape[0] // BATCH)]
        return torch.cat(draws[::2] + draws[1::2] if self.in_pairs else draws).numpy()  # SAC draws twice in each step


def train_both(ours, theirs, steps, noise=None):
    ours.rng = noise or TorchNoise(in_pairs=isinstance(ours, pearl_zoo.SAC))
    ours.gradient_steps_due = lambda: steps
    torch.manual_seed(1)
    metrics = ours.update()
    torch.manual_seed(1)
    theirs.train(gradient_steps=steps, batch_size=BATCH)
    return metrics, theirs.logger.name_to_value
