"""A model outside tfrec, from training to an export: `python examples/fifth_model.py [FOLDER]`."""

import dataclasses
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from scipy import sparse

import tfrec
from tfrec.config import ModelConfig, setting
from tfrec.scoring.scorer import History, Scorer, take


@dataclasses.dataclass(frozen=True, kw_only=True)
class PureSVDConfig(ModelConfig):
    """PureSVD: each user's likes, projected on their leading singular vectors."""

    name = "puresvd"

    rank: int = setting(8, "The number of singular vectors.", low=1, search=(8, 16, 32, 64))


class PureSVDScorer(Scorer):
    """The scores are x V V', where x marks a user's likes."""

    may_be_blank = True  # a user with no like gets the popular items

    def __init__(self, likes: sparse.csr_array, V: np.ndarray) -> None:
        super().__init__()
        self.V = self.keep(V)
        self.users = self.keep(np.pad(likes @ V, [(0, 1), (0, 0)]))  # the last row is any unknown user

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return tf.matmul(take(self.users, users), self.V, transpose_b=True)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        liked = tf.cast(history.latest & (history.stars > 3.5), tf.float32)
        position = take(self.users, users) + tf.reduce_sum(
            take(self.V, history.items) * liked[..., None], axis=1
        )
        return tf.matmul(position, self.V, transpose_b=True)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(take(self.users, users) * take(self.V, items), axis=1)


@tfrec.register
class PureSVD(tfrec.Model):
    """Cremonesi, Koren and Turrin, RecSys 2010."""

    config_class = PureSVDConfig

    def _train(self, data: tfrec.Interactions, monitor: tfrec.Monitor) -> dict[str, np.ndarray]:
        likes = data.merged().likes().matrix()
        return {"V": sparse.linalg.svds(likes, self.config.rank, rng=self.config.seed)[2].T.copy()}

    def _scorer(self) -> Scorer:
        return PureSVDScorer(self.seen.likes().matrix(), self.arrays["V"])


def main(folder: str = "runs/puresvd") -> None:
    parts = tfrec.load_dataset("demo")
    PureSVD(rank=8).fit(parts.train).save(Path(folder, "model"))
    model = tfrec.load(folder)
    print(f"test NDCG@10 {tfrec.evaluate(model, parts.test)['ndcg@10']:.4f}")
    print(model.recommend([1], k=3))
    print(f"exported {model.export(Path(folder, 'serving'))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
