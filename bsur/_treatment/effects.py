"""The result: effects in the user's units, and what the fit learned about confounding."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bsur._arguments import probability
from bsur._arrays import Doubles
from bsur._draws import SparseDraws
from bsur._treatment.design import Design
from bsur._treatment.plot import plot_prior
from bsur._treatment.prior import ConfounderPrior
from bsur._wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TreatmentEffects:
    """What `treatment_effects` found. With several outcomes, rows are (outcome, treatment)."""

    def __init__(
        self, design: Design, prior: ConfounderPrior, found: dict[str, Any], family: str, seed: int
    ) -> None:
        self.family = family
        self.seed = seed
        self.converged: bool = found["converged"]
        self._outcomes = design.outcomes.rename("outcome")
        self._controls = design.controls.rename("control")
        self._effects, self._treatments = design.effects, design.treatments
        self._units = design.units
        self._prior = prior
        self._found = found

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each effect averaged over models: estimate, sd, lower and upper (95%), and pip."""
        count = len(self._effects)
        lower, upper = np.quantile(self._draws, [0.025, 0.975], axis=0)
        columns = {
            "estimate": (self._found["coef"][:count].T / self._units).ravel(),
            "sd": (self._found["coef_sd"][:count].T / self._units).ravel(),
            "lower": lower,
            "upper": upper,
            "pip": self._found["pip"]["mean"][:count].T.ravel(),
        }
        return pd.DataFrame(columns, self._by_outcome(self._effects))

    @property
    def draws(self) -> pd.DataFrame:
        """Posterior draws, with a column per row of `table`. An excluded effect is 0."""
        return pd.DataFrame(self._draws, columns=self._by_outcome(self._effects), copy=True)

    @cached_property
    def confounding(self) -> pd.Series:
        """The posterior mean of the correlation, over controls, of association with inclusion."""
        model, row, _ = self._entries
        control = row >= len(self._effects)
        model, row = model[control], row[control] - len(self._effects)
        models = len(self._draws) * len(self._outcomes)
        size = np.bincount(model, minlength=models)
        centred = self._prior.association - self._prior.association.mean(axis=0)
        sums = np.column_stack([np.bincount(model, w[row], models) for w in centred.T])
        scale = np.sqrt(np.outer(size * (1 - size / len(centred)), (centred**2).sum(axis=0)))
        correlations = np.divide(sums, scale, out=np.zeros(sums.shape), where=scale > 0)
        means = correlations.reshape(len(self._draws), -1).mean(axis=0)
        return pd.Series(means, self._by_outcome(self._treatments), name="confounding")

    @cached_property
    def theta(self) -> pd.DataFrame:
        """The prior's intercept and its slope for each treatment: estimate and std_error."""
        theta = self._found["estimated"]["theta"]
        columns = {
            "estimate": theta["estimate"],
            "std_error": theta["covariance"].diagonal() ** 0.5,
        }
        return pd.DataFrame(
            columns, pd.Index(["intercept", *self._treatments], tupleize_cols=False)
        )

    @cached_property
    def association(self) -> pd.DataFrame:
        """Controls by treatments: how strongly each predicts each, from 0 to 1."""
        return pd.DataFrame(self._prior.association, self._controls, self._treatments, copy=True)

    @cached_property
    def prior_pip(self) -> pd.Series:
        """Each control's prior inclusion probability, at the estimate of theta."""
        values = self._prior.probability(self._theta, self._prior.association)
        return pd.Series(values, self._controls, name="prior_pip")

    @cached_property
    def pip(self) -> pd.DataFrame:
        """Controls by outcomes: posterior inclusion probabilities."""
        values = self._found["pip"]["mean"][len(self._effects) :]
        return pd.DataFrame(values, self._controls, self._outcomes, copy=True)

    def kept(self, threshold: float = 0.5) -> pd.DataFrame:
        """The rows of `pip` that reach `threshold` for some outcome, the most probable first."""
        largest = self.pip.to_numpy().max(axis=1)
        order = np.argsort(-largest, kind="stable")
        return self.pip.take(order[largest[order] >= probability("threshold", threshold)])

    def plot(self) -> "Figure":
        """Prior and posterior inclusion of the controls against association with each treatment."""
        return plot_prior(self._prior, self._theta, self.pip.to_numpy(), self._treatments)

    def __repr__(self) -> str:
        return (
            f"Treatment effects, {self.family} family: {len(self.kept()):,} of "
            f"{counted(len(self._controls), 'control')} kept"
            f"{'' if self.converged else ', not converged'}\n"
            f"{self.table.assign(confounding=self.confounding).to_string(float_format='%.3g')}"
        )

    @property
    def _theta(self) -> Doubles:
        return np.asarray(self._found["estimated"]["theta"]["estimate"])

    @property
    def _entries(self) -> tuple[np.ndarray, np.ndarray, Doubles]:
        """Of the drawn coefficients: the model (draw * outcomes + outcome), row and value."""
        draws = self._found["draws"]
        every = np.arange(len(draws["chain"]))
        draw, row, outcome, value = SparseDraws.from_core(draws["coef"]).entries(every)
        return draw * len(self._outcomes) + outcome, row, value

    @cached_property
    def _draws(self) -> Doubles:
        model, row, value = self._entries
        count, effects = len(self._found["draws"]["chain"]), len(self._effects)
        dense = np.zeros((count * len(self._outcomes), effects))
        dense[model[row < effects], row[row < effects]] = value[row < effects]
        return (dense / self._units).reshape(count, -1)

    def _by_outcome(self, names: pd.Index) -> pd.Index:
        if len(self._outcomes) == 1:
            return names
        return pd.MultiIndex.from_product([self._outcomes, names])
