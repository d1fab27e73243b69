"""What `stats` counts, and who may see it."""

import os

import numpy as np
import pytest

from server.helpers import (
    ADMINS, ALICE, BOB, SlowRun, assert_works, needs_root, refused, shared_daemon, totals,
)
from support.rpc import Daemon, Memory, inline


def test_counters_by_client_and_in_total():
    with Daemon() as daemon, daemon.connect() as busy, daemon.connect() as quiet:
        before = totals(quiet)
        busy.call("hello", {"name": b"caf\xc3\xa9\n\xff", "priority": "high"})
        busy.attach(Memory(1000))
        assert_works(busy)
        for _ in range(2):
            with refused("bad_program"):
                busy.evaluate("(")
        run = SlowRun(busy, rows=32768)
        busy.send("run", "1", {})
        stats = busy.call("stats")

    client, other = stats["clients"]
    expected = {
        "name": "café\n\\xff", "uid": os.geteuid(), "pid": os.getpid(), "priority": "high",
        "requests": 9, "runs": 1, "errors": {"bad_program": 2},
        "buffers": 2, "mapped_bytes": 1000 + run.output.size, "queued_requests": 2,
    }
    assert {key: client[key] for key in expected} == expected
    assert (other["name"], other["requests"], other["mapped_bytes"]) == ("", 1, 0)
    assert other["compute_ns"] == {"p50": 0, "p90": 0, "p99": 0, "max": 0}

    total = stats["total"]
    assert total["connections"] == 2 and total["requests"] == before["requests"] + 9
    for key in ("runs", "errors", "buffers", "mapped_bytes", "queued_requests", "compute_ns"):
        assert total[key] == client[key]
    assert total["cpu_ns"] >= client["cpu_ns"] > 0


def test_percentiles_agree_with_the_replies():
    with Daemon() as daemon, daemon.connect() as connection:
        results = [
            connection.call("run", "x * 2", {"x": inline(np.ones(int(size), "u1"))})
            for size in np.geomspace(1, 100000, 200)
        ]
        total = totals(connection)
    for key in ("queue_ns", "compute_ns"):
        samples = sorted(result[key] for result in results)
        expected = {"p50": samples[99], "p90": samples[179], "p99": samples[197]}
        assert total[key] == pytest.approx({**expected, "max": samples[-1]}, rel=0.07)


@needs_root
def test_a_user_sees_only_their_own_clients():
    with shared_daemon("--admin-group", str(ADMINS)) as daemon:
        viewers = [
            (daemon.connect_as(ALICE), [ALICE, ALICE]),
            (daemon.connect_as(ALICE, groups=[0]), [ALICE, ALICE]),
            (daemon.connect_as(BOB, groups=[ADMINS]), [ALICE, ALICE, BOB, 0]),
            (daemon.connect(), [ALICE, ALICE, BOB, 0]),
        ]
        for connection, _ in viewers:
            assert_works(connection)
        for connection, visible in viewers:
            stats = connection.call("stats")
            assert [client["uid"] for client in stats["clients"]] == visible
            assert (stats["total"]["connections"], stats["total"]["runs"]) == (4, 4)
