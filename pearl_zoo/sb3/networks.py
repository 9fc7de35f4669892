"""Views of a policy and of its networks, with the methods of SB3's."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo.errors import warn
from pearl_zoo.models.actors import Actor, QNetwork, QuantileNetwork, SquashedGaussianActor
from pearl_zoo.models.distributions import Squashed
from pearl_zoo.models.encoders import Borrowed, Structured
from pearl_zoo.models.networks import ActorCritic, Critics, Network, Policy, QuantileCritics, Target
from pearl_zoo.models.population import read_vector, write_vector
from pearl_zoo.models.recall import RecurrentEncoder, Sequences, memory_of
from pearl_zoo.sb3.distributions import DistributionView
from pearl_zoo.sb3.files import policy_file
from pearl_zoo.sb3.lstm import RNNStates, as_torch_lstm, unroll
from pearl_zoo.sb3.names import Q_LEARNING, sb3_names, with_aliases
from pearl_zoo.sb3.observations import tensors_of
from pearl_zoo.sb3.optimizers import OptimizerView
from pearl_zoo.sb3.views import LINK, Link, added_to, fall_back_on_view, view_of


def module_view(module: nn.Module, link: Link) -> "ModuleView":
    inner = module.network if isinstance(module, Target | SB3Network) else module
    views = (
        (ActorCritic, RecurrentView if link.has_memory else ActorCriticView),
        (Policy, QPolicyView if link.family in Q_LEARNING else PolicyView),
        (Critics, CriticsView),
        (QNetwork, QNetworkView),
        (SquashedGaussianActor, SquashedActorView),
        (Actor, ActorView),
    )
    return next((view for kind, view in views if isinstance(inner, kind)), ModuleView)(inner, link)


class SB3Network(nn.Module):
    """A network as `model.actor`, `critic` and `q_net` give it: it is called with SB3's arguments."""

    def __init__(self, network: nn.Module, link: Link) -> None:
        super().__init__()
        self.network = network.network if isinstance(network, Target) else network
        self.link = link

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return view_of(self).call(*args, **kwargs)


class SoftPolicy(Policy):
    """The policy of SAC and its variants. It has a class of its own so that it can pass for SB3's `SACPolicy`."""


VIEWED_MODULES = (Policy, Network, Critics, Target)
for _kind in (*VIEWED_MODULES, SB3Network):
    fall_back_on_view(_kind)


@added_to(*VIEWED_MODULES, SB3Network)
class _ModuleMembers:
    def __setattr__(self: Any, name: str, value: Any) -> None:
        is_new = name not in vars(self)  # `training` is set around every eager update
        if is_new and isinstance(getattr(type(view_of(self)), name, None), property) and name not in dir(self):
            message = f"{name} is only a view of part of the network, so assigning to it has no effect on the agent"
            warn(f"{message}. Modify it in place, or use policy_kwargs.")
        nn.Module.__setattr__(self, name, value)

    def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
        has_states = "lstm_states" in kwargs or (len(args) > 1 and isinstance(args[1], tuple))
        if ("deterministic" in kwargs or has_states) and LINK in vars(self):
            return view_of(self).call(*args, **kwargs)
        if len(args) + len(kwargs) == 1 and isinstance(self, ActorCritic) and LINK in vars(self):
            message = (
                "policy(observations) returns only actions. To get actions, values and log-probabilities as in SB3, "
                "pass deterministic=False"
            )
            warn(f"{message} or True.")
        return nn.Module.__call__(self, *args, **kwargs)

    load = vars(Policy)["load"]


