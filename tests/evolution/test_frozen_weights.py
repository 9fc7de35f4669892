import numpy as np
import pytest
import torch

from pearl_zoo import CEMRL, ES, GA, AdamES
from pearl_zoo.evolution import Fitness
from pearl_zoo.models import read_vector

SETTINGS = {
    ES: {"weight_decay": 0.5},
    AdamES: {},
    GA: {"elitism": 0},
    CEMRL: {"learning_starts": 0, "gradient_steps": 5, "buffer_size": 5000},
}
GENERATION = 4 * 200
TORSO = 3 * 4 + 4  # the first values of a member


def search(algorithm, **settings):
    settings = {"population_size": 4, "policy_kwargs": {"net_arch": [4]}, **SETTINGS[algorithm], **settings}
    return algorithm("MlpPolicy", "Pendulum-v1", seed=0, **settings)


@pytest.mark.parametrize("generations_before", [0, 1])
@pytest.mark.parametrize("algorithm", SETTINGS)
def test_frozen_weights_stay_in_the_policy_and_in_every_member(algorithm, generations_before, monkeypatch):
    model = search(algorithm)
    if generations_before:
        model.learn(GENERATION)
    model.policy.actor.torso.requires_grad_(False)
    before, played, score = read_vector(model.policy.actor), [], Fitness.__call__

    def spy(fitness, members, *rest, **options):
        played.append(members.copy())
        return score(fitness, members, *rest, **options)

    monkeypatch.setattr(Fitness, "__call__", spy)
    after = read_vector(model.learn(3 * GENERATION).policy.actor)

    assert np.array_equal(after[:TORSO], before[:TORSO])
    assert not np.array_equal(after[TORSO:], before[TORSO:])
    assert len(played) == 3
    assert (np.concatenate(played)[:, :TORSO] == before[:TORSO]).all()


def test_workers_play_the_members_with_the_frozen_weights():
    results = []
    for n_workers in (1, 2):
        model = search(AdamES, n_workers=n_workers, sigma=1.0, fitness_shaping="standardize")
        model.policy.actor.torso.requires_grad_(False)
        results.append(read_vector(model.learn(2 * GENERATION).policy.actor))
        model.get_env().close()
    np.testing.assert_allclose(*results, atol=1e-5)


def test_thawed_weights_evolve_again():
    model = search(AdamES)
    torso = model.policy.actor.torso.requires_grad_(False)
    before = model.learn(GENERATION).policy.actor.torso[0].weight.clone()
    torso.requires_grad_(True)
    assert not torch.equal(model.learn(GENERATION).policy.actor.torso[0].weight, before)
