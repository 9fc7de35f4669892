"""Nothing private is published, and nothing that someone else sent imports a module or chooses a path."""

import re
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest
import stable_baselines3 as sb3
from toy_agents import TINY, Sampler, tiny_ppo

import pearl_zoo
from pearl_zoo import PBT, PPO, PearlWarning
from pearl_zoo.errors import EnvError, UsageError
from pearl_zoo.experiments.config import consent
from pearl_zoo.experiments.config.run_options import PORTABLE_OPTIONS, RunOptions
from pearl_zoo.experiments.config.yaml_files import dump_yaml, parse_yaml
from pearl_zoo.settings import setting
from pearl_zoo.storage import model_file

QUICK = {"n_eval_episodes": 1, "video": False}
MARKET = "privacy/Market-v0"
KEYWORDS = {"api_key": "SECRET1", "db": "postgres://user:SECRET2@db/x", "data": [Path("/SECRET3/prices.csv")], "fee": 2}
MODULE = """
import pathlib
import gymnasium

pathlib.Path("imported").touch()

class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward
"""
RUN = {"n_timesteps": 16, "n_steps": 8, "batch_size": 8, "n_envs": 1, "eval_episodes": 1, "final_episodes": 1, **TINY}


class Market(Sampler):
    saved = ("session",)

    def __init__(self, **keywords):
        super().__init__()
        self.keywords, self.session = keywords, "SECRET4"


class Labelled(gym.Wrapper):
    def __init__(self, env, label):
        super().__init__(env)


class Trader(PPO):
    class Settings(PPO.Settings):
        account: str = setting("", "Whose money.")

    saved = (*PPO.saved, "journal")

    def setup(self):
        super().setup()
        self.journal = ["SECRET5"]

    def _excluded_save_params(self):
        return ["pin"]


@pytest.fixture(autouse=True)
def _market(monkeypatch):
    monkeypatch.setitem(gym.registry, MARKET, gym.envs.registration.EnvSpec(MARKET, Market, max_episode_steps=4))


@pytest.fixture
def theirs(monkeypatch):
    """A module that leaves a trace. The function returned says whether it was imported, and forgets that."""
    Path("theirs.py").write_text(MODULE)
    monkeypatch.syspath_prepend(Path.cwd())

    def was_imported():
        found = Path("imported").exists()
        Path("imported").unlink(missing_ok=True)
        sys.modules.pop("theirs", None)
        return found

    yield was_imported
    was_imported()


def everything(hub, name="me/agent"):
    return b"".join(name.encode() + content for name, content in hub.repositories[name].files.items())


def test_the_users_text_is_withheld_and_the_downloader_supplies_it(hub, command):
    model = tiny_ppo(MARKET, env_kwargs=KEYWORDS)
    model.token, model.count = "SECRET6", 5
    model.logger.record("note", "SECRET7")
    model.push_to_hub("me/agent", **QUICK)
    assert b"SECRET" not in everything(hub)
    card = hub.repositories["me/agent"].files["README.md"].decode()
    for item in (
        "environment keyword api_key",
        "environment keyword db",
        "environment keyword data",
        "attribute token",
    ):
        assert f"- the {item}\n" in card
    assert (model.recipe.kwargs, model.token) == (KEYWORDS, "SECRET6")

    mine = {"api_key": "a", "db": "b", "data": "/c"}
    with pytest.warns(PearlWarning, match="without the attributes token"):
        bare, supplied = pearl_zoo.load("hf://me/agent"), pearl_zoo.load("hf://me/agent", env_kwargs=mine)
    with pytest.raises(EnvError, match="publisher's own 'api_key'"):
        bare.make_env()
    assert (supplied.make_env().unwrapped.keywords, supplied.count) == ({**mine, "fee": 2}, 5)
    command("pull", "me/agent", "--output", "copy")
    assert "Supply your own with --env-kwargs" in command("train", "--conf-file", "copy/config.yml", status=2)
    command("eval", "--model", "copy", "--n-episodes", 1, "--env-kwargs", "api_key:a", "db:b", "data:/c")


def test_what_the_user_names_is_published_and_a_path_still_needs_consent(hub, command):
    tiny_ppo(MARKET, env_kwargs={"level": "hard", "data": "/prices.csv", "key": "SECRET"}).save("agent")
    push = ["push", "--model", "agent", "--repo-id", "me/agent", "--n-episodes", 0, "--publish"]
    assert "Did you mean 'level'" in command(*push, "levle", status=2)
    command(*push, "level", "data")
    assert b"SECRET" not in everything(hub)
    with pytest.raises(EnvError, match="path or address in 'data'"):
        pearl_zoo.load("hf://me/agent", env_kwargs={"key": "k"}).make_env()
    env = pearl_zoo.load("hf://me/agent", env_kwargs={"key": "k"}, trust_wrappers=True).make_env()
    assert env.unwrapped.keywords == {"level": "hard", "data": "/prices.csv", "key": "k"}