@added_to(Policy)
class _WeightNames:
    """Weights can be searched for, and loaded, under SB3's names too."""

    def state_dict(self: Any, *args: Any, **kwargs: Any) -> Any:
        state = nn.Module.state_dict(self, *args, **kwargs)
        if LINK in vars(self) and not (args or kwargs.get("prefix")):
            entries = view_of(self).with_both_names(state.items())
            state.clear()
            state.update(entries)
        return state

    def named_parameters(self: Any, *args: Any, **kwargs: Any) -> Iterator[tuple[str, nn.Parameter]]:
        entries = nn.Module.named_parameters(self, *args, **kwargs)
        return iter(view_of(self).with_both_names(entries)) if LINK in vars(self) else entries

    def parameters(self: Any, recurse: bool = True) -> Iterator[nn.Parameter]:
        return (parameter for _, parameter in nn.Module.named_parameters(self, recurse=recurse))

    def load_state_dict(self: Any, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
        weights = view_of(self).with_our_names(state_dict) if LINK in vars(self) else state_dict
        return nn.Module.load_state_dict(self, weights, *args, **kwargs)


class ModuleView:
    """What SB3's policies and all their networks have."""

    def __init__(self, module: Any, link: Link) -> None:
        self._module, self._link = module, link
        self.observation_space, self.action_space = link.observations.space, link.actions.space
        self.squash_output, self.normalize_images = link.actions.squashed, link.observations.scale_images

    @property
    def _network(self) -> Any:
        """The network whose encoder this one's stands for."""
        return self._module

    @property
    def device(self) -> torch.device:
        return next((weight.device for weight in self._module.parameters()), self._link.device)

    @property
    def features_extractor(self) -> nn.Module:
        return _extractor(self._network)

    @property
    def optimizer(self) -> OptimizerView:
        agent = self._link.agent
        place = next((name for name, child in agent.policy.named_children() if child is self._module), "")
        return OptimizerView(getattr(agent, f"{place}_optimizer", None) or agent.optimizer, agent)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return self._network.encoder(self._link.features(obs))

    def obs_to_tensor(self, observation: Any) -> tuple[Any, bool]:
        packed, single = self._link.observations.parse(observation)
        return tensors_of(packed, self._link.observations, self.device), not single

    def is_vectorized_observation(self, observation: Any) -> bool:
        return not self._link.observations.parse(observation)[1]

    def set_training_mode(self, mode: bool) -> None:
        self._module.train(mode)

    def parameters_to_vector(self) -> np.ndarray:
        return read_vector(self._module)

    def load_from_vector(self, vector: np.ndarray) -> None:
        write_vector(self._module, np.asarray(vector))

    def scale_action(self, action: np.ndarray) -> np.ndarray:
        space: Any = self.action_space
        return 2 * (action - space.low) / (space.high - space.low) - 1

    def unscale_action(self, scaled_action: np.ndarray) -> np.ndarray:
        space: Any = self.action_space
        return space.low + (scaled_action + 1) / 2 * (space.high - space.low)

    def save(self, path: Any) -> None:
        policy_file.save(self._link.agent, self._module, path)


class ActorView(ModuleView):
    @property
    def mu(self) -> nn.Module:
        return nn.Sequential(*self._network.torso, self._network.head, nn.Tanh())

    def call(self, obs: Any, deterministic: bool = False) -> Any:
        return self._predict(obs, deterministic)

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        features = self._link.features(observation)
        return self._network(features, None, None if deterministic else self._noise(len(features)))

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, Any]:
        link = self._link
        if link.is_attached and link.agent.policy.actor is self._network:  # DQN's policy, unlike DQN, never explores
            return link.agent.predict(observation, state, episode_start, deterministic or link.family in Q_LEARNING)
        tensors, is_batch = self.obs_to_tensor(observation)
        with torch.no_grad():
            actions = link.actions.to_env(self._predict(tensors, deterministic).numpy(force=True))
        return link.actions.batch(actions) if is_batch else link.actions.each(actions)[0], state

    def reset_noise(self, *args: Any, **kwargs: Any) -> None:
        """There is nothing to do: outside training, each sample has new noise."""

    def _noise(self, rows: int) -> Any:
        noise = self._network.draw_noise(self._link.rng, rows)
        return None if noise is None else self._link.tensor(noise).to(self.device)

    def _distribution(self, features: Tensor, masks: Tensor | None = None) -> Any:
        return self._network.distribution(self._network.latent(features), masks)


class SquashedActorView(ActorView):
    mu = property(lambda self: self._module.head)
    latent_pi = property(lambda self: self._module.torso)
    log_std = property(lambda self: self._module.log_std_head)

    @property
    def action_dist(self) -> Any:
        """SB3's own class, which a caller fills with the result of `get_action_dist_params`."""
        if self._module.use_sde or (sb3 := sys.modules.get("stable_baselines3.common.distributions")) is None:
            raise AttributeError("action_dist")
        return sb3.SquashedDiagGaussianDistribution(self._link.actions.size)

    def action_log_prob(self, obs: Any) -> tuple[Tensor, Tensor]:
        features = self._link.features(obs)
        return self._module.sample_with_log_prob(features, self._noise(len(features)))

    def get_action_dist_params(self, obs: Any) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        actor = self._module
        latent = actor.latent(self._link.features(obs))
        gaussian = actor.distribution(latent)
        return gaussian.mean, *((actor.log_std, {"latent_sde": latent}) if actor.use_sde else (gaussian.log_std, {}))

    def get_distribution(self, obs: Any) -> DistributionView:
        features = self._link.features(obs)
        return DistributionView(Squashed(self._distribution(features)), lambda: self._noise(len(features)))

    def get_std(self) -> Tensor:
        return self._distribution(torch.zeros(1, self._link.observations.size, device=self.device)).weight_std


