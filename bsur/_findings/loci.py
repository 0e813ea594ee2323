"""Groups each response's predictors into loci: correlated ones that stand in for each other.

A locus starts from the likeliest predictor that is still free. It then takes in, one at a time,
the one that adds most to the probability that the locus holds an effect, among those that
  - are correlated with every member so far, and
  - are more often included when no member is, which keeps a second effect nearby out of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bsur._labels import Positions
from bsur._posterior import Doubles, Posterior
from bsur._tables import Table, spans

LEAST_PROB = 0.5  # Of a locus that is worth keeping.
_LEAST_PIP = 5e-4  # Of a member.
_ENOUGH = 0.999
_STAND_IN_ODDS = 2.0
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


def find_loci(posterior: Posterior, x: Table, purity: float) -> list[Locus]:
    pip = posterior.pip.mean
    pools = {k: pool for k in range(pip.shape[1]) if len(pool := _pool(pip[:, k]))}
    if not pools:
        return []
    effects = posterior.draws.effects()
    order = np.argsort(effects.column, kind="stable")
    ends = np.searchsorted(effects.column[order], np.arange(pip.shape[1] + 1))
    loci = []
    for (k, pool), correlation in zip(pools.items(), _correlations(x, pools), strict=True):
        own = order[ends[k] : ends[k + 1]]
        own = own[np.isin(effects.row[own], pool)]
        included = np.zeros((len(pool), len(posterior.draws)), bool)
        included[np.searchsorted(pool, effects.row[own]), effects.draw[own]] = True
        for members, prob, least in _partition(pip[pool, k], included, correlation, purity):
            loci.append(Locus(k, pool[members], prob, least))
    return loci


def _pool(pip: Doubles) -> Positions:
    pool = np.flatnonzero(pip >= _LEAST_PIP)
    pool = pool[np.argsort(-pip[pool], kind="stable")[: _POOL + np.sum(pip >= LEAST_PROB)]]
    return np.sort(pool) if pip[pool].sum() >= LEAST_PROB else pool[:0]


def _partition(
    pip: Doubles, included: NDArray[np.bool_], correlation: NDArray[np.float32], purity: float
) -> Iterator[tuple[Positions, Doubles, Doubles]]:
    """The members of a locus that stays too weak may join another, but start none."""
    free, tried = np.ones(len(pip), bool), np.zeros(len(pip), bool)
    for lead in np.argsort(-pip, kind="stable"):
        if not tried[lead]:
            near = np.flatnonzero(free & (correlation[lead] >= min(purity, _IDENTICAL)))
            if pip[near].sum() >= LEAST_PROB:
                start = int(np.searchsorted(near, lead))
                members, prob, least = _grow(start, near, pip, included, correlation, purity)
                tried[members] = True
                if prob[-1] >= LEAST_PROB:
                    free[members] = False
                    yield members, prob, least


def _grow(
    entering: int,
    near: Positions,
    pip: Doubles,
    included: NDArray[np.bool_],
    correlation: NDArray[np.float32],
    purity: float,
) -> tuple[Positions, Doubles, Doubles]:
    pip, included = pip[near], included[near]
    draws = included.shape[1]
    visits = included.sum(axis=1)
    alone = visits.copy()  # Draws with the predictor and with no member.
    present = np.zeros(draws, np.intp)  # Members in each draw.
    least = np.ones(len(near))  # Absolute correlation with a member.
    inside = np.zeros(len(near), bool)
    members: list[int] = []
    prob, purities = [0.0], [1.0]
    while True:
        same = correlation[near[entering], near] >= _IDENTICAL
        step = np.flatnonzero(same & ~inside & (3 * pip >= pip[entering]))
        step = step[np.argsort(-pip[step], kind="stable")]
        uncovered = present == 0
        present += included[step].sum(axis=0)
        alone -= included[:, uncovered & (present > 0)].sum(axis=1)
        inside[step] = True
        members += step.tolist()
        least = np.minimum(least, correlation[near[entering], near])
        prob += [max(prob[-1], _prob_any(present, pip[inside]))] * len(step)
        purities += [min(purities[-1], least[entering])] * len(step)

        covered = np.count_nonzero(present)
        together = visits - alone
        stands_in = alone * (covered - together) > _STAND_IN_ODDS * together * (
            draws - covered - alone
        )
        allowed = ~inside & (least >= purity) & (stands_in | (together == 0))
        gain = allowed * pip * np.where(visits > 0, alone / np.maximum(visits, 1), 1)
        entering = int(np.argmax(gain))
        if prob[-1] >= _ENOUGH or gain[entering] < _LEAST_PIP:
            return near[members], np.array(prob[1:]), np.array(purities[1:])


def _prob_any(present: Positions, pip: Doubles) -> float:
    """The share of draws with a member, corrected by the members' more precise probabilities.

    The number of members in a draw is the control variate, as the sum of `pip` is its mean.
    """
    hit, excess = present > 0, present - present.mean()
    slope = 1.0 if present.max() <= 1 else hit @ excess / max(excess @ excess, 1)
    estimate = hit.mean() + slope * (pip.sum() - present.mean())
    return float(np.clip(estimate, pip.max(), min(1, pip.sum())))


def _correlations(x: Table, pools: dict[int, Positions]) -> Iterator[NDArray[np.float32]]:
    """Within each pool; from one matrix for all where that is less work."""
    union = np.unique(np.concatenate(list(pools.values())))
    if len(union) <= 2 * _POOL and len(union) ** 2 <= sum(len(p) ** 2 for p in pools.values()):
        shared = _absolute_correlation(x, union)
        for pool in pools.values():
            at = np.searchsorted(union, pool)
            yield shared[np.ix_(at, at)]
    else:
        yield from (_absolute_correlation(x, pool) for pool in pools.values())


def _absolute_correlation(x: Table, columns: Positions) -> NDArray[np.float32]:
    """In one pass over blocks of rows. A constant is correlated with nothing else."""
    rows = np.arange(x.size)
    origin = x.take(rows[:1], columns)[0]
    products, sums = np.zeros((len(columns),) * 2), np.zeros(len(columns))
    unit = np.full(len(columns), np.finfo(float).tiny)  # Keeps the products within range.
    for span in spans(len(rows), len(columns)):
        block = x.take(rows[span], columns)
        block -= origin
        reach = np.maximum(unit, np.maximum(block.max(axis=0), -block.min(axis=0)))
        if span.start:
            products *= np.outer(unit / reach, unit / reach)
            sums *= unit / reach
        unit = reach
        block /= unit
        products += block.T @ block
        sums += block.sum(axis=0)
    products -= np.outer(sums, sums / len(rows))
    norm = np.sqrt(np.where(np.diag(products) > 0, np.diag(products), np.inf))
    result: NDArray[np.float32] = np.minimum(np.abs(products) / norm / norm[:, None], 1).astype("f")
    np.fill_diagonal(result, 1)
    return result