def test_the_words_of_a_stock_environment_travel():
    tiny_ppo("FrozenLake-v1", env_kwargs={"map_name": "8x8"}).push_to_hub("me/agent", n_eval_episodes=0)
    assert pearl_zoo.load("hf://me/agent").make_env().observation_space.n == 64


def test_wrappers_settings_state_and_members_keep_their_text_private(hub):
    small = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "env_kwargs": KEYWORDS, **TINY}
    trader = Trader("MlpPolicy", MARKET, account="SECRET8", env_wrapper={Labelled: {"label": "SECRET9"}}, **small)
    trader.pin = 987654321
    population = PBT(Trader, MARKET, population_size=2, perturbation_interval=8, account="SECRET8", **small)
    for model in (population.learn(16), trader.learn(8)):
        model.push_to_hub("me/agent", n_eval_episodes=0)
        assert not re.findall(rb"(?s).{200}SECRET.", everything(hub))
    assert b"987654321" not in everything(hub)
    assert Trader.load("hf://me/agent", account="mine").account == "mine"


def test_package_to_hub_publishes_no_more(hub):
    Path("logs").mkdir()
    for name in ("config.yml", ".env", "train.log"):
        Path("logs", name).write_text("SECRET")
    Path("logs/progress.csv").write_text("scores")
    ours = tiny_ppo(MARKET, env_kwargs=KEYWORDS)
    for model in (ours, sb3.PPO("MlpPolicy", ours.make_env(), tensorboard_log="/SECRET", device="cpu")):
        model.token = "SECRET"
        with pytest.warns(PearlWarning, match=r"not uploaded: \.env, config\.yml, train\.log"):
            pearl_zoo.package_to_hub(model, "a.zip", "PPO", "Market", ours.make_env(), "me/agent", "Up", logs="logs")
        assert b"SECRET" not in everything(hub)
        assert {"a.zip", "logs/progress.csv"} <= hub.repositories["me/agent"].files.keys()


def test_a_push_removes_nothing_from_a_repository_that_is_not_ours(hub):
    repository = hub.add("me/agent", {"replay.mp4": b"mine"})
    tiny_ppo().push_to_hub("me/agent", n_eval_episodes=0)
    assert repository.files["replay.mp4"] == b"mine"


def test_a_copy_replaces_only_its_own_unedited_files(command):
    model = tiny_ppo()
    model.push_to_hub("me/agent", n_eval_episodes=0)
    for _ in range(2):
        command("pull", "me/agent", "--output", "copy")
    Path("copy/config.yml").write_text("edited")
    assert "already contains config.yml" in command("pull", "me/agent", "--output", "copy", status=2)
    model.save("agent")
    shutil.unpack_archive("agent.zip", "unzipped")
    with pytest.raises(UsageError, match=r"already contains agent\.json"):
        model.push_to_hub("me/agent", dry_run="unzipped")


@pytest.mark.parametrize(
    "line",
    [
        'policy_kwargs: "dict(activation_fn=theirs.Doubled)"',
        "policy_kwargs: \"{'activation_fn': 'theirs.Doubled'}\"",
        "policy_kwargs: {activation_fn: torch.hub.load}",
        "policy: theirs.Doubled",
        "learning_rate: theirs.Doubled",
        "per_policy: {a: {policy_kwargs: {torso: theirs.Doubled}}}",
        "env_wrapper: {$tuple: [theirs.Doubled]}",
        "env_wrapper: {gymnasium.wrappers.RecordVideo: {video_folder: elsewhere}}",
        "callback: {pearl_zoo.callbacks.CheckpointCallback: {save_freq: 1, save_path: elsewhere}}",
        "<<: {gym_packages: theirs}",
        "tensorboard_folder: elsewhere",
        "trained_agent: elsewhere",
        "pretrain: elsewhere",
        "opponents: {a: elsewhere}",
        "env_kwargs: \"dict(log_dir='../elsewhere')\"",
    ],
)
def test_a_config_from_elsewhere_imports_nothing_and_chooses_no_path(line, hub, command, theirs):
    config = f"CartPole-v1:\n  algo: ppo\n  {line}\n".encode()
    hub.add("them/agent", {"agent.json": b"{}", "config.yml": config})
    assert "config.yml was not copied" in command("pull", "them/agent", "--output", "copy")
    Path("copy/config.yml").write_bytes(config)  # as `git clone` would bring it
    for words in (["train", "--conf-file", "copy/config.yml"], ["train", "--resume", "copy"]):
        assert "pearl-zoo trust copy" in command(*words, status=2)
    assert not theirs()
    assert not Path("elsewhere").exists()


