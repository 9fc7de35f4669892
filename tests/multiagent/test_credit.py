"""Which agent is credited with which reward."""

import numpy as np
import pytest
from toy_games import ComeAndGo, ComeAndGoWithState, Scripted

from pearl_zoo import A2C, DQN, ES, GA, PPO, MultiAgent, PearlError, evaluate_policy

TINY = {"policy_kwargs": {"net_arch": [4]}, "seed": 0}


def collected(env, steps, **settings):
    """Return each policy's stored transitions after some steps without an update."""
    team = MultiAgent(DQN, env, learning_starts=10**6, train_freq=1, buffer_size=500, **TINY, **settings)
    team.learn(steps, lambda *_: team.num_timesteps < steps)
    return {name: learner.replay_buffer.all() for name, learner in team.learners.items()}


def test_agents_that_die_or_join_get_exactly_their_own_steps():
    stored = collected(ComeAndGo(), 14, policies="independent")

    assert stored["unit_0"]["rewards"].tolist() == [1, 2, 3, 4, 5, 6, 7] * 2
    assert not stored["unit_0"]["terminated"].any()  # a time limit is no termination
    assert stored["unit_0"]["next_observations"][:, 1].tolist() == [1, 2, 3, 4, 5, 6, 7] * 2
    assert stored["unit_1"]["rewards"].tolist() == [11, 12, 13] * 2
    assert stored["unit_1"]["terminated"].tolist() == [False, False, True] * 2
    assert stored["unit_2"]["rewards"].tolist() == [26, 27] * 2
    assert stored["unit_2"]["observations"].tolist() == [[2, 5], [2, 6]] * 2


def test_a_shared_policy_never_links_one_agent_to_another():
    (stored,) = collected(ComeAndGo, 28, n_envs=2).values()

    assert len(stored["rewards"]) == 4 * (7 + 3 + 2)
    np.testing.assert_array_equal(stored["next_observations"], stored["observations"] + [0, 1])
    np.testing.assert_array_equal(stored["rewards"], stored["next_observations"] @ [10, 1])


def test_ppo_returns_follow_each_agent_and_bootstrap_only_at_the_time_limit():
    seen = []
    team = MultiAgent(PPO, ComeAndGo(), n_steps=4, batch_size=12, n_epochs=1, gamma=1.0, gae_lambda=1.0, **TINY)
    learner = team.learners["unit"]
    learner.policy.critic.head.weight.data.zero_()
    learner.policy.critic.head.bias.data.fill_(1000)
    scan = learner._train.scan
    learner._train.scan = lambda count, batch, **fixed: seen.append(batch) or scan(count, batch, **fixed)
    team.learn(7)

    (batch,) = seen
    returns = {(int(k), int(t)): value for (k, t), value in zip(batch["observations"], batch["returns"], strict=True)}
    expected = {(0, t): sum(range(t + 1, 8)) + 1000 for t in range(7)}
    expected |= {(1, 0): 36, (1, 1): 25, (1, 2): 13, (2, 5): 1053, (2, 6): 1027}
    assert returns == expected


@pytest.mark.parametrize("mask_in", ["info", "observation", "method"])
def test_rewards_add_up_between_an_agents_own_turns(mask_in):
    stored = collected(Scripted(mask_in), 8)

    assert stored["a"]["rewards"].tolist() == [111, 1000] * 2
    assert stored["b"]["rewards"].tolist() == [20, 2200] * 2  # the 2 before its first move follows no action
    assert stored["a"]["actions"].tolist() == [0, 0] * 2
    assert stored["b"]["actions"].tolist() == [1, 2] * 2
    assert stored["b"]["next_masks"][0].tolist() == [False, False, True]
    for transitions in stored.values():
        assert transitions["terminated"].tolist() == [False, True] * 2


def test_the_loser_of_tic_tac_toe_gets_minus_one_on_a_terminal_transition():
    stored = collected("classic/tictactoe-v3", 300, policies="independent")

    first, second = (transitions["rewards"][transitions["terminated"]] for transitions in stored.values())
    np.testing.assert_array_equal(first, -second)
    assert {-1, 1} <= set(first)
    for transitions in stored.values():
        assert not transitions["rewards"][~transitions["terminated"]].any()


