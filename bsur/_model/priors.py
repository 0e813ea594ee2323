"""The priors, as plain descriptions. None asks for the default; docs/model.md defines them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from bsur._tables.conversion import TableLike

if TYPE_CHECKING:
    from bsur._results import Fit

Pair: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Hotspot:
    """Includes a cell with probability min(1, o * pi), so that a predictor can act widely.

    Each response has o ~ Beta(*o), and each predictor has pi ~ Gamma(*pi), as (shape, rate).
    """

    o: Pair | None = None
    pi: Pair | None = None


@dataclass(frozen=True)
class BetaBernoulli:
    """A Beta(a, b) inclusion probability for each predictor, or one `shared` by all cells."""

    a: float | None = None
    b: float | None = None
    shared: bool = False


@dataclass(frozen=True, eq=False)
class Bernoulli:
    """Fixed inclusion probabilities: a number, one per predictor, or predictors by responses.

    0 bars a cell and 1 forces it. A series or data frame is matched by name.
    """

    prob: float | TableLike


@dataclass(frozen=True, eq=False)
class MRF:
    """A Markov random field: log p = d * (included cells) + e * (weight of edges between them).

    `edges` lists `((predictor, response), (predictor, response), weight)` by name or position,
    with the weight optional. It may also be a networkx graph on such cells, a data frame with the
    columns predictor1, response1, predictor2, response2 and optionally weight, or an adjacency
    matrix in which a cell is predictor + predictors * response. An edge counts once, however
    often it is listed.
    """

    edges: Any
    d: float | None = None
    e: float | None = None

    def __post_init__(self) -> None:
        _keep_items(self, "edges")


@dataclass(frozen=True, eq=False)
class MetaCovariates:
    """Prior log odds of inclusion that are linear in external data, with learned coefficients.

    `values` has a row per predictor, and its categorical columns are blocks. It may also be a dict
    of predictors by responses tables, for values per cell, or an earlier fit.

    The coefficients theta are estimated by `method` "em" or "ep", sampled by "bayes", or fixed by
    `theta`. `theta_sd` makes each of them N(0, theta_sd²) in the units of `values`.
    `response_intercepts` gives each response its own intercept. `hotspots` multiplies each
    predictor's probabilities by a propensity with the prior Gamma(*pi). The default method is
    "em", except that `hotspots` needs "bayes".
    """

    values: "TableLike | Mapping[Any, TableLike] | Fit"
    method: Literal["em", "ep", "bayes"] | None = None
    theta_sd: float | None = None
    _: KW_ONLY
    theta: ArrayLike | None = None
    response_intercepts: bool = False
    hotspots: bool = False
    pi: Pair | None = None


@dataclass(frozen=True, eq=False)
class Sparse:
    """A residual covariance with a decomposable graph, which is learned unless `graph` fixes it.

    `nu` is the degrees of freedom. `tau` is the Gamma prior of one scale shared by the responses,
    which otherwise have one each. `eta` is the Beta prior of the edge probability. `graph` is a
    list of pairs of responses, a networkx graph or an adjacency matrix.
    """

    nu: float | None = None
    tau: Pair | None = None
    eta: Pair | None = None
    graph: Any = None

    def __post_init__(self) -> None:
        _keep_items(self, "graph")


@dataclass(frozen=True)
class Dense:
    """An unrestricted residual covariance. `nu` and `tau` are as for `Sparse`."""

    nu: float | None = None
    tau: Pair | None = None


@dataclass(frozen=True)
class Diagonal:
    """Independent residuals. `nu` and `tau` are as for `Sparse`."""

    nu: float | None = None
    tau: Pair | None = None


@dataclass(frozen=True, eq=False)
class Network:
    """A residual covariance with any graph, which external networks may guide.

    `networks` maps names to symmetric tables, arrays, sparse matrices or networkx graphs over the
    responses. Three regressions on the standardised networks give each pair the log odds of an edge
    (`probability`), and the `mean` and log standard deviation (`scale`) of that edge's partial
    correlation. Each is learned, unless its coefficients are given: the intercept, then one per
    network. docs/networks.md defines the prior.
    """

    networks: Mapping[str, Any] | None = None
    probability: Sequence[float] | None = None
    mean: Sequence[float] | None = None
    scale: Sequence[float] | None = None


SelectionPrior: TypeAlias = Hotspot | BetaBernoulli | Bernoulli | MRF | MetaCovariates
CovariancePrior: TypeAlias = Sparse | Dense | Diagonal | Network


def _keep_items(prior: object, name: str) -> None:
    """Stores an iterator's items, or a second fit with the prior would find none."""
    value = getattr(prior, name)
    if isinstance(value, Iterator):
        object.__setattr__(prior, name, tuple(value))
