import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium import spaces
from torch import nn
from toy_agents import TINY, Sampler, observations_of, shake, tiny_ppo

from pearl_zoo import PPO, AdamES, MultiAgent, export_onnx
from pearl_zoo.agent.registry import BUILT_IN, algorithm_class
from pearl_zoo.errors import UsageError
from pearl_zoo.export.predictor import Predictor
from pearl_zoo.spaces.structure import Spaces

# Exporting is slow, so the quick tests do it once for each kind of actor. test_memory.py has the recurrent ones.
EACH_ACTOR = ("ppo", "a2c", "dqn", "qrdqn", "td3", "adames", "crossq", "iql")
SAME_ACTORS = [name for name in BUILT_IN if name not in (*EACH_ACTOR, "ppo_lstm")]
FAR_FROM_ZERO = spaces.Box(999.99, 1000.01, (3,), np.float64)
LOPSIDED = spaces.Box(np.float32([-1, 10]), np.float32([0.5, 30]))
MIXED = spaces.Dict(
    kind=spaces.Discrete(3, start=-1),
    picture=spaces.Box(0, 255, (5, 4, 3), np.uint8),
    inner=spaces.Dict(dials=spaces.MultiDiscrete([2, 3], start=[5, -2]), bits=spaces.MultiBinary(2)),
    pair=spaces.Tuple([spaces.Box(-3, 9, (2, 2)), spaces.Box(0, 1, ())]),
)


class Masked(Sampler):
    def action_masks(self):
        return np.ones(5, bool)


def run(model, observations, path="agent.onnx", **others):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    feed = {
        ".".join(["observation", *map(str, leaf.path)]): leaf.of_nested(observations)
        for leaf in model.observation_codec.leaves
    }
    return onnxruntime.InferenceSession(path, options).run(["action"], {**feed, **others})[0]


def assert_matches(model, observations=None):
    export_onnx(model, "agent.onnx")
    for rows in (1, 200) if observations is None else (None,):
        batch = observations_of(model.observation_space, rows) if rows else observations
        expected, actual = model.predict(batch, deterministic=True)[0], run(model, batch)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
    assert len(np.unique(expected, axis=0)) > 1
    assert all(action in model.action_space for action in actual)
    return actual


def shaken(cls, env, policy="MlpPolicy", **settings):
    model = cls(policy, env, **{**TINY, **settings})
    shake(model.policy)
    if model.normalizer is not None:
        codec = model.observation_codec
        model.normalizer.count = 1e-12
        model.normalizer.update(codec.features(codec.parse(observations_of(model.observation_space))[0]))
        model.normalizer.clip = 1.5
    return model


def shaken_built_in(name):
    cls = algorithm_class(name)
    is_discrete = name in ("a2c", "dqn", "dynaq", "ga", "qrdqn", "ppo_mask", "qmix")
    env = (
        "pearl_zoo/BitFlip-v0"
        if name == "her"
        else Spaces(FAR_FROM_ZERO, spaces.Discrete(4, start=-1))
        if name == "alphazero"
        else Sampler(FAR_FROM_ZERO, spaces.Discrete(4, start=-1) if is_discrete else LOPSIDED)
    )
    small = {key: 10 for key in ("buffer_size", "population_size") if key in cls.Settings.model_fields}
    build = (lambda policy, env, **settings: cls("ppo", env, policy=policy, **settings)) if name == "pbt" else cls
    return shaken(build, env, normalize_observations=True, **small)


@pytest.mark.parametrize("name", [*EACH_ACTOR, *(pytest.param(name, marks=pytest.mark.slow) for name in SAME_ACTORS)])
def test_onnx_runtime_matches_predict(name):
    assert_matches(shaken_built_in(name))


@pytest.mark.parametrize("name", SAME_ACTORS)
def test_the_module_that_is_exported_matches_predict(name):
    model = shaken_built_in(name)
    predictor, batch = Predictor(model), observations_of(model.observation_space, 200)
    (actual,) = predictor(*(torch.as_tensor(leaf.of_nested(batch)) for leaf in predictor.leaves))
    expected = model.predict(batch, deterministic=True)[0]
    np.testing.assert_allclose(actual.numpy(), expected, rtol=1e-5, atol=1e-5, strict=True)
    assert len(np.unique(expected, axis=0)) > 1


@pytest.mark.parametrize(
    ("policy", "actions"),
    [
        ("MultiInputPolicy", spaces.MultiDiscrete([3, 2], start=[1, -4])),
        ("MlpPolicy", spaces.Box(-1, 1, (2, 2), np.int32)),
        ("MlpPolicy", spaces.Box(-0.3, np.inf, (2,), np.float64)),
    ],
)
def test_every_kind_of_space(policy, actions):
    options = {"net_arch": [8], "features_extractor_kwargs": {"cnn_output_dim": 4} if policy != "MlpPolicy" else None}
    assert_matches(shaken(PPO, Sampler(MIXED, actions), policy, normalize_observations=True, policy_kwargs=options))


