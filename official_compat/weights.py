"""Fitted tfrec models from the weights that the authors' programs wrote."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse

from tfrec.base.training_data import TrainingData
from tfrec.base.weights import load_weights
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions
from tfrec.data.scale import STARS
from tfrec.data.windows import Windows
from tfrec.errors import InputError
from tfrec.models.caser.network import CaserNetwork
from tfrec.recipes.caser.model import Caser
from tfrec.recipes.glocalk.model import GLocalK, GLocalKMember


class _Weights(dict[str, np.ndarray]):
    def __init__(self, weights: Mapping[str, Any]) -> None:
        super().__init__(
            {name.removesuffix(":0"): np.asarray(value, np.float32) for name, value in weights.items()}
        )
        for name, value in self.items():
            if not np.isfinite(value).all():
                raise InputError(f"the weight {name!r} is not finite")

    def __missing__(self, name: str) -> np.ndarray:
        raise InputError(f"the weights have no {name!r}, only {', '.join(self)}")


def _checkpoint(prefix: str | os.PathLike) -> dict[str, np.ndarray]:
    try:
        reader = tf.train.load_checkpoint(os.fspath(prefix))
        return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
    except (tf.errors.OpError, ValueError, IndexError) as error:
        raise InputError(f"cannot read the checkpoint {prefix}: {error}") from None


def import_glocalk(
    weights: Mapping[str, Any] | str | os.PathLike, train: Any, dot_scale: float = 1.0
) -> GLocalK:
    """From a TensorFlow 1 checkpoint prefix or a mapping of variable name to array.

    `train` is the items x users matrix, with 0 for missing. Its indices become the ids.
    """
    found = _Weights(weights if isinstance(weights, Mapping) else _checkpoint(weights))
    ratings = sparse.coo_array(train)
    ratings.eliminate_zeros()
    items, users = (Ids(np.arange(size)) for size in ratings.shape)
    columns = ratings.col.astype(np.int32), ratings.row.astype(np.int32), ratings.data.astype(np.float64)
    fine_tuning: dict[str, Any] = {"epoch_f": 0}
    if "conv_kernel" in found:
        fine_tuning = {"gk_size": math.isqrt(found["conv_kernel"].shape[1])}
    model = GLocalK(
        preset="official",
        rank_by="rating",
        n_hid=found["0/W"].shape[1],
        n_dim=found["0/u"].shape[2],
        n_layers=sum(name.endswith("/W") for name in found) - 1,
        dot_scale=dot_scale,
        **fine_tuning,
    )
    model.training_data = TrainingData.of(Interactions(users, items, *columns, feedback="ratings"), STARS)
    return model.with_network(load_weights(GLocalKMember(model.config).new_network(model.seen), found))


def import_caser(
    weights: Mapping[str, Any], train: Data | np.ndarray, ac_conv: str = "relu", ac_fc: str = "relu"
) -> Caser:
    """From a mapping of PyTorch name to array, and the training events in file order."""
    found = _Weights(weights)
    table = pd.DataFrame(train) if isinstance(train, np.ndarray | list) else train
    events = (
        read_interactions(table, feedback="clicks").as_clicks().replace(time=None).in_row_order().compacted()
    )
    # The original numbers users from 0 and items from 1, as they first appear.
    user_rows = np.argsort(pd.unique(events.user))
    item_rows = np.append(0, np.argsort(pd.unique(events.item)) + 1)
    nv, _, L, _ = found["conv_v.weight"].shape
    filters = [found[f"conv_h.{height}.weight"][:, 0].transpose(1, 2, 0) for height in range(L)]
    ours = {
        "conv_v/kernel": found["conv_v.weight"].reshape(nv, L),
        "conv_v/bias": found["conv_v.bias"],
        "conv_h/kernel": np.concatenate(filters),
        "conv_h/bias": np.stack([found[f"conv_h.{height}.bias"] for height in range(L)]),
        "fc1/kernel": found["fc1.weight"].T,
        "fc1/bias": found["fc1.bias"],
    }
    for name in ("user_embeddings", "item_embeddings", "W2", "b2"):
        rows, table = user_rows if name == "user_embeddings" else item_rows, found[f"{name}.weight"]
        if len(table) != len(rows):
            raise InputError(f"{name} has {len(table)} rows, but this training data needs {len(rows)}")
        ours[name] = table[rows]
    _, d, nh = filters[0].shape
    model = Caser(preset="official", L=L, d=d, nv=nv, nh=nh, ac_conv=ac_conv, ac_fc=ac_fc)
    model.training_data = TrainingData.of(events)
    model.arrays = {"last_sequences": Windows(events.take(events.time_order()), L, 1).last_sequences()}
    return model.with_network(load_weights(CaserNetwork.of(model.config, *events.shape), ours))
