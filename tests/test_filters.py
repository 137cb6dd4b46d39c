"""Filters, similar items and today's clicks: the same in Python, by command and in the C++ loader."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfrec
from tests.support import QUICK, assert_close, events
from tfrec.data.ids import Ids
from tfrec.data.readers import read_id_list
from tfrec.serving import limits

pytestmark = pytest.mark.filterwarnings("ignore::tfrec.errors.DataWarning")
ITEMS = [str(item) for item in range(10, 1210, 10)]
GROUPS = {item: ("a", "b", "c", "")[number % 4] for number, item in enumerate(ITEMS)}
TABLE = pd.DataFrame({"item": ITEMS, "title": "A film", "shelf": GROUPS.values()})


@pytest.fixture(scope="module", params=tfrec.MODELS)
def model(request):
    settings = QUICK[request.param] | ({"n_iter": 1} if request.param == "caser" else {})
    unfitted = tfrec.MODELS[request.param].model_class()(**settings)
    return unfitted.with_titles(TABLE, group_column="shelf").fit(events())


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("filters")
    model.save(path)
    tfrec.load(path).export(path / "serving")
    return path


def random_request(rng):
    def some(most):
        return rng.choice([*ITEMS, "?"], rng.integers(1, most), replace=False).tolist()

    history = some(5) if rng.random() < 0.6 else []
    return {
        "user": str(rng.choice(["u1", "u2", "u77", "nobody"])),
        "history": history,
        "ratings": rng.integers(1, 6, len(history)).tolist(),
        "candidates": some(60) if rng.random() < 0.5 else [],
        "exclude": some(40) if rng.random() < 0.5 else [],
        "group": str(rng.choice(["", "", "a", "b", "no such"])),
        "include_seen": bool(rng.random() < 0.3),
        "k": int(rng.integers(1, 12)),
    }


def as_columns(requests):
    columns = {name: [request[name] for request in requests] for name in requests[0]}
    for name, padding in (("history", ""), ("ratings", 0), ("candidates", ""), ("exclude", "")):
        width = max(map(len, columns[name]))
        columns[name] = [row + [padding] * (width - len(row)) for row in columns[name]]
    return columns


def by_hand(model, request):
    history = dict(zip(request["history"], request["ratings"], strict=True)) or None
    ranking = model.recommend([request["user"]], 999, history, include_seen=True)["item"].astype(str)
    seen = {*events().query("user == @request['user']")["item"].astype(str), *request["history"]}
    return [
        item
        for item in ranking
        if item in (request["candidates"] or ITEMS) and item not in request["exclude"]
        if request["group"] in ("", GROUPS[item]) and (request["include_seen"] or item not in seen)
    ][: request["k"]]


def in_python(model, request):
    history = dict(zip(request["history"], request["ratings"], strict=True)) or None
    filters = {name: request[name] or None for name in ("candidates", "exclude", "group")}
    return model.recommend(
        [request["user"]], request["k"], history, **filters, include_seen=request["include_seen"]
    )


@pytest.mark.slow
def test_python_and_the_loader_agree_with_filtering_by_hand(model, folder, cpp_loader):
    rng = np.random.default_rng(0)
    requests = [random_request(rng) for _ in range(30)]
    similar = {"item": ["100", "100", "?", "100"], "k": [3] * 4, "group": ["", "a", "b", "no such"]}
    jobs = [("recommend_filtered", as_columns(requests)), ("similar_items", similar)]
    served, alike = cpp_loader(folder / "serving" / "1", jobs)
    for request, items, scores in zip(requests, served["items"], served["scores"], strict=True):
        wanted, found = by_hand(model, request), in_python(model, request)
        assert [item for item in items if item] == found["item"].astype(str).tolist() == wanted
        np.testing.assert_allclose(scores[: len(wanted)], found["score"], 1e-3, 1e-5)

    everything = model.similar_items([100], 999)["similar"].astype(str).tolist()
    in_a = [item for item in everything if GROUPS[item] == "a"][:3]
    assert model.similar_items([100], 3, group="a")["similar"].astype(str).tolist() == in_a
    popular = model.recommend(["nobody"], 3, group="b")["item"].astype(str).tolist()
    assert alike["items"] == [everything[:3], in_a, popular, [""] * 3]
    assert alike["known"] == [True, True, False, True]


def test_the_commands_agree_with_filtering_by_hand(model, folder, run):
    def column(name, *arguments):
        status, out, err = run(*arguments, f"--model_dir={folder}")
        assert status == 0, err
        return pd.read_csv(io.StringIO(out), dtype=str)[name].tolist()

    rng = np.random.default_rng(1)
    for request in (random_request(rng) for _ in range(4)):
        flags = [
            f"--users={request['user']}",
            f"--k={request['k']}",
            f"--include_seen={request['include_seen']}",
        ]
        flags += [
            f"--{name}={','.join(map(str, request[name]))}"
            for name in ("history", "ratings")
            if request[name]
        ]
        flags += [f"--group={request['group']}"] if request["group"] else []
        for name in (name for name in ("candidates", "exclude") if request[name]):
            Path(name).write_text("\r\n".join(request[name]), encoding="utf-8-sig")
            flags.append(f"--{name}_file={name}")
        assert column("item", "recommend", *flags) == by_hand(model, request)
    wanted = model.similar_items([100, 210], 3, group="c")["similar"].astype(str).tolist()
    assert column("similar", "similar", "--item_ids=100,210", "--k=3", "--group=c") == wanted
    Path("nothing").write_text("")
    assert column("item", "recommend", "--users=u1", "--candidates_file=nothing") == []


def test_a_known_users_history_adds_to_what_the_model_knows(model):
    own = events().query("user == 'u7'").sort_values("timestamp")
    today = dict.fromkeys(sorted(set(events()["item"]) - set(own["item"]))[:2], 5)

    def scores(user, history):
        lists = model.recommend([user], 999, history, include_seen=True)
        return lists.set_index("item")["rating" if model.predicts_ratings else "score"].sort_index()

    added, usual, replaced = scores("u7", today), scores("u7", None), scores("", today)
    assert_close(scores("u7", []), usual)
    assert not np.allclose(added, usual) and not np.allclose(added, replaced)
    if model.predicts_ratings:
        assert (added[list(today)] > usual[list(today)]).all()
        assert (added - usual).abs().mean() < (added - replaced).abs().mean()
    else:
        earlier = dict(zip(own["item"], own["rating"], strict=True))
        assert_close(added, scores("", earlier | today))


@pytest.mark.slow
def test_requests_past_the_limits_fail_clearly_under_a_memory_cap(cpp_loader, tmp_path):
    n_items = 200_000
    data = tfrec.Interactions.of(np.arange(n_items) // 2, range(n_items))
    exported = tfrec.EASER(lambda_b=1, neighbours=2).fit(data).export(tmp_path / "serving")
    usual = {"user": "1", "history": [""], "ratings": [0], "candidates": [""], "exclude": [""]}
    usual |= {"group": "", "include_seen": False, "k": 3}

    def request(rows=1, **changes):
        return "recommend_filtered", {name: [value] * rows for name, value in (usual | changes).items()}

    refused = {
        "at most 671 rows": request(limits.ROWS),
        "largest k": request(600, k=n_items),
        "history may have": request(history=["1"] * 10_001),
        "candidates may have": request(candidates=["1"] * 200_001),
        "exclude may have": request(exclude=["1"] * 200_001),
        "same first dimension": ("recommend_filtered", request(2)[1] | {"group": [""] * 9000}),
        "all of k, user": ("serving_default", {"user": ["1"] * 9000, "k": [1]}),
        "all of group, item, k": ("similar_items", {"item": ["1"] * 9000, "k": [1], "group": [""]}),
        "or one of them 1": ("predict", {"user": ["1"] * 2, "item": ["1"] * 3}),
    }
    *errors, answer = cpp_loader(exported, [*refused.values(), request(k=2**31 - 1)], spare_bytes=10**9)
    assert [message in error["error"] for message, error in zip(refused, errors, strict=True)] == [True] * 9
    assert len(answer["items"][0]) == n_items


def test_a_file_of_ids_may_hold_commas_or_be_csv(tmp_path):
    (tmp_path / "ids.txt").write_text('Warhammer 40,000\n\n"Up, Up",3\n 7 ,in stock\n')
    known = Ids(["Warhammer 40,000", "Up, Up", "7"])
    assert read_id_list(tmp_path / "ids.txt", known) == list(known.values)
