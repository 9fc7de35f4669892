from concurrent.futures import ThreadPoolExecutor

import pytest

from pearl_zoo.errors import NotFoundError, StorageError, UsageError
from pearl_zoo.experiments.runs.folders import create_run, find_runs, open_run


def test_runs_started_at_once_get_their_own_folders(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda i: create_run(tmp_path, "ppo", "Env-v0", str(i)), range(24)))
    assert [run.config_file.read_text() for run in runs] == [str(i) for i in range(24)]
    newest_first = [run.folder.name for run in find_runs(tmp_path, "ppo", "Env-v0")]
    assert newest_first == [f"Env-v0_{k}" for k in range(24, 0, -1)]
    assert len(list((tmp_path / "ppo").iterdir())) == 24


@pytest.mark.parametrize(
    ("env_id", "name"),
    [("ns/Env-v0", "ns-Env-v0_1"), ("pkg.envs:Env-v0", "pkg.envs-Env-v0_1"), ("../../up", "-..-up_1")],
)
def test_ids_become_safe_folder_names(tmp_path, env_id, name):
    run = create_run(tmp_path, "ppo", env_id, "")
    assert run.folder == tmp_path / "ppo" / name
    assert find_runs(tmp_path, "ppo", env_id) == [run]


def test_checkpoints_are_ordered_by_step_and_partial_files_ignored(tmp_path):
    run = create_run(tmp_path, "ppo", "Env-v0", "")
    for name in ["900.zip", "1000.zip", "1100.zip.tmp", "notes.zip"]:
        (run.checkpoint_folder / name).touch()
    assert [file.name for file in run.checkpoints()] == ["1000.zip", "900.zip"]


def test_a_run_has_one_trainer_at_a_time(tmp_path):
    run = create_run(tmp_path, "ppo", "Env-v0", "")
    for _ in range(2):
        with run.locked(), pytest.raises(UsageError, match="Another process"), run.locked():
            pass


def test_bad_folders_are_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="another log folder"):
        create_run(tmp_path / "file", "ppo", "Env-v0", "")
    with pytest.raises(NotFoundError, match="not a run folder"):
        open_run(tmp_path)
