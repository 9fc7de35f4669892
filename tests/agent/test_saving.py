"""A save happens whole, or leaves the earlier file as it was."""

import io
import json
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy
from spoiled_files import BUILDERS, members_of, saved

import pearl_zoo
from pearl_zoo import DQN, PearlError
from pearl_zoo.storage import model_file

# The system refuses writes beyond the limit, as on a full disk, or kills the process at that very write.
OVER_THE_LIMIT = """
import pathlib, resource, signal, sys, pearl_zoo
model = pearl_zoo.load(sys.argv[1])
model.num_timesteps = 999
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
try:
    model.save(sys.argv[1])
except pearl_zoo.PearlError as error:
    print(error, len(list(pathlib.Path(sys.argv[1]).parent.iterdir())), flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
model.save(sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk_or_a_kill_leaves_the_previous_file_whole(tmp_path):
    path = tmp_path / "agent.zip"
    path.write_bytes(saved("ppo"))

    result = subprocess.run([sys.executable, "-B", "-c", OVER_THE_LIMIT, path], capture_output=True, text=True)

    assert f"Cannot write {path}" in result.stdout
    assert result.stdout.split()[-1] == "1"  # the failed save cleared up after itself
    assert result.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == saved("ppo")


def test_diverged_weights_never_replace_a_good_file(tmp_path):
    model = BUILDERS["ppo"]()
    model.save(tmp_path / "agent")
    before = (tmp_path / "agent.zip").read_bytes()
    model.policy.critic.head.bias.data.fill_(np.nan)

    with pytest.raises(PearlError, match="nothing was saved"):
        model.save(tmp_path / "agent")
    assert (tmp_path / "agent.zip").read_bytes() == before


def test_the_file_is_json_and_standard_safetensors():
    members = members_of(saved("ppo"))
    manifest = json.loads(members["agent.json"])

    assert list(members) == ["agent.json", "policy.safetensors", "training.safetensors", "replay.safetensors"]
    assert (manifest["format_version"], manifest["algorithm"], manifest["env"]["id"]) == (2, "ppo", "CartPole-v1")
    weights = safetensors.numpy.load(members["policy.safetensors"])
    expected = pearl_zoo.load(io.BytesIO(saved("ppo"))).policy.actor.head.weight.detach().numpy()
    np.testing.assert_array_equal(weights["actor.head.weight"], expected)


def test_arrays_of_every_dtype_and_layout_come_back_the_same():
    grid = np.arange(12).reshape(3, 4)
    arrays = {name: grid.astype(name) for name in ("bool", "uint8", "int16", "uint64", "float16", "float64")}
    arrays |= {"strided": grid.T[::2], "scalar": np.array(1.5), "empty": np.zeros((0, 3)), "a.b": grid}
    file = io.BytesIO()
    model_file.ModelFile({}, {"policy": {**arrays, "a": {"b": -grid}}}).write(file)

    restored = model_file.read(file).state["policy"]
    np.testing.assert_array_equal(restored["a"]["b"], -grid)
    for name, array in arrays.items():
        np.testing.assert_array_equal(restored[name], array, strict=True)


def test_saving_does_not_copy_the_replay_buffer(tmp_path):
    model = DQN("MlpPolicy", "CartPole-v1", buffer_size=2_000_000).learn(4)
    model.replay_buffer.count = model.buffer_size

    tracemalloc.start()
    model.save(tmp_path / "agent", include_replay=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (tmp_path / "agent.zip").stat().st_size > 60e6 > 10 * peak


@pytest.mark.parametrize(
    ("name", "file"), [("a", "a.zip"), ("a.zip", "a.zip"), ("v1.5", "v1.5.zip"), ("x/é", "x/é.zip")]
)
def test_names_get_their_suffix_and_folders(name, file, tmp_path):
    BUILDERS["ga"]().save(tmp_path / name)

    assert (tmp_path / file).is_file()
    assert pearl_zoo.load(tmp_path / name).population_size == 4


def test_a_missing_file_is_a_file_not_found_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="no model at"):
        pearl_zoo.load(tmp_path / "nothing")
    with pytest.raises(PearlError, match="holds no agent"):
        pearl_zoo.load(tmp_path)
