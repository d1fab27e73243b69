import pytest

import tensord


@pytest.fixture
def td(daemon):
    with tensord.connect(daemon.path) as client:
        yield client


def own_stats(td):
    """The daemon's counters for the latest client to connect."""
    return max(td.stats()["clients"], key=lambda client: client["id"])
