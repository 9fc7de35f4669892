"""Lets our algorithms train a user's subclass of an SB3 policy. Such a policy runs as plain PyTorch."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models.actors import Actor, SquashedGaussianActor
from pearl_zoo.models.builder import POLICIES, NetworkBuilder
from pearl_zoo.models.distributions import Gaussian, StateDependent
from pearl_zoo.models.encoders import channels_first
from pearl_zoo.models.networks import ActorCritic, Critics, Network
from pearl_zoo.sb3.counterparts import counterpart_of
from pearl_zoo.sb3.observations import from_features
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.values import Custom

_STOCK_PACKAGES = ("stable_baselines3.", "sb3_contrib.")
_CLASS_KEYS = ("policy_class", "features_extractor_class")
_SEEDS = 2**24  # as many as float32 tells apart


def policy_name(policy: Any) -> Any:
    """Return the name that one of SB3's stock policy classes stands for. Anything else is left as it is."""
    if not (isinstance(policy, type) and policy.__module__.startswith(_STOCK_PACKAGES)):
        return policy
    if "Linear" in policy.__name__:
        return "LinearPolicy"
    name = next((name for name in POLICIES if name.removesuffix("Policy") in policy.__name__), "MlpPolicy")
    return name.replace("Policy", "LstmPolicy") if "Recurrent" in policy.__name__ else name


