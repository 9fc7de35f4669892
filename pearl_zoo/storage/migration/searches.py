"""The stored state of evolutionary algorithms.

In version 1, CMA-ES, MAP-Elites and PBT kept theirs under the key `_strategy`. They are recognised by its content,
because a user's subclass may be registered under another name.
"""

from typing import Any

_CMA_KEYS = {
    "count": "n_members",
    "covariance": "C",
    "axes": "B",
    "scales": "D",
    "sigma_path": "p_sigma",
    "path": "p_c",
}
_CMAES_KEYS = {
    "gaussian": "_cma",
    "members": "_samples",
    "start": "_initial_mean",
    "shown": "_solution",
    "bests": "_recent_bests",
    "record": "_earlier_best",
    "restarts": "_n_restarts",
}


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    saved = state.get("training", {}).get("algorithm", {})
    if "_is_drawn" in saved and "_since_sync" not in saved:  # GA, and not ERL
        saved["_is_scored"] = False
    strategy = saved.get("_strategy")
    keys = strategy.keys() if isinstance(strategy, dict) else set()
    if keys == _CMAES_KEYS.keys():
        saved.update(_renamed(saved.pop("_strategy"), _CMAES_KEYS))
        saved["_cma"] = _renamed(saved["_cma"], _CMA_KEYS)
    elif keys >= {"archive", "members"}:
        old = saved.pop("_strategy")
        emitters = [_renamed(emitter, _CMA_KEYS) for emitter in old.get("emitters", ())]
        cma_mae = {"emitters": emitters, "thresholds": old.get("thresholds")}
        saved.update(archive=old["archive"], _samples=old["members"], _cma_mae=cma_mae)
    elif keys == {"values", "lineages", "best"}:
        old = saved.pop("_strategy")
        saved.update(_hyperparameters=old["values"], _lineages=list(old["lineages"]), _best_member=old["best"])


def _renamed(state: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(key, key): value for key, value in state.items()}
