"""What validation data chooses for EASE. Only the penalty, the normalisation and the inputs need a solve."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy import sparse

from tfrec.data.recency import ages_and_counts, in_time_order
from tfrec.data.splits import Split
from tfrec.evaluation.validation import RankingValidation
from tfrec.recipes.easer.config import EASERConfig
from tfrec.recipes.easer.features import Histories, habits_of, most_popular
from tfrec.recipes.easer.recipe import Recipe, Weights, with_successions
from tfrec.recipes.search import climb
from tfrec.recipes.succession import successions
from tfrec.sparse import kernels
from tfrec.sparse.gram import gram

FIRST_LAMBDA = 150.0
_LAMBDAS = (2, 5, 12, 30, 70, 150, 300, 600, 1200, 2500, 5000, 12000, 30000)
_LADDERS = {
    "repeats": (0, 0.1, 0.3, 0.7, 2),
    "season": (0, 0.5, 1, 1.5),
    "recency": (0, 1 / 32, 1 / 8, 1 / 2, 2, 8),
    "succession": (0, 0.1, 0.3, 1, 3),
}
_NORMALISED = {"user_damping": 0.3, "count_penalty": 1.5}
# Quality is nearly flat along this ladder, so it stays at its usual best unless a gain is more than noise.
_COUNT_PENALTIES, _CLEAR_GAIN = (0.3, 0.7, 1.5, 3), 0.005
_INTERESTED = {"interest": 0.5, "dislike": 0.0}

_PLAIN_TRIAL_ITEMS = _PLAIN_TRIAL_USERS = 3000
_TRIAL_USERS = 10_000
_FEWEST_DENSE_ITEMS, _MOST_DENSE_ITEMS, _SPARSE_TRIAL_ITEMS = 2000, 4000, 50_000
# Of the events: what a dense trial's items must hold to stand for all, and what is enough.
_LEAST_SHARE, _AMPLE_SHARE = 0.8, 0.98
_TRIAL_NEIGHBOURS = 100


class Trials:
    """Measures recipes on validation data, with the weights of the `n_items` most popular items alone."""

    def __init__(
        self,
        part: Split,
        config: EASERConfig,
        n_items: int,
        n_neighbours: int,
        on_solve: Callable[[], object],
    ) -> None:
        self._train, self._n_neighbours, self._on_solve = in_time_order(part.train), n_neighbours, on_solve
        pairs, (ages, counts) = part.train.merged(), ages_and_counts(self._train)
        self._kept = most_popular(pairs.likes().matrix(), min(n_items, config.max_items or n_items))
        self._histories = Histories(pairs, ages, counts, self._kept, habits_of(pairs, counts))
        targets = part.test.merged().targets(pairs.scale)
        n_users = _PLAIN_TRIAL_USERS if config.preset == "official" else _TRIAL_USERS
        self.validation = RankingValidation(
            part.train, targets, config.seed, self._kept, config.include_seen, n_users
        )
        self._solved: dict[Recipe, Weights] = {}
        self._qualities: dict[Recipe, float] = {}
        self._metrics = ("ndcg@100",) if config.preset == "official" else ("ndcg@100", "ndcg@10")
        self._followed: tuple[object, sparse.csr_array] | None = None

    def quality(self, recipe: Recipe) -> float:
        """What the search maximises."""
        if recipe not in self._qualities:
            figures = self._figures(recipe)
            self._qualities[recipe] = sum(figures[name] for name in self._metrics)
        return self._qualities[recipe]

    def _weights(self, recipe: Recipe) -> Weights:
        """Only those of the best recipe so far are kept beside the latest."""
        if recipe not in self._solved:
            best = max(self._qualities, key=self._qualities.__getitem__, default=recipe).for_solve()
            self._solved = {key: B for key, B in self._solved.items() if key == best}
            self._solved[recipe] = recipe.solve(self._histories.inputs(recipe), self._n_neighbours)
            self._on_solve()
        return self._solved[recipe]

    def _successions(self, recipe: Recipe) -> sparse.csr_array:
        """They depend on the inputs alone and, under sparse weights, on which entries those have."""
        key = recipe.for_solve() if self._n_neighbours else (recipe.dislike, recipe.interest)
        if self._followed is None or self._followed[0] != key:
            inputs, B = recipe.inputs(self._train), self._weights(recipe.for_solve())
            self._followed = key, successions(self._train, inputs, self._kept, B)
        return self._followed[1]

    def _figures(self, recipe: Recipe) -> dict[str, float]:
        B = self._weights(recipe.for_solve())
        if recipe.succession:
            B = with_successions(B.copy(), self._successions(recipe), recipe.succession)
        features = self._histories.features(recipe)
        bonuses = self._histories.bonuses(recipe) if recipe.repeats else None
        seasons = recipe.seasons(self._train)[self._kept] if recipe.season else None

        def scores_of(users: np.ndarray) -> np.ndarray:
            rows = features[users]
            if isinstance(B, np.ndarray):
                parts = rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data
                scores = kernels.multiply(*parts, B)
            else:
                scores = gram(rows.T.tocsr(), B)
            if seasons is not None:
                scores *= seasons
            return scores if bonuses is None else scores + bonuses[users].toarray()

        return self.validation.measure(scores_of)


def _trials_for(part: Split, config: EASERConfig, on_solve: Callable[[], object]) -> Trials:
    """Dense on the most popular items where those stand for all, and else sparse."""
    if config.preset == "official" and not config.neighbours:
        return Trials(part, config, _PLAIN_TRIAL_ITEMS, 0, on_solve)
    n_neighbours = config.neighbours_for(len(part.train.items))
    counts = np.sort(np.bincount(part.train.item))[::-1][: config.max_items]
    shares = np.cumsum(counts) / counts.sum()
    if not n_neighbours and shares[:_MOST_DENSE_ITEMS][-1] >= _LEAST_SHARE:
        n_items = np.clip(np.searchsorted(shares, _AMPLE_SHARE), _FEWEST_DENSE_ITEMS, _MOST_DENSE_ITEMS)
        return Trials(part, config, int(n_items), 0, on_solve)
    return Trials(part, config, _SPARSE_TRIAL_ITEMS, n_neighbours or _TRIAL_NEIGHBOURS, on_solve)


def choose(
    start: Recipe,
    open_names: Collection[str],
    part: Split,
    config: EASERConfig,
    on_solve: Callable[[], object],
) -> Recipe:
    """`start`, with `lambda_b` and the values in `open_names` moved for as long as validation data gains."""
    trials = _trials_for(part, config, on_solve)
    if not len(trials.validation):
        return start

    def better(recipe: Recipe, **changes: float) -> Recipe:
        return max(recipe, recipe.changed(**changes), key=trials.quality)

    def climbed(recipe: Recipe, name: str, ladder: Sequence[float], least_gain: float = 0.0) -> Recipe:
        rungs = [recipe.changed(**{name: float(value)}) for value in ladder]
        first, numbers = rungs.index(recipe), range(len(rungs))
        return rungs[climb(lambda rung: trials.quality(rungs[rung]), first, numbers, least_gain)]

    def with_best_scoring(recipe: Recipe) -> Recipe:
        for name in (name for name in _LADDERS if name in open_names):
            recipe = climbed(recipe, name, _LADDERS[name])
        return recipe

    best = with_best_scoring(start)
    if _INTERESTED.keys() <= set(open_names):
        best = better(best, **_INTERESTED)
    best = climbed(best, "lambda_b", _LAMBDAS)
    if normalised := {name: value for name, value in _NORMALISED.items() if name in open_names}:
        # The penalty on counts takes over a part of lambda_b's work.
        lower = _LAMBDAS[max(_LAMBDAS.index(int(best.lambda_b)) - 1, 0)]
        best = better(best, **normalised, lambda_b=float(lower))
        if "count_penalty" in normalised and best.count_penalty:
            best = climbed(best, "count_penalty", _COUNT_PENALTIES, _CLEAR_GAIN)
        best = climbed(best, "lambda_b", _LAMBDAS)
    return with_best_scoring(best)
