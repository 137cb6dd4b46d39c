"""Formats, quoting, headers, columns and ids."""

import gzip
import io
import tarfile
import uuid
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tfrec
from tests.reading import assert_same, changed, clean, counted, proposed, quietly, refusal, write
from tfrec.data.ids import Ids
from tfrec.data.readers import read_pairs

TEXT = clean().to_csv(index=False, lineterminator="\n")


def reviewed(reviews, sep=","):
    """The clean file with a column of text, in which nothing is escaped."""
    lines = TEXT.replace(",", sep).splitlines()
    return "".join(
        f"{line}{sep}{reviews.get(at, 'fine' if at else 'review')}\n" for at, line in enumerate(lines)
    )


@pytest.mark.parametrize("review", ['"great', '"Dune" again'])
def test_a_stray_quote_loses_no_row(tmp_path, review):
    data, remarks = counted(write(tmp_path, reviewed({5: review})))
    assert_same(data)
    assert "line 6" in remarks


@pytest.mark.parametrize("last", [6, 300])
def test_two_stray_quotes_get_a_message(tmp_path, last):
    file = write(tmp_path, reviewed({5: '"great', last: 'the 12"'}, "\t"))
    assert "line 6" in (message := refusal(file)) and proposed(message) == {"quote": "none"}
    assert_same(quietly(file, quote="none"))


def test_a_stray_quote_among_quoted_cells_is_named(tmp_path):
    message = refusal(write(tmp_path, reviewed({5: '"great', 9: '"good, really"'})))
    assert "line 6" in message and "--quote" in message


def test_quoted_text_may_have_lines(tmp_path):
    review = 'Good.\nOne, two, three, four, and "five"\n\n1,2'
    assert_same(quietly(write(tmp_path, clean().assign(review=review))))


def test_a_long_review_is_no_obstacle(tmp_path):
    assert_same(quietly(write(tmp_path, reviewed({1: "x" * 200_000}))))


def test_titles_with_quotes_and_trailing_tabs(tmp_path):
    for text in (
        'id\ttitle\n1\t"Cats" Live\t\t\n2\tUp\n3\tHeat\t\n',
        '1::"Cats" Live::a|b\n2::Up::a\n3::Heat::b\n',
    ):
        titles, _ = counted(write(tmp_path, text), tfrec.read_titles)
        assert titles.to_dict() == {"1": '"Cats" Live', "2": "Up", "3": "Heat"}


@pytest.mark.parametrize("at", [15, 250])
def test_a_header_amid_the_data_is_named(tmp_path, at):
    header, *lines = clean().assign(user="u" + clean()["user"].astype(str)).to_csv(index=False).splitlines()
    message = refusal(write(tmp_path, "\n".join([*lines[:at], header, *lines[at:]])))
    assert f"line {at + 1}" in message and "header" in message


def test_a_header_of_numbers_is_no_event(tmp_path):
    file = write(tmp_path, clean().set_axis(range(4), axis=1))
    assert proposed(refusal(file)) == {"header": True}
    assert_same(quietly(file, header=True))


@pytest.mark.parametrize("header", [False, ["wer", "was", "wie", "wann"], ["V1", "V2", "V3", "V4"]])
@pytest.mark.parametrize("order", [[0, 1, 3, 2], [3, 0, 1, 2], [0, 2, 1, 3], [0, 3, 1, 2]])
def test_columns_in_another_order_get_one_message(tmp_path, order, header):
    file = write(tmp_path, clean().iloc[:, order], header=header)
    assert_same(quietly(file, **proposed(refusal(file))))


@pytest.mark.parametrize("tags", ["a|b", "a;b", "a b"])
def test_a_mark_inside_every_row_is_not_the_separator(tmp_path, tags):
    assert_same(quietly(write(tmp_path, clean().assign(tags=tags), header=False)))


@pytest.mark.parametrize("top", ["% bip weighted\n% 400 20 60\n", "# user item rating time\n"])
def test_comments_above_a_table_are_no_events(tmp_path, top):
    assert_same(counted(write(tmp_path, top + clean().to_csv(sep=" ", header=False, index=False)))[0])


def test_a_row_number_is_not_the_user(tmp_path):
    file = write(tmp_path, clean().iloc[:, :3].to_csv(header=False))
    assert_same(quietly(file, **proposed(refusal(file))), clean().iloc[:, :3])


@pytest.mark.parametrize("blank", ["", "NA", "null", "\\N"])
def test_missing_is_not_an_id(tmp_path, blank):
    data, remarks = counted(write(tmp_path, changed("user", [3, 30], blank)))
    assert_same(data, clean().drop([3, 30]))
    assert "skipped 2 rows with no user" in remarks


def test_a_user_named_na_among_text_ids_is_one(tmp_path):
    users = ("u" + clean()["user"].astype(str)).replace("u3", "NA")
    assert "NA" in quietly(write(tmp_path, clean().assign(user=users))).users.text


def test_most_rows_are_skipped_only_when_asked():
    frame = changed("user", slice(299), None)
    assert len(counted(frame, **proposed(refusal(frame)))[0]) == 100


def test_pairs_are_row_for_row(tmp_path):
    assert len(read_pairs(write(tmp_path, changed("user", 3, "NA")))[0]) == 400
    assert "line 5" in refusal(write(tmp_path, changed("user", 3, "")), read_pairs)


