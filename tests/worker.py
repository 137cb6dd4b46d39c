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
    for loss, updates in (("sigmoid", "dense"), ("softmax", "lazy")):
        model = tfrec.Caser(**QUICK["caser"], loss=loss, embedding_updates=updates)
        trainer = new_trainer(data, model.config, cluster)
        batch = {name: tf.constant(array[0]) for name, array in next(trainer.batches.epoch(0))[1].items()}
        value, gradients, _ = cluster.compile(
            lambda batch, trainer=trainer: cluster.run(trainer.gradients, batch)
        )(batch)
        found |= {f"{loss} loss": value, f"{loss} gradient": flatten(tf.nest.flatten(gradients))}
        found[f"{loss} epoch"] = trainer.epoch(0)["loss"]
    return found


if __name__ == "__main__":
    np.savez(sys.argv[1], **losses_and_gradients())
