"""Agents with a memory: what they learn from, and where their state goes."""

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import sb3_contrib
import torch
from toy_agents import Leaky, shake
from toy_envs import same, tiny, weights
from toy_games import ComeAndGo

import pearl_zoo
from pearl_zoo import ES, PPO, AdamES, MultiAgent, PearlError, PearlWarning, RecurrentPPO, evaluate_policy
from pearl_zoo.callbacks import ConvertCallback

MEMORIES = ["lstm", "gru", "transformer", Leaky]
WINDOWS = {"sequence_length": 3, "burn_in": 2}


def small(memory, **others):
    return {"memory": memory, "memory_size": 8, "memory_window": 3, "net_arch": [8], **others}


def play(model, env_id, seed):
    """Return an episode's return, observations and actions, played as a user would."""
    env, state, total, seen, actions, is_over = gym.make(env_id), None, 0.0, [], [], False
    observation = env.reset(seed=seed)[0]
    while not is_over:
        action, state = model.predict(observation, state, np.array([not seen]), deterministic=True)
        seen.append(observation)
        actions.append(action)
        observation, reward, terminated, truncated, _ = env.step(action)
        total, is_over = total + reward, terminated or truncated
    return total, np.array(seen), np.array(actions)


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("vectorised", [False, True])
def test_an_update_replays_the_very_probabilities_of_acting(memory, vectorised):
    env = gym.make_vec("toy/Drift-v0", 3) if vectorised else "toy/Drift-v0"  # which spends steps on resets
    settings = {"policy_kwargs": small(memory), "learning_rate": 0, "sequence_length": 5, "engine": "eager"}
    model, divergences = tiny("PPO", env, **settings, **({} if vectorised else {"n_envs": 3})), []
    shake(model.policy, 3)
    model.record_update = lambda metrics: divergences.append(metrics["Metrics/divergence"])
    model.learn(140)
    assert len(divergences) == 3
    assert max(divergences) < 1e-6


@pytest.mark.parametrize(
    ("name", "memory"), [("PPO", "lstm"), ("A2C", "transformer"), ("DQN", "gru"), ("SAC", "lstm"), ("TD3", Leaky)]
)
def test_native_code_trains_the_memory_as_torch_does(name, memory):
    settings = {"policy_kwargs": small(memory), **({} if name in ("PPO", "A2C") else WINDOWS)}
    first = weights(tiny(name, **settings))
    native, eager = (tiny(name, engine=engine, **settings).learn(20) for engine in ("compiled", "eager"))
    assert not any("eager" in path for path in native.engine_paths.values())
    for key, array in weights(native).items():
        np.testing.assert_allclose(array, weights(eager)[key], atol=2e-3 if "key.bias" in key else 2e-4, err_msg=key)
        assert "memory" not in key or "target" in key or not np.array_equal(array, first[key]), key


@pytest.mark.parametrize(
    "options", [{"n_lstm_layers": 2}, {"enable_critic_lstm": False}, {"enable_critic_lstm": False, "shared_lstm": True}]
)
def test_sb3_contribs_agent_loads_and_takes_the_same_step(tmp_path, monkeypatch, options):
    monkeypatch.setattr(np.random, "randint", lambda *args, **keywords: 0)  # where it would cut a sequence in two
    settings = {"n_steps": 24, "batch_size": 48, "n_epochs": 1, "ent_coef": 0.1, "learning_rate": 1e-2}
    envs = pytest.importorskip("stable_baselines3.common.env_util").make_vec_env("CartPole-v1", 2)
    theirs = sb3_contrib.RecurrentPPO(
        "MlpLstmPolicy", envs, policy_kwargs={"lstm_hidden_size": 6, **options}, **settings, seed=0
    )
    theirs.learn(48).save(tmp_path / "theirs")
    ours = RecurrentPPO.load(tmp_path / "theirs", engine="compiled")
    states, seen = [None, None], np.random.default_rng(0).normal(size=(4, 3, 4)).astype(np.float32)
    for observations, starts in zip(seen, np.eye(4, 3, dtype=bool), strict=True):
        actions, states = zip(
            *(m.predict(observations, s, starts, True) for m, s in zip((ours, theirs), states, strict=True)),
            strict=True,
        )
        np.testing.assert_array_equal(*actions)
        np.testing.assert_allclose(*states, atol=1e-6)

    theirs.learn(48, reset_num_timesteps=False)  # whose rollout starts in mid-episode
    buffer, logged = theirs.rollout_buffer, theirs.logger.name_to_value
    assert buffer.episode_starts.any()
    starts = [
        part[::24]
        for part in (buffer.hidden_states_pi, buffer.cell_states_pi, buffer.hidden_states_vf, buffer.cell_states_vf)
    ]
    pairs = [
        np.stack(starts[at : at + 2], 2).reshape(2, -1) for at in ((0,) if "enable_critic_lstm" in options else (0, 2))
    ]
    columns = {name: getattr(buffer, name).ravel() for name in ("log_probs", "values", "advantages", "returns")}
    windows = {
        "observations": buffer.observations.reshape(2, 24, 4),
        "resets": buffer.episode_starts.reshape(2, 24) > 0,
    }
    batch = {
        **columns,
        **windows,
        "actions": buffer.actions.ravel().astype(int),
        "memory": np.hstack(pairs),
        "picks": np.arange(48),
    }
    metrics = ours._train(**batch, learning_rate=1e-2, clip_range=0.2, clip_range_vf=None, vf_coef=0.5, ent_coef=0.1)
    assert metrics["Loss/actor_loss"] == pytest.approx(logged["train/policy_gradient_loss"], abs=1e-6)
    assert metrics["Loss/critic_loss"] == pytest.approx(logged["train/value_loss"], rel=1e-5)
    assert metrics["Metrics/entropy"] == pytest.approx(-logged["train/entropy_loss"], rel=1e-5)
    torch.testing.assert_close(
        ours.policy.actor.encoder.memory.state_dict(), theirs.policy.lstm_actor.state_dict(), atol=1e-4, rtol=0
    )


