"""What counts as solving each environment, for the zoo and for the scores benchmark."""

from pearl_zoo.zoo import package_data
from pearl_zoo.zoo.config.yaml_files import read_yaml
from pearl_zoo.zoo.pretrained.records import Goal


def read_goals() -> dict[tuple[str, str], Goal]:
    """Return the goal of each algorithm and environment in the zoo."""
    table = read_yaml(package_data.goals_file())
    algos = {env: row.pop("algos") for env, row in table.items()}
    return {(algo, env): Goal(**row) for env, row in table.items() for algo in algos[env]}


PASS_MARKS: dict[str, float] = {env: goal.mark for (_, env), goal in read_goals().items() if goal.measure == "return"}