def test_the_mask_is_an_optional_input():
    model = tiny_ppo(Masked(action_space=spaces.MultiDiscrete([3, 2])))
    shake(model.policy)
    assert export_onnx(model, "agent.onnx")["action_mask"] == "bool [batch, 5]"
    observations, masks = observations_of(model.observation_space), np.random.default_rng(0).random((64, 5)) < 0.4
    masks[:, [1, 3]] = True
    masked, free = run(model, observations, action_mask=masks), run(model, observations)
    for actual, given in ((masked, masks), (free, np.ones_like(masks))):
        assert np.array_equal(actual, model.predict(observations, deterministic=True, action_masks=given)[0])
    assert not np.array_equal(masked, free)


def test_a_mask_in_the_observation_applies():
    space = spaces.Dict(action_mask=spaces.MultiBinary(6), board=spaces.Box(-1, 1, (3,)))
    observations = observations_of(space)
    observations["action_mask"][:, 0::2] |= 1 - observations["action_mask"][:, 1::2]
    actions = assert_matches(shaken(PPO, Sampler(space, spaces.MultiBinary(3))), observations)
    assert np.take_along_axis(observations["action_mask"], 2 * np.arange(3) + actions, 1).all()


def test_the_command_needs_no_environment_and_writes_one_clean_file(command):
    model = shaken(PPO, Sampler())
    model.save("agent")
    state = torch.random.get_rng_state()
    printed = command("export", "--model", "agent", "--output", "out/agent.onnx")
    assert printed.splitlines()[1:] == [
        "Wrote out/agent.onnx",
        "  observation: float32 [batch, 3]",
        "  action: int64 [batch]",
    ]
    assert [path.name for path in Path("out").iterdir()] == ["agent.onnx"]
    assert b".py" not in Path("out/agent.onnx").read_bytes()
    assert torch.equal(state, torch.random.get_rng_state())
    assert ".onnx" in command("export", "--model", "agent", "--output", "agent.zip", status=2)


def test_a_team_exports_one_policy_to_a_file(command):
    team = MultiAgent(PPO, "mpe/simple_speaker_listener-v4", **TINY)
    shake(team.policy)
    team.save("team")
    assert "speaker, listener" in command("export", "--model", "team", "--output", "agent.onnx", status=2)
    command("export", "--model", "team", "--output", "agent.onnx", "--policy", "listener")
    observations = observations_of(team.observation_space["listener_0"], 16)
    expected = [team.predict({"listener_0": row}, deterministic=True)[0]["listener_0"] for row in observations]
    assert run(team.learners["listener"], observations).tolist() == expected


class Branching(nn.Module):
    def forward(self, features):
        return features if features.sum() > 0 else -features


class RowByRow(nn.Module):
    def forward(self, features):
        return torch.stack([row.sin() for row in features])


@pytest.mark.parametrize("torso", [Branching(), RowByRow()])
def test_a_module_that_cannot_be_exported_writes_nothing(torso):
    with pytest.raises(UsageError, match="batch"):
        export_onnx(PPO("MlpPolicy", Sampler(), policy_kwargs={"torso": torso}), "agent.onnx")
    assert not Path("agent.onnx").exists()


def test_a_search_and_a_missing_extra_are_refused(monkeypatch):
    with pytest.raises(UsageError, match="solution"):
        export_onnx(AdamES.from_function(sum, np.ones(2)), "agent.onnx")
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(ImportError, match="'onnx' extra"):
        export_onnx(PPO("MlpPolicy", Sampler()), "agent.onnx")


@pytest.mark.slow
def test_sets_are_padded_inputs_and_the_critics_keys_are_left_out():
    point = spaces.Box(-1, 1, (2,))
    space = spaces.Dict(map=spaces.Graph(point, point), orders=spaces.Sequence(point), secret=point)
    options = {"select_from": "map", "set_encoder": "attention", "max_items": 12, "critic_only": ["secret"]}
    model = PPO.from_spaces(
        "MlpPolicy", space, spaces.Discrete(12), policy_kwargs={**options, "item_size": 8}, normalize_observations=True
    )
    shake(model.policy)
    space.seed(0)
    seen = [
        {**space.sample(), "map": space["map"].sample(num_nodes=count), "orders": [point.sample()] * (12 - count)}
        for count in range(2, 13)
    ]
    codec = model.observation_codec
    packed, _ = codec.parse(seen)
    model.normalizer.update(codec.features(packed))
    feed = {".".join(["observation", *leaf.path]): leaf.of_packed(packed).copy() for leaf in codec.actor_leaves}
    assert list(export_onnx(model, "agent.onnx")) == [*feed, "action"]
    assert "observation.secret" not in feed
    actions = onnxruntime.InferenceSession("agent.onnx").run(["action"], feed)[0]
    assert actions.tolist() == model.predict(seen, deterministic=True)[0].tolist()
    assert len(set(actions)) > 1
