import runpy
from pathlib import Path

import numpy as np
import pytest

import pearl_zoo
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.pretrained import PretrainedRecord
from pearl_zoo.models import read_vector
from pearl_zoo.utils.text import score_text

BIT_FLIP = "pearl_zoo/BitFlip-v0"
TWO_AGENTS = ["me", "--algo", "her", "es", "--env", BIT_FLIP, "CartPole-v1", "--no-video"]
script = runpy.run_path(str(Path(__file__).parents[3] / "tools/publish_zoo.py"))["main"]


def test_each_agent_gets_a_repository_with_its_recorded_score(hub):
    assert script([*TWO_AGENTS, "--private"]) == 0
    names = {"me/es-CartPole-v1": ("es", "CartPole-v1"), "me/her-pearl_zoo-BitFlip-v0": ("her", BIT_FLIP)}
    assert hub.repositories.keys() == names.keys()
    for name, pair in names.items():
        ours, pulled = pearl_zoo.pretrained(*pair), pearl_zoo.load(f"hf://{name}")
        np.testing.assert_array_equal(read_vector(pulled.policy.actor), read_vector(ours.policy.actor))
        run = PretrainedRecord.read(package_data.record_file(*pair)).shipped
        assert score_text(run.mean_reward) in hub.repositories[name].files["README.md"].decode()
        assert hub.repositories[name].private


def test_a_failure_is_reported_and_holds_up_no_other_agent(hub, capsys):
    hub.failures["es-CartPole-v1/commit"] = 403
    assert script(TWO_AGENTS) == 1
    assert "es on CartPole-v1 was not published" in capsys.readouterr().err
    assert "agent.json" in hub.repositories["me/her-pearl_zoo-BitFlip-v0"].files


def test_a_dry_run_and_an_unknown_agent_send_nothing(hub, tmp_path):
    assert script(["me", "--algo", "her", "--env", BIT_FLIP, "--no-video", "--dry-run", "preview"]) == 0
    assert (tmp_path / "preview/her-pearl_zoo-BitFlip-v0/README.md").is_file()
    with pytest.raises(SystemExit):
        script(["me", "--env", "Pong-v5"])
    assert not hub.requests
