"""A checkpoint belongs to one fit."""

import numpy as np
import pytest

import tfrec


class Counter:
    """A trainer that adds `step` each epoch."""

    def __init__(self, step):
        self.step, self.total, self.epochs_run = step, 0, 0

    def epoch(self, number):
        self.total, self.epochs_run = self.total + self.step, self.epochs_run + 1
        return {"loss": 0.0}

    def is_done(self, curve):
        return False

    def state(self):
        return {"total": np.array(self.total)}

    def restore(self, state):
        self.total = int(state["total"])


def trained(folder, identity, step):
    counter = Counter(step)
    tfrec.Monitor(checkpoints=folder, checkpoint_seconds=0).for_fit(identity).train("training", counter, 3)
    return counter.total, counter.epochs_run


def test_another_fit_neither_uses_nor_destroys_a_checkpoint(tmp_path):
    assert trained(tmp_path, "first", 1) == (3, 3)
    assert trained(tmp_path, "second", 10) == (30, 3)
    assert trained(tmp_path, "first", 1) == (3, 0)


@pytest.mark.parametrize("kept", [0, 3, 100, -10])
def test_a_cut_checkpoint_gives_a_message(tmp_path, kept):
    trained(tmp_path, "first", 1)
    (file,) = tmp_path.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(tfrec.InputError, match=r"cannot read the checkpoint .*training\.npz.*delete it"):
        trained(tmp_path, "first", 1)


def test_a_tilde_is_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    trained("~/kept", "first", 1)
    assert any((tmp_path / "home" / "kept").rglob("training.npz"))
