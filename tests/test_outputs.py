"""What the commands and `save` write, and what they must leave alone."""

import compression.zstd
import errno
import io
import json
import os
import shlex
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pandas as pd
import pytest

import tfrec
from tests.support import events
from tfrec import storage
from tfrec.cli.main import main
from tfrec.formulas import guarded, unguarded

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and modes")
QUICK = ("--n_pairs=0", "--lambda_b=30")
RUN_FILES = {"model", "metrics.json", "report.html", "run.flags"}
# The second of each pair is the first as CSV would usually guard it.
ODD_USERS = {"u1": "-Xy3_abc", "u2": "'-Xy3_abc", "u3": "=1+1"}
ODD_ITEMS = {"10": "@home", "20": "'@home", "30": "+a"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder with ratings.csv and its run. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("finished")
    frame = events().astype({"item": str}).replace({"user": ODD_USERS, "item": ODD_ITEMS})
    frame.to_csv(folder / "ratings.csv", index=False)
    assert main(["easer", f"--data={folder / 'ratings.csv'}", f"--output_dir={folder / 'run'}", *QUICK]) == 0
    return folder


@pytest.fixture
def recommend(run, finished):
    return lambda *flags: run("recommend", f"--model_dir={finished / 'run'}", "--k=2", *flags)


@pytest.fixture
def train(run, finished):
    return lambda *flags: run("easer", f"--data={finished / 'ratings.csv'}", *QUICK, *flags)


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(result, message):
    """The message is all that the command printed, so no work had started."""
    status, out, err = result
    assert (status, out, len(err.splitlines())) == (1, "", 1), err
    assert message in err


@posix
@pytest.mark.parametrize("model_dir", ["run", "run/model"])
def test_output_never_replaces_the_training_file_or_the_run(run, finished, model_dir):
    before = contents(finished)
    for number, file in enumerate(before):
        Path(f"soft{number}.csv").symlink_to(file)
        Path(f"hard{number}.csv").hardlink_to(file)
        detour = file.parent / "missing" / ".." / file.name
        for output in (file, f"soft{number}.csv", f"hard{number}.csv", detour):
            result = run("recommend", f"--model_dir={finished / model_dir}", f"--output={output}")
            refused(result, "would be destroyed")
    assert contents(finished) == before


@pytest.mark.parametrize("data", ["parts/a.csv", "parts", "parts/*.csv"])
def test_output_never_replaces_an_input(run, finished, data):
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("user,item\nu5,50\n")
    result = run("predict", f"--model_dir={finished / 'run'}", f"--data={data}", "--output=parts/a.csv")
    refused(result, "is the input --data")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("file/lists.csv", "is a file"),
        ("x" * 300, "cannot write"),
        ("lists.xlsx", "does not write .xlsx"),
        ("lists.tar.gz", "does not write .tar.gz"),
        ("lists.parquet.gz", "does not write .parquet.gz"),
    ],
    ids=lambda text: text[:20],
)
def test_an_unusable_output_is_refused(recommend, output, message):
    Path("file").touch()
    refused(recommend(f"--output={output}"), message)
    assert os.listdir() == ["file"]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        *((f"lists{end}", pd.read_csv) for end in ("", ".csv", ".csv.gz", ".CSV.BZ2", ".csv.xz", ".csv.zip")),
        (
            "lists.csv.zst",
            lambda name: pd.read_csv(io.BytesIO(compression.zstd.decompress(name.read_bytes()))),
        ),
        *((name, pd.read_table) for name in ("lists.tsv", "new/lists.tsv.gz")),
        *((name, lambda name: pd.read_json(name, lines=True)) for name in ("lists.jsonl", "lists.jsonl.gz")),
        ("lists.parquet", pd.read_parquet),
    ],
)
def test_the_name_gives_the_format(recommend, finished, name, read):
    assert recommend("--users=u5,u6", "--candidates=50,60,70,80,90,100", f"--output={name}")[:2] == (0, "")
    wanted = tfrec.load(finished / "run").recommend(["u5", "u6"], 2, candidates=range(50, 101, 10))
    pd.testing.assert_frame_equal(read(Path(name)).astype({"item": str}), wanted, check_dtype=False)


@posix
def test_a_link_is_written_through_and_the_mode_is_kept(recommend):
    Path("private.csv").touch(0o600)
    for link, target in (("link.csv", "private.csv"), ("ahead.csv", "later.csv")):
        Path(link).symlink_to(target)
        assert recommend(f"--output={link}")[0] == 0
        assert Path(link).is_symlink() and Path(target).read_text() == recommend()[1]
    assert stat.S_IMODE(Path("private.csv").stat().st_mode) == 0o600


@posix
@pytest.mark.parametrize(("name", "read"), [("pipe", pd.read_csv), ("pipe.parquet", pd.read_parquet)])
def test_a_pipe_is_written_through(recommend, name, read):
    os.mkfifo(name)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path(name).read_bytes)
        with open(name, "wb"):  # so that the reader ends even if the command never opens the pipe
            assert recommend("--users=u5", f"--output={name}")[0] == 0
    assert Path(name).is_fifo() and len(read(io.BytesIO(received.result()))) == 2


@posix
def test_a_device_is_written_through(recommend):
    try:
        os.mknod("null", stat.S_IFCHR | 0o666, os.stat(os.devnull).st_rdev)
        open("null", "wb").close()
    except PermissionError:
        pytest.skip("may not make a device")
    assert recommend("--output=null")[0] == 0
    assert Path("null").is_char_device()


def test_a_failure_keeps_the_earlier_output(tmp_path):
    (tmp_path / "lists.csv").write_text("earlier")
    with (
        pytest.raises(tfrec.TfrecError, match=r"cannot write .*lists\.csv: No space"),
        storage.open_output(tmp_path / "lists.csv") as sink,
    ):
        sink.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {tmp_path / "lists.csv": b"earlier"}


