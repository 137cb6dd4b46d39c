"""The epoch loop of every model: progress, learning curves, early stopping and checkpoints."""

import dataclasses
import hashlib
import time
from pathlib import Path
from typing import Any, Protocol, Self

from tqdm import tqdm

from tfrec.data.interactions import Interactions
from tfrec.errors import InputError
from tfrec.forks import refuse_forked_child
from tfrec.storage import DAMAGE, expanded, prefixed, read_state, under, write_state
from tfrec.training.cluster import Cluster, from_environment

Curve = list[dict[str, float]]


class Trainer(Protocol):
    """Something that trains an epoch at a time."""

    def epoch(self, number: int) -> dict[str, float]:
        """Train epoch `number`, from 0, and return its figures."""

    def is_done(self, curve: Curve) -> bool:
        """Whether to stop early."""

    def state(self) -> dict[str, Any]:
        """All that the next epoch depends on, as arrays and JSON values."""

    def restore(self, state: dict[str, Any]) -> None:
        """The inverse of `state`."""


def _restore(trainer: Trainer, checkpoint: Path) -> Curve:
    """Put `trainer` where `checkpoint` left it, and return the figures of the epochs until then."""
    try:
        saved = read_state(checkpoint)
    except DAMAGE as error:
        raise InputError(
            f"cannot read the checkpoint {checkpoint} ({error}); delete it to train that stage from its start"
        ) from None
    trainer.restore(under("trainer", saved))
    return saved["curve"]


@dataclasses.dataclass(frozen=True)
class Monitor:
    """How a `fit` is observed. Nothing here changes the model that comes out.

    `watch` is scored after each epoch for the learning curves alone. With a `checkpoints` folder, a fit of
    the same data and settings goes on from where an earlier one was stopped. Any other fit starts afresh,
    and leaves those checkpoints alone.
    """

    progress: bool = False
    watch: Interactions | None = None
    checkpoints: str | Path | None = None
    checkpoint_seconds: float = 60.0
    cluster: Cluster = dataclasses.field(default_factory=from_environment)
    name: str = ""
    curves: dict[str, Curve] = dataclasses.field(default_factory=dict)

    def for_fit(self, identity: str) -> Self:
        """For one fit: no curves yet, and only the checkpoints of fits with the same `identity`.

        Args:
            identity: Text that changes whenever the data, the settings or the choices do.
        """
        refuse_forked_child()
        if not self.checkpoints:
            return dataclasses.replace(self, curves={})
        digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
        return dataclasses.replace(self, curves={}, checkpoints=Path(self.checkpoints) / digest)

    def within(self, name: str, **changes: Any) -> Self:
        """For a part of the work, whose curves and checkpoints go under `name`."""
        return dataclasses.replace(self, name=f"{self.name} {name}".strip(), **changes)

    def bar(self, name: str, total: int | None, initial: int = 0, unit: str = "epoch") -> tqdm:
        """A progress bar on standard error, if one was asked for."""
        shown = self.progress and self.cluster.is_chief
        label = f"{self.name} {name}".strip()
        return tqdm(desc=label, total=total, initial=initial, unit=unit, disable=not shown, mininterval=1)

    def train(self, name: str, trainer: Trainer, epochs: int) -> Curve:
        """Run up to `epochs` epochs, and return their figures."""
        label = f"{self.name} {name}".strip()
        file = expanded(self.checkpoints) / f"{label.replace(' ', '_')}.npz" if self.checkpoints else None
        curve = _restore(trainer, file) if file and file.exists() else []
        started = saved_at = time.monotonic()
        with self.cluster.guard(), self.bar(name, epochs, len(curve)) as bar:
            self.cluster.require_same(
                len(curve), "the workers do not see the same checkpoints; share the run folder"
            )
            finished = len(curve) >= epochs or bool(curve and trainer.is_done(curve))
            while not finished:
                before = time.monotonic()
                curve.append(trainer.epoch(len(curve)) | {"seconds": time.monotonic() - before})
                finished = len(curve) >= epochs or trainer.is_done(curve)
                bar.set_postfix_str(f"loss {curve[-1]['loss']:.6g}", refresh=False)
                bar.update()
                is_due = time.monotonic() - (started if finished else saved_at) >= self.checkpoint_seconds
                if file and is_due and self.cluster.is_chief:
                    write_state(file, {"curve": curve} | prefixed("trainer", trainer.state()))
                    saved_at = time.monotonic()
            bar.total = len(curve)
        self.curves[label] = curve
        return curve
