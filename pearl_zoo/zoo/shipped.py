"""The tuned settings and the pretrained agents that ship with the package."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import NotFoundError, suggest
from pearl_zoo.zoo.records import Record
from pearl_zoo.zoo.runs import safe_name

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent


def pretrained(algo: str, env_id: str, **options: Any) -> "Agent":
    """Return the agent that ships with the package. Keywords, such as `env` and `device`, go to `load`."""
    from pearl_zoo.agent import Agent

    algo = algorithm_class(algo).algorithm_name
    file = pretrained_file(algo, str(env_id))
    if not file.is_file():
        raise NotFoundError(f"There is no pretrained {algo} agent for {env_id!r}. {alternatives(algo, env_id)}")
    return Agent.load(file, **options)


def list_pretrained() -> list[tuple[str, str]]:
    """Return the algorithm and the environment's id of every agent that `pretrained` has."""
    return [(record.algo, record.env) for record in records()]


def records() -> list[Record]:
    found = map(Record.read, _data_folder("trained").glob("*/*.json"))
    return sorted(found, key=lambda record: (record.algo, record.env))


def alternatives(algo: str, env_id: str) -> str:
    """Return a sentence that offers the pretrained agents nearest to a pair that has none."""
    pairs = list_pretrained()
    if others := [name for name, env in pairs if env == env_id]:
        return f"That environment has one of: {', '.join(others)}."
    own = [env for name, env in pairs if name == algo]
    return f"{suggest(env_id, own) if own else ''} `pearl-zoo list` shows all pretrained agents.".lstrip()


def hyperparams_file(algo: str) -> Path:
    return _data_folder("hyperparams") / f"{safe_name(algo)}.yml"


def pretrained_file(algo: str, env_id: str) -> Path:
    return _data_folder("trained") / safe_name(algo) / f"{safe_name(env_id)}.zip"


def record_file(algo: str, env_id: str) -> Path:
    return pretrained_file(algo, env_id).with_suffix(".json")


def goals_file() -> Path:
    return _data_folder("trained") / "goals.yml"


def _data_folder(name: str) -> Path:
    """It lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name