@pytest.mark.parametrize("name", ["lists.csv", "lists.tsv"])
def test_csv_output_runs_no_formula_and_is_valid_input(run, recommend, finished, name):
    assert recommend("--k=200", "--include_seen", f"--output={name}")[0] == 0
    lists = pd.read_csv(name, sep="," if "csv" in name else "\t", dtype=str)
    assert not lists[["user", "item"]].stack().str.match("[-=+@]").any()
    assert run("predict", f"--model_dir={finished / 'run'}", f"--data={name}", "--output=s.parquet")[0] == 0
    wanted = tfrec.load(finished / "run").recommend(k=200, include_seen=True)
    found = pd.read_parquet("s.parquet")
    assert found[["user", "item"]].to_numpy().tolist() == wanted[["user", "item"]].to_numpy().tolist()


def test_ids_copied_from_standard_output_work_in_flags(recommend):
    assert pd.read_csv(io.StringIO(recommend("--users=-Xy3_abc,=1+1", "--k=1")[1]))["user"].tolist() == [
        "''-Xy3_abc",
        "'=1+1",
    ]
    for template in ("--users={user}", "--history={item}", "--candidates={item},50", "--exclude={item}"):
        plain, copied = (
            recommend("--k=200", "--include_seen", template.format(user=user, item=item))
            for user, item in (("-Xy3_abc", "@home"), ("''-Xy3_abc", "''@home"))
        )
        assert plain == copied and plain[0] == 0


def test_json_lines_carry_ids_unchanged(recommend):
    assert recommend(f"--users={','.join(ODD_USERS.values())}", "--k=1", "--output=lists.jsonl")[0] == 0
    rows = map(json.loads, Path("lists.jsonl").read_text().splitlines())
    assert [row["user"] for row in rows] == list(ODD_USERS.values())


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_guarding_is_undone_exactly(dtype):
    ids = pd.Series(["-a", "'-a", "''-a", "-5", "'-5", "'b", "b", "=c"])
    assert unguarded(guarded(ids, ids).astype(dtype), pd.Index(ids)).tolist() == ids.tolist()
    assert unguarded(pd.Series(["'-unknown"], dtype=dtype), pd.Index(ids)).tolist() == ["'-unknown"]


@pytest.mark.parametrize("command", ["easer", "compare", "tune easer"])
def test_a_folder_that_another_run_holds_is_refused(run, finished, command):
    Path("one").mkdir()
    with filelock.FileLock("one/.lock"):
        status, _, err = run(*command.split(), f"--data={finished / 'ratings.csv'}", "--output_dir=one")
        assert status == 1 and "another run is writing to one" in err
        assert os.listdir("one") == [".lock"]


def test_a_run_holds_its_folder_until_it_is_finished(train, monkeypatch):
    save, saves = tfrec.EASER.save, []

    def save_while_held(model, path):
        with pytest.raises(filelock.Timeout):
            filelock.FileLock("one/.lock", blocking=False).acquire()
        saves.append(save(model, path))

    monkeypatch.setattr(tfrec.EASER, "save", save_while_held)
    assert train("--output_dir=one")[0] == 0 and saves
    before = contents(Path("one"))
    assert "already has" in train("--output_dir=one", "--seed=1")[2]
    assert contents(Path("one")) == before and set(os.listdir("one")) == RUN_FILES


@posix
@pytest.mark.parametrize("flag", ["output_dir", "export_dir"])
def test_an_unusable_folder_is_found_before_the_work(train, flag):
    Path("dangling").symlink_to("nowhere")
    Path("loop").symlink_to("loop")
    Path("locked").mkdir(0o500)
    cases = {
        "dangling": "is a link",
        "dangling/a": "is a link",
        "loop": "is a link",
        f"a/{'x' * 300}": "too long",
    }
    if not os.access("locked", os.W_OK):  # root can write anywhere
        cases["locked/a"] = "Permission denied"
    for folder, message in cases.items():
        refused(train(f"--{flag}={folder}"), message)
    assert set(os.listdir()) == {"dangling", "loop", "locked"}


def test_a_tilde_is_home_in_flags_and_printed_lines_are_quoted(run, finished, home):
    shutil.copy(finished / "ratings.csv", home)
    (home / "my.flags").write_text("\n".join(["--data=~/ratings.csv", *QUICK]))
    status, out, _ = run("easer", "--flagfile=~/my.flags", "--output_dir=~/a", "--export_dir=~/it's here")
    docker = next(line for line in out.splitlines() if "docker run" in line)
    assert status == 0 and any(
        word.startswith(f"{home.resolve() / "it's here"}:") for word in shlex.split(docker)
    )
    assert run("recommend", "--model_dir=~/a", "--output=~/lists.csv")[0] == 0
    assert "finished" in run("easer", "--resume=~/a")[2]
    assert set(os.listdir(home)) >= {"a", "it's here", "lists.csv"} and os.listdir() == ["home"]


def test_a_tilde_is_home_in_python(finished, home, monkeypatch):
    monkeypatch.chdir(home.parent)
    tfrec.load(finished / "run").save("~/saved")
    assert tfrec.load("~/saved").export("~/served") == home / "served" / "1"
    assert os.listdir() == ["home"]


@posix
@pytest.mark.parametrize("method", ["save", "export"])
def test_a_full_disk_gives_a_message_and_keeps_what_was_there(finished, tmp_path, method):
    import resource

    write = getattr(tfrec.load(finished / "run"), method)
    write(tmp_path)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(tfrec.TfrecError, match=r"cannot write .*: File too large$"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
        try:
            write(tmp_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before
