"""The commands, and the groups of flags that each takes."""

from tfrec.base.registry import MODELS
from tfrec.cli import options, training_options
from tfrec.cli.parsing import Command
from tfrec.data.options import ReadOptions
from tfrec.workflows.experiments import EXPERIMENTS

_DATA = (training_options.DataOptions, ReadOptions)
_TRAINING = (*_DATA, training_options.MeasureOptions, training_options.RunOptions)
COMMANDS = {
    **{
        name: Command("train:run", entry.config_class().__doc__, (entry.config_class(), *_TRAINING))
        for name, entry in MODELS.items()
    },
    "recommend": Command("use:recommend", "List the best items for users.", (options.RecommendOptions,)),
    "predict": Command("use:predict", "Score pairs of user and item.", (options.PredictOptions, ReadOptions)),
    "evaluate": Command(
        "evaluate:run",
        "Score a saved model on later events.",
        (training_options.EvaluateOptions, ReadOptions, training_options.MeasureOptions),
    ),
    "export": Command("use:export", "Publish a saved model for TF Serving.", (options.ExportOptions,)),
    "compare": Command(
        "compare:run",
        "Rank every model that suits the data.",
        (training_options.CompareOptions, *_DATA, training_options.MeasureOptions),
    ),
    "tune": Command(
        "tune:run",
        "Search a model's settings on validation data.",
        (training_options.TuneOptions, *_DATA),
        subjects=tuple(MODELS),
    ),
    "reproduce": Command(
        "reproduce:run",
        "Run one of the papers' experiments.",
        (training_options.ReproduceOptions,),
        subjects=tuple(EXPERIMENTS),
    ),
}
