"""The defaults that no argument can spell out. They follow selection/slab.hpp and
covariance/decomposable.cpp, and the tests hold no other copy of them."""

import numpy as np

TAU_PER_RESPONSE = (0.1, 0.1)


def slab_prior(slab, freedom):
    """The inverse gamma prior of the slab's variance, and its components' scales and shares."""
    if slab is not None:
        return slab, np.ones(1), np.ones(1)
    return (1, 0.02 + 6 / freedom), np.array([1, 16, 256]), np.array([0.95, 0.04, 0.01])
