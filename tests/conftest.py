"""Fixtures for every suite that talks to the daemon. $TENSORD_COMMAND starts it."""

import pytest

from support.rpc import Daemon


@pytest.fixture(scope="session")
def daemon():
    with Daemon() as running:
        yield running


@pytest.fixture
def connection(daemon):
    with daemon.connect() as connected:
        yield connected
