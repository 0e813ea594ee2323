"""What was fitted, and where the core keeps each named term."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bsur._arrays import Positions
from bsur._model.meta import MetaDesign
from bsur._model.network import NetworkDesign
from bsur._model.restrictions import Restriction
from bsur._tables.labels import Labels
from bsur._wording import shown


@dataclass(frozen=True)
class Study:
    labels: Labels
    samples: int
    left_out: int  # Rows with no response or no weight.
    from_summary: bool
    chains: int
    seed: int
    propensity_name: str  # The selection prior's name for its parameter per predictor.
    in_equation: NDArray[np.bool_]  # The intercept and then the covariates, by responses.
    places: Positions  # Of each of those among the core's terms.
    effects: dict[str, int]  # The number of levels or columns of each random effect.
    restrictions: list[Restriction]
    meta: MetaDesign | None = None
    network: NetworkDesign | None = None

    def by_name(self, fixed: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the core's terms to the named ones, for a stack of responses by terms."""
        responses = np.arange(len(self.labels.responses))[:, None]
        return np.where(self.in_equation.T, fixed[..., responses, self.places.T], 0.0)

    def effect_spans(self) -> list[slice]:
        """Where each random effect lies among the levels of all."""
        ends = np.cumsum([0, *self.effects.values()]).tolist()
        return list(map(slice, ends, ends[1:]))

    def require_terms(self, restriction: Restriction) -> None:
        for candidate, term, response in restriction.weights:
            if not candidate and not self.in_equation[term, response]:
                name = self.labels.covariates[term - 1] if term else "intercept"
                raise ValueError(
                    f"cannot use the restriction {shown(restriction.text)}: {shown(name)} is not "
                    f"in the equation of {shown(self.labels.responses[response])}"
                )
