"""The commands, and the groups of flags that each takes."""

from tfrec.base.registry import MODELS
from tfrec.cli import options, training_options
from tfrec.cli.parsing import Command
from tfrec.data.options import ReadOptions
from tfrec.workflows.experiments import EXPERIMENTS

_DATA = (training_options.DataOptions, ReadOptions)
_MEASURING = (training_options.MeasureOptions, training_options.SampleOptions)
_TRAINING = (*_DATA, *_MEASURING, training_options.RunOptions)
_FIXED = {
    "recommend": Command("use:recommend", "List the best items for users.", (options.RecommendOptions,)),
    "similar": Command("use:similar", "List the items most like given ones.", (options.SimilarOptions,)),
    "predict": Command("use:predict", "Score pairs of user and item.", (options.PredictOptions, ReadOptions)),
    "evaluate": Command(
        "evaluate:run",
        "Score a saved model on later events.",
        (training_options.EvaluateOptions, ReadOptions, *_MEASURING),
    ),
    "export": Command("use:export", "Publish a saved model for TF Serving.", (options.ExportOptions,)),
    "compare": Command(
        "compare:run",
        "Rank every model that suits the data.",
        (training_options.CompareOptions, *_DATA, training_options.MeasureOptions),
    ),
    "reproduce": Command(
        "reproduce:run",
        "Run one of the papers' experiments.",
        (training_options.ReproduceOptions,),
        subjects=tuple(EXPERIMENTS),
    ),
}


def names() -> list[str]:
    """All commands. Each registered model is one."""
    return [*MODELS, *_FIXED, "tune"]


def command(name: str) -> Command:
    """One of `names`. Only now is a model's config imported."""
    if name in _FIXED:
        return _FIXED[name]
    if name == "tune":
        summary = "Search a model's settings on validation data."
        return Command("tune:run", summary, (training_options.TuneOptions, *_DATA), tuple(MODELS))
    config_class = MODELS[name].config_class()
    return Command("train:run", config_class.__doc__, (config_class, *_TRAINING))
