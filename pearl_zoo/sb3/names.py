"""The names that SB3 has for our weights."""

import codecs
import re
from collections.abc import Collection, Iterable
from typing import Any, Literal, Self

from pearl_zoo.spaces.observations import ObservationCodec

# Algorithms of one family name their networks and their logged values alike in SB3.
Family = Literal["ppo", "a2c", "trpo", "dqn", "qrdqn", "sac", "td3", "ars"]
ON_POLICY, Q_LEARNING = ("ppo", "a2c", "trpo"), ("dqn", "qrdqn")

_NETWORK = re.compile(r"(actor|critic)(_target)?(?:\.network)?(?:\.(\d+))?\.(\w+)(?:\.(.+))?")
_OWN_POLICY = re.compile(r"(actor|critic)(_target)?(?:\.network)?\.(?:0|encoder)\.own\.(.+)")


def sb3_names(names: Iterable[str], family: Family | None, codec: ObservationCodec) -> dict[str, str]:
    """Return SB3's name for each of ours that has one. Our critics each have an encoder where SB3's have one in all."""
    names = list(names)
    if own := [match for match in map(_OWN_POLICY.fullmatch, names) if match]:
        return {match[0]: _policy_class_name(str(family), *match.groups("")) for match in own}
    found = [match for match in map(_NETWORK.fullmatch, names) if match and family]
    depths: dict[str, int] = {}  # SB3 often has the head at the end of the torso's Sequential
    for match in found:
        if match[4] == "torso" and (layer := match[5].partition(".")[0]).isdecimal():
            is_linear = f"{match[0].rpartition('.')[0]}.scale" not in names  # then an activation follows it
            depths[match[1]] = max(depths.get(match[1], 0), int(layer) + 1 + is_linear)
    has_sde = "actor.log_std" in names
    renamed = {match[0]: _sb3_name(str(family), match, depths.get(match[1], 0), has_sde, codec) for match in found}
    return {ours: theirs for ours, theirs in renamed.items() if theirs}


def with_aliases(names: Collection[str], family: Family | None, codec: ObservationCodec) -> list[str]:
    theirs = sb3_names(names, family, codec)
    return [AliasedName.of(name, theirs[name]) if name in theirs else name for name in names]


def _policy_class_name(family: str, role: str, target: str, rest: str) -> str:
    """The weights of a user's subclass of SB3's policy have SB3's names at the end of ours."""
    return rest if family in ("ppo", "a2c") else f"{'q_net' if family == 'dqn' else role}{target}.{rest}"


def _sb3_name(family: str, name: re.Match[str], depth: int, has_sde: bool, codec: ObservationCodec) -> str | None:
    role, target, index, part, rest = name.groups("")
    stack = {"torso": "", "head": f"{depth}."}
    if family in ON_POLICY:
        root, is_actor = "", role == "actor"
        parts = {
            "encoder": "features_extractor." if is_actor else "vf_features_extractor.",
            "torso": "mlp_extractor.policy_net." if is_actor else "mlp_extractor.value_net.",
            "head": "action_net." if is_actor else "value_net.",
            "log_std": "log_std",
        }
    else:
        own_stack = {"dqn": "q_net", "qrdqn": "quantile_net", "ars": "action_net"}.get(family)
        root, parts = "" if family == "ars" else f"{own_stack or role}{target}.", {"encoder": "features_extractor."}
        if (family, role) == ("sac", "actor"):
            parts |= {"torso": "latent_pi.", "head": "mu.0." if has_sde else "mu."}
            parts |= {"log_std_head": "log_std.", "log_std": "log_std"}
        else:
            layers = own_stack or ("mu" if role == "actor" else f"qf{index}")
            parts |= {ours: f"{layers}.{layer}" for ours, layer in stack.items()}
    if part == "encoder":
        if own := re.fullmatch(r"(borrowed\.)?memory\.(linear\.)?(.+)", rest):
            return (
                f"{'critic' if own[2] else 'lstm_actor' if own[1] else f'lstm_{role}'}.{own[3]}" if not root else None
            )
        rest = re.sub(r"^(borrowed\.)?(encoder\.(?=module|cnn|linear|parts))?(module\.)?", "", rest)
        if codec.nested and (own := re.fullmatch(r"parts\.(\d+)\.((cnn|linear)\..+)", rest)):
            rest = f"extractors.{codec.leaves[int(own[1])].path[-1]}.{own[2]}"
    return f"{root}{parts[part]}{rest}" if part in parts else None


class AliasedName(str):
    """Our name of a weight. A search in it also looks at SB3's, as scripts pick weights by parts of their names."""

    other: str

    @classmethod
    def of(cls, ours: str, theirs: str) -> Self:
        name = cls(ours)
        name.other = theirs
        return name

    def __contains__(self, part: Any) -> bool:
        return super().__contains__(part) or part in self.other

    def startswith(self, *args: Any) -> bool:
        return super().startswith(*args) or self.other.startswith(*args)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        # In a file it is plain text. Of the functions that `torch.load` allows, this one alone returns text.
        return codecs.encode, (codecs.encode(self, "rot13"), "rot13")
