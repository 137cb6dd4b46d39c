"""Reads a source, or gives one message with everything that is needed to read it."""

import dataclasses
import shlex
from collections.abc import Callable
from typing import Any

from tfrec.data.options import ReadOptions
from tfrec.data.reading.sources import load
from tfrec.data.reading.table import Doubt, Table
from tfrec.errors import InputError, warn

_SHAPE_THE_TABLE = {"encoding", "sep", "quote", "header", "layout"}


def read_settled[Result](
    source: Any, options: ReadOptions, read: Callable[[Table, ReadOptions], Result]
) -> Result:
    """What `read` makes of the table in `source`, if no step has a doubt.

    After a doubt, the reading is tried again with that doubt's flags, only to find the next doubt. So the
    flags in the message are known to read the file.
    """
    reasons: list[str] = []
    flags: dict[str, Any] = {}
    table = None
    while True:
        try:
            tried = dataclasses.replace(options, **flags)
            table = table or load(source, tried)
            attempt = dataclasses.replace(table, remarks=list(table.remarks))
            result = read(attempt, tried)
        except InputError as error:
            if not reasons and not isinstance(error, Doubt):
                raise
            reasons.append(str(error))
            proposed = error.flags if isinstance(error, Doubt) else {}
            if proposed.keys() <= flags.keys():
                raise InputError(_message(reasons, table, "Besides that, it seems to need:", flags)) from None
            flags |= proposed
            if proposed.keys() & _SHAPE_THE_TABLE:
                table = None
            continue
        if reasons:
            raise InputError(_message(reasons, table, "If this is the right reading, add:", flags))
        for remark in attempt.remarks:
            warn(remark)
        return result


def _message(reasons: list[str], table: Table | None, advice: str, flags: dict[str, Any]) -> str:
    typed = [
        f"--{name}" if value is True else f"--{name}={shlex.quote(value)}" for name, value in flags.items()
    ]
    lines = [
        *reasons,
        *([table.listing()] if table else []),
        *([advice, f"  {' '.join(typed)}"] if typed else []),
    ]
    return "\n".join(lines)