def test_returns_are_logged_for_each_policy_and_for_the_team():
    team = MultiAgent(A2C, Scripted(), **TINY).learn(20)

    assert {episode["r"] for episode in team.learners["a"].ep_info_buffer} == {1111}
    assert {episode["r"] for episode in team.learners["b"].ep_info_buffer} == {2222}
    assert list(team.ep_info_buffer)[-1] == {"r": 1666.5, "l": 4}
    assert evaluate_policy(team, Scripted(), 3) == (1666.5, 0.0)
    assert {agent: list(r) for agent, r in team.agent_returns(Scripted(), 1).items()} == {"a": [1111], "b": [2222]}


@pytest.mark.parametrize("mask_in", ["info", "observation", "method"])
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        (PPO, {"n_steps": 4, "n_epochs": 1}),
        (A2C, {}),
        (DQN, {"learning_starts": 8, "batch_size": 4}),
        (ES, {"population_size": 4}),
        (GA, {"population_size": 4, "sample_actions": True}),
    ],
)
def test_no_algorithm_makes_an_illegal_move(algorithm, settings, mask_in):
    team = MultiAgent(algorithm, lambda: Scripted(mask_in), **TINY, **settings).learn(40)

    assert evaluate_policy(team, Scripted(mask_in), 2, deterministic=False)[0] == 1666.5


def test_evolution_scores_the_mean_of_the_agents_returns():
    told = []
    team = MultiAgent(ES, ComeAndGo, population_size=4, fitness_shaping=lambda f: told.append(f) or f * 0, **TINY)
    team.learn(1)

    assert told[0].tolist() == [(28 + 36 + 53) / 3] * 4
    assert team.num_timesteps == 4 * 7


@pytest.mark.parametrize(
    ("env", "state_at_step_4"), [(ComeAndGoWithState, [104]), (ComeAndGo, [0, 4, 0, 0, 0, 0])], ids=["state", "joined"]
)
def test_the_central_critic_reads_the_state_then_the_agents_own_view(env, state_at_step_4):
    team = MultiAgent(PPO, env(), centralized_critic=True, n_steps=100, **TINY)
    team.learn(7, lambda *_: team.num_timesteps < 7)

    rollout = team.learners["unit"].rollout_buffer.all()
    (row,) = np.flatnonzero((rollout["observations"] == [0, 4]).all(1))
    assert rollout["states"][row].tolist() == [*state_at_step_4, 0, 4, 1, 0, 0]
    assert rollout["next_states"][row - 1].tolist() == rollout["states"][row].tolist()
    assert set(team.predict({"unit_2": np.zeros(2)})[0]) == {"unit_2"}  # acting needs no state


def test_an_empty_mask_names_the_agent():
    env = Scripted()
    env._mask = lambda: np.zeros(3, np.int8)

    with pytest.raises(PearlError, match="gave a a mask that allows no action"):
        MultiAgent(PPO, env, **TINY).learn(4)


@pytest.mark.parametrize(("field", "message"), [(0, "nan in observation at step 2"), (1, "the reward nan at step 2")])
def test_nan_names_the_agent_the_step_and_the_field(field, message):
    class Broken(ComeAndGo):
        def step(self, actions):
            result = super().step(actions)
            if self.t == 2:
                result[field]["unit_1"] *= np.nan
            return result

    with pytest.raises(PearlError, match=f"Environment 0 .* gave unit_1 {message}"):
        MultiAgent(PPO, Broken(), **TINY).learn(4)


def test_ppo_returns_stop_at_a_time_limit_within_the_rollout():
    seen = []

    def noting(values, targets):
        seen.extend(targets.tolist())
        return values.sum()

    settings = {"n_steps": 14, "n_epochs": 1, "gamma": 1.0, "gae_lambda": 1.0, "critic_loss": noting, "engine": "eager"}
    others = {"unit_1": "random", "unit_2": "random"}
    team = MultiAgent(PPO, ComeAndGo, policies="independent", opponents=others, **settings, **TINY)
    head = team.learners["unit_0"].policy.critic.head
    head.weight.data.zero_()
    head.bias.data.fill_(1000)
    team.learn(14)  # two episodes

    assert sorted(seen) == sorted([sum(range(t + 1, 8)) + 1000 for t in range(7)] * 2)
