"""Made-up rows in the layouts of well-known public files."""

import json

import pytest

import tfrec
from tests.reading import FILES, counted, proposed, refusal

LAYOUTS = FILES / "layouts"
EXPECTED = json.loads((LAYOUTS / "expected.json").read_text())
NOT_READ = {"jester_wide.csv": "a matrix", "netflix_combined_data.txt": "Netflix Prize"}
ITEM_FIRST = ("amazon2018_ratings.csv", "netflix_flat.csv")
NEED_FLAGS = {
    *("BX-Book-Ratings.csv", "BX-Books.csv", "anime_rating.csv", "online_retail.csv", "lightgcn_train.txt"),
    *("diginetica_train-item-views.csv", "instacart_order_products.csv", "gowalla_totalCheckins.txt"),
    *("lastfm1k.tsv", "steam-200k.csv", "yoochoose-clicks.dat", "yoochoose-clicks-head.dat"),
}


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - NOT_READ.keys()))
def test_a_layout_is_read_with_no_flags_or_those_of_one_message(name):
    wanted, file = EXPECTED[name], LAYOUTS / name
    reader = tfrec.read_titles if wanted.get("kind") == "titles" else tfrec.read_interactions
    flags = proposed(refusal(file, reader)) if name in NEED_FLAGS else {}
    if name in ITEM_FIRST:
        flags = {"user_column": "2", "item_column": "1"}
    data, remarks = counted(file, reader, **flags)
    assert bool(remarks) == ("file_rows" in wanted)
    if reader is tfrec.read_titles:
        assert len(data) == wanted["items"]
        return
    kept = data.rated().compacted() if "not_rated" in wanted else data
    assert (len(kept), *kept.shape) == (wanted["rows"], wanted["users"], wanted["items"])
    assert data.feedback == wanted["feedback"]
    assert list(data.scale) == wanted.get("scale", [1, 5])
    if "layout" not in flags:
        taken = dict(note.partition(" (")[0].split(" = column ") for note in data.notes if " = " in note)
        assert [taken.get(role) for role in ("user", "item", "time")] == [
            wanted[role] and str(wanted[role]) for role in ("user", "item", "time")
        ]


@pytest.mark.parametrize("name", NOT_READ)
def test_other_formats_are_named(name):
    assert NOT_READ[name] in refusal(LAYOUTS / name)


def test_the_message_shows_the_numbered_columns():
    message = refusal(LAYOUTS / "diginetica_train-item-views.csv")
    assert "  1  sessionId: 1, 2, 3\n  2  userId: NA" in message


def test_the_reading_shows_samples_where_the_file_cannot_tell_users_from_items():
    notes = tfrec.read_interactions(LAYOUTS / "amazon2018_ratings.csv").notes
    assert notes[0].startswith("user = column 1 (0191603146") and "ADQDCHBZCXHQAP" in notes[1]


def test_a_backslash_may_escape_a_quotation_mark():
    assert tfrec.read_titles(LAYOUTS / "BX-Books.csv", "latin-1")["7004073337"] == 'On "Kelp"; A Guide'


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("online-retail.csv.gz", "397,924 counts"),
        ("steam.csv", "70,489 counts"),
        ("retailrocket.csv", "92,487 clicks"),
        ("lastfm.dat", "92,834 counts"),
        ("jester.csv", "ratings from -10 to 10"),
        ("filmtrust.txt", "ratings from 0.5 to 4"),
    ],
)
def test_real_exports_need_no_flags(real_data, name, summary):
    data, _ = counted(f"{real_data}/own/{name}")
    assert summary in f"{data} {data.notes}"