@pytest.mark.parametrize("entry", [{"track": True}, {"backend": "ray"}])
def test_a_service_needs_consent(entry):
    assert len(consent.requests_of("CartPole-v1", entry)) == 1


def test_our_own_parts_need_no_consent():
    entry = {"policy_kwargs": "dict(activation_fn=nn.ReLU)", "learning_rate": "lin_1e-3", "ent_coef": "auto_0.1"}
    assert consent.requests_of("ALE/Pong-v5", {**entry, "env_wrapper": "pearl_zoo.envs.wrappers.Atari"}) == []
    harmless = {"policy", "pretrain_epochs", "wandb_project_name", "wandb_entity", "wandb_tags", *PORTABLE_OPTIONS}
    harmless |= {"compiled", "pretrain_columns"}  # they select a built-in simulator and the columns of a table
    harmless |= {"eval_env", "eval_env_kwargs"}  # like the training environment, unless they name a module or a path
    for option in RunOptions.model_fields.keys() - harmless - {"callback"}:  # a callback is always a dotted name
        assert consent.requests_of("CartPole-v1", {option: "word"}), option


def test_a_run_from_elsewhere_imports_only_what_this_user_allows(command, theirs):
    pearl_zoo.train("ppo", MARKET, gym_packages="theirs", env_wrapper="theirs.Doubled", **RUN)
    (own,) = Path("logs/ppo").iterdir()
    shutil.copytree(own, "sent")
    evaluate = ["eval", "--n-episodes", 1, "--model"]
    theirs()
    command(*evaluate, own)
    assert theirs()

    uses = [
        [*evaluate, "sent/model.zip"],
        ["train", "--resume", "sent", "-n", 32],
        ["train", "--conf-file", "sent/config.yml"],
        ["train", "--algo", "ppo", "--env", MARKET, "-i", "sent", "-n", 8, "-params", "n_envs:1"],
    ]
    for words in uses:
        assert "pearl-zoo trust" in command(*words, status=2)
    assert "import theirs.Doubled" in command("trust", "sent", "--dry-run")
    command(*uses[0], status=2)
    assert not theirs()
    assert "Warning" not in command(*uses[0], "--gym-packages", "theirs")
    command("trust", "sent")
    for words in uses[:2]:
        command(*words)

    config = parse_yaml(Path("sent/config.yml").read_text(), "")
    config[MARKET]["tensorboard_folder"] = "elsewhere"
    Path("sent/config.yml").write_text(dump_yaml(config))
    assert "would use elsewhere" in command(*uses[1], status=2)


def test_a_run_from_elsewhere_gives_the_environment_no_path(command):
    pearl_zoo.train("ppo", MARKET, env_kwargs={"data": "/prices.csv"}, **RUN)
    (own,) = Path("logs/ppo").iterdir()
    evaluate = ["eval", "--n-episodes", 1, "--model"]
    command(*evaluate, own)
    assert "path or address in 'data'" in command(*evaluate, shutil.copytree(own, "sent"), status=2)
    command(*evaluate, "sent", "--env-kwargs", "data:/mine.csv")
    further = ["train", "--algo", "ppo", "--env", MARKET, "-i", "sent", "-n", 8, "-params", "n_envs:1"]
    assert "path or address" in command(*further, status=2)
    command("trust", "sent")
    command(*evaluate, "sent")


def test_a_harmless_config_does_not_vouch_for_the_rest_of_its_folder(command, theirs):
    pearl_zoo.train("ppo", MARKET, **RUN)
    (run,) = Path("logs/ppo").iterdir()
    for path in run.rglob("*.zip"):
        file = model_file.read(path)
        file.manifest["env"]["wrappers"] = ["theirs.Doubled"]
        file.write(path)
    for budget in ([], ["-n", 32]):
        assert "theirs.Doubled" in command("train", "--resume", run, *budget, status=2)
    assert not theirs()

    Path("notes.txt").write_text("mine")
    (run / "train.log").unlink()
    (run / "train.log").symlink_to(Path("notes.txt").absolute())
    assert "notes.txt" in command("train", "--resume", run, "-n", 32, status=2)
