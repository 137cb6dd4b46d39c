"""From command lines, flag files and keywords to settings."""

import dataclasses
import sys
from pathlib import Path

import numpy as np
import pytest

import tfrec
from tests.support import output_of, python
from tfrec.cli.commands import command
from tfrec.cli.parsing import parse
from tfrec.config import Settings, flag_lines, setting
from tfrec.storage import write_text


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def given(name, *arguments):
    groups = parse(name, command(name), arguments).given.values()
    return {flag: value for values in groups for flag, value in values.items()}


@pytest.mark.parametrize(
    "text", ["\t", " ", " a ", "a\nb", "a\r", "é\u2028日本", '"', r"C:\new\table", r'"\t"']
)
def test_any_text_reads_back_from_a_flag_file(text):
    write_text(Path("run.flags"), flag_lines({"user_column": text}))
    assert given("easer", "--flagfile=run.flags") == {"user_column": text}


def test_a_list_with_commas_in_its_values_reads_back():
    flags = {"model_dir": ".", "exclude": ["a,b", 'c"d', "e"]}
    write_text(Path("run.flags"), flag_lines(flags))
    assert given("recommend", "--flagfile", "run.flags") == flags


def test_plain_flag_files_read_as_absl_reads_them():
    Path("inner.flags").write_text("--seed=2\n--hidden=3\n")
    lines = ["# note", "// note", "", "--seed=1", "--flagfile=inner.flags", "--hidden=4,5 ", r'--sep=\t"']
    Path("outer.flags").write_bytes("\r\n".join(lines).encode())
    assert given("autorec", "--flagfile=outer.flags") == {"seed": 2, "hidden": [4, 5], "sep": r'\t"'}


@pytest.mark.parametrize(
    ("text", "message"),
    [("--flagfile=a.flags", "includes itself"), ('"--seed=1', "JSON"), ("--flagfile=b", "cannot read")],
)
def test_a_broken_flag_file_gets_a_message(text, message):
    Path("a.flags").write_text(text)
    with pytest.raises(tfrec.InputError, match=message):
        given("easer", "--flagfile=a.flags")


@pytest.mark.skipif(sys.platform == "win32", reason="sets a POSIX locale")
def test_a_flag_file_reads_back_in_a_locale_that_is_not_utf_8():
    Path("noté.csv").touch()
    write_text(Path("run.flags"), flag_lines({"data": "noté.csv", "user_column": "日本"}))
    code = (
        "import sys; from tfrec.cli.commands import command; from tfrec.cli.parsing import parse\n"
        "from tfrec.config import flag_lines\n"
        "for values in parse('easer', command('easer'), sys.argv[1:]).given.values():\n"
        "    sys.stdout.buffer.write(flag_lines(values).encode())"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    found = output_of(
        python("-c", code, "--flagfile=run.flags", "--item_column=é", environment=locale, encoding="utf-8")
    )
    assert found.split() == ["--data=noté.csv", "--user_column=日本", "--item_column=é"]


def test_a_list_given_twice_is_refused():
    with pytest.raises(tfrec.InputError, match="--exclude is given more than once"):
        given("recommend", "--model_dir=.", "--exclude=1", "--exclude", "2")


@pytest.mark.parametrize("source", ["--flagfile=run.flags", "--resume=."])
def test_the_command_line_beats_a_file_wherever_it_stands(source):
    Path("run.flags").write_text("--hidden=3,4\n")
    assert given("autorec", source, "--hidden=5")["hidden"] == [5]
    assert given("autorec", "--hidden=5", source)["hidden"] == [5]


def test_a_typed_value_is_not_chosen_again_for_a_flag_files_sake():
    Path("run.flags").write_text("--drop=0.5\n--choose_drop=true\n--choose_T=true\n")
    values = given("caser", "--flagfile=run.flags", "--drop=0.1")
    assert (values["drop"], values["choose_drop"], values["choose_T"]) == (0.1, False, True)
    assert given("caser", "--drop=0.1", "--choose_drop")["choose_drop"]


def test_a_glob_of_parts_exists_if_it_matches():
    Path("part-0.csv").touch()
    assert given("easer", "--data=part-*.csv") == {"data": "part-*.csv"}
    with pytest.raises(tfrec.InputError, match="does not exist"):
        given("easer", "--data=other-*.csv")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Example(Settings):
    centre: bool = setting(False, "")
    size: int = setting(1, "")
    scale: tuple[float, ...] = setting((0.0,), "")
    names: tuple[str, ...] = setting(("x",), "")


def test_numpy_values_and_text_lists_become_plain_settings():
    wanted = repr(Example(centre=True, size=3, scale=(1.0, 5.0), names=("a", "b")))
    assert (
        repr(Example(centre=np.True_, size=np.array(3), scale=np.array([1, 5]), names=np.array(["a", "b"])))
        == wanted
    )
    assert repr(Example(centre=True, size=np.int8(3), scale="1, 5", names="a,b")) == wanted
    with pytest.raises(tfrec.InputError, match="numbers with commas"):
        Example(scale="1-5")
