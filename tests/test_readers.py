import bz2
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfrec
from tests.support import events
from tfrec.data.readers import read_pairs

CLEAN = pd.DataFrame(
    {
        "user": ["Zoë", "NA", "007", "7", "Zoë", "NA"],
        "item": [3, 1, 2, 3, 1, 2],
        "rating": [4.5, 0, -2.5, 3, 1, 5],
        "timestamp": pd.to_datetime(
            ["2020-01-13", "2020-02-01", "2019-12-25", "2020-01-02", "2020-01-01", "2021-03-14"]
        ),
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
BODY = TEXT.partition("\n")[2]
FORMS = {
    "plain.csv": TEXT.encode(),
    "bom.csv": TEXT.encode("utf-8-sig"),
    "utf16.txt": TEXT.replace(",", "\t").encode("utf-16"),
    "crlf.csv": TEXT.replace("\n", "\r\n").encode(),
    "german.csv": TEXT.replace(",", ";").replace(".", ",").encode(),
    "blank_rows.csv": TEXT.replace("\n", "\n\n,,,\n").encode(),
    "titled.csv": f"Ratings of March\n\n{TEXT}".encode(),
    "no_header.dat": BODY.replace(",", "::").encode(),
    "spaces.txt": BODY.replace(",", "  ").encode(),
    "names.csv": f"Customer ID,MovieID,STARS,Date\n{BODY}".encode(),
    "recbole.inter": f"user_id:token,item_id:token,rating:float,timestamp:float\n{BODY}".replace(
        ",", "\t"
    ).encode(),
    "day_first.csv": CLEAN.to_csv(index=False, date_format="%d/%m/%Y").encode(),
    "words.csv": CLEAN.to_csv(index=False, date_format="%B %d, %Y").encode(),
    "float_ids.csv": CLEAN.astype({"item": float}).to_csv(index=False).encode(),
    "with_index.csv": CLEAN.to_csv().encode(),
    "packed.csv.gz": gzip.compress(TEXT.encode()),
    "packed.csv.bz2": bz2.compress(TEXT.encode()),
    "columns.parquet": CLEAN.to_parquet(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", reader=tfrec.read_interactions, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(tmp_path / name, **options)

    return read


def assert_clean(data):
    frame = data.to_frame()
    assert frame.iloc[:, :3].to_numpy().tolist() == CLEAN.iloc[:, :3].to_numpy().tolist()
    assert list(frame["timestamp"].rank()) == list(CLEAN["timestamp"].rank())


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_result(read, name):
    assert_clean(read(FORMS[name], name))


def test_flags_settle_what_the_file_does_not(read):
    assert_clean(read(TEXT.encode("cp1252"), encoding="cp1252"))
    columns = {"user_column": "who", "item_column": "what", "rating_column": "how", "time_column": "4"}
    assert_clean(read(f"who,what,how,when\n{BODY}", **columns))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item,rating\n", "no rows"),
        ("user,rating\n1,5\n", "no item column"),
        ("user,item,rating\n1,2,3\n\n1,3,good\n", "line 4: column 'rating' holds 'good'"),
        ("user,item,rating\n1,2,3\n1,3,inf\n", "line 3"),
        ("user,item,rating\n1,2,3\n1,3,4\n1,4\n", "line 4: 2 columns"),
        ("user,item\n1.23457E+18,3\n5,4\n", "spreadsheet has rounded"),
        ("user,item,date\n1,2,01/02/2020\n1,3,02/01/2020\n", "day or month first"),
        ("who,what,how\n1,2,3\n4,5,2\n", "--user_column"),
        (b"user,item\n\xff\xfd\xe9,2\n1,2\n", "--encoding"),
    ],
)
def test_bad_input_is_named(read, content, message):
    with pytest.raises(tfrec.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "values", "feedback"),
    [
        ("rating", [1, 2, 5, 4], "ratings"),
        ("rating", [1, 1, 1, 1], "clicks"),
        ("plays", [1, 2, 5, 4], "counts"),
        ("weight", [1, 2, 1, 3, 2, 1, 900], "counts"),
    ],
)
def test_feedback(name, values, feedback):
    assert (
        tfrec.read_interactions(pd.DataFrame({"user": 1, "item": range(len(values)), name: values})).feedback
        == feedback
    )


IDS = st.one_of(
    st.from_regex(r"[0-9]{1,22}", fullmatch=True), st.sampled_from(["NA", "null", "a,b", 'q"', "é", "1.50"])
)


@given(st.lists(IDS, min_size=2, max_size=8))
def test_ids_are_labels(tmp_path_factory, ids):
    file = tmp_path_factory.mktemp("ids") / "pairs.csv"
    pd.DataFrame({"user": ids, "item": ids[::-1]}).to_csv(file, index=False)
    data = tfrec.read_interactions(file)
    assert (
        [str(value) for value in data.to_frame()["user"]]
        == ids
        == [str(value) for value in read_pairs(file)[0]]
    )
    assert len(data.users) == len(set(ids))
    np.testing.assert_array_equal(data.users.find(ids), data.user)
    if all(value.isdigit() for value in ids):
        assert [int(value) for value in data.users.text] == sorted(map(int, set(ids)))


def test_item_tables(read):
    titles = read('movieId,title,genres\n1,"Up, Up",x\n02,NA,y\n', reader=tfrec.read_titles)
    assert titles.to_dict() == {"1": "Up, Up", "02": "NA"}
    with pytest.raises(tfrec.InputError, match=r"line 3.*another title"):
        read("id,title\n1,a\n1,b\n", reader=tfrec.read_titles)


@pytest.mark.parametrize("n_columns", [3, 4])
def test_unwanted_ratings_in_a_file_without_a_header_are_not_taken_as_times(read, n_columns):
    frame = events().iloc[:, :n_columns]
    data = read(frame.to_csv(header=False, index=False), rating_column="none")
    assert data.rating is None
    assert data.time is None if n_columns == 3 else data.time.tolist() == frame["timestamp"].tolist()