def test_the_value_after_a_time_limit_comes_from_that_episodes_memory():
    model = tiny(
        "PPO", "Pendulum-v1", policy_kwargs=small("gru"), max_episode_steps=5, gamma=0.5, gae_lambda=0, learning_rate=0
    )
    rows = model.learn(16).rollout_buffer.finished
    seen, state = np.vstack([rows["observations"][5:10, :3], rows["next_observations"][9]]), np.zeros((1, 16))
    for features in seen:
        recalled, state = model.policy_runner.recall(features[None], state, with_critic=True)
    assert rows["returns"][9] == pytest.approx(rows["rewards"][9] + 0.5 * model._values.map_rows(recalled)[0], abs=1e-5)


@pytest.mark.parametrize("memory", MEMORIES)
def test_evaluation_files_and_onnx_carry_the_state(tmp_path, memory):
    model = tiny("PPO", "toy/Drift-v0", policy_kwargs=small(memory), engine="eager")
    shake(model.policy)
    model.save(tmp_path / "agent")
    loaded = pearl_zoo.load(tmp_path / "agent", custom_objects={"memory": memory})
    episodes = [play(model, "toy/Drift-v0", seed) for seed in range(3)]
    returns, _ = evaluate_policy(loaded, "toy/Drift-v0", 3, seed=0, return_episode_rewards=True)
    np.testing.assert_allclose(returns, [episode[0] for episode in episodes], atol=1e-4)

    assert list(pearl_zoo.export_onnx(model, tmp_path / "agent.onnx")) == [
        "observation",
        "state",
        "action",
        "next_state",
    ]
    session, (_, seen, actions) = onnxruntime.InferenceSession(tmp_path / "agent.onnx"), episodes[0]
    state = np.zeros((1, session.get_inputs()[1].shape[1]), np.float32)
    for observation, expected in zip(seen, actions, strict=True):
        action, state = session.run(None, {"observation": observation[None], "state": state})
        np.testing.assert_allclose(action[0], expected, atol=1e-4)
    assert not np.allclose(model.predict(seen, deterministic=True)[0], actions, atol=0.01)


@pytest.mark.parametrize(
    ("env", "memory"), [("toy/Drift-v0", "transformer"), ("toy/Drift-v0", Leaky), ("pearl_zoo/Pendulum-v1", "lstm")]
)
def test_members_remember_as_the_policy_does(env, memory):
    model = tiny("ES", env, policy_kwargs=small(memory), n_envs=3, max_episode_steps=9)
    members, seeds = model.ask(), model.rng.bit_generator.state
    together = model.fitness(members)
    for member, score in zip(members, together, strict=True):
        model.rng.bit_generator.state = seeds
        seed = model.fitness.draw_episodes(1)[1][0]
        pearl_zoo.models.write_vector(model.policy.actor, member)
        place = env if "toy" in env else model.recipe.simulator()
        assert evaluate_policy(model, place, 1, seed=seed, max_episode_steps=9)[0] == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize("memory", ["gru", "lstm"])
def test_only_an_evolved_memory_starts_with_long_time_scales(memory):
    def effect_of_the_cue_ten_steps_later(name):
        model, states = tiny(name, "pearl_zoo/Cue-v0", policy_kwargs={"memory": memory}, engine="eager"), None
        for cue in [1] + [0] * 10:
            _, states = model.predict(np.array([[cue, 0], [-cue, 0]], np.float32), states)
        return np.linalg.norm(states[-1][0, 0] - states[-1][0, 1])

    assert effect_of_the_cue_ten_steps_later("AdamES") > 5 * effect_of_the_cue_ten_steps_later("PPO")


