import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

from tfrec.cli.process import prepare_process

os.environ["AUTOGRAPH_STRICT_CONVERSION"] = "1"  # a failed conversion is an error, not a warning
prepare_process()
pytest.register_assert_rewrite("tfrec.testing")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="module")
def short_collections():
    """Every fit collects garbage, and would otherwise look through all that earlier modules have left."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    if not os.environ.get("TFREC_DATA"):
        pytest.skip("needs the real data sets: set TFREC_DATA")
    return os.path.abspath(os.environ["TFREC_DATA"])


@pytest.fixture
def uncompiled(monkeypatch):
    """For tests that are not about Caser's step. On so little data, XLA takes longer than the training."""
    from tfrec.models.caser import steps
    from tfrec.training.cluster import Cluster

    compile = Cluster.compile
    monkeypatch.setattr(Cluster, "compile", lambda self, body, **_: compile(self, body))
    monkeypatch.setattr(steps, "_GRAPHS", {})


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its exit status, output and remarks."""
    from tfrec.cli.main import main

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main([str(argument) for argument in arguments]), *capfd.readouterr())


@pytest.fixture(params=["this", "TFREC_OLDER_TENSORFLOW"])
def cpp_loader(request, tmp_path):
    """Answers (signature, inputs) requests with TF Serving's loader, in a process without tfrec."""
    interpreter = sys.executable if request.param == "this" else os.environ.get(request.param)
    if sys.platform == "win32" or not interpreter:
        pytest.skip(f"needs libtensorflow_cc; set {request.param} to a Python that has TensorFlow 2.20")

    def answers(exported, requests, spare_bytes=None):
        jobs, script = tmp_path / "jobs.json", Path(__file__).with_name("cpp_loader.py")
        jobs.write_text(json.dumps([(str(exported), *one) for one in requests]))
        cap = [] if spare_bytes is None else [str(spare_bytes)]
        done = subprocess.run([interpreter, "-I", script, jobs, *cap], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return answers
