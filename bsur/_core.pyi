# The extension module of every vector level; see src_cpp/bindings.

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Pair: TypeAlias = tuple[float, float] | None

def available_memory() -> float: ...
def vector_level() -> str: ...

class Hotspot:
    def __init__(self, o: _Pair, pi: _Pair) -> None: ...

class BetaBernoulli:
    def __init__(self, a: float | None, b: float | None, shared: bool) -> None: ...

class Bernoulli:
    def __init__(self, prob: NDArray[np.float64]) -> None: ...

class Mrf:
    def __init__(
        self,
        first: NDArray[np.intp],
        second: NDArray[np.intp],
        weight: NDArray[np.float64],
        d: float | None,
        e: float | None,
    ) -> None: ...

class MetaMethod:
    em: ClassVar[MetaMethod]
    ep: ClassVar[MetaMethod]
    bayes: ClassVar[MetaMethod]
    fixed: ClassVar[MetaMethod]

class MetaCovariates:
    def __init__(
        self,
        values: Sequence[NDArray[np.float64]],
        method: MetaMethod = ...,
        theta_sd: float | None = None,
        theta: NDArray[np.float64] | None = None,
        response_intercepts: bool = False,
        lower: float = 0,
        upper: float = 1,
        fixed_prob: NDArray[np.float64] | None = None,
        hotspots: bool = False,
        pi: _Pair = None,
        theta_mean: NDArray[np.float64] | None = None,
        theta_precision: NDArray[np.float64] | None = None,
    ) -> None: ...

class GraphKind:
    learned: ClassVar[GraphKind]
    fixed: ClassVar[GraphKind]
    complete: ClassVar[GraphKind]
    empty: ClassVar[GraphKind]

class Covariance:
    def __init__(
        self,
        graph: GraphKind,
        edges: Sequence[tuple[int, int]],
        nu: float | None,
        tau: _Pair,
        eta: _Pair,
    ) -> None: ...

def network_covariance(
    networks: Sequence[tuple[str, NDArray[np.float64]]],
    probability: Sequence[float] | None,
    mean: Sequence[float] | None,
    scale: Sequence[float] | None,
) -> Covariance: ...

class WideSlab:
    def __init__(self, predictors: int, variance: float) -> None: ...

class Model:
    def __init__(
        self,
        selection: Hotspot | BetaBernoulli | Bernoulli | Mrf | MetaCovariates,
        covariance: Covariance,
        slab: _Pair,
        standardize: bool,
        wide: WideSlab = ...,
    ) -> None: ...

class Table:
    def __init__(
        self, parts: Sequence[NDArray[Any]], names: Sequence[bytes], rows: NDArray[np.intp] | None
    ) -> None: ...

class Layout:
    def __init__(
        self,
        stream: bool | None = None,
        block_size: int | None = None,
        panel_size: int | None = None,
    ) -> None: ...

class Settings:
    def __init__(
        self, seed: int, chains: int, tune: int | None, memory_limit: float | None, layout: Layout
    ) -> None: ...

class Data:
    def __init__(
        self,
        predictors: Table,
        responses: Table,
        covariates: Table,
        sample_names: Sequence[bytes],
        weights: NDArray[np.float64] | None = None,
        samples: int | None = None,
        in_equation: NDArray[np.bool_] | None = None,
        restrictions: NDArray[np.float64] | None = None,
        restriction_values: NDArray[np.float64] | None = None,
        random_effects: Sequence[
            tuple[bytes, NDArray[np.int32] | None, NDArray[np.float64] | None]
        ] = (),
    ) -> None: ...

class Sampler:
    def __init__(self, data: Data, model: Model, settings: Settings) -> None: ...
    def run(
        self,
        draws: int | None,
        tolerance: float | None,
        max_time: float | None,
        cores: int | None,
        on_progress: Callable[[str, int, float, float], None] | None,
        on_checkpoint: Callable[[memoryview], None] | None = None,
        resume: bytes = b"",
        delegate: Callable[[list[bytes], Callable[[], bool]], list[bytes]] | None = None,
    ) -> dict[str, Any]: ...

class ChainWorker:
    def __init__(self, data: Data) -> None: ...
    def run(self, task: bytes) -> bytes: ...

def checkpoint_seed(checkpoint: bytes) -> int: ...

class PenaltyRule:
    adaptive: ClassVar[PenaltyRule]
    eb: ClassVar[PenaltyRule]
    bic: ClassVar[PenaltyRule]
    ebic: ClassVar[PenaltyRule]

class L0Effort:
    def __init__(
        self, enumerated: int = 15, window: int | None = None, sweeps: int = 1000
    ) -> None: ...

def block_l0(
    predictors: Table,
    response: Table,
    sample_names: Sequence[bytes],
    blocks: NDArray[np.intp],
    penalty: PenaltyRule | Sequence[float],
    max_size: int | None,
    seed: int,
    effort: L0Effort,
) -> dict[str, Any]: ...

class Family:
    binomial: ClassVar[Family]
    poisson: ClassVar[Family]

def fit_glm(
    data: Data,
    family: Family,
    offset: NDArray[np.float64] | None,
    model: Model,
    settings: Settings,
    draws: int | None,
    tolerance: float | None,
    cores: int | None,
) -> dict[str, Any]: ...
