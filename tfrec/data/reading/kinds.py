"""Kinds of event: what each counts for, and which are to be predicted."""

from typing import NamedTuple

import numpy as np

from tfrec.data.ids import as_text
from tfrec.data.options import ReadOptions
from tfrec.data.reading.cells import by_row, factorized
from tfrec.data.reading.looks import Look
from tfrec.data.reading.table import Doubt, Table
from tfrec.errors import InputError


class Kinds(NamedTuple):
    """For each row, its weight, which is 0 if it is no event, and whether it is a target."""

    weight: np.ndarray | None = None
    is_target: np.ndarray | None = None


def read_kinds(table: Table, name: str | None, options: ReadOptions, is_partial: bool) -> Kinds:
    """What `--event_weights` and `--target_events` say of each row. A partial table may lack any kind."""
    weights, targets = options.weights(), options.targets()
    if not weights and not targets:
        return Kinds()
    if name is None:
        holders = [name for name in table.names if {*weights, *targets} & set(Look(table, name).cells)]
        reason = f"{table.source} has no column of kinds of event with a name that tfrec knows."
        raise Doubt(reason, event_column=holders[0]) if holders else Doubt(f"{reason} Give --event_column.")
    codes, distinct = factorized(table, name)
    kinds = list(as_text(distinct).str.strip())
    if not is_partial:
        _check_names(table, name, kinds, options)
    weight = np.array([weights.get(kind, 0) for kind in kinds]) / max(weights.values(), default=1)
    return Kinds(
        by_row(weight.astype(np.float32), codes, 0) if weights else None,
        by_row(np.isin(kinds, targets), codes, False) if targets else None,
    )


def _check_names(table: Table, name: str, kinds: list[str], options: ReadOptions) -> None:
    """A name that matches nothing is a mistake if there is a kind that it could have meant."""
    weights, targets = options.weights(), options.targets()
    absent = [kind for kind in dict.fromkeys([*weights, *targets]) if kind not in kinds]
    if not absent:
        return
    problem = (
        f"column {name!r} has no {' or '.join(map(repr, absent))}; its kinds are {', '.join(kinds[:20])}"
    )
    if (weights and not {*kinds} <= {*weights, ""}) or (targets and not {*targets} & {*kinds}):
        raise InputError(f"{table.source}: {problem}. Name those in --event_weights and --target_events.")
    table.remark(problem)
