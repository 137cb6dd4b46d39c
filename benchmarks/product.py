"""Every step of the product, for each model: from Python, by command and through the SavedModel."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import tfrec
from benchmarks.measuring import Server, output_of, run_cases, timed
from tfrec.config import flag_lines
from tfrec.data.generated import generate

TFREC = (sys.executable, "-m", "tfrec")
SIZES = {"small": (600, 400, 30_000), "large": (6040, 3706, 1_000_000)}  # the large one is ML-1M's shape
# Short schedules at full width: `papers` times the training.
SETTINGS: dict[str, dict[str, Any]] = {
    "glocalk": {"preset": "official", "epoch_p": 1, "epoch_f": 1},
    "autorec": {"preset": "official", "max_iter": 10},
    "easer": {},
    "caser": {"n_iter": 1, "trials": 1},
}


def _served(exported: Path, model: Any) -> dict[str, float]:
    server, users, items = Server(exported), list(model.seen.users.text), list(model.seen.items.text[:20])
    history: dict[str, Any] = {"history": items} | ({"ratings": [4.0] * 20} if model.predicts_ratings else {})
    return {
        "one user ms": server.median_ms("serving_default", users[:300]),
        "one history ms": server.median_ms("recommend_from_history", [""] * 100, **history),
        "all users s": median(server.seconds("serving_default", users) for _ in range(3)),
    }


def steps(name: str, size: str) -> dict[str, float]:
    """Seconds for each step. A command's include starting TensorFlow."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, found = Path(temporary), {}

        def step(label: str, *work: Any) -> Any:
            found[label], result = timed(*work)
            return result

        generate(*SIZES[size]).to_frame().to_csv(folder / "data.csv", index=False)
        split = step("split", tfrec.split, step("read", tfrec.read_interactions, folder / "data.csv"))
        model = step("fit", tfrec.MODELS[name].model_class()(**SETTINGS[name]).fit, split.train)
        step("evaluate", tfrec.evaluate, model, split.test)
        step("recommend", model.recommend)
        step("similar", model.similar_items, model.recommend(k=1)["item"].unique()[:100])
        step("predict", model.predict, split.test)
        step("save", model.save, folder / "model")
        step("load", tfrec.load, folder / "model")
        found |= _served(step("export", model.export, folder / "serving"), model)
        data, run = f"--data={folder / 'data.csv'}", f"--model_dir={folder / 'run'}"
        flags = flag_lines(SETTINGS[name] | {"output_dir": folder / "run"}).splitlines()
        step("train command", output_of, *TFREC, name, data, *flags)
        step("recommend command", output_of, *TFREC, "recommend", run)
        step("export command", output_of, *TFREC, "export", run, f"--export_dir={folder / 'serving'}")
        return found


def reading() -> dict[str, float]:
    """Ten million rows of CSV."""
    import pyarrow as pa
    import pyarrow.csv

    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        pyarrow.csv.write_csv(pa.table(generate(69_878, 10_677, 10**7).to_frame()), file.name)
        return {"seconds": timed(tfrec.read_interactions, file.name)[0]}


def early_answers() -> dict[str, float]:
    """What needs no TensorFlow."""
    run = partial(subprocess.run, capture_output=True)
    return {
        flag: timed(run, [*TFREC, "glocalk", flag])[0] for flag in ("--help", "--wrong", "--data=missing.csv")
    }


if __name__ == "__main__":
    cases = {f"{size} {name}": partial(steps, name, size) for size in SIZES for name in SETTINGS}
    run_cases({**cases, "reading": reading, "early answers": early_answers})
