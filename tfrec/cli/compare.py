"""`tfrec compare`: which model to ship."""

import shlex

from tfrec.base.registry import MODELS
from tfrec.cli.folder import new_folder, write_json
from tfrec.cli.parsing import Call
from tfrec.cli.task import data_flags, load_task, read_own, split_json
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import CompareOptions, MeasureOptions
from tfrec.config import flag_text
from tfrec.workflows.comparison import Comparison, compare_on, contenders, in_shared_order
from tfrec.workflows.results import LIST_METRIC, basis, columns_at

_USUAL_COLUMNS = ("recall@20", "map", "coverage@10")


def _print_tables(call: Call, name: str, found: Comparison) -> None:
    cutoffs = call.given[MeasureOptions].get("cutoffs")
    lists = columns_at(cutoffs) if cutoffs else _USUAL_COLUMNS
    columns = dict.fromkeys((LIST_METRIC, "+-", "behind", "behind +-", *lists, "rmse", "mae", "seconds"))
    validation = {
        model: row | {"seconds": f"{row['seconds']:.1f}"} for model, row in found.validation.items()
    }
    print(
        f"\n{name}, validation data, {found.n_candidates:,} candidates; +- is a standard error over users, "
        "and a paired one for how far a row is behind the first",
        table(validation, columns).to_string(),
        basis(found.validation[found.best]),
        "\nTest data:",
        table(found.test, columns).to_string(),
        basis(found.test[found.best]),
        "",
        sep="\n",
    )


def run(call: Call) -> None:
    """Print the comparison, and the command that ships its winner."""
    options = call[CompareOptions]
    models = contenders(options.models, options.seed, options.include_seen)
    data = read_own(call)
    task = load_task(call, data and in_shared_order(data, models.values()), "ratings", options.include_seen)
    file = new_folder(options.output_dir, "compare", ("compare.json",)) / "compare.json"
    cutoffs = call[MeasureOptions].cutoffs
    found = compare_on(task, models, options.seed, options.include_seen, cutoffs, progress=True)
    for name, reason in found.skipped.items():
        say(f"skipped {name}: {reason}")
    tables = {"validation": found.validation, "best": found.best, "test": found.test}
    write_json(file, tables | {"skipped": found.skipped, "split": split_json(task)})

    _print_tables(call, task.name, found)
    close = " and ".join(found.within_noise())
    print(
        f"For top-10 lists, ship {found.best}."
        + (f" Its lead over {close} is within noise." if close else "")
    )
    if for_ratings := found.best_for_ratings():
        print(f"For predicted ratings, ship {for_ratings}.")
    if found.best in MODELS:
        flags = [f"--{name}={flag_text(value)}" for name, value in data_flags(call).items()]
        flags += ["--include_seen"] * options.include_seen
        print(f"  {shlex.join(['tfrec', found.best, *flags, '--preset=auto', '--export_dir=serving/model'])}")
    say(f"Wrote {file}")