class QNetworkView(ActorView):
    @property
    def q_net(self) -> nn.Module:
        return nn.Sequential(*self._module.torso, self._module.head)

    def call(self, obs: Any, deterministic: bool = False) -> Tensor:
        network = self._module
        features = self._link.features(obs)
        return network.quantiles(features) if isinstance(network, QuantileNetwork) else network.q_values(features)


class CriticsView(ModuleView):
    _network = property(lambda self: self._module[0])
    n_critics = property(lambda self: len(self._module))

    @property
    def q_networks(self) -> list[nn.Module]:
        return [nn.Sequential(*critic.torso, critic.head) for critic in self._module]

    def call(self, obs: Any, actions: Tensor) -> Any:
        if isinstance(self._module, QuantileCritics):
            return self._module.quantiles(self._link.features(obs), actions).transpose(0, 1)
        return self._module(self._link.features(obs), actions).unsqueeze(-1).unbind()

    def q1_forward(self, obs: Any, actions: Tensor) -> Tensor:
        return self._module[0](self._link.features(obs), actions)


class PolicyView(ActorView):
    _network = property(lambda self: self._module.actor)
    activation_fn = property(lambda self: self._link.agent.networks.options.activation_fn)

    @property
    def net_arch(self) -> Any:
        networks = self._link.agent.networks
        return networks.widths("pi") if networks.options.net_arch is None else networks.options.net_arch

    def with_both_names(self, entries: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
        weights = dict(entries)
        names = with_aliases(weights, self._link.family, self._link.observations)
        return list(zip(names, weights.values(), strict=True))

    def with_our_names(self, weights: dict[str, Any]) -> dict[str, Any]:
        """Return weights under our names, of which some may come under SB3's."""
        own = nn.Module.state_dict(self._module)
        theirs = sb3_names(own, self._link.family, self._link.observations)
        spare = {name.replace("features_extractor", "pi_features_extractor") for name in theirs.values()}
        renamed = {ours: weights[name] for ours, name in theirs.items() if name in weights}
        taken = {*theirs.values(), *spare} - own.keys()
        return {**renamed, **{name: value for name, value in weights.items() if name not in taken}}


class QPolicyView(PolicyView):
    q_net = property(lambda self: SB3Network(self._module.actor, self._link))
    q_net_target = property(lambda self: SB3Network(self._module.actor_target, self._link))
    quantile_net, quantile_net_target = q_net, q_net_target


class ActorCriticView(PolicyView):
    pi_features_extractor = PolicyView.features_extractor
    vf_features_extractor = property(lambda self: _extractor(self._module.critic))
    share_features_extractor = property(lambda self: self._module.actor.encoder is self._module.critic.encoder)
    mlp_extractor = property(lambda self: _Torsos(self._module.actor, self._module.critic))
    action_net = property(lambda self: self._module.actor.head)
    value_net = property(lambda self: self._module.critic.head)
    log_std = property(lambda self: self._module.actor.log_std)

    @property
    def features_dim(self) -> int:
        with torch.no_grad():
            return self._network.encoder(torch.zeros(2, self._link.observations.size, device=self.device)).shape[1]

    def call(self, obs: Any, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs)
        actions = distribution.get_actions(deterministic)
        shaped = actions.reshape(-1, *self._link.actions.space.shape)
        return shaped, self.predict_values(obs), distribution.log_prob(actions)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        own = super().extract_features(obs)
        return own if self.share_features_extractor else (own, self._module.critic.encoder(self._link.features(obs)))

    def get_distribution(self, obs: Any, action_masks: Any = None) -> DistributionView:
        link, features = self._link, self._link.features(obs)
        masks = None if action_masks is None else link.tensor(link.actions.parse_masks(action_masks, len(features)))
        return DistributionView(self._distribution(features, masks), lambda: self._noise(len(features)))

    def predict_values(self, obs: Any) -> Tensor:
        return self._module.values(self._link.features(obs)).unsqueeze(-1)

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution = self.get_distribution(obs, action_masks)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()


class RecurrentView(ActorCriticView):
    """Its methods take sb3-contrib's states and episode starts. Without them they take what `extra_loss` gets."""

    lstm_actor = property(lambda self: as_torch_lstm(memory_of(self._module.actor)))
    lstm_critic = property(lambda self: as_torch_lstm(memory_of(self._module.critic)))
    lstm_output_dim = property(lambda self: self._module.actor.encoder.memory.size)
    lstm_hidden_state_shape = property(lambda self: (self._module.actor.encoder.memory.layers, 1, self.lstm_output_dim))
    shared_lstm = property(lambda self: isinstance(self._module.critic.encoder, Borrowed))
    enable_critic_lstm = property(lambda self: self.lstm_critic is not None)
    share_features_extractor = property(lambda self: self.pi_features_extractor is self.vf_features_extractor)
    features_dim = property(lambda self: self.lstm_actor.input_size)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        if isinstance(obs, Sequences):
            return super().extract_features(obs)
        features = self._link.step_features(obs)
        own = self._module.actor.encoder.encoder(features)
        return own if self.share_features_extractor else (own, self._module.critic.encoder.encoder(features))

    def call(  # type: ignore[override]
        self, obs: Any, lstm_states: Any = None, episode_starts: Any = None, deterministic: bool = False
    ) -> Any:
        if lstm_states is None:
            return super().call(obs, deterministic)
        distribution, actor_states = self.get_distribution(obs, lstm_states[0], episode_starts)
        values, critic_states = self._values(obs, lstm_states[self.enable_critic_lstm], episode_starts)
        actions = distribution.get_actions(deterministic)
        states = RNNStates(actor_states, critic_states or actor_states)
        return actions.reshape(-1, *self._link.actions.space.shape), values, distribution.log_prob(actions), states

    def get_distribution(  # type: ignore[override]
        self, obs: Any, lstm_states: Any = None, episode_starts: Any = None, **masks: Any
    ) -> Any:
        if episode_starts is None:
            return super().get_distribution(obs, masks.get("action_masks", lstm_states))
        actor = self._module.actor
        outputs, states = unroll(actor.encoder, self._link.step_features(obs), lstm_states, episode_starts)
        return DistributionView(
            actor.distribution(actor.torso(outputs), None), lambda: self._noise(len(outputs))
        ), states

    def _predict(  # type: ignore[override]
        self, observation: Any, lstm_states: Any = None, episode_starts: Any = None, deterministic: bool = False
    ) -> Any:
        if episode_starts is None:
            return super()._predict(observation, deterministic)
        distribution, states = self.get_distribution(observation, lstm_states, episode_starts)
        return distribution.get_actions(deterministic), states

    def predict_values(self, obs: Any, lstm_states: Any = None, episode_starts: Any = None) -> Tensor:
        return super().predict_values(obs) if lstm_states is None else self._values(obs, lstm_states, episode_starts)[0]

    def evaluate_actions(  # type: ignore[override]
        self, obs: Any, actions: Tensor, lstm_states: Any = None, episode_starts: Any = None, **masks: Any
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        if episode_starts is None:
            return super().evaluate_actions(obs, actions, masks.get("action_masks", lstm_states))
        distribution = self.get_distribution(obs, lstm_states[0], episode_starts)[0]
        values = self.predict_values(obs, lstm_states[self.enable_critic_lstm], episode_starts)
        return values, distribution.log_prob(actions), distribution.entropy()

    def _values(self, obs: Any, states: Any, episode_starts: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        critic = self._module.critic
        encoder = critic.encoder.borrowed if self.shared_lstm else critic.encoder
        outputs, states = unroll(encoder, self._link.step_features(obs), states, episode_starts)
        if self.shared_lstm:  # the critic's loss does not train the actor's LSTM
            outputs, states = outputs.detach(), tuple(part.detach() for part in states)
        return critic.head(critic.torso(outputs)), states


class _Torsos(nn.Module):
    def __init__(self, actor: Any, critic: Any) -> None:
        super().__init__()
        self.policy_net, self.value_net = actor.torso, critic.torso
        self.latent_dim_pi, self.latent_dim_vf = actor.latent_size, critic.latent_size
        self.forward_actor, self.forward_critic = actor.torso.__call__, critic.torso.__call__

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.policy_net(features), self.value_net(features)


def _extractor(network: Any) -> nn.Module:
    encoder = network.encoder.borrowed if isinstance(network.encoder, Borrowed) else network.encoder
    encoder = encoder.encoder if isinstance(encoder, RecurrentEncoder) else encoder
    return encoder.module if isinstance(encoder, Structured) else encoder
