"""`python -m tests.worker FILE` saves losses and gradients, on the workers that TF_CONFIG names."""

import sys

import numpy as np
import tensorflow as tf

import tfrec
from tests.autoencoders import Rig
from tests.support import QUICK, events
from tfrec.optimizers.variables import flatten
from tfrec.recipes.caser.training import new_trainer
from tfrec.training.cluster import from_environment


def losses_and_gradients():
    cluster, data, found = from_environment(), tfrec.read_interactions(events()), {}
    for model in (
        tfrec.GLocalK(preset="official", n_hid=8, n_conv=2),
        tfrec.AutoRec(preset="official", hidden=8),
    ):
        rig = Rig(model, data, cluster)
        for stage, objective in zip(rig.stages, rig.objectives, strict=True):
            point = objective(flatten(rig.network.trainable_variables))
            found |= {f"{stage.name} loss": point.loss, f"{stage.name} gradient": point.gradient}
            found[f"{stage.name} predictions"] = rig.predictions(point)
    for label, settings in {
        "sigmoid": {"loss": "sigmoid"},
        "softmax": {"loss": "softmax", "embedding_updates": "lazy"},
        "causal": {},
    }.items():
        config = tfrec.Caser(**QUICK["caser"], **settings).config
        trainer = new_trainer(data.take(data.time_order()), 5, config, cluster)
        batch = {name: tf.constant(array[0]) for name, array in next(trainer.batches.epoch(0))[1].items()}
        masks = trainer.batches.masks(0, trainer.network)
        value, gradients, _ = cluster.compile(
            lambda *inputs, trainer=trainer: cluster.run(trainer.gradients, *inputs)
        )(batch, masks)
        found |= {f"{label} loss": value, f"{label} gradient": flatten(tf.nest.flatten(gradients))}
        found[f"{label} epoch"] = trainer.epoch(0)["loss"]
    return found


if __name__ == "__main__":
    np.savez(sys.argv[1], **losses_and_gradients())
