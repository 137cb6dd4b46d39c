"""AutoRec's settings."""

import dataclasses

from tfrec.config import setting
from tfrec.models.autoencoder.config import AutoencoderSettings, optimizer_setting

_ACTIVATIONS = ("sigmoid", "identity")


@dataclasses.dataclass(frozen=True, kw_only=True)
class AutoRecSettings(AutoencoderSettings):
    """What the paper and its code let one choose."""

    optimizer: str = optimizer_setting("rprop")
    hidden: tuple[int, ...] = setting(
        (500,), "Units in each hidden layer; the deep form is 500,250,500.", low=1, search=(100, 250, 500)
    )
    hidden_activation: str = setting("sigmoid", "The paper's g.", choices=_ACTIVATIONS)
    output_activation: str = setting(
        "identity", "The paper's f. A sigmoid is stretched over the rating scale.", choices=_ACTIVATIONS
    )
    lamda: float | None = setting(
        None,
        "The weight of the sum of squared weights, in the authors' spelling. Unset: scaled to the data.",
        low=0,
    )
    max_iter: int = setting(300, "Iterations.", low=1)
    epoch_iter: int = setting(
        10, "Iterations between two looks at the error. scipy and tfp restart at each.", low=1
    )
