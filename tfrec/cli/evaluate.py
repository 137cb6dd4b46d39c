"""`tfrec evaluate`: score a saved model on later events."""

from tfrec.base.loading import load
from tfrec.cli.parsing import Call
from tfrec.cli.rows import write_rows
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import EvaluateOptions, MeasureOptions, SampleOptions
from tfrec.data.options import ReadOptions
from tfrec.evaluation.evaluate import exam_for, measure
from tfrec.evaluation.exam import read_beside
from tfrec.workflows.results import basis


def run(call: Call) -> None:
    """Print a row a metric."""
    options = call[EvaluateOptions]
    model = load(options.model_dir or "")
    test = read_beside(model, options.data or "", **call.given[ReadOptions])
    say(f"{options.data}: {test}", *test.notes, sep="\n  ")
    exam = exam_for(model, test, max_users=call[SampleOptions].max_test_users)
    found = measure(model, exam, cutoffs=call[MeasureOptions].cutoffs)
    columns = {"known users": found.of_known_users, "new users": found.of_new_users}
    rows = {
        metric: {label: figures.get(metric) for label, figures in columns.items() if figures}
        for metric in found.of_known_users
        if not metric.startswith("n_")
    }
    print(table(rows).to_string(), basis(found.metrics), sep="\n")
    if options.output:
        write_rows([found.per_user(test.users.values).reset_index()], options.output, (test.users.text,))
