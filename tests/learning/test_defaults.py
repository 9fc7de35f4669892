"""The `default` settings learn tasks on which earlier settings failed."""

import pytest
from score_defaults import scorer

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("algo", "env", "threshold"),
    [
        ("a2c", "Inventory-v0", 45_000),  # the best constant order earns about 37,000
        ("ars", "Inventory-v0", 45_000),
        ("mapelites", "Stage-v0", -400_000),  # standing still costs about 1,400,000
        ("qmix", "Robots-v0", 10),
        ("adames", "Recall-v0", 0.9),
    ],
)
def test_the_default_entry_learns(algo, env, threshold, tmp_path):
    assert scorer(tmp_path)(algo, env, 0).score > threshold
