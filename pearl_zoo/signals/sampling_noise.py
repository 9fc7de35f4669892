"""The noise that an actor samples with while it trains."""

from typing import Any

import numpy as np

from pearl_zoo.models.actors import Actor


class SamplingNoise:
    """Draws new noise for every step, except for gSDE, whose noise each slot keeps until it expires."""

    def __init__(self, actor: Actor, rng: np.random.Generator) -> None:
        self._actor, self._rng = actor, rng
        self._holds = getattr(actor, "use_sde", False)
        self._noise: dict[int, Any] = {}
        self._uses: dict[int, int] = {}
        self._ahead: Any = ()  # noise that a stored run had drawn in advance, which is used first

    def draw(self, slots: np.ndarray, renew_every: int = -1, steps: int = 1) -> Any:
        """Return the noise of several steps of these slots. It equals the noise of as many single draws."""
        if not self._holds:
            count = steps * len(slots)
            if not len(self._ahead):
                return self._actor.draw_noise(self._rng, count)
            kept, self._ahead = self._ahead[:count], self._ahead[count:]
            return np.concatenate([kept, self._actor.draw_noise(self._rng, count - len(kept))])
        held = []
        for slot in slots.tolist() * steps:
            if slot not in self._noise or 0 < renew_every <= self._uses[slot]:
                self._noise[slot], self._uses[slot] = self._actor.draw_noise(self._rng, 1), 0
            self._uses[slot] += 1
            held.append(self._noise[slot])
        return np.concatenate(held)

    def expire(self) -> None:
        self._noise, self._uses = {}, {}

    def state_dict(self) -> dict[str, Any]:
        held = [[slot, noise, self._uses[slot]] for slot, noise in self._noise.items()]
        return {"held": held, **({"ahead": self._ahead} if len(self._ahead) else {})}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._noise = {slot: noise for slot, noise, _ in state["held"]}
        self._uses = {slot: uses for slot, _, uses in state["held"]}
        self._ahead = state.get("ahead", ())
