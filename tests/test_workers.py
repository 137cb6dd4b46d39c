"""Two real worker processes on loopback."""

import json
import socket
import time

import numpy as np
import pytest

import tfrec
from tests.support import ROOT, assert_close, output_of, python
from tests.worker import losses_and_gradients
from tfrec.training.cluster import from_environment


def start(*arguments, folders):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (first, second)]}
    configs = (
        json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}) for index in range(2)
    )
    return [
        python(*arguments, environment={"TF_CONFIG": config, "no_proxy": "127.0.0.1"}, cwd=folder)
        for config, folder in zip(configs, folders, strict=True)
    ]


def two_folders(root):
    for name in ("chief", "other"):
        (root / name).mkdir()
    return root / "chief", root / "other"


@pytest.mark.parametrize(
    ("roles", "task", "message"),
    [
        (["worker", "evaluator"], {"type": "evaluator", "index": 0}, "no task of type 'evaluator'"),
        (["master"], {"type": "master", "index": 0}, "no task of type 'master'"),
        (["master", "worker"], {"type": "worker", "index": 0}, "no task of type 'master'"),
        (["worker"], {"type": "worker", "index": 1}, "a member of"),
        (["chief", "worker"], {}, "a member of"),
    ],
)
def test_a_task_that_would_train_alone_is_refused(monkeypatch, roles, task, message):
    cluster = {role: ["127.0.0.1:0"] for role in roles}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
    with pytest.raises(tfrec.InputError, match=message):
        from_environment.__wrapped__()


@pytest.mark.slow
def test_two_workers_get_the_one_process_loss_and_gradient(tmp_path):
    folders = two_folders(tmp_path)
    workers = start("-m", "tests.worker", "found.npz", folders=folders)
    wanted = losses_and_gradients()
    for worker, folder in zip(workers, folders, strict=True):
        output_of(worker)
        with np.load(folder / "found.npz") as found:
            for name, value in wanted.items():
                assert_close(found[name], value, 1e-4 if "epoch" in name else 1e-5, name)


@pytest.mark.slow
def test_a_killed_worker_ends_the_run_and_it_resumes_with_only_the_chief_writing(tmp_path):
    folders, script, run = two_folders(tmp_path), ROOT / "run_autorec.py", tmp_path / "chief" / "run"
    flags = ["--hidden=8", "--max_iter=200", "--epoch_iter=1", "--output_dir=run", "--checkpoint_seconds=0"]
    chief, other = start(script, *flags, folders=folders)
    while chief.poll() is None and not any((run / "checkpoints").rglob("training.npz")):
        time.sleep(0.01)
    other.kill()
    other.communicate()
    _, err = chief.communicate(timeout=200)
    assert chief.returncode == 1, err
    assert "lost contact with another worker" in err and "Traceback" not in err
    assert "waiting for worker 1 at 127.0.0.1:" in err.splitlines()[0]

    outputs = [output_of(worker) for worker in start(script, f"--resume={run}", folders=folders)]
    assert "AutoRec" in outputs[0] and outputs[1] == ""
    assert not list(folders[1].iterdir())
    assert len(tfrec.load(run).curves["training"]) == 200
