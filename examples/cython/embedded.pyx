# cython: language_level=3
"""Calls bsur's core from Cython, on NumPy's memory and without the GIL."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint64_t
from libcpp cimport bool
from libcpp.vector cimport vector

import numpy as np


cdef extern from "<bsur/bsur.hpp>" namespace "bsur" nogil:
    cdef cppclass MatrixView:
        const void* data
        ptrdiff_t rows, cols, row_stride, col_stride
    cdef cppclass Table:
        vector[MatrixView] parts
    cdef cppclass Data:
        Table predictors, responses
    cdef cppclass Model:
        pass
    cdef cppclass Settings:
        uint64_t seed
    cdef cppclass Run:
        pass
    cdef cppclass Matrix:
        vector[double] values
    cdef cppclass Estimate:
        Matrix mean
    cdef cppclass SparseDraws:
        vector[double] value
    cdef cppclass Draws:
        SparseDraws coef
    cdef cppclass Result:
        Estimate pip
        Draws draws
        bool converged

    # InputError becomes ValueError, and Cancelled becomes RuntimeError.
    Result core_fit "bsur::fit"(Data, Model, Settings, const Run&) except +
    const char* core_level "bsur::vector_level"()


cdef extern from *:
    """
    static void watch(bsur::Run& run, bool (*report)(void*, double), void* watcher) {
      run.on_progress = [=](const bsur::Progress& at) { return report(watcher, at.fraction); };
    }
    """
    void watch(Run& run, bool (*report)(void*, double) noexcept nogil, void* watcher)


cdef class Watcher:
    cdef object on_progress
    cdef object raised


cdef bool report(void* context, double fraction) noexcept with gil:
    watcher = <Watcher>context
    try:
        PyErr_CheckSignals()
        return watcher.on_progress is None or watcher.on_progress(fraction) is not False
    except BaseException as error:
        watcher.raised = error
        return False


cdef MatrixView view_of(const double[:, :] array) except *:
    cdef MatrixView view
    cdef ptrdiff_t size = sizeof(double)
    if array.strides[0] % size or array.strides[1] % size:
        raise ValueError("the core reads aligned arrays")
    view.data = &array[0, 0]
    view.rows, view.cols = array.shape[0], array.shape[1]
    view.row_stride, view.col_stride = array.strides[0] // size, array.strides[1] // size
    return view


def vector_level():
    return core_level().decode()


def fit(const double[:, :] x not None, const double[:, :] y not None, seed, on_progress=None):
    """Fits the default model. `on_progress` gets the fraction done, and returns False to stop."""
    cdef Data data
    cdef Model model
    cdef Settings settings
    cdef Run run
    cdef Result result
    cdef Watcher watcher = Watcher()
    data.predictors.parts.push_back(view_of(x))
    data.responses.parts.push_back(view_of(y))
    settings.seed = seed
    watcher.on_progress = on_progress
    watch(run, report, <void*>watcher)
    try:
        with nogil:
            result = core_fit(data, model, settings, run)
    finally:
        if watcher.raised is not None:
            raise watcher.raised
    return {
        "pip": np.reshape(result.pip.mean.values, (x.shape[1], y.shape[1]), order="F"),
        "coef_draws": np.array(result.draws.coef.value),
        "converged": result.converged,
    }
