"""The prior on the controls: how each is associated with each treatment, and what that is worth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bsur._arguments import pair
from bsur._arrays import Doubles
from bsur._native import core
from bsur._treatment.design import Design
from bsur._treatment.identification import require_not_explained
from bsur._treatment.sampling import Effort, sample_treatment

_UPPER = 0.95
_TREATMENT_PROBABILITY = 0.5

# The prior on theta makes two kinds of log odds independent: those of a control that predicts no
# treatment, and those of the one that predicts a treatment best.
_UNRELATED_SD = 2.0

# The latter lean towards confounding. Weak data cannot tell a confounder from an instrument, and
# dropping the first biases the effect while keeping the second only widens its interval.
CONFOUNDER_ODDS = (3.0, 1.5)


def checked_odds(given: object) -> tuple[float, float]:
    mean, sd = pair("confounder_odds", given)
    if not (abs(mean) <= 20 and 1e-3 <= sd <= 100):
        raise ValueError(
            "confounder_odds must be a mean from -20 to 20 and a standard deviation from 0.001 to "
            f"100, not {mean} and {sd}"
        )
    return mean, sd


@dataclass(frozen=True)
class ConfounderPrior:
    association: Doubles
    """Controls x treatments, from 0 to 1."""
    effects: int

    @classmethod
    def learn(cls, design: Design, effort: Effort) -> Self:
        """Regresses each effect's column on the controls. The outcome takes no part."""
        sizes = np.zeros((len(design.controls), len(design.treatments)))
        for effect, treatment in enumerate(design.treatment_of):
            found = sample_treatment(design, effect, effort)
            require_not_explained(design, np.flatnonzero(found["pip"]["mean"][:, 0] > 0.1))
            sizes[:, treatment] += np.abs(found["coef"][:, 0])
        # The floor keeps the noise small where no control predicts a treatment.
        largest = np.maximum(sizes.max(axis=0), 2 / np.sqrt(len(design.rows)))
        return cls(sizes / largest, len(design.effects))

    @property
    def lower(self) -> float:
        return 1 / (len(self.association) + self.effects + 1)

    def probability(self, theta: Doubles, association: Doubles) -> Doubles:
        """The prior inclusion probability of controls with these associations."""
        from scipy.special import expit

        share = expit(theta[0] + association @ theta[1:])
        return np.asarray(self.lower + (_UPPER - self.lower) * share)

    def native(self, odds: tuple[float, float]) -> "core.MetaCovariates":
        """For the effects and then the controls, with this mean and sd for the related log odds."""
        controls, treatments = self.association.shape
        to_log_odds = np.eye(1 + treatments)
        to_log_odds[:, 0] = 1
        mean = np.repeat([-np.log(controls + 1), odds[0]], [1, treatments])
        root = to_log_odds / np.repeat([_UNRELATED_SD, odds[1]], [1, treatments])[:, None]
        return core.MetaCovariates(
            [np.r_[np.zeros(self.effects), column] for column in self.association.T],
            lower=self.lower,
            upper=_UPPER,
            fixed_prob=np.repeat([_TREATMENT_PROBABILITY, np.nan], [self.effects, controls]),
            theta_mean=np.linalg.solve(to_log_odds, mean),
            theta_precision=root.T @ root,
        )
