"""AutoRec's one stage."""

from tfrec.models.autoencoder.training import Stage
from tfrec.models.autorec.config import AutoRecSettings


def stages(settings: AutoRecSettings) -> list[Stage]:
    """One run of the minimiser over all ratings."""
    return [Stage("training", settings.max_iter, settings.epoch_iter)]
