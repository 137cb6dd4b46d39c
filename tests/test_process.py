"""A command among other processes: pipes, warnings, forks and a home that cannot be written."""

import os
import subprocess
import sys
import warnings

import pytest

import tfrec
from tests.support import ROOT, events, output_of, python
from tfrec.cli import use
from tfrec.errors import warn

QUICK = ("--n_pairs=0", "--lambda_b=30")


def unread(*arguments, cwd, merged):
    """Run a command whose standard output, and if `merged` its standard error, has lost its reader."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        return subprocess.run(
            [sys.executable, "-m", "tfrec", *arguments],
            stdout=pipe,
            stderr=pipe if merged else subprocess.PIPE,
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"},
        )


@pytest.mark.slow
def test_training_outlives_its_reader_and_recommend_ends_quietly(tmp_path):
    events().to_csv(tmp_path / "ratings.csv", index=False)
    flags = ["--data=ratings.csv", "--output_dir=run", "--export_dir=serving", *QUICK]
    assert unread("easer", *flags, cwd=tmp_path, merged=True).returncode == 0
    assert (tmp_path / "run" / "metrics.json").exists() and (tmp_path / "serving" / "1").exists()
    done = unread("recommend", "--model_dir=run", cwd=tmp_path, merged=False)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("action", ["default", "ignore", "error"])
def test_commands_print_each_data_warning_once_and_plainly(run, monkeypatch, action):
    messages = ["3 rows were skipped", "1 id is unknown", "3 rows were skipped"]
    monkeypatch.setattr(use, "export", lambda _: [warn(message) for message in messages])
    with warnings.catch_warnings(action=action, category=tfrec.DataWarning):
        result = run("export", "--model_dir=.", "--export_dir=serving")
    assert result == (0, "", "3 rows were skipped\n1 id is unknown\n")


@pytest.mark.skipif(sys.platform == "win32", reason="the caches are found through HOME")
@pytest.mark.slow
def test_kernels_and_plots_work_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "home")  # not even root can make a folder in a file
    environment = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"), nowhere)
    # Numba looks for no cache beside the source, as in a read-only install.
    environment["NUMBA_CACHE_LOCATOR_CLASSES"] = "UserWideCacheLocator"
    code = (
        "from tfrec.cli.process import prepare_process; prepare_process()\n"
        "import tfrec.cli.plots; from scipy import sparse; from tfrec.sparse.gram import gram\n"
        "print(gram(sparse.csr_array([[3.0]])))"
    )
    assert python("-c", code, environment=environment).communicate(timeout=300) == ("[[9.]]\n", "")


@pytest.mark.slow
def test_a_list_needs_neither_numba_nor_plots(tmp_path):
    tfrec.AutoRec(hidden=4, max_iter=2, validation=0).fit(events()).save(tmp_path)
    code = (
        "import sys; from tfrec.cli.main import main\n"
        "main(['recommend', f'--model_dir={sys.argv[1]}', '--users=u1'])\n"
        "print(*{'numba', 'matplotlib', 'scipy.signal'} & set(sys.modules)); import scipy.signal"
    )
    *rows, loaded = output_of(python("-c", code, tmp_path)).splitlines()
    assert (len(rows), loaded) == (11, "")


FORKED = """
import multiprocessing, sys, tfrec
from tests.support import events

def fit():
    return tfrec.EASER(n_pairs=0, lambda_b=30).fit(events())

model = fit()
model.export(sys.argv[1])
jobs = {"fit": fit, "recommend": model.recommend, "predict": lambda: model.predict(events()),
        "export": lambda: model.export(sys.argv[1])}

def attempt(name):
    try:
        jobs[name]()
    except tfrec.TfrecError as error:
        return str(error)

with multiprocessing.get_context("fork").Pool(1) as pool:
    for name in sys.argv[2:]:
        print(pool.apply_async(attempt, [name]).get(120))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.slow
def test_a_child_forked_after_a_fit_is_told_to_use_spawn(tmp_path):
    jobs = ("fit", "recommend", "predict", "export")
    answers = output_of(python("-c", FORKED, tmp_path, *jobs)).splitlines()
    assert ["spawn" in answer for answer in answers] == [True] * len(jobs)
