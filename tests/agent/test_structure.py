"""The core relies on what a class declares, never on its name or its package."""

import ast
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from gymnasium import spaces
from toy_envs import AnySpaces, arrays_of, same, tiny, weights
from toy_games import SIGNS

import pearl_zoo
from pearl_zoo.agent import registry
from pearl_zoo.callbacks import CheckpointCallback

TEAM_ALGORITHMS = ("QMIX", "MADDPG")
IMAGE = spaces.Box(0, 255, (40, 40, 1), "uint8")


def stored_dtypes(model):
    experience = {name: getattr(model, name) for name in model.saved_with_replay}
    return {path: array.dtype for path, array in arrays_of(experience).items()}


def assert_subclass_is_the_same(name, build, monkeypatch):
    def train():  # it stops in the middle of a rollout, so that the buffers hold something
        return build().learn(1000, lambda step, _: step["self"].num_timesteps < 70)

    expected, child = train(), type("Child", (getattr(pearl_zoo, name),), {})
    monkeypatch.setattr(pearl_zoo, name, child)
    found = train()
    assert isinstance(next(iter(found.learners.values())) if found.team_members else found, child)
    assert same(weights(found), weights(expected))
    assert stored_dtypes(found) == stored_dtypes(expected)
    assert found.engine_paths == expected.engine_paths
    assert found.acts_in_chunks == expected.acts_in_chunks


@pytest.mark.parametrize("name", registry.BUILT_IN.values())
def test_an_empty_subclass_is_the_same_as_its_parent(name, monkeypatch):
    def build():
        if name not in TEAM_ALGORITHMS:
            return tiny(name)
        settings = {"learning_starts": 12, "batch_size": 8, "buffer_size": 300, "engine": "compiled", "seed": 0}
        return pearl_zoo.MultiAgent(getattr(pearl_zoo, name), SIGNS, policy_kwargs={"net_arch": [8]}, **settings)

    assert_subclass_is_the_same(name, build, monkeypatch)


@pytest.mark.parametrize("name", ["PPO", "DQN"])
def test_an_empty_subclass_stores_images_as_its_parent_does(name, monkeypatch):
    def build():
        return tiny(name, AnySpaces(IMAGE, spaces.Discrete(2)), "CnnPolicy", engine="eager")

    assert_subclass_is_the_same(name, build, monkeypatch)


def test_a_callback_may_skip_steps_until_its_step_hook_is_overridden():
    class Empty(CheckpointCallback):
        pass

    class Overrides(CheckpointCallback):
        def _on_step(self):
            return True

    assert [kind(100, "unused").timesteps_until_due(40) for kind in (Empty, Overrides)] == [60, 1]


def test_no_two_classes_share_a_name():
    files, root = defaultdict(list), Path(pearl_zoo.__file__).parent
    for file in sorted(root.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                files[node.name].append(file.relative_to(root).as_posix())
    assert {name: places for name, places in files.items() if len(places) > 1} == {}


def test_a_saved_policy_opens_before_any_agent_is_built(tmp_path):
    tiny("PPO").policy.save(tmp_path / "policy")
    program = "from pearl_zoo.models import Policy; Policy.load('policy').predict([0, 0, 0])"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.parametrize("name", ["PPO", "DQN", "ES"])
def test_a_users_attributes_of_ordinary_names_leave_the_parts_alone(name, tmp_path):
    model, names = tiny(name), ("preprocessor", "collector", "runner", "callbacks", "total_timesteps", "progress")
    for attribute in names:
        setattr(model, attribute, "mine")
    model.learn(40).save(tmp_path / "agent")
    assert same(weights(model), weights(tiny(name).learn(40)))
    loaded = pearl_zoo.load(tmp_path / "agent").learn(10)
    assert {getattr(loaded, attribute) for attribute in names} == {"mine"}
