"""Groups each response's predictors into loci: correlated ones that stand in for each other.

A locus starts from the likeliest predictor that is still free. It then takes in, one at a time,
the one that adds most to the probability that the locus holds an effect, among those that
  - are correlated with every member so far, and
  - are more often included when no member is, which keeps a second effect nearby out of it.

A variant that no predictor tags well is explained by rival combinations of predictors, which may
be only weakly correlated. No such locus is then sure, however strong the effect. So by default up
to three are joined, if the draws clearly show them as rivals and together they are sure.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bsur._arrays import Doubles, Positions
from bsur._findings.correlations import correlations
from bsur._posterior import Posterior
from bsur._tables.table import Table

LEAST_PROB = 0.5  # Of a locus that is worth keeping.
COVERAGE = 0.95  # The usual one, which joined loci must reach.
_PURITY = 0.5
_LEAST_PIP = 5e-4  # Of a member.
_ENOUGH = 0.999
_STAND_IN_ODDS = 2.0
_RIVALS = 3
_RIVAL_ODDS = 3.0
_RIVAL_LINKAGE = 0.1  # The least correlation with the first member.
_RIVAL_SHARE = 0.25  # Of the draws without a member.
_IDENTICAL = 1 - 1e-5
_POOL = 2000  # Predictors of one response, beside the likely ones, whose correlations are held.


class Locus(NamedTuple):
    """Members in the order of entry. The other arrays describe the members up to each."""

    response: int
    members: Positions
    prob: Doubles  # That at least one has an effect. Identical predictors enter together.
    purity: Doubles  # The least absolute correlation between two.

    def size(self, prob: float) -> int:
        """The fewest members that have this probability, or all."""
        first = min(int(np.searchsorted(self.prob, prob - 1e-12)), len(self.prob) - 1)
        return int(np.searchsorted(self.prob, self.prob[first], side="right"))


def find_loci(posterior: Posterior, x: Table, purity: float | None) -> list[Locus]:
    """A purity of None asks for the usual one, and for rivals to be joined."""
    pip = posterior.pip.mean
    pools = {k: pool for k in range(pip.shape[1]) if len(pool := _worth_pooling(pip[:, k]))}
    if not pools:
        return []
    effects = posterior.draws.effects()
    order = np.argsort(effects.column, kind="stable")
    ends = np.searchsorted(effects.column[order], np.arange(pip.shape[1] + 1))
    loci = []
    matrices = correlations(x, list(pools.values()))
    for (k, pool), correlation in zip(pools.items(), matrices, strict=True):
        own = order[ends[k] : ends[k + 1]]
        own = own[np.isin(effects.row[own], pool)]
        included = np.zeros((len(pool), len(posterior.draws)), bool)
        included[np.searchsorted(pool, effects.row[own]), effects.draw[own]] = True
        for found in _Pool(k, pip[pool, k], included, correlation).loci(purity):
            loci.append(found._replace(members=pool[found.members]))
    return loci


def _worth_pooling(pip: Doubles) -> Positions:
    pool = np.flatnonzero(pip >= _LEAST_PIP)
    pool = pool[np.argsort(-pip[pool], kind="stable")[: _POOL + np.sum(pip >= LEAST_PROB)]]
    return np.sort(pool) if pip[pool].sum() >= LEAST_PROB else pool[:0]


@dataclass(frozen=True)
class _Pool:
    """The predictors that may act on one response."""

    response: int
    pip: Doubles
    included: NDArray[np.bool_]  # By draws.
    correlation: NDArray[np.float32]  # Absolute.

    def loci(self, purity: float | None) -> Iterator[Locus]:
        """The members of a locus that stays too weak may join another, but start none."""
        free, tried = np.ones(len(self.pip), bool), np.zeros(len(self.pip), bool)
        floor = _PURITY if purity is None else purity
        linked = self.correlation >= min(floor, _IDENTICAL)
        leads = np.argsort(-self.pip, kind="stable")
        for lead in leads[(linked @ self.pip)[leads] >= 1 / _RIVALS].tolist():
            near = free & linked[lead]
            if tried[lead] or self.pip[near].sum() < 1 / _RIVALS:
                continue
            locus = self.grow(lead, near, floor)
            if purity is None and locus.prob[-1] < COVERAGE:
                locus = self._with_rivals(locus, free)
            tried[locus.members] = True
            if locus.prob[-1] >= LEAST_PROB:
                free[locus.members] = False
                yield locus

    def grow(self, lead: int, offered: NDArray[np.bool_], purity: float) -> Locus:
        near = np.flatnonzero(offered)
        pip, included = self.pip[near], self.included[near]
        visits = included.sum(axis=1)
        alone = visits.copy()  # Draws with the predictor and with no member.
        present = np.zeros(included.shape[1], np.intp)  # Members in each draw.
        least = np.ones(len(near))  # Correlation with a member.
        inside = np.zeros(len(near), bool)
        members: list[int] = []
        prob, purities = [0.0], [1.0]
        entering = int(np.searchsorted(near, lead))
        while True:
            correlation = self.correlation[near[entering], near]
            twins = (correlation >= _IDENTICAL) & ~inside & (3 * pip >= pip[entering])
            step = np.flatnonzero(twins)[np.argsort(-pip[twins], kind="stable")]
            uncovered = present == 0
            present += included[step].sum(axis=0)
            alone -= included[:, uncovered & (present > 0)].sum(axis=1)
            inside[step] = True
            members += step.tolist()
            least = np.minimum(least, correlation)
            prob += [max(prob[-1], _prob_any(present, pip[inside]))] * len(step)
            purities += [min(purities[-1], least[entering])] * len(step)

            stands_in = (alone == visits) | _stands_in(visits, alone, present > 0, _STAND_IN_ODDS)
            gain = pip * np.where(visits > 0, alone / np.maximum(visits, 1), 1)
            gain *= stands_in & ~inside & (least >= purity)
            entering = int(np.argmax(gain))
            if prob[-1] >= _ENOUGH or gain[entering] < _LEAST_PIP:
                return Locus(
                    self.response, near[members], np.array(prob[1:]), np.array(purities[1:])
                )

    def _with_rivals(self, locus: Locus, free: NDArray[np.bool_]) -> Locus:
        joined = np.isin(np.arange(len(free)), locus.members)
        visits = self.included.sum(axis=1)
        linked = free & (self.correlation[locus.members[0]] >= _RIVAL_LINKAGE)
        for _ in range(_RIVALS - 1):
            covered = self.included[joined].sum(axis=0) > 0
            alone = self.included[:, ~covered].sum(axis=1)
            clear = _stands_in(visits, alone, covered, _RIVAL_ODDS, doubt=0.01 * len(covered))
            rivals = linked & clear & (alone >= _RIVAL_SHARE * np.sum(~covered))
            if not rivals.any():
                break
            rival = int(np.argmax(alone * rivals))
            near = free & ~joined & (self.correlation[rival] >= _PURITY)
            joined[self.grow(rival, near, _PURITY).members] = True
            if (whole := self.grow(locus.members[0], joined, 0)).prob[-1] >= COVERAGE:
                return whole
        return locus


def _stands_in(
    visits: Positions, alone: Positions, covered: NDArray[np.bool_], ratio: float, doubt: float = 0
) -> NDArray[np.bool_]:
    """Whether each predictor's odds are `ratio` times higher in the draws without a member.

    `doubt` is a number of draws that are counted against it.
    """
    together, count = visits - alone, np.count_nonzero(covered)
    neither = len(covered) - count - alone
    return alone * (count - together) > ratio * (together + doubt) * (neither + doubt)


def _prob_any(present: Positions, pip: Doubles) -> float:
    """The share of draws with a member, corrected by the members' more precise probabilities.

    The number of members in a draw is the control variate, as the sum of `pip` is its mean.
    """
    draws, hits, total = len(present), np.count_nonzero(present), int(present.sum())
    spread = int(present @ present) - total**2 / draws
    slope = 1.0 if total == hits else total * (1 - hits / draws) / max(spread, 1)
    expected = float(pip.sum())
    estimate = hits / draws + slope * (expected - total / draws)
    return float(min(max(estimate, pip.max()), 1, expected))
