"""Files of every format version keep loading, whole, and keep their actions."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import pearl_zoo
from pearl_zoo.agent.registry import BUILT_IN
from pearl_zoo.storage.model_file import FORMAT_VERSION

FOLDER = Path(__file__).parents[1] / "fixtures" / "models"


def test_each_algorithm_has_a_file_of_the_current_version():
    assert {path.stem for path in FOLDER.glob(f"v{FORMAT_VERSION}*/*.zip")} >= {*BUILT_IN, "team", "function"}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.zip")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_file_gives_its_recorded_actions_and_trains_on(path):
    record = json.loads(path.with_suffix(".json").read_text())
    model = pearl_zoo.load(path)

    assert model.num_timesteps == record["num_timesteps"]
    for observation, expected in zip(record["observations"], record["actions"], strict=True):
        action, _ = model.predict(observation, episode_start=True, deterministic=True)
        if isinstance(expected, dict):
            assert action.keys() == expected.keys()
            np.testing.assert_allclose(
                np.hstack([*action.values()]), np.hstack([expected[key] for key in action]), atol=1e-5
            )
        else:
            np.testing.assert_allclose(action, expected, atol=1e-5)
    with warnings.catch_warnings():
        # Another machine's rounding may keep a simulator from repeating the stored episode.
        warnings.filterwarnings("ignore", "The episodes in progress cannot continue: .* did not repeat")
        warnings.filterwarnings("error", "^(?!.*did not repeat)", pearl_zoo.PearlWarning)
        assert model.learn(30, reset_num_timesteps=False).num_timesteps >= record["num_timesteps"] + 30
