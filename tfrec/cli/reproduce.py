"""`tfrec reproduce`: run one of the papers' experiments."""

from tfrec.cli import plots
from tfrec.cli.folder import new_folder
from tfrec.cli.parsing import Call
from tfrec.cli.rows import write_rows
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import ReproduceOptions
from tfrec.workflows.experiments import EXPERIMENTS
from tfrec.workflows.reproduction import metric_of, outcomes, summary


def run(call: Call) -> None:
    """Print the table, and write it and its plot."""
    options, experiment = call[ReproduceOptions], EXPERIMENTS[call.subject]
    folder = new_folder(options.output_dir, call.subject, ("table.csv", "plot.png"))
    metric, repeats = metric_of(experiment), options.repeats or experiment.repeats
    found = []
    for outcome in outcomes(experiment, options.dataset, repeats, options.data_dir, progress=True):
        say(f"{outcome.row}, seed {outcome.seed}: {metric} {outcome.value:.4f}")
        found.append(outcome)
    results = summary(experiment, options.dataset, found)
    title = f"{experiment.title}: {options.dataset}{' (generated data)' * (options.dataset == 'demo')}"
    write_rows([results.reset_index()], folder / "table.csv")
    plots.sweep(results, metric, title).savefig(folder / "plot.png", dpi=110)
    shown = results.assign(seconds=results["seconds"].map("{:.1f}".format))
    print(f"\n{title}, test set, mean of {repeats}", table(shown.to_dict("index")).to_string(), sep="\n")
    say(f"Wrote {folder}: table.csv, plot.png")
