"""The pretrained agents that ship with the package."""

from typing import TYPE_CHECKING, Any

from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import NotFoundError, suggest
from pearl_zoo.zoo.package_data import pretrained_file, record_files
from pearl_zoo.zoo.pretrained.records import Record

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
    found = map(Record.read, record_files())
    return sorted(found, key=lambda record: (record.algo, record.env))


def alternatives(algo: str, env_id: str) -> str:
    """Return a sentence that offers the pretrained agents nearest to a pair that has none."""
    pairs = list_pretrained()
    if others := [name for name, env in pairs if env == env_id]:
        return f"That environment has one of: {', '.join(others)}."
    own = [env for name, env in pairs if name == algo]
    return f"{suggest(env_id, own) if own else ''} `pearl-zoo list` shows all pretrained agents.".lstrip()
