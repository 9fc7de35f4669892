"""The replay buffer and the updates for policies that are trained jointly, as in QMIX and MADDPG."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from torch import Tensor, nn

from pearl_zoo.agent.joint import JointAgent
from pearl_zoo.agent.update_schedule import plan_refill
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.buffers.samplers import require_minibatch
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models.recall import on_sequences
from pearl_zoo.multiagent.joint_rows import AgentObservations, JointRows
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import capture, restore


class JointTraining:
    """Trains all joint policies together, using the settings and the gradient step of the first one."""

    def __init__(self, roles: Sequence[Role], state_size: int) -> None:
        self._learners = [role.model for role in roles if isinstance(role.model, JointAgent)]
        lead, rows = self._lead, self._rows = self._learners[0], JointRows(roles, state_size)
        if any(type(learner) is not type(lead) or learner.device != lead.device for learner in self._learners):
            raise UsageError(
                "Policies that are trained jointly must use the same algorithm and device. Change per_policy."
            )
        engine, known = lead.policy_runner.engine, set(vars(lead))
        with engine.private_torch_generator():
            self._shared = lead.setup_team(rows.groups, state_size).eval()
        lead.built_attributes |= {name: value for name, value in vars(lead).items() if name not in known}
        self._normalizer = Normalizer(np.ones(state_size, bool)) if lead.normalizer is not None else None

        codecs = ObservationCodec(Box(-np.inf, np.inf, (rows.size,))), ActionCodec(Box(-1, 1, (rows.action_size,)))
        self.buffer = ReplayBuffer(lead.settings.buffer_size, *codecs)
        self.buffer.configure(sequences=any(role.has_memory for role in roles), n_rewards=rows.n_agents)
        self.experience = _Experience(self.buffer)
        self._moves: Mapping[Role, Transitions] = {}  # the joint step that `absorb` will store
        networks = nn.ModuleList([self._shared, *(learner.policy for learner in self._learners)])
        self._train = engine.compile(
            on_sequences(self._team_step, lambda: lead.settings.burn_in), trains=networks, may_wait=True
        )

    def joined(
        self,
        states: np.ndarray,
        moves: Mapping[Role, Transitions],
        next_states: np.ndarray,
        newcomers: Mapping[Role, AgentObservations],
        is_over: np.ndarray,
    ) -> Transitions:
        """Return one joint transition per game. It is terminal if the game is over and no agent was truncated.

        The rewards are filled in later by `absorb`, because a learner's `observe` may change them.
        """
        self._moves = moves
        before, after = dict[Role, list[AgentObservations]](), {role: [seen] for role, seen in newcomers.items()}
        is_cut = np.zeros(len(states), bool)
        for role, own in moves.items():
            stays = ~own.terminated
            before[role] = [(own.slots, own.observations, own.masks)]
            masks = None if own.next_masks is None else own.next_masks[stays]
            after.setdefault(role, []).append((own.slots[stays], own.next_observations[stays], masks))
            is_cut[own.slots[stays] // len(role.agents)] = True
        rows, following = self._rows.rows(states, before), self._rows.rows(next_states, after)
        outcome = np.zeros(len(states)), following, is_over & ~is_cut, is_over & is_cut
        return Transitions(np.arange(len(states)), rows, self._rows.actions(len(states), moves), *outcome)

    def check_memory(self) -> None:
        self.buffer.reserve()
        require_minibatch(self._lead.settings.batch_size, self._rows.size)

    def absorb(self, transitions: Transitions) -> None:
        moves = dict(self._moves)
        for role, learner in zip(self._rows.roles, self._learners, strict=True):
            if learner.observed is not None:
                moves[role], learner.observed = learner.observed, None
        transitions.rewards = self._rows.rewards(len(transitions), moves)
        if self._normalizer is not None:
            self._normalizer.update(transitions.observations[:, : self._rows.state_size])
        self.buffer.add(transitions)
        self.experience.new_steps += 1

    def begin_learning(self) -> None:
        plan_refill(self.buffer, self._lead.run_state)

    def ready(self) -> bool:
        return self.experience.new_steps >= self._lead.settings.train_freq

    def update(self) -> None:
        lead, self.experience.new_steps = self._lead, 0
        if lead.num_timesteps <= lead.settings.learning_starts or self.buffer.is_refilling:
            return
        learning_rate = lead.scheduled("learning_rate")
        history = [
            self._train(**self._batch(), learning_rate=learning_rate) for _ in range(lead.settings.gradient_steps)
        ]
        metrics = mean_metrics(history, {"train/learning_rate": learning_rate})
        for learner in self._learners:
            learner.record_update(metrics)

    def _batch(self) -> Batch:
        settings, rng = self._lead.settings, self._lead.rng
        how = settings.batch_size, rng, settings.n_steps, settings.gamma
        if self.buffer.keeps_sequences:
            batch = self.buffer.sample_windows(1, *how, settings.sequence_length, settings.burn_in)
        else:
            batch = self.buffer.sample(*how)
        del batch["terminated"]  # already included in the discounts
        for name in batch.keys() & {"observations", "next_observations"}:
            self._rows.normalize(batch[name], self._normalizer)
        return {**batch, "noise": -np.log(rng.standard_exponential(batch["actions"].shape, np.float32) + 1e-20)}

    def _team_step(self, observations: Any, next_observations: Any, **others: Tensor) -> dict[str, Tensor]:
        return self._lead.gradient_step(
            batch=self._rows.joint_batch(observations), next_batch=self._rows.joint_batch(next_observations), **others
        )

    def _parts(self) -> dict[str, Any]:
        own = {name: getattr(self._lead, name) for name in self._lead.saved_by_team}
        return {"networks": self._shared, "normalizer": self._normalizer, **own}

    def state_dict(self) -> dict[str, Any]:
        return capture(self._parts())

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            restore(part, state[name])


class _Experience:
    """The state that is saved only with the replay buffer, for an exact resume."""

    def __init__(self, buffer: ReplayBuffer) -> None:
        self._buffer, self.new_steps = buffer, 0

    def state_dict(self) -> dict[str, Any]:
        return {"buffer": self._buffer, "new_steps": self.new_steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._buffer.load_state_dict(state["buffer"])
        self.new_steps = int(state["new_steps"])
