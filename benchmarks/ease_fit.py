"""One EASE fit by one library, in a process of its own: `python ease_fit.py LIBRARY MATRIX.npz`.

`ease.py` runs this, for the peers under their own interpreter. Each library gets its own input format
before the clock starts.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

LAMBDA = 500.0


def _frame(matrix: Any) -> pd.DataFrame:
    users, items = matrix.nonzero()
    return pd.DataFrame({"user_id": users, "item_id": items, "rating": 1.0})


def tfrec(matrix: Any) -> Callable[[], Any]:
    from tfrec import EASER, Interactions

    data = Interactions.of(*matrix.nonzero())
    return lambda: EASER(lambda_b=LAMBDA, neighbours=0).fit(data)


def irspack(matrix: Any) -> Callable[[], Any]:
    from irspack import DenseSLIMRecommender

    return lambda: DenseSLIMRecommender(matrix, reg=LAMBDA).learn()


def lenskit(matrix: Any) -> Callable[[], Any]:
    from lenskit.data import from_interactions_df
    from lenskit.knn import EASEScorer

    data = from_interactions_df(_frame(matrix))
    return lambda: EASEScorer(regularization=LAMBDA).train(data)


def cornac(matrix: Any) -> Callable[[], Any]:
    from cornac.data import Dataset
    from cornac.models import EASE

    data = Dataset.from_uir(list(_frame(matrix).itertuples(index=False)))
    return lambda: EASE(lamb=LAMBDA, posB=False, verbose=False).fit(data)


def _peak_mb() -> float:
    """Linux only. `getrusage` would start from the parent's peak."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    prepare = globals()[sys.argv[1]]
    # A small fit first, so that start-up (imports, thread pools, compiled kernels) is counted for nobody.
    for shape in ((300, 200), (100, 200)):
        prepare(sparse.csr_matrix(sparse.random(*shape, density=0.2, random_state=0) > 0, dtype="float32"))()
    fit = prepare(sparse.csr_matrix(sparse.load_npz(sys.argv[2])))
    before, start = _peak_mb(), time.perf_counter()
    fit()
    print(json.dumps({"seconds": time.perf_counter() - start, "added_mb": _peak_mb() - before}))
