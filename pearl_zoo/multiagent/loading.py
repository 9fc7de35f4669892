"""A team in its model file: each policy is a whole agent's file, inside the team's."""

from collections.abc import Iterator
from typing import Any

from pearl_zoo.agent.loading import Filing, registered_class, restore_state, to_file, usable_settings
from pearl_zoo.errors import UsageError
from pearl_zoo.storage.model_file import ModelFile
from pearl_zoo.storage.values import find_custom, from_data


class TeamFiling(Filing):
    def weights(self, team: Any) -> dict[str, Any]:
        return {}  # they are its members'

    def complete(self, file: ModelFile, team: Any, include_replay: bool, policy_only: bool) -> None:
        members = team._team_members()
        files = [to_file(member, include_replay, policy_only or not learns) for _, member, learns in members]
        for tier, tree in file.state.items():
            tree["members"] = [own.state.get(tier) for own in files]
        pairs = zip(members, files, strict=True)
        listed = [{"name": name, "learns": learns, **own.manifest} for (name, _, learns), own in pairs]
        file.manifest["members"] = {"algorithm": team.algorithm.algorithm_name, "policies": listed}

    def settings(self, file: ModelFile, supplied: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        settings, missing = super().settings(file, supplied)
        if "opponents" in missing:  # they are in the file
            settings["opponents"] = from_data(missing.pop("opponents"))
        if "per_policy" in missing:
            per_policy = {**from_data(file.manifest["settings"]), **supplied}["per_policy"]
            settings["per_policy"] = {name: _own_settings(own, file.name) for name, own in per_policy.items()}
        if "algorithm" not in supplied:
            way_out = 'pass its class as custom_objects={"algorithm": ...}'
            settings["algorithm"] = registered_class(file.manifest["members"]["algorithm"], file, way_out)
        return settings, missing

    def restore_weights(self, team: Any, file: ModelFile, supplied: dict[str, Any], weights_only: bool) -> None:
        stored = {name: member for name, member, _ in members_of(file)}
        for name, learner, learns in team._team_members():
            was_random = (file.manifest["settings"]["opponents"] or {}).get(name) == "random"
            if not learns or was_random:
                continue
            if name not in stored:
                raise ValueError(f"it has the policies {list(stored)}, and no weights for {name!r}")
            restore_state(learner, stored[name], {}, weights_only=weights_only)
            learner._was_masked = bool(stored[name].manifest["env"]["gave_masks"])
            built_with = learner.settings.to_data()
            for key, data in stored[name].manifest["settings"].items():  # one may have been set on the learner itself
                is_own = built_with.get(key, data) != data and not supplied.keys() & {key, "per_policy", "opponents"}
                if is_own and not learner.settings.is_fixed(key) and find_custom(from_data(data)) is None:
                    setattr(learner, key, from_data(data))

    def copy(self, team: Any, own_objects: dict[str, Any]) -> Any:
        own_objects = {
            name: value for name, value in own_objects.items() if name != "opponents"
        }  # they are in the file
        twin = super().copy(team, {**own_objects, "algorithm": team.algorithm})
        for (_, copied, _), (_, member, _) in zip(twin._team_members(), team._team_members(), strict=True):
            copied.settings = member.settings
        return twin


def members_of(file: ModelFile) -> Iterator[tuple[str, ModelFile, bool]]:
    """Yield each policy of a team's file: its name, its own file, and whether it learns."""
    for index, manifest in enumerate(file.manifest["members"]["policies"]):
        tiers = {tier: tree["members"][index] for tier, tree in file.state.items()}
        state = {tier: tree for tier, tree in tiers.items() if tree is not None}
        yield manifest["name"], ModelFile(manifest, state, file.name), manifest["learns"]


def _own_settings(own: dict[str, Any], file_name: str) -> dict[str, Any]:
    settings, missing = usable_settings(own, {}, file_name)
    if "algorithm" in missing:
        raise UsageError(
            f"A policy in {file_name} is a {own['algorithm'].name}, which is not registered. Supply it with "
            'load(path, custom_objects={"per_policy": ...}).'
        )
    return settings
