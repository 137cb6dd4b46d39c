"""`tfrec recommend`, `predict` and `export`: a saved model at work."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from tfrec.base.model import Model, load
from tfrec.cli.options import ExportOptions, PredictOptions, RecommendOptions
from tfrec.cli.parsing import Call
from tfrec.cli.rows import write_rows
from tfrec.cli.terminal import say
from tfrec.data.ids import Ids
from tfrec.data.options import ReadOptions
from tfrec.data.readers import read_pairs
from tfrec.errors import InputError
from tfrec.formulas import unguarded

_REASONS = 3


def _reasons(model: Any, row: Any, history: Any) -> str:
    terms = model.explain(row.item, row.user, history).head(_REASONS)
    names = model.labels(terms["item"])
    return "; ".join(
        f"{name}{'' if other is None else f' with {other}'}"
        for name, other, value in zip(names, terms["paired_with"], terms["contribution"], strict=True)
        if value > 0 and row.known
    )


def _ids(typed: tuple[str, ...] | None, catalogue: Ids) -> list[str] | None:
    """The ids of a flag, which may have been copied from CSV output."""
    return None if typed is None else unguarded(pd.Series(typed), catalogue.text).tolist()


def recommend(call: Call) -> None:
    """Write lists as they are made."""
    options = call[RecommendOptions]
    model = load(options.model_dir or "")
    if options.items:
        model.with_titles(options.items, options.encoding)
    if options.explain and not hasattr(model, "explain"):
        raise InputError(f"--explain needs an EASER model, and this is {type(model).__name__}")
    users, items = model.seen.users, model.seen.items
    history: Any = _ids(options.history, items)
    if options.ratings:
        history = dict(zip(history, options.ratings, strict=True))
    filters: dict[str, Any] = {
        "candidates": _ids(options.candidates, items),
        "exclude": _ids(options.exclude, items) or (),
    }
    if options.include_seen is not None:
        filters["include_seen"] = options.include_seen
    strangers, ignored = 0, 0

    def frames() -> Iterator[pd.DataFrame]:
        nonlocal strangers, ignored
        for frame in model.recommend_batches(_ids(options.users, users), options.k, history, **filters):
            strangers += int(((frame["rank"] == 1) & ~frame["known"]).sum())
            ignored = frame.attrs["unknown_items"]
            if options.explain:
                frame["because"] = pd.Series(
                    [_reasons(model, row, history) for row in frame.itertuples()], dtype=str
                )
            yield frame

    write_rows(frames(), options.output, (users.text, items.text))
    if ignored:
        say(f"{ignored} unknown item(s) in the history were ignored")
    if strangers:
        say(f"{strangers} unknown user(s) got the popular items, marked known=false")


def predict(call: Call) -> None:
    """Write each pair's score, in the file's order."""
    options = call[PredictOptions]
    users, items = read_pairs(options.data or "", **call.given[ReadOptions])
    model = load(options.model_dir or "")
    user_ids, item_ids = model.seen.users.text, model.seen.items.text
    users, items = unguarded(users, user_ids), unguarded(items, item_ids)
    scores, known = model.score_pairs(users, items)
    columns = {"user": users.to_numpy(), "item": items.to_numpy(), "score": scores, "known": known}
    write_rows([pd.DataFrame(columns)], options.output, (user_ids, item_ids))
    if not known.all():
        say(f"{(~known).sum():,} pair(s) have an unknown user or item, marked known=false")


def publish(model: Model, export_dir: str) -> None:
    """Export, and print the lines that serve and query the result."""
    version, base = model.export(export_dir), Path(export_dir).resolve()
    name = re.sub(r"[^\w-]", "_", base.name, flags=re.ASCII)
    volume = shlex.quote(f"{base}:/models/{name}")
    request = json.dumps({"instances": [{"user": model.seen.users.text[model.seen.user[0]], "k": 10}]})
    print(
        f"Exported {version}. To serve it:",
        f"  docker run -p 127.0.0.1:8501:8501 -v {volume} -e MODEL_NAME={name} tensorflow/serving",
        f"  curl -d {shlex.quote(request)} http://localhost:8501/v1/models/{name}:predict",
        sep="\n",
    )


def export(call: Call) -> None:
    """Publish a model whatever its score."""
    options = call[ExportOptions]
    publish(load(options.model_dir or ""), options.export_dir or "")
