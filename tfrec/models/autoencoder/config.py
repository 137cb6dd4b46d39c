"""The settings that GLocal-K and AutoRec share."""

import dataclasses

from tfrec.config import ModelConfig, setting
from tfrec.optimizers import MINIMIZERS

OPTIMIZER_HELP = (
    "lbfgs (native, takes SciPy's steps), scipy (L-BFGS-B), tfp (TensorFlow Probability) or rprop."
)
OPTIMIZERS = tuple(MINIMIZERS)


@dataclasses.dataclass(frozen=True, kw_only=True)
class AutoencoderConfig(ModelConfig):
    """The defaults are the papers' way; the presets turn the rest on."""

    optimizer: str = setting("lbfgs", OPTIMIZER_HELP, choices=OPTIMIZERS)
    corrections: int = setting(
        10, "How many steps L-BFGS remembers. Each costs two copies of the weights.", low=1
    )
    centre: bool = setting(
        False,
        "Learn what user and item biases leave over, with a centred sigmoid and penalised output biases.",
    )
    two_channels: bool = setting(
        False, "Feed each rating as two inputs: how far it is above 1 star and below 5."
    )
    lambda_scale: float = setting(
        1.0, "Multiplies the weight penalty.", above=0, search=(0.5, 0.7, 1.0, 1.4, 2.0)
    )
    n_members: int = setting(1, "How many networks from different starts are averaged.", low=1)
    n_opposite: int = setting(0, "How many networks with users and items exchanged are blended in.", low=0)
    validation: float = setting(
        0.0,
        "The share of the training ratings on which a trial run chooses the epochs and the blend; 0 for none.",
        low=0,
        high=0.5,
    )
    patience: int = setting(4, "The trial run stops after this many epochs without a gain.", low=1)
    min_support: int | None = setting(
        None, "The fewest ratings of a recommended item. Unset: half the mean, within 2 to 20.", low=1
    )
