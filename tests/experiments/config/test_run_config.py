import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pearl_zoo.agent.registry import BUILT_IN, algorithm_class
from pearl_zoo.errors import PearlError, UsageError
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.live_objects import needs_team
from pearl_zoo.experiments.config.rl_zoo_keys import TRANSLATED_KEYS
from pearl_zoo.experiments.config.run_config import resolve_config
from pearl_zoo.experiments.config.run_options import RunOptions
from pearl_zoo.experiments.config.yaml_files import read_yaml
from pearl_zoo.multiagent.settings import team_settings

ZOO_STYLE = """
base: &base
  n_timesteps: !!float 1e5
  policy: 'MlpPolicy'
  learning_rate: lin_3e-4
Pendulum-v1:
  <<: *base
  ent_coef: 1e-4
  normalize: "{'norm_obs': False}"
  env_wrapper:
    - gymnasium.wrappers.TimeLimit:
        max_episode_steps: 50
  env_kwargs: {g: 9.0}
  policy_kwargs: "dict(
      activation_fn=nn.ReLU,
      net_arch=dict(pi=[8], vf=[4, 4])
    )"
"""


@pytest.fixture
def write(tmp_path):
    def write(text):
        path = tmp_path / "mine.yml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def test_a_zoo_entry_becomes_our_settings(write):
    config = resolve_config("PPO", "Pendulum-v1", write(ZOO_STYLE), {"seed": 3})
    assert (config.options.algo, config.options.n_timesteps, config.options.eval_freq) == ("ppo", 100_000, 5000)
    assert config.settings == {
        "learning_rate": "lin_3e-4",
        "ent_coef": 0.0001,
        "normalize_observations": False,
        "normalize_rewards": True,
        "env_wrapper": [{"gymnasium.wrappers.TimeLimit": {"max_episode_steps": 50}}],
        "env_kwargs": {"g": 9.0},
        "policy_kwargs": {"activation_fn": "nn.ReLU", "net_arch": {"pi": [8], "vf": [4, 4]}},
        "seed": 3,
    }


def test_overrides_replace_keys_in_either_spelling_and_env_kwargs_add_up(write):
    overrides = {"normalize_rewards": False, "policy_kwargs": {"net_arch": [2]}}
    config = resolve_config("ppo", "Pendulum-v1", write(ZOO_STYLE), overrides, {"max_episode_steps": 5})
    assert config.settings.items() >= overrides.items()
    assert config.settings["env_kwargs"] == {"g": 9.0, "max_episode_steps": 5}


@pytest.mark.parametrize(
    ("overrides", "noise"),
    [
        ({}, {"type": "normal", "sigma": 0.1}),
        ({"noise_std": 0.5}, {"type": "normal", "sigma": 0.5}),
        ({"noise_type": None}, None),
    ],
)
def test_the_zoos_noise_keys_become_action_noise(write, overrides, noise):
    path = write("A-v0: {noise_type: normal, noise_std: 0.1, train_freq: [1, episode], seed: 0}")
    settings = resolve_config("td3", "A-v0", path, overrides).settings
    assert settings == {"action_noise": noise, "train_freq": [1, "episode"], "seed": 0}


def test_her_takes_the_keys_of_its_model_class(write):
    path = write("A-v0: {model_class: SAC, normalize: true, ent_coef: auto, n_sampled_goal: 2}")
    assert resolve_config("HER", "A-v0", path).settings["normalize_rewards"] is True


def test_the_entry_is_the_exact_id_or_else_the_default_without_merging(write):
    path = write("default: {gamma: 0.5, n_epochs: 2}\nA-v0: {gamma: 0.7}")
    exact, fallback = (resolve_config("ppo", env, path, {"seed": 0}) for env in ("pkg:A-v0", "A-v1"))
    assert (exact.settings, exact.origin) == ({"gamma": 0.7, "seed": 0}, f"{path}, entry 'A-v0'")
    assert (fallback.settings["gamma"], fallback.origin) == (
        0.5,
        f"{path}, entry 'default' (the entry 'A-v0' does not match A-v1)",
    )


def test_a_seed_is_drawn_when_none_is_given():
    assert len({resolve_config("ppo", "CartPole-v1").settings["seed"] for _ in range(5)}) > 1


