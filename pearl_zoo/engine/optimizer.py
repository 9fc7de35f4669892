"""Gradient steps that can be traced: one flat gradient, flat state, and the learning rate as an input."""

import inspect
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim.adam import adam as torch_adam

from pearl_zoo.engine.trace import is_tracing
from pearl_zoo.errors import UsageError, suggest

State = dict[str, Tensor]
Betas = tuple[float, float]
_FUSED_FROM = 2**18  # weights; fewer stay in the cache, where further passes cost little


def _adam(
    state: State, gradient: Tensor, learning_rate: Tensor | float, betas: Betas = (0.9, 0.999), eps: float = 1e-8
) -> Tensor:
    count, mean, square = state["count"].add_(1), state["mean"], state["square"]
    mean.lerp_(gradient, 1 - betas[0])
    square.mul_(betas[1]).addcmul_(gradient, gradient, value=1 - betas[1])
    # Both bias corrections go into scalars, which saves passes over the weights.
    root = (1 - betas[1] ** count).sqrt()
    step_size = learning_rate * root / (1 - betas[0] ** count)
    step = square.sqrt().add_(eps * root)
    return (mean / step).mul_(step_size)


def _rmsprop(
    state: State, gradient: Tensor, learning_rate: Tensor | float, alpha: float = 0.99, eps: float = 1e-8
) -> Tensor:
    square = state["square"].mul_(alpha).addcmul_(gradient, gradient, value=1 - alpha)
    return (gradient / square.sqrt().add_(eps)).mul_(learning_rate)


def _rmsprop_tf(
    state: State, gradient: Tensor, learning_rate: Tensor | float, alpha: float = 0.99, eps: float = 1e-8
) -> Tensor:
    """TensorFlow's RMSprop: epsilon goes under the root, and the average starts at one."""
    square = state["square"].mul_(alpha).addcmul_(gradient, gradient, value=1 - alpha)
    return (gradient / (square + eps).sqrt_()).mul_(learning_rate)


def _sgd(state: State, gradient: Tensor, learning_rate: Tensor | float, momentum: float = 0.0) -> Tensor:
    return (state["mean"].mul_(momentum).add_(gradient) if momentum else gradient) * learning_rate


_RULES: dict[str, Callable[..., Tensor]] = {
    "Adam": _adam,
    "AdamW": _adam,
    "RMSprop": _rmsprop,
    "RMSpropTFLike": _rmsprop_tf,
    "SGD": _sgd,
}


def optimizer_name(kind: Any) -> str | None:
    """Return the name under which an optimiser is stored as data, or None for a user's own class."""
    if isinstance(kind, str):
        name = kind.rpartition(".")[2]
        known = {*_RULES, *(n for n, value in vars(torch.optim).items() if _is_optimizer(value))}
        if name not in known:
            raise UsageError(f"There is no optimiser {kind!r}. {suggest(name, known)}")
        return name
    if not _is_optimizer(kind):
        raise UsageError(f"An optimiser is a name or a subclass of torch.optim.Optimizer, not {kind!r}.")
    from_torch = getattr(torch.optim, kind.__name__, None) is kind
    from_sb3 = kind.__name__ in _RULES and kind.__module__.startswith("stable_baselines3.")
    return kind.__name__ if from_torch or from_sb3 else None


def stored_form(kind: Any) -> Any:
    """Check an optimiser given in a setting. SB3's RMSpropTFLike becomes its name, so that it is stored as data."""
    return "RMSpropTFLike" if optimizer_name(kind) == "RMSpropTFLike" else kind


def _is_optimizer(kind: Any) -> bool:
    base = torch.optim.Optimizer
    return isinstance(kind, type) and issubclass(kind, base) and kind is not base


