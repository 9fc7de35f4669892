"""Lets our objects pass the `isinstance` tests that code for SB3 makes. Nothing here imports SB3."""

import functools
import sys

from pearl_zoo.agent import Agent
from pearl_zoo.agent.off_policy import OffPolicyAgent
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.logger import Logger
from pearl_zoo.logger.outputs import Output
from pearl_zoo.models.networks import ActorCritic, Policy
from pearl_zoo.sb3.networks import SoftPolicy

# SB3's abstract base classes, by module and name, and our classes that have their interfaces.
_VIRTUAL_SUBCLASSES = (
    ("common.base_class", "BaseAlgorithm", Agent),
    ("common.on_policy_algorithm", "OnPolicyAlgorithm", OnPolicyAgent),
    ("common.off_policy_algorithm", "OffPolicyAlgorithm", OffPolicyAgent),
    ("common.policies", "BasePolicy", Policy),
    ("common.policies", "ActorCriticPolicy", ActorCritic),
    ("sac.policies", "SACPolicy", SoftPolicy),
)


def register_classes() -> None:
    """Register ours with those of SB3's base classes that the program has imported."""
    for module, name, ours in _VIRTUAL_SUBCLASSES:
        if (theirs := getattr(sys.modules.get(f"stable_baselines3.{module}"), name, None)) is not None:
            theirs.register(ours)


def mark_tensorboard_output(logger: Logger) -> None:
    """SB3's manual has callbacks find the `writer` by its output's class, which is not an abstract one."""
    theirs = getattr(sys.modules.get("stable_baselines3.common.logger"), "TensorBoardOutputFormat", None)
    for output in logger.output_formats if theirs is not None and isinstance(logger, Logger) else ():
        if isinstance(output, Output) and output.name == "tensorboard" and not isinstance(output, theirs):  # type: ignore[arg-type]
            output.__class__ = _with_base(type(output), theirs)  # type: ignore[arg-type]


@functools.cache
def _with_base(ours: type, theirs: type) -> type:
    return type(ours.__name__, (ours, theirs), {})
