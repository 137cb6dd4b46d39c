"""The loss of GLocal-K and AutoRec."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.models.autoencoder.network import Autoencoder
from tfrec.optimizers.base import Objective
from tfrec.optimizers.variables import loss_and_gradient
from tfrec.sparse.matrix import SparseMatrix
from tfrec.sparse.share import Share, own_rows
from tfrec.training.cluster import Cluster

_RATINGS_A_ROW = 50  # what a row costs a worker beside its ratings


class Reconstruction(NamedTuple):
    """A network's output before its activation is [codes, 1] [rows, h + 1] . decoder [columns, h + 1]."""

    codes: tf.Tensor
    decoder: tf.Tensor


@dataclasses.dataclass
class Problem:
    """A rating matrix to reconstruct. In the papers, `inputs` and `targets` are both that matrix."""

    inputs: SparseMatrix
    targets: SparseMatrix
    cluster: Cluster
    share: Share | None

    @classmethod
    def of(cls, inputs: sparse.csr_array, targets: sparse.csr_array, cluster: Cluster) -> Problem:
        """Each of several workers takes some of the rows."""
        n_rows = targets.shape[0]
        rows = cluster.share(targets.indptr + _RATINGS_A_ROW * np.arange(n_rows + 1))
        share = Share(rows, n_rows, cluster.sum) if cluster.size > 1 else None
        wanted = SparseMatrix.of(targets)
        return cls(wanted if inputs is targets else SparseMatrix.of(inputs), wanted, cluster, share)

    def loss(self, network: Autoencoder, arguments: Mapping[str, Any]) -> tuple[tf.Tensor, Reconstruction]:
        """1/2 |M * (R - network(R))|^2 plus the layers' penalties, where M marks the observed ratings.

        This is equation 2 of Sedhain et al. (2015), with half the error as in both papers' code. The
        network's output is worked out only where M is 1. `arguments` go to the network's `call`.
        """
        output = network(self.inputs, factored=True, share=self.share, **arguments)
        observed = own_rows(self.targets, self.share)
        error = tf.nn.l2_loss(output.at(observed.pattern) - observed.values)
        penalty = tf.add_n(network.losses) / self.cluster.size
        return error + penalty, Reconstruction(output.codes, output.decoder)

    def objective(self, network: Autoencoder, arguments: Mapping[str, Any]) -> Objective:
        """The loss as a function of the flat weights. Each point's `extra` is its `Reconstruction`."""
        variables = network.trainable_variables

        def evaluate(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, Reconstruction]:
            loss, gradient, output = loss_and_gradient(lambda: self.loss(network, arguments), variables, x)
            return *self.cluster.sum([loss, gradient]), output

        graph: Any = self.cluster.compile(lambda x: self.cluster.run(evaluate, x))
        size = sum(int(np.prod(variable.shape)) for variable in variables)
        return Objective(graph.get_concrete_function(tf.TensorSpec([size])))

    def all_codes(self, output: Reconstruction) -> np.ndarray:
        """The codes of every row, from each worker's own."""
        if self.share is None:
            return np.asarray(output.codes)
        codes = np.zeros((self.share.n_rows, output.codes.shape[1]), np.float32)
        codes[self.share.rows] = output.codes
        return self.cluster.total(codes)
