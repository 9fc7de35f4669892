import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces
from toy_envs import Drift, observations, tiny

import pearl_zoo
from pearl_zoo.spaces.actions import ActionCodec

WIDE = spaces.Box(np.float32([0, -3]), np.float32([500, -1]))


def test_the_unit_range_stands_for_the_bounds_and_an_unbounded_entry_keeps_its_units():
    codec = ActionCodec(spaces.Box(np.float32([0, -np.inf, 7]), np.float32([500, 4, 7])), rescaled=True)
    flat = np.float32([[-1, -9, 0], [0.5, 2, 0]])
    np.testing.assert_array_equal(codec.to_env(flat), [[0, -9, 7], [375, 2, 7]])
    np.testing.assert_array_equal(codec.from_env([[0, -9, 7], [375, 2, 7]]), flat)
    np.testing.assert_array_equal(codec.to_env(np.float32([[3, 9, 1]])), [[500, 4, 7]])


@pytest.mark.parametrize("name", ["PPO", "A2C", "AdamES", "GA"])
def test_predict_and_every_export_give_the_units_of_the_environment(name, tmp_path):
    model = tiny(name, lambda: Drift(WIDE), rescale_actions=True).learn(40)
    seen = observations(model)
    actions = model.predict(seen, deterministic=True)[0]
    flat = model.policy_runner.forward(seen, None, None)
    np.testing.assert_allclose(actions, np.clip(flat, -1, 1) * [250, 1] + [250, -2], atol=1e-4)
    model.save(tmp_path / "model")
    pearl_zoo.export_onnx(model, tmp_path / "model.onnx")
    others = [pearl_zoo.load(tmp_path / "model"), pearl_zoo.ES.from_agent(model, lambda: Drift(WIDE))]
    for other in others + ([model.to_sb3()] if name in ("PPO", "A2C") else []):
        np.testing.assert_allclose(other.predict(seen, deterministic=True)[0], actions, atol=1e-3)
    exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"observation": seen})[0]
    np.testing.assert_allclose(exported, actions, atol=1e-3)


def test_a_functions_argument_is_not_rescaled():
    search = pearl_zoo.ES.from_function(np.sum, [30.0], bounds=(0, 100), rescale_actions=True)
    assert search.predict(0, deterministic=True)[0] == search.solution == 30
