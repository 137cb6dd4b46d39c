"""Driving GLocal-K's and AutoRec's own training code from recorded weights."""

import numpy as np

from tfrec.base.rating import ratings_in
from tfrec.base.weights import load_weights, weights_of
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.scale import STARS
from tfrec.optimizers.variables import assign, flatten
from tfrec.recipes.autoencoder.selection import Record, SelectiveTrainer
from tfrec.training.cluster import Cluster


def ratings_of(matrix):
    """The events of an items x users matrix."""
    item, user = (index.astype(np.int32) for index in np.nonzero(matrix))
    items, users = (Ids(np.arange(size)) for size in matrix.shape)
    return Interactions(users, items, user, item, matrix[item, user].astype(float), feedback="ratings")


class Rig:
    def __init__(self, model, train, cluster=None):
        ratings, self.member = ratings_in(train, STARS), model.member_class(model.config)
        self.problem = self.member.problem(ratings, None, cluster or Cluster())
        self.network, self.stages = self.member.new_network(ratings), self.member.stages()
        self.objectives = [self.problem.objective(self.network, stage.arguments) for stage in self.stages]

    def vector(self, weights):
        return flatten(load_weights(self.network, weights).trainable_variables)

    def named(self, vector):
        assign(self.network.trainable_variables, vector)
        return weights_of(self.network)

    def trainer(self, stage, x):
        return SelectiveTrainer(
            self.stages[stage], self.objectives[stage], x, self.member.config, None, Record()
        )

    def predictions(self, point):
        factors = self.member.factors(self.problem, point.extra, None)
        return factors.item @ factors.user.T + factors.user_bias
