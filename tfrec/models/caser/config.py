"""Caser's settings, under the names in its authors' code."""

import dataclasses

from tfrec.config import Settings, setting
from tfrec.errors import InputError

ACTIVATIONS = {"relu": "relu", "iden": "linear", "tanh": "tanh", "sigm": "sigmoid"}


@dataclasses.dataclass(frozen=True, kw_only=True)
class CaserSettings(Settings):
    """What the paper and its code let one choose."""

    L: int = setting(5, "Items in a window's input.", low=1, search=(3, 5, 8))
    T: int = setting(3, "Items in a window's targets.", low=1, search=(1, 3, 5))
    d: int = setting(50, "Size of the embeddings.", low=1, search=(32, 50, 100))
    nv: int = setting(4, "Vertical filters. 0 removes that part.", low=0)
    nh: int = setting(16, "Horizontal filters of each height. 0 removes that part.", low=0)
    use_user: bool = setting(True, "Whether the user has an embedding.")
    drop: float = setting(0.5, "The dropout rate.", low=0, below=1, search=(0.2, 0.35, 0.5))
    ac_conv: str = setting("relu", "Activation of the horizontal filters.", choices=tuple(ACTIVATIONS))
    ac_fc: str = setting("relu", "Activation of the dense layer.", choices=tuple(ACTIVATIONS))
    n_iter: int = setting(50, "Epochs; with validation, the most.", low=1)
    batch_size: int = setting(512, "Windows in a step.", low=1)
    learning_rate: float = setting(0.001, "Adam's step size.", above=0, search=(0.001, 0.002, 0.004))
    l2: float = setting(1e-6, "Times each weight, added to its gradient.", low=0, search=(1e-6, 1e-5, 3e-5))
    neg_samples: int = setting(3, "Negatives for the sigmoid loss.", low=1)
    negatives_per: str = setting(
        "window", "window, as the authors' code, or target, as their paper.", choices=("window", "target")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.nv or self.nh or self.use_user):
            raise InputError("--nv=0, --nh=0 and --nouse_user leave no model; keep one part")
