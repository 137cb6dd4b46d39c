"""`tfrec recommend`, `similar`, `predict` and `export`: a saved model at work."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import pandas as pd

from tfrec.base.loading import load
from tfrec.base.model import Model
from tfrec.cli.options import ExportOptions, PredictOptions, RecommendOptions, SimilarOptions
from tfrec.cli.parsing import Call
from tfrec.cli.rows import write_rows
from tfrec.data.ids import Ids
from tfrec.data.options import ReadOptions
from tfrec.data.readers import read_id_list, read_pairs
from tfrec.formulas import unguarded


def _ids(typed: tuple[str, ...] | None, catalogue: Ids) -> list[str] | None:
    """The ids of a flag, which may have been copied from CSV output."""
    return None if typed is None else unguarded(pd.Series(typed, dtype=str), catalogue.text).tolist()


def _listed(typed: tuple[str, ...] | None, file: str | None, catalogue: Ids) -> list[str] | None:
    """The ids of a flag, and those of its file."""
    return _ids(typed if file is None else (*(typed or ()), *read_id_list(file, catalogue)), catalogue)


def _model_for_lists(options: RecommendOptions | SimilarOptions) -> Model:
    model = load(options.model_dir or "")
    if options.items:
        model.with_titles(options.items, options.encoding, group_column=options.group_column)
    return model


def recommend(call: Call) -> None:
    """Write lists as they are made."""
    options = call[RecommendOptions]
    model = _model_for_lists(options)
    users, items = model.seen.users, model.seen.items
    history: Any = _ids(options.history, items)
    if options.ratings:
        history = dict(zip(history, options.ratings, strict=True))
    lists = model.recommend_batches(
        _ids(options.users, users),
        options.k,
        history,
        candidates=_listed(options.candidates, options.candidates_file, items),
        exclude=_listed(options.exclude, options.exclude_file, items),
        group=options.group,
        include_seen=options.include_seen,
        explain=options.explain,
    )
    write_rows(lists, options.output, (users.text, items.text))


def similar(call: Call) -> None:
    """Write the items that are most like each given one."""
    options = call[SimilarOptions]
    model = _model_for_lists(options)
    catalogue = model.seen.items
    frame = model.similar_items(_ids(options.item_ids, catalogue) or [], options.k, group=options.group)
    write_rows([frame], options.output, (catalogue.text,))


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
