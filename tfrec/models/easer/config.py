"""EASER's settings."""

import dataclasses

from tfrec.config import Settings, setting
from tfrec.errors import InputError


@dataclasses.dataclass(frozen=True, kw_only=True)
class EASERSettings(Settings):
    """What the two papers let one choose."""

    lambda_b: float | None = setting(
        None,
        "The weight of |B|^2. Unset: chosen on validation data.",
        above=0,
        search=(10, 30, 100, 200, 350, 500, 1000, 3000),
    )
    n_pairs: int = setting(
        0,
        "How many of the most frequent item pairs get weights. 0 is plain EASE.",
        low=0,
        search=(0, 100, 500),
    )
    threshold: float | None = setting(
        None, "In place of n_pairs: take the pairs that more users than this share.", low=0
    )
    lambda_c: float = setting(5000.0, "The weight of |C|^2, on the pairs.", low=0, search=(500, 5000))
    rho: float = setting(100000.0, "ADMM's penalty.", above=0)
    iterations: int = setting(40, "ADMM iterations.", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_pairs and self.threshold is not None:
            raise InputError("give --n_pairs or --threshold, not both")
