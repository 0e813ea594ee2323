"""A Dask cluster of two worker processes on loopback. Import `client` to use it as a fixture."""

import os
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import bsur

WORKERS = 2
# Workers import the package under test and the tests' own modules, whatever folder they start in.
_PATH = os.pathsep.join([str(Path(bsur.__file__).parents[1]), str(Path(__file__).parent)])


@pytest.fixture(scope="module")
def client():
    """A worker that dies is replaced. The client is not Dask's default, so it must be named."""
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            processes=True,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            env={"PYTHONPATH": _PATH},
        ) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def die_once(marker):
    """Ends the calling worker without warning, unless one has already died for this path."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return
    os._exit(1)
