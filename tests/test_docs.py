"""The docs' examples run, and their links lead somewhere."""

import doctest
import re
import shlex
import sys

import pandas as pd
import pytest

import tfrec.layers
from tests.record import flag_reference
from tests.support import ROOT, events

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_and_links(page, run):
    frame = events().assign(user=events()["user"].str[1:]).query("user.str.len() < 3 and item <= 400")
    frame.to_csv("ratings.csv", index=False)
    frame[["user", "item"]].to_csv("pairs.csv", index=False)
    pd.DataFrame({"item": range(10, 410, 10), "title": "A film"}).to_csv("movies.csv", index=False)
    text = page.read_text()
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, {})
        for line in re.findall(r"^tfrec (.*)", block, re.MULTILINE):
            status, _, err = run(*shlex.split(line, comments=True))
            assert status == 0, err
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_the_flag_reference_is_current():
    assert (ROOT / "docs" / "flags.md").read_text() == flag_reference(), "run python -m tests.record"


@pytest.mark.parametrize("name", tfrec.layers.__all__)
def test_layer_examples(name):
    results = doctest.testmod(sys.modules[getattr(tfrec.layers, name).__module__])
    assert results.attempted and not results.failed
