"""Teams with stacked frames, agent ids and workers."""

import os
from functools import partial

import numpy as np
import pytest
from toy_envs import same, weights
from toy_games import SIGNS, ComeAndGo, ComeAndGoWithState, Scripted

import pearl_zoo
from pearl_zoo import DQN, ES, PPO, QMIX, MultiAgent, PearlError, PearlWarning

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0}
ROLLOUTS = {**SMALL, "n_steps": 8, "batch_size": 8, "n_epochs": 1}


def stored(env, policy, steps, **settings):
    model = MultiAgent(DQN, env, learning_starts=99, train_freq=1, buffer_size=99, **SMALL, **settings)
    return model.learn(steps).learners[policy].replay_buffer.all()["observations"]


def test_each_agent_has_its_own_frames():
    rows = stored(ComeAndGo, "unit_2", 14, frame_stack=2, policies="independent")
    assert rows.tolist() == [[0, 0, 2, 5], [2, 5, 2, 6]] * 2
    assert stored(Scripted, "a", 8, frame_stack=2).tolist() == [[0, 0], [0, 3]] * 2  # what it saw at its own turns


def test_the_frames_of_an_id_come_back_with_the_file(tmp_path):
    MultiAgent(PPO, "pearl_zoo/simple_spread-v4", frame_stack=3, **ROLLOUTS).learn(8).save(tmp_path / "team")
    loaded = pearl_zoo.load(tmp_path / "team").learn(8)
    seen, _ = loaded.make_env().reset()
    assert seen["agent_0"].shape == (54,)
    assert loaded.predict(seen)[0].keys() == seen.keys()


def test_agents_that_share_a_policy_observe_their_ids():
    assert stored(ComeAndGo, "unit", 1, agent_ids=True)[:2].tolist() == [[0, 0, 1, 0, 0], [1, 0, 0, 1, 0]]
    assert stored("pearl_zoo/TwoStep-v0", "agent", 1, agent_ids=True).tolist() == [[1, 0, 0, 1, 0], [1, 0, 0, 0, 1]]
    rows = stored(partial(Scripted, "observation"), "shared", 4, agent_ids=True, policies="shared")
    assert sorted(zip(rows["agent_id"].ravel().tolist(), rows["observation"].ravel().tolist(), strict=True)) == [
        (0, 0),
        (0, 3),
        (1, 1),
        (1, 2),
    ]


def test_predict_and_a_frozen_opponent_add_the_ids_themselves():
    model = MultiAgent(DQN, SIGNS, agent_ids=True, policy_kwargs={"net_arch": []})
    head = model.learners["copier"].policy.actor.head
    head.weight.detach().copy_(head.weight.new_tensor([[0, 9, 0], [0, 0, 9]]))  # each takes the action of its number
    rival = MultiAgent(DQN, SIGNS, opponents={"copier": model})
    for each in (model, rival):
        actions = each.predict({"copier_0": np.ones(1), "copier_1": np.ones((2, 1))}, deterministic=True)[0]
        assert (actions["copier_0"], actions["copier_1"].tolist()) == (0, [1, 1])


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        (PPO, Scripted, {**ROLLOUTS, "n_envs": 3, "centralized_critic": True, "max_episode_steps": 3}),
        (ES, SIGNS, {**SMALL, "population_size": 4}),
    ],
)
def test_workers_change_nothing(algorithm, env, settings):
    here, there = (MultiAgent(algorithm, env, n_workers=count, **settings).learn(60) for count in (1, 2))
    assert there.get_env().pool.traffic.received
    assert same(weights(here), weights(there))
    assert list(here.ep_info_buffer) == list(there.ep_info_buffer)


class Dying(ComeAndGoWithState):
    def __init__(self, marker):
        self.marker = marker

    def step(self, actions):
        if self.t == 4 and not self.marker.exists():
            self.marker.touch()
            os._exit(1)
        return super().step(actions)


def test_the_games_of_a_dead_worker_are_played_again(tmp_path):
    settings = {**SMALL, "n_envs": 2, "learning_starts": 8, "batch_size": 8, "frame_stack": 2}
    with pytest.warns(PearlWarning, match="A worker died"):
        there = MultiAgent(QMIX, partial(Dying, tmp_path / "died"), n_workers=2, **settings).learn(60)
    here = MultiAgent(QMIX, ComeAndGoWithState, **settings).learn(60)
    assert same(weights(here), weights(there))
    assert list(here.ep_info_buffer) == list(there.ep_info_buffer)


def test_a_run_in_workers_resumes_in_one_process(tmp_path):
    whole = MultiAgent(PPO, SIGNS, n_envs=2, n_workers=2, **ROLLOUTS)
    whole.learn(
        48, lambda *_: whole.save(tmp_path / "team", include_replay=True) if whole.num_timesteps == 14 else None
    )
    assert same(
        weights(pearl_zoo.load(tmp_path / "team", n_workers=1).learn(34, reset_num_timesteps=False)), weights(whole)
    )


@pytest.mark.parametrize(
    ("env", "n_envs", "reason"),
    [("pearl_zoo/simple_spread-v4", 2, "in one call"), (ComeAndGo(), 1, "build their own"), (SIGNS, 1, "Raise n_envs")],
)
def test_workers_that_cannot_apply_are_refused(env, n_envs, reason):
    with pytest.raises(PearlError, match=reason):
        MultiAgent(PPO, env, n_envs=n_envs, n_workers=2)
