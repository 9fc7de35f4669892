"""Each keyword that takes a user's part: the part is the one that runs."""

import numpy as np
import pytest
import torch
from torch import nn
from toy_envs import tiny

import pearl_zoo
from pearl_zoo import ES, GA, PearlError
from pearl_zoo.buffers import ReplayBuffer
from pearl_zoo.models import read_vector

WITH_ACTOR_AND_CRITIC = ["PPO", "A2C", "DDPG", "TD3", "SAC", "CEMRL"]
STEPS = 60


def moved(model):
    """Train, and return whether the actor's and the critic's weights have changed."""
    networks = {"actor": model.policy.actor, "critic": getattr(model.policy, "critic", model.policy.actor)}
    before = {name: read_vector(network) for name, network in networks.items()}
    model.learn(STEPS)
    return {name: not np.array_equal(read_vector(network), before[name]) for name, network in networks.items()}


def flat_loss(first, *others):
    return (0 * first).sum()


@pytest.mark.parametrize("name", ["PPO", "A2C", "DDPG", "TD3", "SAC"])
def test_actor_loss(name):
    assert moved(tiny(name, actor_loss=flat_loss)) == {"actor": False, "critic": True}


def test_cem_rl_learners_follow_the_actor_loss():
    model = tiny("CEMRL", actor_loss=lambda q_values: flat_loss(q_values) + 7).learn(STEPS, log_interval=None)
    assert model.logger.name_to_value["Loss/actor_loss"] == 7


@pytest.mark.parametrize("name", [*WITH_ACTOR_AND_CRITIC, "DQN", "DynaQ"])
def test_critic_loss(name):
    assert not moved(tiny(name, critic_loss=flat_loss))["critic"]
    assert moved(tiny(name, engine="eager"))["critic"]


@pytest.mark.parametrize("name", ["DQN", "DynaQ", "DDPG", "TD3", "SAC"])
def test_explorer_and_replay_buffer(name):
    class Notebook(ReplayBuffer):
        samples = 0

        def sample(self, *args):
            self.samples += 1
            return super().sample(*args)

    def always_one(agent, actions, masks, slots):
        return np.ones_like(actions)

    model = tiny(name, explorer=always_one, replay_buffer_class=Notebook, learning_starts=0, engine="eager").learn(20)
    assert (model.replay_buffer.all()["actions"] == 1).all()
    assert model.replay_buffer.samples > 0


@pytest.mark.parametrize("name", ["PPO", "DQN", "TD3", "ES", "GA"])
def test_encoder_torso_and_head(name):
    class Encoder(nn.Linear):
        def __init__(self, space):
            super().__init__(space.shape[0], 3)

    parts = {
        "encoder": Encoder,
        "torso": lambda size: nn.Linear(size, 5),
        "head": lambda *sizes: nn.Linear(*sizes, False),
    }
    model = tiny(name, policy_kwargs=parts)
    before = [parameter.detach().clone() for parameter in model.policy.actor.parameters()]
    model.learn(STEPS)
    actor = model.policy.actor
    assert isinstance(actor.encoder.module, Encoder)
    assert (actor.torso.weight.shape, actor.head.bias) == ((5, 3), None)
    assert not any(map(torch.equal, before, actor.parameters()))


def test_share_torso():
    policy = tiny("PPO", policy_kwargs={"share_torso": True}).policy
    assert policy.actor.torso is policy.critic.torso


def test_fitness_shaping():
    search = ES.from_function(sum, [0, 0], fitness_shaping=lambda fitness: -fitness, seed=0).learn(200)
    assert (search.solution < 0).all()


@pytest.mark.parametrize(("optimizer", "step"), [(torch.optim.RMSprop, 0.2), (torch.optim.Adagrad, 0.02)])
def test_optimizer_class(optimizer, step):
    search = ES.from_function(sum, [0, 0], optimizer_class=optimizer, learning_rate=0.02, seed=0).learn(1)
    assert search.solution == pytest.approx([step, step], rel=1e-4)


OPERATORS = {
    "selection": lambda fitness, count, rng: np.full(count, fitness.argmin()),
    "crossover": lambda parents, rng: 2 * parents,
    "mutation": lambda members, rng: members + 1,
}


def test_genetic_operators_and_their_return_after_a_load(tmp_path):
    GA.from_function(None, [0, 0], elitism=0, seed=0, **OPERATORS).save(tmp_path / "ga")
    search = pearl_zoo.load(tmp_path / "ga", custom_objects=OPERATORS)
    members = search.ask()
    search.tell(members[:, 0])
    assert (search.ask() == 2 * members[members[:, 0].argmin()] + 1).all()


def test_tell_does_not_go_on_with_our_operator_in_place_of_a_missing_one(tmp_path):
    GA.from_function(None, [0, 0], **OPERATORS).save(tmp_path / "ga")
    search = pearl_zoo.load(tmp_path / "ga")
    with pytest.raises(PearlError, match="custom_objects"):
        search.tell(search.ask()[:, 0])


@pytest.mark.parametrize(
    ("cls", "keyword", "part"),
    [
        (ES, "fitness_shaping", lambda fitness: fitness[1:]),
        (ES, "fitness_shaping", lambda fitness: fitness * np.nan),
        (GA, "selection", lambda fitness, count, rng: np.full(count, len(fitness))),
        (GA, "crossover", lambda parents, rng: parents[::2]),
        (GA, "mutation", lambda members, rng: None),
        (GA, "mutation", "gausian"),
    ],
)
def test_a_faulty_part_is_named(cls, keyword, part):
    with pytest.raises(PearlError, match=keyword):
        cls.from_function(sum, [0, 0], **{keyword: part}).learn(1)
