import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from stand_in_hub import READER, WRITER
from toy_agents import SHORT, TINY, assert_same_actions, observations_of, shake, tiny_ppo

import pearl_zoo
from pearl_zoo import PPO, AdamES, MultiAgent
from pearl_zoo.errors import EnvError, ModelFileError, NotFoundError, PearlWarning, StorageError, UsageError

QUICK = {"n_eval_episodes": 2}
FOREIGN_WRAPPER = """
import pathlib
import gymnasium

pathlib.Path("imported").touch()

class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward
"""


@pytest.fixture(scope="module")
def agent():
    model = tiny_ppo(normalize_observations=True)
    shake(model.policy)
    return model


@pytest.fixture(params=["plain", "lfs"])
def route(request, hub):
    hub.uses_lfs = request.param == "lfs"
    yield
    assert bool(hub.large_files) == hub.uses_lfs


@pytest.mark.usefixtures("route")
def test_an_rl_agent_goes_up_in_one_commit_and_comes_back(agent, hub):
    assert agent.push_to_hub("me/agent", **QUICK) == f"{hub.url}/me/agent"
    repository = hub.repositories["me/agent"]
    assert repository.messages[1:] == ["Publish PPO on sharing/Plain-v0"]
    assert not repository.private
    assert set(repository.files) - {".gitattributes"} == {
        *("agent.json", "policy.safetensors", "training.safetensors", "config.yml", "README.md", "learning_curve.png")
    }
    loaded = pearl_zoo.load("hf://me/agent")
    assert_same_actions(agent, loaded)
    assert loaded.learn(16, reset_num_timesteps=False).num_timesteps == 48


@pytest.mark.usefixtures("hub")
def test_an_evolved_agent_comes_back():
    model = AdamES("MlpPolicy", "Pendulum-v1", env_kwargs=SHORT, population_size=4, **TINY).learn(48)
    model.push_to_hub("me/evolved", video=False, **QUICK)
    assert_same_actions(model, AdamES.load("hf://me/evolved"))


def test_a_team_comes_back(hub):
    hub.uses_lfs = True
    settings = {"env_kwargs": {"max_cycles": 4}, "policies": "independent", "n_steps": 8, "batch_size": 8}
    team = MultiAgent(PPO, "mpe/simple_spread-v4", n_epochs=1, **settings, **TINY).learn(8)
    shake(team.policy)
    team.push_to_hub("me/team", **QUICK)
    assert "replay.mp4" in hub.repositories["me/team"].files
    loaded, batch = pearl_zoo.load("hf://me/team"), observations_of(team.observation_space, 16)
    seen = [{name: rows[row] for name, rows in batch.items()} for row in range(16)]
    expected, actual = ([model.predict(each, deterministic=True)[0] for each in seen] for model in (team, loaded))
    assert actual == expected
    assert len({tuple(actions.values()) for actions in expected}) > 1


