"""A measurement's figures, and their uncertainty."""

import dataclasses

import numpy as np
import pandas as pd

NEW_USERS = "new_users_"  # starts the keys of the figures on users whom the model does not know
CLEARLY = 2  # standard errors


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """`metrics`, and what they are made of: a row for each known user, each rating and each target.

    Users and items are positions in the test data's catalogues.
    """

    metrics: dict[str, float]
    by_user: pd.DataFrame
    by_rating: pd.DataFrame
    by_target: pd.DataFrame

    @property
    def of_known_users(self) -> dict[str, float]:
        """The main figures."""
        return {key: value for key, value in self.metrics.items() if not key.startswith(NEW_USERS)}

    @property
    def of_new_users(self) -> dict[str, float]:
        """The figures on unknown users, under their plain keys."""
        items = self.metrics.items()
        return {key.removeprefix(NEW_USERS): value for key, value in items if key.startswith(NEW_USERS)}

    def contributions(self, metric: str) -> pd.Series:
        """A value a user, whose mean moves as `metric` does. Their spread gives its standard error."""
        if metric in self.by_user:
            return self.by_user[metric]
        errors = self.by_rating["error"]
        mean = self.metrics[metric]
        # To first order, d rmse = d mse / (2 rmse).
        deviations = errors.abs() - mean if metric == "mae" else (errors**2 - mean**2) / (2 * mean or 1)
        sums = deviations.groupby(self.by_rating["user"]).sum()
        return mean + sums * len(sums) / len(errors)

    def standard_error(self, metric: str) -> float:
        """The uncertainty of `metric` over users."""
        return float(np.nan_to_num(self.contributions(metric).sem()))

    def advantage(self, other: Evaluation, metric: str) -> tuple[float, float]:
        """How much better this is than `other` on the same users, and the paired standard error of that."""
        sign = 1 if metric in self.by_user else -1
        gains = sign * (self.contributions(metric) - other.contributions(metric))
        return float(gains.mean()), float(np.nan_to_num(gains.sem()))

    def per_user(self, user_ids: pd.Index) -> pd.DataFrame:
        """A row for each user who has a target or, if nobody has one, for each who has a rating."""
        tables = []
        if len(self.by_user):
            tables.append(self.by_user.assign(n_targets=self.by_target.groupby("user").size()))
        if len(self.by_rating):
            errors, user = self.by_rating["error"], self.by_rating["user"]
            rmse, mae = (errors**2).groupby(user).mean() ** 0.5, errors.abs().groupby(user).mean()
            tables.append(pd.DataFrame({"rmse": rmse, "mae": mae, "n_ratings": errors.groupby(user).size()}))
        table = pd.concat(tables, axis=1).loc[tables[0].index]
        return table.set_axis(user_ids[table.index].rename("user"))
