"""GLocal-K's settings, under the notebook's names."""

import dataclasses
from collections.abc import Callable

from tfrec.config import setting
from tfrec.models.autoencoder.config import AutoencoderSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class GLocalKSettings(AutoencoderSettings):
    """What the paper and its notebook let one choose."""

    n_hid: int = setting(500, "Units in each hidden layer.", low=1, search=(100, 250, 500))
    n_dim: int = setting(5, "Dimensions of the local kernel's positions.", low=1)
    n_layers: int = setting(2, "Hidden layers.", low=1, search=(1, 2))
    kernel: str | Callable | None = setting(
        None, "Another local kernel than the paper's: a function of u and v, or its name in Keras's registry."
    )
    gk_size: int = setting(3, "Height and width of the global kernel.", low=1)
    n_conv: int = setting(1, "Global convolutions, each with its own kernel, applied in turn.", low=1)
    lambda_2: float | None = setting(None, "The weight of 1/2 |W|^2. Unset: scaled to the data.", low=0)
    lambda_s: float | None = setting(
        None, "The weight of 1/2 |K|^2. Unset: 0.0003 times that of W.", low=0, search=(0.002, 0.006, 0.018)
    )
    iter_p: int = setting(5, "Iterations in an epoch of pre-training.", low=1)
    iter_f: int = setting(5, "Iterations in an epoch of fine-tuning.", low=1)
    epoch_p: int = setting(30, "Epochs of pre-training.", low=0)
    epoch_f: int = setting(60, "Epochs of fine-tuning. 0 is SparseFC.", low=0)
    dot_scale: float = setting(1.0, "Scales the global kernel.", above=0)
