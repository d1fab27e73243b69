import contextlib
import zlib

import numpy as np
import pytest

from .harness import Fleet


@pytest.fixture(scope="session")
def running_fleet(daemon):
    with contextlib.ExitStack() as cleanup:
        yield Fleet(daemon.hello["isa"], cleanup)


@pytest.fixture
def fleet(running_fleet):
    with running_fleet.arena.scope():
        yield running_fleet


@pytest.fixture
def check(fleet):
    return fleet.check


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that a test sees the same data however it is run."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
