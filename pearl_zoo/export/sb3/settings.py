"""The algorithm, settings and spaces of an SB3 agent, from the readable parts of its `data`."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.errors import UsageError
from pearl_zoo.export.sb3.file import SB3File

_TYPE = ":type:"  # marks the summary of a pickled object
_FAMILIES = {f"stable_baselines3.{home}.policies": home for home in ("common", "dqn", "sac", "td3")}
_NOT_TAKEN = {"policy_kwargs", "seed", "tensorboard_log", "verbose", "device", "n_envs"}
# The shapes of the weights say the first; the others change nothing in a policy that has no feature weights.
_IDLE_POLICY_KEYS = {"net_arch", "use_sde", "share_features_extractor", "features_extractor_kwargs", "sde_net_arch"}
_FLAT_EXTRACTORS = [f"stable_baselines3.common.torch_layers.{name}Extractor" for name in ("Flatten", "Combined")]
_NUMBER = r"(?:np\.float\d+\()?([-+.\de]+)\)?"
_UNREADABLE = object()
_SET_FOR_PUBLISHING, _SCHEDULES = {"buffer_size", "train_freq"}, {"learning_rate", "clip_range"}


def algorithm(file: SB3File) -> str:
    data = file.data
    home = str(data["policy_class"].get("__module__"))
    family = None if "cg_max_steps" in data else _FAMILIES.get(home)  # TRPO has the policy of PPO
    if family is None:
        raise UsageError(
            f"{file.name} holds an algorithm or a policy class that cannot be imported (its policy is from "
            f"{home:.100}). from_sb3 takes PPO, A2C, DQN, SAC, TD3 and DDPG with SB3's own MLP policies."
        )
    if family == "common":
        return "ppo" if "clip_range" in data else "a2c"
    is_ddpg = family == "td3" and (data["policy_delay"], data["target_noise_clip"]) == (1, 0)
    return "ddpg" if is_ddpg else family


def settings(file: SB3File, names: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the values of the settings in `names`, and the names of those that exist only as a pickle."""
    data = file.data
    values = {name: _value(data[name]) for name in names if name in data and name not in _NOT_TAKEN}
    if "train_freq" in values:
        values["train_freq"] = _train_freq(data, n_envs(file))
    if values.get("replay_buffer_class", ...) is None:  # for n-step returns, SB3 repeats two settings there
        values["replay_buffer_kwargs"] = None
    if "_stats_window_size" in data:
        values["stats_window_size"] = data["_stats_window_size"]
    if values.get("buffer_size") == 1:  # the RL Zoo saves an agent again like this, to publish it
        values.update(buffer_size=_UNREADABLE)
    values.update(_from_zoo_config(file, names))
    lost = [name for name, value in values.items() if value is _UNREADABLE]
    return {name: value for name, value in values.items() if name not in lost}, lost


def _from_zoo_config(file: SB3File, names: Collection[str]) -> dict[str, Any]:
    """Return the settings of training that the RL Zoo's loading may have replaced in the zip."""
    known = {name: file.zoo_config[name] for name in file.zoo_config.keys() & {*_SET_FOR_PUBLISHING, *_SCHEDULES}}

    def parsed(text: Any) -> Any:
        if isinstance(text, list) and len(text) == 2:
            return [parsed(str(text[0])[:30]), str(text[1])[:30]]
        return float(text) if re.fullmatch(_NUMBER, str(text)) else str(text)[:30]

    return {name: parsed(text) for name, text in known.items() if name in names}


def n_envs(file: SB3File) -> int:
    return int(float(file.zoo_config.get("n_envs", file.data["n_envs"])))


def policy_kwargs(file: SB3File, given: dict[str, Any]) -> dict[str, Any]:
    """Return the stored `policy_kwargs`, with `given` on top and without `net_arch`."""
    options = {}
    for key, value in (file.data.get("policy_kwargs") or {}).items():
        if key == _TYPE or key in _IDLE_POLICY_KEYS or key in given:
            continue
        if key == "features_extractor_class":
            if _class_name(value) not in _FLAT_EXTRACTORS:
                raise not_an_mlp(file)
        elif key in ("activation_fn", "optimizer_class"):
            if not _class_name(value).startswith(("torch.", "stable_baselines3.")):
                raise UsageError(
                    f"{file.name} knows its {key} by name only: {value!s:.100}. Supply it with "
                    f"from_sb3(path, policy_kwargs={{{key!r}: ...}})."
                )
            options[key] = _class_name(value).rpartition(".")[2]
        else:
            options[key] = value
    return {**options, **given}


def not_an_mlp(file: SB3File) -> UsageError:
    return UsageError(f"{file.name} has a CNN or a features extractor of its own. from_sb3 takes MLP policies only.")


def space(summary: dict[str, Any]) -> Space | None:
    """Rebuild a space. Of a Dict, and of bounds beyond 1,000 values, the summary says too little."""
    kind = _class_name(summary[_TYPE]).rpartition(".")[2]
    if kind == "Discrete":
        return spaces.Discrete(int(summary["n"]), start=int(summary.get("start", 0)))
    if kind == "Dict":
        return None
    shape = _shape(summary)
    if kind == "MultiBinary":
        return spaces.MultiBinary(shape[0] if len(shape) == 1 else shape)
    arrays: list[Any] = []
    for field in ("nvec",) if kind == "MultiDiscrete" else ("low", "high"):
        if (numbers := _numbers(summary[field])) is None:
            return None
        arrays.append(numbers.reshape(shape).astype(summary["dtype"]))
    if kind == "MultiDiscrete":
        return spaces.MultiDiscrete(arrays[0], dtype=arrays[0].dtype)
    return spaces.Box(arrays[0], arrays[1], dtype=arrays[0].dtype)