def test_an_id_is_found_with_or_without_its_zero_fraction(tmp_path):
    data, remarks = counted(write(tmp_path, changed("user", 3, "1.0")))
    assert_same(data)
    assert "merged 1 id" in remarks
    ids = Ids(["17850", "007", "1.50", "46815167.3465245140", "3.0"])
    assert list(ids.find(["17850.0", 17850.0, 3, "7", "7.0", "1.5", "46815167.346524514"])) == [
        0,
        0,
        4,
        *[-1] * 4,
    ]


def test_an_id_has_a_longest_length(tmp_path):
    message = refusal(write(tmp_path, changed("item", 3, "9" * 20_000)))
    assert "line 5" in message and "1,000 characters" in message


def test_binary_ids_become_text(tmp_path):
    frame = clean().assign(user=[uuid.UUID(int=2**127 + user).bytes for user in clean()["user"]])
    data, remarks = counted(write(tmp_path, frame.to_parquet(), "file.parquet"))
    assert data.users.text[0] == f"8{1:031}" and "20 binary ids" in remarks


def test_long_ids_beside_a_gap_keep_their_digits(tmp_path):
    frame = pd.DataFrame({"user": pd.array([2**60 + 1, None, 2**60 + 2], "Int64"), "item": [1, 2, 3]})
    lines = f'{{"user": {2**60 + 1}, "item": 1}}\n{{"item": 2}}\n{{"user": {2**60 + 2}, "item": 3}}'
    for content, name in ((frame.to_parquet(), "file.parquet"), (lines, "file.jsonl")):
        assert list(counted(write(tmp_path, content, name))[0].users.values) == [2**60 + 1, 2**60 + 2]


def test_encodings_and_separators(tmp_path):
    assert_same(quietly(write(tmp_path, TEXT.encode("utf-8-sig")), encoding="utf-8-sig"))
    file = write(tmp_path, TEXT.replace(",", "¦"))
    assert_same(quietly(file, **proposed(refusal(file))))
    assert "--encoding" in refusal(file, encoding="klingon")


def packed(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_ZSTANDARD) as archive:
            archive.writestr("file.csv", TEXT)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            member = tarfile.TarInfo("file.csv")
            member.size = len(TEXT)
            archive.addfile(member, io.BytesIO(TEXT.encode()))
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_archives_are_read_or_said_to_be_damaged(tmp_path, kind):
    content = packed(kind)
    assert_same(quietly(write(tmp_path, content, f"file.{kind}")))
    assert "cannot read" in refusal(
        write(tmp_path, content[:50] + bytes(500) + content[550:], f"file.{kind}")
    )


@pytest.mark.parametrize(
    ("content", "name"),
    [(bytes(range(256)) * 9, "binary"), (gzip.compress(b"a"), "compressed"), ('[{"user": 1}]', "JSON array")],
)
def test_other_formats_are_named(tmp_path, content, name):
    assert name in refusal(write(tmp_path, content))


def test_json_lines(tmp_path):
    text = clean().to_json(orient="records", lines=True)
    assert_same(quietly(write(tmp_path, gzip.compress(text.encode()), "file.json.gz")))
    assert "line 400" in refusal(write(tmp_path, text[:-9], "file.jsonl"))


def test_parts(tmp_path):
    for part in range(20):
        write(tmp_path, clean()[20 * part : 20 * part + 20], f"part-{part}.csv")
    write(tmp_path, "", "_SUCCESS")
    write(tmp_path, "", "part-20.csv")
    assert_same(quietly(tmp_path))
    assert_same(quietly(tmp_path / "part-*.csv"))
    write(tmp_path, changed("rating", 0, "good")[:20], "part-21.csv")
    assert "part-21.csv, line 2" in refusal(tmp_path)
    write(tmp_path, "item,title\n1,Up\n", "titles.csv")
    assert "titles.csv has the columns" in refusal(tmp_path)
    assert "no files" in refusal(tmp_path / "*.parquet")


def test_a_partitions_folder_gives_it_a_column(tmp_path):
    clean().to_parquet(tmp_path / "events", partition_cols=["user"])
    assert_same(quietly(tmp_path / "events"))


def test_sequences(tmp_path):
    data = quietly(write(tmp_path, "7 30 10 20\n8 10\n9 20 10\n"), layout="sequences")
    assert list(data.take(data.time_order()).to_frame()["item"]) == [30, 10, 20, 10, 20, 10]
    assert quietly(write(tmp_path, "7 2 10 30\n8 10 11\n"), layout="sequences").time is None
    for text in ("7\t30 10 20\n8\t10 5 6 7\n", 'user,items\n7,"[30, 10, 20]"\n8,"[10, 5, 6, 7]"\n'):
        file = write(tmp_path, text)
        assert len(quietly(file, **proposed(refusal(file)))) == 7


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix, sparse.lil_array])
def test_a_sparse_matrix_keeps_its_positions(kind):
    dense = np.array([[0, 5, 0, 0], [0, 0, 0, 0], [4, 0, 2, 0]])
    data = quietly(kind(dense))
    np.testing.assert_array_equal(data.matrix(data.rating).toarray(), dense)
    assert quietly(kind(dense > 0)).feedback == "clicks"


@pytest.mark.parametrize("shape", [(5, 4), (40, 3), (30, 8), (30, 200)])
def test_a_dense_matrix_is_not_taken_for_events(shape):
    matrix = pd.DataFrame(np.random.default_rng(0).integers(0, 6, shape))
    for frame in (matrix, matrix.where(matrix > 0), matrix.add_prefix("film ")):
        assert "a matrix" in refusal(frame)
    assert_same(quietly(pd.DataFrame(clean().to_numpy())))
