"""Evaluating against recommending to everyone, on generated data: time, and the memory that it adds."""

from functools import partial
from typing import Any

import tfrec
from benchmarks.measuring import peak_gb, run_cases, timed
from tfrec.data.generated import generate

_REPEATS = 3


def both(name: str, shape: tuple[int, int], n_events: int, **settings: Any) -> dict[str, float]:
    """The best of a few turns each. Every test event is a target, so nearly everyone is ranked."""
    model = tfrec.MODELS[name].model_class()(**settings)
    parts = tfrec.split(generate(*shape, n_events).as_clicks())
    model.fit(parts.train)
    fitted = peak_gb()
    turns = [
        (timed(model.recommend)[0], timed(tfrec.evaluate, model, parts.test)[0]) for _ in range(_REPEATS)
    ]
    recommend, evaluate = map(min, zip(*turns, strict=True))
    return {
        "recommend s": recommend,
        "evaluate s": evaluate,
        "ratio": evaluate / recommend,
        "peak GB after the fit": fitted,
        "peak GB": peak_gb(),
        "users x items GB": 4 * shape[0] * shape[1] / 1e9,
    }


if __name__ == "__main__":
    run_cases(
        {
            "easer": partial(both, "easer", (100_000, 8_000), 3 * 10**6, lambda_b=500, n_pairs=0),
            "caser": partial(both, "caser", (30_000, 100_000), 10**6, n_iter=1, validation=0, T=1),
        }
    )
