"""The noise that an actor samples with while it trains."""

from typing import Any

import numpy as np

from pearl_zoo.models.actors import Actor


class SamplingNoise:
    """Fresh at every step, or, for gSDE, held in each slot until it expires."""

    def __init__(self, actor: Actor, rng: np.random.Generator, rows_ahead: int = 0) -> None:
        """Fresh noise is drawn for up to `rows_ahead` rows at once, as a draw costs more than its numbers do."""
        self._actor, self._rng, self._rows_ahead = actor, rng, min(rows_ahead, 256)
        self._ahead: Any = ()
        self._holds = getattr(actor, "use_sde", False)
        self._noise: dict[int, Any] = {}
        self._uses: dict[int, int] = {}

    def draw(self, slots: np.ndarray, renew_every: int = -1) -> np.ndarray | None:
        if not self._holds:
            count, ahead = len(slots), self._ahead
            if len(ahead) < count:
                ahead = self._actor.draw_noise(self._rng, max(count, self._rows_ahead))
            self._ahead = ahead[count:]
            return ahead[:count]
        for slot in slots.tolist():
            if slot not in self._noise or 0 < renew_every <= self._uses[slot]:
                self._noise[slot], self._uses[slot] = self._actor.draw_noise(self._rng, 1), 0
            self._uses[slot] += 1
        return np.concatenate([self._noise[slot] for slot in slots.tolist()])

    def expire(self) -> None:
        self._noise, self._uses, self._ahead = {}, {}, ()

    def state_dict(self) -> dict[str, Any]:
        held = [[slot, noise, self._uses[slot]] for slot, noise in self._noise.items()]
        return {"held": held, **({"ahead": self._ahead} if len(self._ahead) else {})}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._noise = {slot: noise for slot, noise, _ in state["held"]}
        self._uses = {slot: uses for slot, _, uses in state["held"]}
        self._ahead = state.get("ahead", ())