def test_evolution_goes_on_from_an_agent_with_a_memory():
    trained = tiny("PPO", "toy/Drift-v0", policy_kwargs=small("gru"), engine="eager")
    shake(trained.policy, 3)
    assert play(AdamES.from_agent(trained), "toy/Drift-v0", 0)[0] == pytest.approx(play(trained, "toy/Drift-v0", 0)[0])


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        (
            "ppo",
            "classic/tictactoe-v3",
            {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "self_play": True, "pool_share": 0.7},
        ),
        (
            "ppo",
            "pearl_zoo/simple_spread-v4",
            {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "centralized_critic": True},
        ),
        ("dqn", "mpe/simple_spread-v4", {"learning_starts": 8, "batch_size": 8, "buffer_size": 99, **WINDOWS}),
        (
            "es",
            "classic/tictactoe-v3",
            {"population_size": 4, "opponents": {"player_2": "random"}, "policies": "independent"},
        ),
    ],
)
def test_a_team_with_memory_resumes_exactly(tmp_path, algorithm, env, settings):
    def save(seen, _):
        if seen["self"].num_timesteps >= 30 and not (tmp_path / "team.zip").exists():
            seen["self"].save(tmp_path / "team", include_replay=True)
        return True

    whole = MultiAgent(algorithm, env, policy_kwargs=small("gru"), seed=0, engine="eager", **settings)
    whole.learn(70, ConvertCallback(save))
    resumed = pearl_zoo.load(tmp_path / "team")
    assert same(weights(resumed.learn(70 - resumed.num_timesteps, reset_num_timesteps=False)), weights(whole))


def test_agents_that_come_and_go_replay_their_own_steps():
    team = MultiAgent(
        PPO, ComeAndGo, policy_kwargs=small("lstm"), n_steps=8, batch_size=8, learning_rate=0, engine="eager"
    )
    shake(team.policy, 3)
    assert team.learn(60).logger.name_to_value["Metrics/divergence"] < 1e-6


def test_a_teams_predict_keeps_a_state_for_each_agent():
    team = MultiAgent(ES, "mpe/simple_spread-v4", policy_kwargs=small("gru"), seed=0, engine="eager")
    shake(team.policy, 3)
    env, state, total = team.make_env(), None, 0.0
    observations, _ = env.reset(seed=5)
    while env.agents:
        actions, state = team.predict(observations, state, deterministic=True)
        observations, rewards, *_ = env.step(actions)
        total += np.mean(list(rewards.values()))
    assert total == pytest.approx(evaluate_policy(team, "mpe/simple_spread-v4", 1, seed=5)[0])
    one = {"agent_0": observations["agent_0"]}
    np.testing.assert_array_equal(team.predict(one, state, True)[1]["agent_0"], team.predict(one)[1]["agent_0"])
    np.testing.assert_array_equal(team.predict(one, state)[1]["agent_1"], state["agent_1"])


def test_cloning_learns_what_only_a_memory_can():
    sides = np.random.default_rng(0).choice([-1, 1], 50)
    seen = np.zeros((50, 3, 2), np.float32)
    seen[:, 0, 0], seen[:, 2, 1] = sides, 1
    data = {"observations": seen.reshape(-1, 2), "actions": (sides > 0).repeat(3).astype(int)}
    model = tiny("PPO", "pearl_zoo/Cue-v0", env_kwargs={"length": 3}, policy_kwargs=small("gru"))
    with pytest.raises(PearlError, match="mark where they end"):
        model.pretrain(data)
    model.pretrain({**data, "terminated": np.tile([0, 0, 1], 50)}, n_epochs=30, learning_rate=1e-2)
    assert evaluate_policy(model, "pearl_zoo/Cue-v0", 20, seed=0)[0] == 1


def test_predicting_again_and_again_without_a_state_warns_once(recwarn):
    model = RecurrentPPO("MlpLstmPolicy", "CartPole-v1", engine="eager")
    for _ in range(5):
        assert model.predict(np.zeros(4), episode_start=[True])[1][0].shape == (1, 1, 256)
    assert not recwarn
    for _ in range(9):
        model.predict(np.zeros(4))
    assert [(each.category, each.filename) for each in recwarn] == [(PearlWarning, __file__)]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: tiny("CEMRL", policy="MlpLstmPolicy"), "CEMRL does not support recurrent"),
        (lambda: tiny("DynaQ", policy_kwargs={"memory": "gru"}), "not supported by this algorithm"),
        (lambda: tiny("PPO", policy_kwargs={"memory": "rnn"}), "'lstm', 'gru', 'transformer'"),
        (lambda: tiny("PPO", policy_kwargs={"memory_size": 8}), "is not recurrent"),
        (lambda: tiny("PPO", policy_kwargs={"memory": torch.nn.Identity}), "state_size"),
        (lambda: tiny("PPO", "CartPole-v1", "MlpLstmPolicy").predict_values(np.zeros(4)), "policy is recurrent"),
        (lambda: tiny("PPO", "CartPole-v1", "MlpLstmPolicy").policy.actor(torch.zeros(1, 4)), "policy is recurrent"),
        (
            lambda: tiny("PPO", "CartPole-v1", "MlpLstmPolicy").predict(np.zeros(4), (np.zeros(3),)),
            r"shape \(1, 1, 256",
        ),
        (lambda: tiny("PPO", "CartPole-v1", "MlpLstmPolicy").to_sb3(), "supports no recurrent policy"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(PearlError, match=message):
        attempt()
