"""The residual graph."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._posterior import Posterior

if TYPE_CHECKING:
    import networkx as nx


def edges(posterior: Posterior, threshold: float) -> pd.DataFrame:
    """The pairs of responses with an edge probability above the threshold, surest first."""
    pairs = np.nonzero(np.triu(posterior.edge_prob.mean > threshold, 1))
    table = pd.DataFrame(
        {
            "response1": posterior.labels.responses[pairs[0]],
            "response2": posterior.labels.responses[pairs[1]],
            "prob": posterior.edge_prob.mean[pairs],
            "partial_corr": posterior.partial_corr[pairs],
        }
    )
    return table.sort_values("prob", ascending=False, kind="stable", ignore_index=True)


def graph(posterior: Posterior, threshold: float) -> "nx.Graph":
    import networkx as nx

    result = nx.Graph()
    result.add_nodes_from(posterior.labels.responses)
    for first, second, prob, partial_corr in edges(posterior, threshold).itertuples(index=False):
        result.add_edge(first, second, prob=prob, partial_corr=partial_corr)
    return result
