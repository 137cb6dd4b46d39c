"""Driving GLocal-K's and AutoRec's own training code from recorded weights."""

import numpy as np

from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.scale import Scale
from tfrec.models.autoencoder.problem import assign, flatten
from tfrec.models.autoencoder.trainer import StageTrainer


def ratings_of(matrix):
    """The events of an items x users matrix."""
    item, user = (index.astype(np.int32) for index in np.nonzero(matrix))
    items, users = (Ids(np.arange(size)) for size in matrix.shape)
    return Interactions(users, items, user, item, matrix[item, user].astype(float), feedback="ratings")


class Rig:
    def __init__(self, model, train, cluster=None):
        model.know(train, Scale(1.0, 5.0))
        self.model, self.problem = model, model.problem(model.seen, None, cluster)
        self.network = model.built_network(self.problem.shape, len(train))
        self.stages = model.stages(self.network, self.problem)
        self.objectives = [self.problem.objective(self.network, stage.encoder()) for stage in self.stages]

    def vector(self, weights):
        for name, weight in self.network.named_weights().items():
            weight.assign(weights[name])
        return flatten(self.network.trainable_variables)

    def named(self, vector):
        assign(self.network, vector)
        return {name: weight.numpy() for name, weight in self.network.named_weights().items()}

    def trainer(self, stage, x):
        return StageTrainer(self.stages[stage], self.objectives[stage], x, self.model.config)

    def predictions(self, point):
        factors = self.problem.factors(point.extra)
        return factors.item @ factors.user.T + factors.user_bias