class Optimizer:
    """Minimises a loss over `parameters`, inside a compiled function or outside one.

    Adam, AdamW, RMSprop, RMSpropTFLike and SGD run on the fast path, with torch's arithmetic. Any other
    `torch.optim.Optimizer`, or an option such as `amsgrad`, runs as torch's own class, eagerly.
    """

    def __init__(self, parameters: Iterable[Tensor], kind: Any = "Adam", **options: Any) -> None:
        self.parameters = list(parameters)
        self._sizes = [parameter.numel() for parameter in self.parameters]
        self.gradient = self.parameters[0].new_zeros(sum(self._sizes))
        self._name = optimizer_name(kind)
        self.options, self._options = options, dict(options)
        self._weight_decay = self._options.pop("weight_decay", 0.01 if self._name == "AdamW" else 0.0)
        self._rule = _RULES.get(self._name or "")
        self._state: State = {}
        self._torch: torch.optim.Optimizer | None = None
        self._networks: nn.Module | None = None
        self._names: list[str | None] = []  # of the parameters, in those networks
        self._layers: tuple[str, ...] = ()  # prefixes of the names of which it trains all
        if self._rule is not None and set(self._options) <= set(inspect.signature(self._rule).parameters):
            _check_options(self._name, options)
            count_dtype = torch.float32 if self.gradient.device.type == "mps" else torch.float64  # mps has no float64
            self._state = {
                "count": self.gradient.new_zeros((), dtype=count_dtype),
                "mean": torch.zeros_like(self.gradient),
                "square": torch.full_like(self.gradient, self._first_value("square")),
            }
            return
        try:
            factory = getattr(torch.optim, self._name or "") if isinstance(kind, str) else kind
            self._torch = factory(self.parameters, lr=1.0, **options)
        except (TypeError, ValueError, AttributeError) as error:
            raise UsageError(f"The optimiser {kind} does not take optimizer_kwargs={options}: {error}") from None

    def attach(self, networks: nn.Module) -> None:
        """Note where in `networks` the parameters lie, for `follow_weights`."""
        names = {parameter: name for name, parameter in networks.named_parameters()}
        self._networks, own = networks, set(self.parameters)
        self._names = [names.get(cast(nn.Parameter, parameter)) for parameter in self.parameters]
        layers = {name: set(layer.parameters()) for name, layer in networks.named_modules()}
        self._layers = tuple(name and f"{name}." for name, weights in layers.items() if weights and weights <= own)

    def follow_weights(self, networks: nn.Module | None = None) -> None:
        """Train what now lies in the parameters' places, and what was added to their layers. Moments carry over."""
        self._networks = self._networks if networks is None else networks
        if self._networks is None:
            return
        live = dict(self._networks.named_parameters(remove_duplicate=False))
        names = {weight: name for name, weight in live.items() if name.startswith(self._layers) or name in self._names}
        origins: dict[Tensor, int | None] = {}  # the old order is kept, because that is the order in files
        for at, (parameter, name) in enumerate(zip(self.parameters, self._names, strict=True)):
            successor = parameter if name is None or parameter in names else live.get(name)
            if successor is not None:
                origins.setdefault(successor, at if successor.numel() == self._sizes[at] else None)
        origins.update({weight: None for weight in names if weight not in origins})
        pairs = zip(origins.items(), self.parameters, strict=False)
        if len(origins) != len(self.parameters) or any(new is not old or at is None for (new, at), old in pairs):
            self._move_to(origins)
            self._names = [names.get(cast(nn.Parameter, parameter)) for parameter in origins]

    def minimize(
        self, loss: Tensor, learning_rate: Tensor | float, max_grad_norm: Tensor | float | None = None
    ) -> None:
        """Take one step down the gradient of `loss`."""
        self.backward(loss)
        self.step(learning_rate, max_grad_norm)

    def backward(self, loss: Tensor) -> None:
        """Leave the gradient of `loss` in `self.gradient`. Frozen and unused parameters get zeros."""
        free = [parameter for parameter in self.parameters if parameter.requires_grad]
        found = dict(zip(free, torch.autograd.grad(loss, free, allow_unused=True) if free else (), strict=True))
        for parameter, part in zip(self.parameters, self._per_parameter(self.gradient), strict=True):
            gradient = found.get(parameter)
            part.zero_() if gradient is None else part.copy_(gradient)

    @torch.no_grad()
    def step(self, learning_rate: Tensor | float, max_grad_norm: Tensor | float | None = None) -> None:
        """Clip `self.gradient` and apply it."""
        gradient = self.gradient
        if max_grad_norm is not None:
            gradient.mul_((max_grad_norm / (gradient.dot(gradient).sqrt() + 1e-6)).clamp(max=1.0))
        if self._torch is not None:
            return self._step_with_torch(self._torch, float(learning_rate))
        assert self._rule is not None
        if self._weight_decay:
            for parameter, part in self._free_parts(gradient):
                if self._name == "AdamW":
                    parameter.mul_(1 - learning_rate * self._weight_decay)
                else:
                    part.add_(parameter, alpha=self._weight_decay)
        if self._rule is _adam and len(gradient) >= _FUSED_FROM and self._can_fuse():
            return self._step_fused(float(learning_rate), **self._options)
        for parameter, part in self._free_parts(self._rule(self._state, gradient, learning_rate, **self._options)):
            parameter.sub_(part)
        return None

    @torch.no_grad()
    def reset(self) -> None:
        """Forget all moments, as a new optimiser would."""
        for name, tensor in self._state.items():
            tensor.fill_(self._first_value(name))
        if self._torch is not None:
            kind: Any = type(self._torch)  # some classes fill their state when they are built, not at the first step
            self._torch.state = kind(self.parameters, lr=1.0, **self.options).state

    def state_dict(self) -> dict[str, Any]:
        self.follow_weights()
        state = self._state if self._torch is None else self._torch.state_dict()["state"]
        return {"kind": self._kind, **{str(key): value for key, value in state.items()}} if state else {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.follow_weights()
        state = dict(state)
        if state.pop("kind", self._kind) != self._kind:  # `load` was given another optimiser
            return
        if self._torch is None:
            for name, tensor in self._state.items():
                tensor.copy_(torch.as_tensor(state[name]).view_as(tensor))
            return
        moments = {int(index): _as_tensors(values) for index, values in state.items()}
        self._torch.load_state_dict({**self._torch.state_dict(), "state": moments})

    @property
    def _kind(self) -> str:
        """Says whose moments these are. Those of one optimiser mean nothing to another."""
        if self._torch is None:
            return str(self._name)
        return " ".join([type(self._torch).__name__, "with", *sorted(self._options)])

    def _move_to(self, origins: dict[Tensor, int | None]) -> None:
        """Take new parameters. Each gets the moments of the old one at the given index, or fresh ones."""
        old_parameters, old_sizes = self.parameters, self._sizes
        self.parameters, self._sizes = list(origins), [parameter.numel() for parameter in origins]
        self.gradient = self.gradient.new_zeros(sum(self._sizes))
        for name in self._state.keys() - {"count"}:
            old_parts = self._state[name].split(old_sizes)
            self._state[name] = torch.full_like(self.gradient, self._first_value(name))
            for part, at in zip(self._state[name].split(self._sizes), origins.values(), strict=True):
                if at is not None:
                    part.copy_(old_parts[at])
        if self._torch is not None:
            moments = {new: self._torch.state[old_parameters[at]] for new, at in origins.items() if at is not None}
            self._torch.param_groups[0]["params"] = list(self.parameters)
            self._torch.state.clear()
            self._torch.state.update({parameter: state for parameter, state in moments.items() if state})

    def _first_value(self, name: str) -> float:
        return float(name == "square" and self._name == "RMSpropTFLike")

    def _per_parameter(self, flat: Tensor) -> list[Tensor]:
        return [part.view(p.shape) for part, p in zip(flat.split(self._sizes), self.parameters, strict=True)]

    def _free_parts(self, flat: Tensor) -> list[tuple[Tensor, Tensor]]:
        pairs = zip(self.parameters, self._per_parameter(flat), strict=True)
        return [(parameter, part) for parameter, part in pairs if parameter.requires_grad]

    def _can_fuse(self) -> bool:
        """torch's kernel reads all tensors in the order of their memory."""
        return not is_tracing() and all(weight.is_cpu and weight.is_contiguous() for weight in self.parameters)

    def _step_fused(self, learning_rate: float, betas: Betas = (0.9, 0.999), eps: float = 1e-8) -> None:
        """Adam in one pass over the weights, for a large network that runs eagerly, as a convolutional one does."""
        state, weights = self._state, [parameter for parameter in self.parameters if parameter.requires_grad]
        gradients, means, squares = (
            [part for _, part in self._free_parts(flat)] for flat in (self.gradient, state["mean"], state["square"])
        )
        counts = [state["count"].to(torch.float32, copy=True) for _ in weights]
        options: dict[str, Any] = {"beta1": betas[0], "beta2": betas[1], "eps": eps, "lr": learning_rate}
        unused: dict[str, Any] = {"amsgrad": False, "weight_decay": 0, "maximize": False}
        torch_adam(weights, gradients, means, squares, [], counts, fused=True, **options, **unused)
        state["count"].add_(1)

    def _step_with_torch(self, optimizer: torch.optim.Optimizer, learning_rate: float) -> None:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate
        for parameter, part in self._free_parts(self.gradient):
            parameter.grad = part
        optimizer.step()
        optimizer.zero_grad()


def _check_options(name: str | None, options: dict[str, Any]) -> None:
    for key, value in options.items():
        count, limit = (2, 1) if key == "betas" else (1, math.inf)
        numbers = value if key == "betas" and isinstance(value, list | tuple) else [value]
        are_valid = all(isinstance(number, Real) and 0 <= float(number) < limit for number in numbers)
        if len(numbers) != count or not are_valid:
            wanted = "two numbers from 0 to below 1" if key == "betas" else "a number from 0 up"
            raise UsageError(f"The optimiser {name} does not take {key}={value!r}. Give {wanted}.")


def _as_tensors(values: dict[str, Any]) -> dict[str, Any]:
    return {name: torch.tensor(value) if hasattr(value, "shape") else value for name, value in values.items()}
