"""The version 1 state of a search moves to today's attributes. tests/released resumes whole files."""

import numpy as np
import pytest

from pearl_zoo import MAPElites
from pearl_zoo.envs.tasks import MeasuredSphere
from pearl_zoo.storage.migration.searches import migrate
from pearl_zoo.storage.state import capture, restore


def migrated(saved):
    migrate({"algorithm": "a registered subclass"}, {"training": {"algorithm": saved}})
    return saved


def test_the_emitters_of_cma_mae_continue():
    options = {"vectorized": True, "emitter": "cma-mae", "population_size": 8, "n_emitters": 2, "seed": 0}
    trained, blank = (MAPElites.from_function(MeasuredSphere.of, np.zeros(4), **options) for _ in range(2))
    emitters = [
        {"mean": cma.mean, "sigma": cma.sigma, "count": 4, "generation": cma.generation, "covariance": cma.C}
        | {"axes": cma.B, "scales": cma.D, "sigma_path": cma.p_sigma, "path": cma.p_c}
        for cma in trained.learn(40)._cma_mae.emitters
    ]
    old = {"archive": trained.archive, "members": None, "emitters": emitters, "thresholds": trained._cma_mae.thresholds}

    saved = migrated({"_strategy": capture(old)})
    assert saved.keys() == {*MAPElites.saved}
    for name, stored in saved.items():
        setattr(blank, name, restore(getattr(blank, name), stored))
    restore(blank.rng, capture(trained.rng))
    np.testing.assert_array_equal(blank.learn(40).archive.grid(), trained.learn(40).archive.grid())


def test_each_member_of_pbt_keeps_its_lineage():
    lineages = np.arange(12.0).reshape(2, 3, 2)
    saved = migrated({"_strategy": {"values": np.ones((2, 1)), "lineages": lineages, "best": 1}})
    assert saved["_lineages"][saved["_best_member"]].tolist() == [[6, 7], [8, 9], [10, 11]]


@pytest.mark.parametrize("own", [3, {"best": 1}])
def test_a_users_attribute_of_the_same_name_stays(own):
    assert migrated({"_strategy": own}) == {"_strategy": own}