@pytest.mark.parametrize(
    ("algo", "line", "message"),
    [
        ("ppo", "learning_rat: 1", "'learning_rat'.*Did you mean 'learning_rate'"),
        ("ppo", "n_timestep: 1", "'n_timestep'.*Did you mean 'n_timesteps'"),
        ("ppo", "n_step: 1", "'n_step'.*Did you mean 'n_steps'"),
        ("ppo", "gamma: 1.5", "gamma=1.5.*less than or equal to 1"),
        ("ppo", "n_timesteps: 0", "n_timesteps=0.*greater than or equal to 1"),
        ("ppo", "n_timesteps: 10.5", "n_timesteps=10.5.*integer"),
        ("ppo", "n_timesteps: yes", "n_timesteps=True.*number"),
        ("ppo", "learning_rate: 3 * 1e-4", "learning_rate.*should be a non-negative number"),
        ("ppo", "policy_kwargs: dict(net_arch=[64] * 2)", "policy_kwargs.*never executed"),
        ("ppo", "normalize: dict(clip_obs=5)", "'clip_obs' is not supported"),
        ("ppo", "normalize: 3", "normalize must be"),
        ("ppo", "normalize: true\n  normalize_rewards: false", "normalize_rewards is set twice"),
        ("ppo", "callback: my.Callback", "callback names 'my.Callback', which cannot be imported"),
        ("ppo", "noise_type: normal\n  noise_std: 0.1", "noise_type.*no action noise"),
        ("ppo", "stop_reward: 1\n  eval_freq: 0", "stop_reward needs evaluations"),
        ("ppo", "tensorboard_log: tb", "its own folder"),
        ("ppo", "algo: GA", "sets algo to ga, but ppo was requested"),
        ("ppo", "gym_packages: absent_module", "Cannot import 'absent_module'"),
        ("ppo", "learning_rate: {$custom: my.schedule}", "my.schedule.*stores only its name"),
        ("td3", "noise_type: normal", "must be set together"),
        ("es", "normalize: true", "normalize_observations: true"),
        (None, "gamma: 0.9", "No algorithm is specified"),
    ],
)
def test_a_bad_entry_gets_the_file_the_key_and_the_fix(write, algo, line, message):
    with pytest.raises(UsageError, match=rf"mine\.yml, entry 'A-v0': .*{message}"):
        resolve_config(algo, "A-v0", write(f"A-v0:\n  {line}"), {"seed": 1})


def test_a_bad_override_is_not_blamed_on_the_file(write):
    with pytest.raises(UsageError, match=r"^gamma=2 is not valid"):
        resolve_config("ppo", "A-v0", write("A-v0: {gamma: 0.9}"), {"gamma": 2})


@pytest.mark.parametrize(
    ("text", "env", "message"),
    [
        ("", "A-v0", "no entries"),
        ("gamma: 0.9", "A-v0", "'gamma' has the value 0.9.*Indent"),
        ("CartPole-v1: {}", "Cartpole-v1", "no entry.*Did you mean 'CartPole-v1'"),
        ("A-v0: {}\nB-v0: {}", None, "Choose one with --env"),
    ],
)
def test_a_bad_layout_is_explained(write, text, env, message):
    with pytest.raises(UsageError, match=message):
        resolve_config("ppo", env, write(text))


@pytest.mark.parametrize(
    "path", sorted(package_data.hyperparams_file("ppo").parent.glob("*.yml")), ids=lambda path: path.name
)
def test_every_shipped_entry_is_valid_and_survives_config_yml(path, write):
    algo, entries = path.stem, read_yaml(path)
    assert algo in BUILT_IN
    assert "default" in entries
    for env in entries:
        config = resolve_config(algo, env)
        parse = (
            team_settings(algorithm_class(algo)) if needs_team(algo, env) else algorithm_class(algo).Settings
        ).parse
        complete = parse(config.settings).to_data()
        again = resolve_config(None, env, write(config.to_yaml(complete)))
        assert (again.options, parse(again.settings).to_data()) == (config.options, complete)


WORDS = ["1e-4", "-1", "0", "3", "1e400", "1e30", ".nan", "yes", "~", "lin_", "lin_1", "auto", "'x'", "ppo", "sac"]
WORDS += ["nn.ReLU", "normal", "episode", '"dict(net_arch=[1])"', '"dict("', "HerReplayBuffer", "9" * 30]
INNER_KEYS = ["net_arch", "activation_fn", "optimizer_class", "pi", "norm_obs", "type", "sigma", "start", "1"]
VALUES = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(INNER_KEYS), inner, max_size=3).map(
            lambda items: "{" + ", ".join(f"{key}: {value}" for key, value in items.items()) + "}"
        )
    ),
    max_leaves=4,
)


@st.composite
def odd_entries(draw):
    algo = draw(st.sampled_from(sorted(BUILT_IN)))
    keys = {*algorithm_class(algo).Settings.model_fields, *RunOptions.model_fields, *TRANSLATED_KEYS}
    entry = draw(st.dictionaries(st.sampled_from(sorted(keys - {"gym_packages"})), VALUES, max_size=2))
    return algo, "A-v0:\n" + "".join(f"  {key}: {value}\n" for key, value in entry.items())


@st.composite
def damaged_files(draw):
    text = ZOO_STYLE.replace("Pendulum-v1", "A-v0")
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        patch = draw(st.text(" \t\n:-,[]{}()&*!<>|'\"#%?\\=.0é", max_size=3))
        text = text[:start] + patch + text[start + draw(st.integers(0, 5)) :]
    return "ppo", text


@pytest.mark.parametrize("examples", [200, pytest.param(30_000, marks=pytest.mark.slow)])
def test_any_config_resolves_or_gets_our_error(write, examples):
    @settings(derandomize=True, deadline=None, max_examples=examples)
    @given(odd_entries() | damaged_files())
    def check(case):
        algo, text = case
        with contextlib.suppress(PearlError):
            assert resolve_config(algo, "A-v0", write(text)).settings["seed"] >= 0

    check()
