"""SB3's weights and optimiser moments, in the places that they have in our networks."""

import re
from typing import Any

import torch
from torch import Tensor

from pearl_zoo.agent import Agent
from pearl_zoo.engine import Optimizer
from pearl_zoo.export.sb3.file import SB3File
from pearl_zoo.export.sb3.settings import not_an_mlp

# The start of SB3's name, and ours. "stack" stands for a Sequential whose last layer is our head.
_PLACES = {
    r"mlp_extractor\.policy_net\.": "actor.torso.",
    r"mlp_extractor\.value_net\.": "critic.torso.",
    r"action_net\.": "actor.head.",
    r"value_net\.": "critic.head.",
    r"(actor\.)?log_std$": "actor.log_std",
    r"q_net\.q_net\.": "actor.stack.",
    r"q_net_target\.q_net\.": "actor_target.network.stack.",
    r"actor\.latent_pi\.": "actor.torso.",
    r"actor\.log_std\.": "actor.log_std_head.",
    r"actor\.mu\.(?=\d)": "actor.stack.",
    r"actor\.mu\.": "actor.head.",
    r"actor_target\.mu\.": "actor_target.network.stack.",
    r"critic\.qf(\d+)\.": r"critic.\1.stack.",
    r"critic_target\.qf(\d+)\.": r"critic_target.network.\1.stack.",
}
_SHARED, _OWN = "mlp_extractor.shared_net.", re.compile(r"mlp_extractor\.(policy|value)_net\.")
_STACKED = re.compile(r"^(.*)\.stack\.(\d+)\.(\w+)$")
# SB3's member, our attribute, and the start that the names of its parameters have in our policy.
_OPTIMIZERS = (
    ("policy.optimizer", "optimizer", ""),
    ("actor.optimizer", "actor_optimizer", "actor."),
    ("critic.optimizer", "critic_optimizer", "critic."),
    ("ent_coef_optimizer", "entropy_optimizer", "log_ent_coef"),
)
_MOMENTS = {"mean": ("exp_avg", "momentum_buffer"), "square": ("exp_avg_sq", "square_avg")}


def renamed(file: SB3File) -> dict[str, Tensor]:
    """Return the weights under our names, in SB3's order."""
    weights = {}
    for name, tensor in _unshared(file.tensors["policy"]).items():
        pattern = next((pattern for pattern in _PLACES if re.match(pattern, name)), None)
        if pattern is None:
            raise not_an_mlp(file)
        weights[re.sub(f"^{pattern}", _PLACES[pattern], name)] = tensor
    last_layers = {found[1]: found[2] for found in map(_STACKED.match, weights) if found}

    def placed(found: re.Match[str]) -> str:
        network, layer, kind = found.groups()
        return f"{network}.head.{kind}" if layer == last_layers[network] else f"{network}.torso.{layer}.{kind}"

    weights = {_STACKED.sub(placed, name): tensor for name, tensor in weights.items()}
    log_ent_coef = (file.tensors.get("pytorch_variables") or {}).get("log_ent_coef")
    return weights if log_ent_coef is None else {**weights, "log_ent_coef": log_ent_coef.detach().reshape(())}


def _unshared(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """SB3 1.x has layers that come before both the actor's and the critic's own. Put them at the start of each."""
    shared = {name.removeprefix(_SHARED): tensor for name, tensor in weights.items() if name.startswith(_SHARED)}

    def moved(name: str) -> str:  # a layer has two tensors, and takes two places with its activation
        name = (
            re.sub(r"(?<=_net\.)\d+", lambda found: str(int(found[0]) + len(shared)), name)
            if _OWN.match(name)
            else name
        )
        return name.replace(".shared_net.", ".policy_net.")

    critics = {f"mlp_extractor.value_net.{name}": tensor for name, tensor in shared.items()}
    return {**{moved(name): tensor for name, tensor in weights.items()}, **critics}


def net_arch(weights: dict[str, Tensor]) -> Any:
    def widths(torso: str) -> list[int]:
        layers = {name: tensor for name, tensor in weights.items() if name.startswith(torso) and tensor.ndim == 2}
        return [len(layers[name]) for name in sorted(layers, key=lambda name: int(name.split(".")[-2]))]

    if "critic.head.weight" in weights:
        return {"pi": widths("actor.torso."), "vf": widths("critic.torso.")}
    if "critic.0.head.weight" in weights:
        return {"pi": widths("actor.torso."), "qf": widths("critic.0.torso.")}
    return widths("actor.torso.")


def restore(agent: Agent, weights: dict[str, Tensor]) -> None:
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ValueError("the weights hold NaN or infinity")
    # SAC with a fixed ent_coef has stored none to learn.
    own = {name: tensor for name, tensor in agent.policy.state_dict().items() if name == "log_ent_coef"}
    agent.policy.load_state_dict({**own, **weights})


def restore_moments(agent: Agent, file: SB3File, names: list[str]) -> bool:
    """Fill the agent's optimisers, given our names in SB3's order. Return whether all could be read."""
    name_of = {parameter: name for name, parameter in agent.policy.named_parameters()}
    present = [entry for entry in _OPTIMIZERS if entry[0] in file.tensors]
    for member, attribute, start in present:
        if file.tensors[member] is not None:
            optimizer, states = getattr(agent, attribute), file.tensors[member]["state"]
            order = [name for name in names if name.startswith(start)]
            _fill(optimizer, [states.get(order.index(name_of[parameter])) for parameter in optimizer.parameters])
    return all(file.tensors[member] is not None for member, _, _ in present)


def _fill(optimizer: Optimizer, states: list[Any]) -> None:
    if not all(states):
        return  # it has taken no step yet
    flat = optimizer.state_dict()
    if not flat:  # it runs as torch's own class
        shaped = zip(states, optimizer.parameters, strict=True)
        flat = {str(index): _like(state, parameter) for index, (state, parameter) in enumerate(shaped)}
    else:
        flat["count"] = float(states[0].get("step", 0))
        for ours, choices in _MOMENTS.items():
            theirs = next((name for name in choices if states[0].get(name) is not None), None)
            if theirs is not None:
                flat[ours] = torch.cat([state[theirs].flatten() for state in states])
    optimizer.load_state_dict(flat)


def _like(state: dict[str, Any], parameter: Tensor) -> dict[str, Any]:
    return {
        name: value.reshape(parameter.shape).numpy() if getattr(value, "ndim", 0) else float(value)
        for name, value in state.items()
    }