def fits(summary: dict[str, Any], actual: Space, *, with_bounds: bool) -> bool:
    """Whether an environment's space is the stored one, as far as the summary tells."""
    if _class_name(summary[_TYPE]).rpartition(".")[2] not in [kind.__name__ for kind in type(actual).__mro__]:
        return False
    if isinstance(actual, spaces.Dict):
        return sorted(key_order(summary)) == sorted(actual)
    stored = space(summary)
    if stored is None or (isinstance(actual, spaces.Box) and not with_bounds):
        return _shape(summary) == actual.shape
    return stored == actual


def key_order(summary: dict[str, Any]) -> list[str]:
    """Return the keys of a Dict space, in the order of the network's inputs."""
    return re.findall(r"'([^']*)'[:,] [A-Z]", summary["spaces"])


def _shape(summary: dict[str, Any]) -> tuple[int, ...]:
    return tuple(summary["_shape"] if "_shape" in summary else summary["shape"])


def _value(stored: Any) -> Any:
    """Return a setting as data: as it is, or from the summary of a schedule, a noise or a buffer class."""
    if not isinstance(stored, dict) or _TYPE not in stored:
        return stored
    kind = _class_name(stored[_TYPE])
    if kind.startswith("stable_baselines3.common.noise."):
        return _noise(stored)
    if kind == "dict":  # the keywords of HER's buffer, one of which may be an enum
        strategy = re.compile(r"^GoalSelectionStrategy\.(\w+)")
        return {
            key: found[1].lower() if (found := strategy.match(str(value))) else value
            for key, value in stored.items()
            if key not in (_TYPE, "online_sampling", "max_episode_length")
        }
    buffers = {"stable_baselines3.common.buffers": None, "stable_baselines3.her.her_replay_buffer": "HerReplayBuffer"}
    if stored.get("__module__") in buffers:
        return buffers[stored["__module__"]]
    fields = ", ".join(f"{name}={value}" for name, value in stored.items() if name != _TYPE)
    return _schedule(str(stored.get("value_schedule", f"{kind.rpartition('.')[2]}({fields})")))


def _schedule(text: str) -> Any:
    if found := re.fullmatch(rf"ConstantSchedule\(val={_NUMBER}\)", text):
        return float(found[1])
    if found := re.fullmatch(rf"SimpleLinearSchedule\(initial_value={_NUMBER}\)", text):  # the RL Zoo's "lin_X"
        return f"lin_{found[1]}"
    if found := re.fullmatch(rf"LinearSchedule\(start={_NUMBER}, end={_NUMBER}, end_fraction={_NUMBER}\)", text):
        return dict(zip(("start", "end", "end_fraction"), map(float, found.groups()), strict=True))
    return _UNREADABLE


def _noise(summary: dict[str, Any]) -> Any:
    kind = summary[_TYPE]
    # With several environments, SB3 keeps a wrapper whose summary only prints the noise.
    if found := re.fullmatch(r"(\w+)\(mu=(.*), sigma=(.*)\)", summary.get("_base_noise", ""), re.DOTALL):
        kind, summary = found[1], {"_mu": found[2], "_sigma": found[3]}
    mean, sigma = (_numbers(summary.get(field, "...")) for field in ("_mu", "_sigma"))
    if mean is None or sigma is None:
        return _UNREADABLE
    noise = {"type": "ornstein-uhlenbeck" if "Ornstein" in kind else "normal", "mean": mean, "sigma": sigma}
    return {**noise, **{name: summary[f"_{name}"] for name in ("theta", "dt") if f"_{name}" in summary}}


def _train_freq(data: dict[str, Any], envs: int) -> Any:
    """Its summary is empty, so find the period that gives the recorded number of gradient steps."""
    if data["gradient_steps"] < 0:
        return 1  # with one step for each transition, the period changes only how they are grouped
    steps, warm_up = (data[name] // envs for name in ("num_timesteps", "learning_starts"))
    rounds = data["_n_updates"] // (data["gradient_steps"] or 1)
    if not rounds or steps <= warm_up:
        return _UNREADABLE
    mean = (steps - warm_up) / rounds
    nearby = range(max(1, round(mean) - 1000), round(mean) + 1000)
    # A run ends on a multiple of its period, and a checkpoint is saved before the update of its last step.
    ended = [period for period in nearby if steps % period == 0 and steps // period - warm_up // period == rounds]
    halfway = [period for period in nearby if (steps - 1) // period - warm_up // period == rounds]
    return min(ended or halfway, key=lambda period: abs(period - mean), default=_UNREADABLE)


def _numbers(printed: Any) -> np.ndarray | None:
    """Read an array as NumPy prints it, unless it left values out."""
    text = str(printed)
    return None if "..." in text else np.array(re.sub(r"[][,]", " ", text).split(), float)


def _class_name(printed: Any) -> str:
    found = re.fullmatch(r"<class '([\w.]+)'>", str(printed))
    return found[1] if found else ""
