import os

import hypothesis
import pytest

from tfrec.cli.process import prepare_process

prepare_process()
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    if not os.environ.get("TFREC_DATA"):
        pytest.skip("needs the real data sets: set TFREC_DATA")
    return os.path.abspath(os.environ["TFREC_DATA"])


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its exit status, output and remarks."""
    from tfrec.cli.main import main

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main([str(argument) for argument in arguments]), *capfd.readouterr())