def test_the_commands_work_in_a_new_process_from_the_environment_alone(hub):
    tiny_ppo("CartPole-v1", env_kwargs=SHORT).save("agent")
    script = """
from pearl_zoo.cli import main
assert main(["push", "--model", "agent.zip", "--repo-id", "me/pole", "--private", "-m", "First"]) == 0
assert main(["pull", "me/pole"]) == 0
assert main(["enjoy", "--model", "hf://me/pole", "--no-render", "--n-episodes", "1"]) == 0
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert f"Published at {hub.url}/me/pole" in printed
    assert str(Path("hf_home/hub/models--me--pole/snapshots").resolve()) in printed
    assert "Episode 1: return 6.00" in printed
    assert hub.repositories["me/pole"].private
    assert hub.repositories["me/pole"].messages[-1] == "First"


def test_a_dry_run_writes_the_same_files_with_no_network_and_no_token(agent, hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert agent.push_to_hub("me/agent", dry_run="preview", **QUICK) == "preview"
    assert hub.requests == []
    agent.push_to_hub("me/agent", token=WRITER, **QUICK)
    written = {path.name: path.read_bytes() for path in Path("preview").iterdir()}
    assert {**written, ".gitattributes": b""} == hub.repositories["me/agent"].files
    assert_same_actions(agent, pearl_zoo.load("preview"))


def test_a_folder_with_other_files_is_not_overwritten(agent, command):
    Path("README.md").write_text("mine")
    with pytest.raises(UsageError, match=r"already contains README\.md"):
        agent.push_to_hub("me/agent", dry_run=".")
    assert "already contains README.md" in command("pull", "me/agent", "--output", ".", status=2)
    assert Path("README.md").read_text() == "mine"


def test_a_second_push_removes_our_stale_files_alone_and_the_first_stays_reachable(agent, hub):
    first = tiny_ppo("sharing/Counter-v0", seed=1)
    shake(first.policy)
    first.push_to_hub("me/agent", **QUICK)
    repository = hub.repositories["me/agent"]
    assert "replay.mp4" in repository.files
    pinned = repository.commit({**repository.files, "notes.txt": b"keep"})
    assert_same_actions(first, pearl_zoo.load("hf://me/agent"))

    agent.push_to_hub("me/agent", **QUICK)
    assert "replay.mp4" not in repository.files
    assert repository.files["notes.txt"] == b"keep"
    assert_same_actions(agent, pearl_zoo.load("hf://me/agent"))
    assert_same_actions(first, pearl_zoo.load(f"hf://me/agent@{pinned}"))


def test_a_readme_is_replaced_only_if_it_is_our_unedited_card(agent, hub):
    def push(description):
        agent.push_to_hub("me/agent", description=description, n_eval_episodes=0)

    repository = hub.add("me/agent", {"README.md": b"My own words"})
    with pytest.warns(PearlWarning, match=r"README\.md of me/agent.*unchanged.*README_pearl_zoo\.md"):
        push("First")
    assert repository.files["README.md"] == b"My own words"

    repository.commit({**repository.files, "README.md": (card := repository.files["README_pearl_zoo.md"])})
    push("Second")
    assert repository.files["README.md"].startswith(card.replace(b"First", b"Second")[:-100])
    assert "README_pearl_zoo.md" not in repository.files

    repository.commit({**repository.files, "README.md": (edited := card.replace(b"First", b"Edited"))})
    with pytest.warns(PearlWarning, match="unchanged"):
        push("Third")
    assert repository.files["README.md"] == edited
    assert b"Third" in repository.files["README_pearl_zoo.md"]


def test_a_cached_agent_loads_without_the_hub(agent, hub, monkeypatch):
    agent.push_to_hub("me/agent", **QUICK)
    pearl_zoo.load("hf://me/agent")
    assert not [path for _, path in hub.requests if path.endswith(("README.md", "config.yml"))]
    hub.failures["/"] = 503
    assert_same_actions(agent, pearl_zoo.load("hf://me/agent"))
    hub.stop()
    assert_same_actions(agent, pearl_zoo.load("hf://me/agent"))
    with pytest.raises(StorageError, match=r"no connection to http://127.*There is no cached copy"):
        pearl_zoo.load("hf://me/other")
    with pytest.raises(StorageError, match=r"no connection.*push again"):
        agent.push_to_hub("me/agent", **QUICK)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_same_actions(agent, pearl_zoo.load("hf://me/agent"))
    with pytest.raises(StorageError, match="HF_HUB_OFFLINE is set"):
        pearl_zoo.load("hf://me/other")


def test_a_private_repository_needs_a_token(agent, hub, monkeypatch, command):
    agent.push_to_hub("me/secret", private=True, **QUICK)
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(NotFoundError, match=r"or it is private.*HF_TOKEN"):
        pearl_zoo.load("hf://me/secret")
    command("pull", "--repo-id", "me/secret", "--token", READER, "--output", "copy")
    assert_same_actions(agent, pearl_zoo.load("copy"))
    Path(constants.HF_TOKEN_PATH).write_text(READER)  # as `hf auth login` leaves it
    assert_same_actions(agent, pearl_zoo.load("hf://me/secret"))


def test_a_private_push_never_lands_in_a_public_repository(agent, hub):
    repository = hub.add("me/open", {})
    with pytest.raises(UsageError, match="exists and is public"):
        agent.push_to_hub("me/open", private=True, **QUICK)
    assert repository.files == {}


@pytest.mark.parametrize(
    ("token", "message"),
    [
        (None, "needs a Hugging Face token"),
        ("hf_old", "not accept the token"),
        (READER, "does not have permission"),
        ("hf_se cret\n", "invalid character"),
    ],
)
def test_each_fault_of_a_token_has_its_message(agent, hub, monkeypatch, token, message):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UsageError, match=message) as raised:
        agent.push_to_hub("me/agent", token=token, **QUICK)
    assert "hf_" not in str(raised.value)
    assert hub.repositories == {}


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("hf://me/missing", NotFoundError, "no repository me/missing"),
        ("hf://me/text@v2", NotFoundError, "no revision 'v2'"),
        ("hf://me/text@" + "0" * 40, NotFoundError, "no revision '000"),
        ("hf://me/text", NotFoundError, "holds no pearl_zoo agent"),
        ("hf://me/broken", ModelFileError, "damaged"),
        *[
            (f"hf://{bad}", UsageError, "not a valid repository name")
            for bad in ("", "me", "a/b/c", "a/b@", "a/b@../c", "a b/c")
        ],
    ],
)
def test_each_fault_of_a_source_has_its_message(hub, command, source, error, message):
    hub.add("me/text", {"README.md": b"Only words"})
    hub.add("me/broken", {"agent.json": b"{"})
    with pytest.raises(error, match=message):
        pearl_zoo.load(source)
    assert message in command("enjoy", "--model", source, status=2)


@pytest.mark.parametrize(("step", "status"), [("/commit/", 500), ("/large/", 400)])
def test_a_failed_upload_loses_nothing(agent, hub, command, step, status):
    agent.save("agent")
    before = Path("agent.zip").read_bytes()
    hub.uses_lfs, hub.failures[step] = True, status
    push = ["push", "--model", "agent.zip", "--repo-id", "me/agent"]
    assert "push again" in command(*push, status=2)
    assert Path("agent.zip").read_bytes() == before
    assert list(hub.repositories["me/agent"].files) == [".gitattributes"]
    hub.failures.clear()
    command(*push)
    assert_same_actions(agent, pearl_zoo.load("hf://me/agent"))


@pytest.mark.parametrize(
    ("repo_id", "options", "message"),
    [
        ("me/agent", {"tokn": "x"}, "Did you mean 'token'"),
        ("me/agent", {"dry_run": True}, "must be the folder"),
        ("me/agent", {"n_eval_episodes": -1}, "must be an integer of at least 1"),
        ("me/agent@v1", {}, "without a revision"),
        ("agent", {}, "user/repo"),
    ],
)
def test_bad_arguments_upload_nothing(agent, hub, repo_id, options, message):
    with pytest.raises(UsageError, match=message):
        agent.push_to_hub(repo_id, **options)
    assert hub.repositories == {}


def test_publishing_leaves_the_agent_as_it_was():
    published, untouched = tiny_ppo(), tiny_ppo()
    published.push_to_hub("me/agent", deterministic=False, dry_run="preview")
    observations = observations_of(published.observation_space)
    assert np.array_equal(published.predict(observations)[0], untouched.predict(observations)[0])
    for model in (published, untouched):
        model.learn(16, reset_num_timesteps=False)
    assert np.array_equal(published.predict_values(observations), untouched.predict_values(observations))


def test_the_keywords_and_stock_wrappers_of_the_environment_travel(command):
    wrapper = {"gymnasium.wrappers.TimeLimit": {"max_episode_steps": 3}}
    tiny_ppo(env_kwargs={"reward": 7}, env_wrapper=[wrapper], frame_stack=2).push_to_hub("me/agent", **QUICK)
    assert "Mean return 21.00" in command("eval", "--model", "hf://me/agent")


def test_a_foreign_wrapper_is_imported_only_with_consent(hub, monkeypatch, command):
    Path("their_wrappers.py").write_text(FOREIGN_WRAPPER)
    monkeypatch.syspath_prepend(Path.cwd())
    tiny_ppo(env_wrapper="their_wrappers.Doubled").push_to_hub("me/agent", **QUICK)
    assert b"trust_wrappers=True" in hub.repositories["me/agent"].files["README.md"]
    del sys.modules["their_wrappers"]
    Path("imported").unlink()

    model = pearl_zoo.load("hf://me/agent")
    assert model.predict(np.zeros(3))[0] in model.action_space
    for use in (model.make_env, lambda: model.learn(16), lambda: model.push_to_hub("me/again")):
        with pytest.raises(EnvError, match=r"their_wrappers\.Doubled.*trust_wrappers=True"):
            use()
    for words in (["enjoy"], ["enjoy", "--video", "out.gif"], ["eval"]):
        assert "--trust-wrappers" in command(*words, "--model", "hf://me/agent", status=2)
    assert "config.yml was not copied" in command("pull", "me/agent", "--output", "copy")
    assert not Path("copy/config.yml").exists()
    assert not Path("imported").exists()

    command("pull", "me/agent", "--output", "copy", "--trust-wrappers")
    assert Path("copy/config.yml").exists()
    assert "Mean return 5.00" in command("eval", "--model", "hf://me/agent", "--trust-wrappers")
    assert Path("imported").exists()
    del sys.modules["their_wrappers"]


def test_no_other_name_in_a_download_imports_a_module(agent, hub, monkeypatch, command):
    Path("their_tasks.py").write_text(FOREIGN_WRAPPER)
    monkeypatch.syspath_prepend(Path.cwd())
    agent.push_to_hub("me/agent", **QUICK)
    repository = hub.repositories["me/agent"]
    manifest = json.loads(repository.files["agent.json"])
    manifest["env"]["id"] = "their_tasks:sharing/Plain-v0"
    for config in (b"their_tasks:sharing/Plain-v0: {}", b"sharing/Plain-v0: {gym_packages: their_tasks}"):
        repository.commit({**repository.files, "agent.json": json.dumps(manifest).encode(), "config.yml": config})
        assert "would import their_tasks" in command("pull", "me/agent", "--output", "copy")
        assert "Mean return 5.00" in command("eval", "--model", "hf://me/agent")
    assert not Path("imported").exists()


def test_an_update_that_breaks_off_leaves_the_cached_agent(agent, hub):
    agent.push_to_hub("me/agent", **QUICK)
    earlier = pearl_zoo.load("hf://me/agent")
    tiny_ppo(seed=5).push_to_hub("me/agent", **QUICK)
    hub.failures["policy.safetensors"] = 400
    with pytest.raises(StorageError):
        pearl_zoo.load("hf://me/agent")
    hub.stop()
    assert_same_actions(earlier, pearl_zoo.load("hf://me/agent"))


def test_the_host_name_in_tensorboards_file_names_is_never_published(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "private-host")
    model = tiny_ppo(tensorboard_log=str(tmp_path / "tb")).learn(32, reset_num_timesteps=False)
    (logs,) = (tmp_path / "tb").iterdir()
    assert len(list(logs.glob("*private-host*"))) > 0
    model.push_to_hub("me/pushed", **QUICK)
    model.push_to_hub("me/pushed", dry_run=tmp_path / "copy", **QUICK)
    pearl_zoo.package_to_hub(model, "ppo", "PPO", "Plain", model.make_env(), "me/packaged", "Upload", logs=logs)

    packaged = hub.repositories["me/packaged"].files
    copied = {path.name: path.read_bytes() for path in (tmp_path / "copy").iterdir()}
    for files in (hub.repositories["me/pushed"].files, copied, packaged):
        assert not any(b"private-host" in name.encode() + content for name, content in files.items())
    events = [content for name, content in sorted(packaged.items()) if "tfevents" in name]
    assert events == [path.read_bytes() for path in sorted(logs.glob("*tfevents*"))]
