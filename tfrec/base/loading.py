"""From a saved folder to a fitted model."""

import os
from pathlib import Path

import pandas as pd

from tfrec.base import registry, saving
from tfrec.base.model import Model
from tfrec.base.training_data import TrainingData
from tfrec.errors import InputError
from tfrec.storage import DAMAGE, under


def load(path: str | os.PathLike) -> Model:
    """Read what `Model.save` wrote, or the model in a run's folder."""
    folder = saving.find(Path(path))
    try:
        description, state = saving.read(folder)
        config, model_class = description["config"], registry.model_class(description["model"])
        model: Model = model_class(**{name: config[name] for name in description["settings"]})
        model.config, model.choices = model_class.config_class.create(config), description["choices"]
        model.training_data, model.arrays = TrainingData.from_state(state), under("arrays", state)
        model.titles, model.groups = (
            None if state[name] is None else pd.Series(state[name], dtype=object)
            for name in ("titles", "groups")
        )
        model.curves = state["curves"]
    except DAMAGE as error:
        raise InputError(f"cannot load the model in {folder}: {type(error).__name__}: {error}") from None
    return model
