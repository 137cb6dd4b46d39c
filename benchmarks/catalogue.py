"""EASE on generated catalogues of up to a million items, by command and through its export. Linux only."""

import json
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.csv

from benchmarks.measuring import Server, output_of, run_cases, timed
from tfrec.data.generated import generate


def _served(exported: Path) -> dict[str, float]:
    """One user's top 10, in turn: plain, and with 3 clicks, 500 candidates and 20 exclusions."""
    server, ids = Server(exported), [str(number) for number in range(1, 524)]
    history = {"history": ids[:3], "ratings": [0.0] * 3, "include_seen": False}
    filters = {"candidates": ids[3:503], "exclude": ids[503:], "group": ""}
    plain, filtered = [], []
    for user in ids[:300]:
        plain.append(server.seconds("serving_default", [user]))
        filtered.append(server.seconds("recommend_filtered", [user], **history, **filters))
    return {"plain ms": 1e3 * median(plain), "filtered ms": 1e3 * median(filtered)}


def whole_command(n_users: int, n_items: int, n_events: int) -> dict[str, float]:
    """Read, search, fit, test 5,000 users beside popularity, fit again, save and export."""
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), generate(n_users, n_items, n_events).as_clicks().compacted()
        figures = {"items": len(data.items), "events": len(data)}
        pyarrow.csv.write_csv(pa.table(data.to_frame()), folder / "data.csv")
        del data
        paths = {"data": "data.csv", "output_dir": "run", "export_dir": "serving"}
        flags = [f"--{flag}={folder / path}" for flag, path in paths.items()]
        seconds, _ = timed(output_of, sys.executable, "-m", "tfrec", "easer", *flags, "--max_test_users=5000")
        found = json.loads((folder / "run" / "metrics.json").read_text())
        return figures | {
            "seconds": seconds,
            "peak GB": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9,
            "search and fit s": found["train_seconds"],
            "refit s": found["refit_seconds"],
            **_served(folder / "serving" / "1"),
        }


if __name__ == "__main__":
    run_cases(
        {
            "small": partial(whole_command, 5000, 4000, 300_000),
            "tenth": partial(whole_command, 50_000, 105_000, 2 * 10**6),
            "million": partial(whole_command, 500_000, 1_050_000, 20 * 10**6),
        }
    )