def with_policy_class(kind: type, policy: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Return the name of the policy and the settings. A user's class goes into `policy_kwargs`, as files need."""
    stock = [base for base in getattr(policy, "__mro__", ()) if base.__module__.startswith(_STOCK_PACKAGES)]
    if not stock or isinstance(policy_name(policy), str):
        return policy_name(policy), keywords
    wanted = counterpart.policy_base if (counterpart := counterpart_of(kind)) else None
    if wanted not in [base.__name__ for base in stock]:
        remedy = f"Subclass {wanted}" if wanted else "Put your modules in policy_kwargs"
        raise UsageError(f"{kind.__name__} cannot train {policy.__name__}, which is a {stock[0].__name__}. {remedy}.")
    options = {**(keywords.get("policy_kwargs") or {}), "policy_class": policy}
    keywords = {**keywords, "policy_kwargs": options, "engine": "eager"}
    return policy_name(stock[0]), keywords if takes_masks(policy) else {**keywords, "action_masking": False}


def takes_masks(policy: type | None) -> bool:
    """Whether a policy class derives from sb3-contrib's for MaskablePPO."""
    return any(base.__module__ == "sb3_contrib.common.maskable.policies" for base in getattr(policy, "__mro__", ()))


def _mask_keywords(masks: Tensor | None) -> dict[str, Tensor]:
    return {} if masks is None else {"action_masks": masks}


def defined_class(name: str) -> type | None:
    """Return the policy or features extractor for SB3 that this program has defined by a name. It imports nothing."""
    homes = {"policies": "BasePolicy", "torch_layers": "BaseFeaturesExtractor"}
    kinds = [getattr(sys.modules.get(f"stable_baselines3.common.{home}"), base, None) for home, base in homes.items()]
    found = [kind for kind in kinds if kind is not None]
    for kind in found:
        found += kind.__subclasses__()
    exact = [kind for kind in found if f"{kind.__module__}.{kind.__qualname__}" == name]
    # The script that was `__main__` when it saved may be an import now, or the other way round.
    module, _, own_name = name.rpartition(".")
    alike = {kind for kind in found if kind.__name__ == own_name and "__main__" in (module, kind.__module__)}
    return exact[-1] if exact else alike.pop() if len(alike) == 1 else None


def resolve_classes(policy_kwargs: Any) -> Any:
    """Put those classes where a file's `policy_kwargs` have only their names."""
    resolved = dict(policy_kwargs or {})
    for key in _CLASS_KEYS:
        if isinstance(value := resolved.get(key), Custom):
            resolved[key] = defined_class(value.name) or value
    return resolved or policy_kwargs


class PolicyClassBuilder(NetworkBuilder):
    """Builds the user's policy once, and hands out its parts."""

    def __init__(self, policy_kwargs: dict[str, Any], *args: Any) -> None:
        super().__init__(*args)
        self._given = policy_kwargs
        self._built: Any = None

    def _policy(self, **keywords: Any) -> Any:
        if self._built is None:
            options = {key: getattr(self.options, key, value) for key, value in self._given.items()}
            kind, spaces = options.pop("policy_class"), (channels_first(self.observations.space), self.actions.space)
            options = {key: value for key, value in options.items() if not key.startswith("optimizer_")}
            self._built = kind(*spaces, lambda progress: 1.0, **keywords, **options).to(self.device)
            optimizers = [vars(part).get("optimizer") for part in self._built.modules()]
            if any(type(own) is not torch.optim.Adam or len(own.param_groups) > 1 for own in filter(None, optimizers)):
                message = (
                    f"The optimiser that {kind.__name__} builds is not used. Set optimizer_class and optimizer_kwargs "
                    "in policy_kwargs instead."
                )
                warn(message)
        return self._built

    def _around(self, module: nn.Module) -> Network:
        return Network(_Calls(module, self.observations), nn.Identity(), nn.Identity(), self.actions.size)

    def actor_critic(self, *, use_sde: bool = False) -> ActorCritic:
        if self.state_size is not None:
            raise UsageError(
                "An SB3 policy class cannot have a centralised critic. Use a built-in policy, and pass your modules "
                "in policy_kwargs."
            )
        policy = self._policy() if takes_masks(self.options.policy_class) else self._policy(use_sde=use_sde)
        return _OwnActorCritic(_SamplingActor(self._around(policy), self.actions, use_sde))

    def network(self, outputs: int, role: str = "pi", *, extra_inputs: int = 0) -> Network:
        return self._around(self._policy().q_net)

    def actor(self, *, sample: bool = False) -> Actor:
        return _PlainActor(self._around(self._policy().actor), self.actions)

    def squashed_actor(self, *, use_sde: bool, quantiles: bool = False) -> tuple[SquashedGaussianActor, Critics]:
        actor = _SquashedActor(self._around(self._policy(use_sde=use_sde).actor), self.actions)
        return actor, self.critics()

    def critics(self, count: int | None = None, actor: Network | None = None, *, quantiles: bool = False) -> Critics:
        return _OwnCritics([_Calls(self._policy().critic, self.observations)])


class _Calls(nn.Module):
    """Calls a module of the user's on feature rows."""

    def __init__(self, module: nn.Module, codec: ObservationCodec) -> None:
        super().__init__()
        self.own: Any = module
        self._codec = codec

    def tensors(self, features: Tensor) -> Any:
        return from_features(features, self._codec)

    def forward(self, features: Tensor, *actions: Tensor) -> Tensor:
        return self.own.q1_forward(self.tensors(features), *actions) if actions else self.own(self.tensors(features))


class _PlainActor(Actor):
    def forward(self, observations: Tensor, masks: Tensor | None = None, noise: Tensor | None = None) -> Tensor:
        return self.latent(observations)


class _OwnCritics(Critics):
    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        calls: Any = self[0]
        return torch.stack(calls.own(calls.tensors(observations), actions)).squeeze(-1)


class _SquashedActor(SquashedGaussianActor):
    encoder: Any

    def __init__(self, network: Network, actions: ActionCodec) -> None:
        Actor.__init__(self, network, actions)
        self.use_sde = self.encoder.own.use_sde

    def latent(self, observations: Tensor, *others: Tensor) -> Any:
        return self.encoder.tensors(observations)

    def distribution(self, latent: Any, masks: Tensor | None = None) -> Gaussian:
        own = self.encoder.own
        mean, log_std, extras = own.get_action_dist_params(latent)
        return StateDependent(mean, extras["latent_sde"], log_std, own.use_expln) if extras else Gaussian(mean, log_std)

    def draw_noise(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        shape = self.encoder.own.log_std.shape if self.use_sde else self.actions.shape
        return rng.standard_normal((rows, *shape), np.float32)


class _SamplingActor(Actor):
    """SB3's distributions sample from torch's generator, so the noise here is a seed for that."""

    encoder: Any

    def __init__(self, network: Network, actions: ActionCodec, use_sde: bool) -> None:
        super().__init__(network, actions)
        self.use_sde = use_sde

    def latent(self, observations: Tensor, *others: Tensor) -> Any:
        return self.encoder.tensors(observations)

    def distribution(self, latent: Any, masks: Tensor | None = None) -> Any:
        return self.encoder.own.get_distribution(latent, **_mask_keywords(masks))

    def draw_noise(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        return rng.integers(_SEEDS, size=(rows, 1)).astype(np.float32)

    def forward(self, observations: Tensor, masks: Tensor | None = None, noise: Tensor | None = None) -> Tensor:
        with self.seeded(noise):
            predict = self.encoder.own._predict  # noqa: SLF001
            return self.flat(predict(self.latent(observations), deterministic=noise is None, **_mask_keywords(masks)))

    def flat(self, actions: Tensor) -> Tensor:
        return actions.reshape(-1, *self.actions.shape)

    @contextlib.contextmanager
    def seeded(self, noise: Tensor | None) -> Iterator[None]:
        gpus = [noise.device] if noise is not None and noise.is_cuda else []
        with torch.random.fork_rng(gpus, enabled=noise is not None):
            if noise is not None:
                generator = torch.cuda.default_generators[gpus[0].index] if gpus else torch.default_generator
                generator.manual_seed(int(noise[0]))
                if self.use_sde:
                    self.encoder.own.reset_noise(len(noise))
            yield


class _OwnActorCritic(ActorCritic):
    """What this lacks is looked up in the user's policy, and its attributes are set there."""

    def __getattr__(self, name: str) -> Any:
        if name not in ("actor", "optimizer") and hasattr(own := self.actor.encoder.own, name):
            return getattr(own, name)
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        is_theirs = name not in vars(self) and hasattr(self, "actor") and hasattr(self.actor.encoder.own, name)
        setattr(self.actor.encoder.own, name, value) if is_theirs else super().__setattr__(name, value)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.actor.encoder.own(*args, **kwargs)

    def act(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> tuple[Tensor, Tensor]:
        with self.actor.seeded(noise):
            actions, _, log_probs = self(self.actor.latent(observations), **_mask_keywords(masks))
        return self.actor.flat(actions), log_probs

    def values(self, inputs: Tensor) -> Tensor:
        return self(self.actor.latent(inputs), deterministic=True)[1].flatten()

    def probabilities(self, observations: Tensor, masks: Tensor | None) -> Tensor:
        raise UsageError(
            "For an SB3 policy class, get the probabilities from policy.get_distribution(observations).distribution."
        )

    def evaluate(
        self, observations: Tensor, actions: Tensor, masks: Tensor | None = None, states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        tensors = self.actor.latent(observations)
        values, log_probs, entropies = self.evaluate_actions(tensors, actions, **_mask_keywords(masks))
        return values.flatten(), log_probs, -log_probs if entropies is None else entropies
