"""GLocal-K's two stages."""

from tfrec.models.autoencoder.training import Stage
from tfrec.models.glocalk.config import GLocalKSettings


def stages(settings: GLocalKSettings) -> list[Stage]:
    """Pre-training, then fine-tuning. As in the notebook, each epoch is a fresh run of L-BFGS."""
    return [
        Stage(name, epochs * iterations, iterations, restart=True, arguments={"fine_tuning": fine_tuning})
        for name, epochs, iterations, fine_tuning in (
            ("pre-training", settings.epoch_p, settings.iter_p, False),
            ("fine-tuning", settings.epoch_f, settings.iter_f, True),
        )
    ]
