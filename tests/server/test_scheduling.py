"""Who gets the pool, and how work is stopped. Shares are read off the outputs, not off a clock."""

import contextlib
import os
import socket

import msgpack
import numpy as np
import pytest

from server.helpers import (
    ADMINS, ALICE, BOB, SlowRun, assert_works, error_of, frozen_worker, needs_native, needs_root,
    shared_daemon, totals, wait_until,
)
from support.rpc import Daemon, Memory, inline

# Of output, over which shares are compared.
WINDOW_BLOCKS = 16384


def start_runs(connections, priority="normal"):
    for connection in connections:
        connection.call("hello", {"priority": priority})
    return [SlowRun(connection, rows=32768) for connection in connections]


def progress_ratio(runs, rivals):
    """How much further `runs` get than `rivals`, once all have started and used up their credit."""

    def progress():
        return np.array([sum(run.progress() for run in group) for group in (runs, rivals)])

    for run in runs + rivals:
        run.started()
    start = progress()
    wait_until(lambda: (progress() - start).min() > WINDOW_BLOCKS // 32)
    start = progress()
    wait_until(lambda: (progress() - start).sum() > WINDOW_BLOCKS)
    ours, theirs = progress() - start
    for run in runs + rivals:
        run.connection.close()
    assert theirs > 0, "starved"
    return ours / theirs


@pytest.fixture(scope="module")
def shared():
    with shared_daemon("--threads", "2", "--admin-group", str(ADMINS)) as daemon:
        yield daemon


@needs_root
def test_users_share_equally_however_many_connections_they_open(shared):
    many = start_runs([shared.connect_as(ALICE) for _ in range(8)])
    one = start_runs([shared.connect_as(BOB)])
    assert 0.6 < progress_ratio(many, one) < 1.6


def test_a_users_connections_share_equally(shared):
    first, second = start_runs([shared.connect(), shared.connect()])
    assert 0.6 < progress_ratio([first], [second]) < 1.6


@pytest.mark.parametrize("higher, lower", [("high", "normal"), ("normal", "low")])
def test_priority_orders_a_users_connections_and_starves_none(shared, higher, lower):
    behind = start_runs([shared.connect() for _ in range(3)], lower)
    assert progress_ratio(start_runs([shared.connect()], higher), behind) > 6


@needs_root
@pytest.mark.parametrize(
    "gid, groups, goes_ahead", [(ALICE, [], False), (ADMINS, [], True), (ALICE, [7, ADMINS], True)]
)
def test_only_the_group_goes_ahead_of_other_users(shared, gid, groups, goes_ahead):
    others = start_runs([shared.connect_as(BOB)])
    ratio = progress_ratio(start_runs([shared.connect_as(ALICE, gid, groups)], "high"), others)
    assert ratio > 6 if goes_ahead else ratio < 1.6


def test_decoding_is_charged_to_the_sender(shared):
    with shared.connect() as connection:
        connection.call("hello", {"name": "decoder"})

        def cost_of(*request):
            def spent():
                clients = connection.call("stats")["clients"]
                return next(client["cpu_ns"] for client in clients if client["name"] == "decoder")

            before = spent()
            connection.call(*request)
            return spent() - before

        cheap = min(cost_of("plan", "1", {"x": [0.5]}) for _ in range(3))
        assert cost_of("plan", "1", {"x": [0.5] * 200000}) > 3 * cheap


@pytest.mark.parametrize("threads", ["1", "3"])
def test_small_requests_pass_a_huge_one(threads):
    with Daemon("--threads", threads) as daemon, daemon.connect() as hog, daemon.connect() as small:
        run = SlowRun(hog).started()
        for _ in range(20):
            assert_works(small)
        assert run.is_unfinished()


def test_a_flood_of_requests_leaves_room_for_others():
    with Daemon("--threads", "1") as daemon, daemon.connect() as flood, daemon.connect() as other:
        notification = msgpack.packb([2, "ignored", [[0] * 1000]])
        run = SlowRun(other, rows=64)
        while run.is_unfinished():
            flood.socket.sendall(notification * 100)
        assert error_of(other.receive()) == (run.id, None)


@needs_native
def test_a_large_job_uses_every_thread():
    with Daemon("--threads", "4") as daemon, daemon.connect() as connection:

        def busy_threads():
            count = 0
            for thread in os.listdir(f"/proc/{daemon.process.pid}/task"):
                with open(f"/proc/{daemon.process.pid}/task/{thread}/schedstat") as counters:
                    count += int(counters.read().split()[0]) > 20e6
            return count

        run = SlowRun(connection)
        wait_until(lambda: busy_threads() >= 4)
        assert run.is_unfinished()


@needs_native
def test_a_descheduled_thread_delays_only_the_job_that_it_holds():
    with Daemon("--threads", "2") as daemon, daemon.connect() as held, daemon.connect() as other:
        run = SlowRun(held).started()
        with frozen_worker(daemon):
            assert held.call("cancel", run.id) is True
            unaffected = SlowRun(other, rows=64)
            assert error_of(other.receive()) == (unaffected.id, None)
            assert (unaffected.output == SlowRun.RESULT).all()
            assert totals(other)["queued_requests"] == 1
        assert error_of(held.receive()) == (run.id, "cancelled")


def test_cancel_stops_a_running_job_and_later_runs_execute(connection):
    run = SlowRun(connection).started()
    later = connection.send("run", "1", {})
    cancel = connection.send("cancel", run.id)
    replies = {reply[1]: reply for reply in (connection.receive() for _ in range(3))}
    assert replies[cancel][3] is True
    assert error_of(replies[run.id])[1] == "cancelled" and error_of(replies[later])[1] is None
    assert run.has_stopped()
    assert connection.call("cancel", run.id) is False
    assert connection.call("cancel", 999) is False


def test_cancel_reaches_only_its_own_connection(daemon, connection):
    run = SlowRun(connection).started()
    with daemon.connect() as other:
        assert other.call("cancel", run.id) is False


@pytest.mark.parametrize("options, code", [({}, "cancelled"), ({"timeout_ms": 5}, "timeout")])
def test_a_queued_run_is_stopped_without_waiting(connection, options, code):
    memory = Memory(1)
    output = memory.describe(memory.array("u8", [1]), connection.attach(memory))
    run = SlowRun(connection)
    inputs = {"x": inline(np.ones(1, "u1"))}
    queued = connection.send("run", "y = x", inputs, {"y": output}, options)
    if not options:
        connection.send("cancel", queued)
    assert error_of(connection.receive()) == (queued, code)
    assert run.is_unfinished() and memory.bytes[0] == 0


def test_a_timeout_stops_a_running_job_and_later_runs_execute(connection):
    run = SlowRun(connection, timeout_ms=60.5)
    connection.send("run", "1", {}, None, {"timeout_ms": 10**15})
    assert error_of(connection.receive()) == (run.id, "timeout")
    assert error_of(connection.receive()) == (run.id + 1, None)
    assert run.has_stopped()
    connection.send("run", "1", {}, None, {"timeout_ms": 0})
    assert error_of(connection.receive())[1] == "timeout"


@pytest.mark.parametrize("state", ["reading", "half closed", "paused", "with unread replies"])
def test_a_client_that_disappears_has_its_work_dropped(state):
    with shared_daemon(connection_queued_requests=2) as daemon, daemon.connect() as observer:
        with daemon.connect() as connection:
            run = SlowRun(connection).started()
            if state == "half closed":
                connection.socket.shutdown(socket.SHUT_WR)
            elif state == "paused":
                connection.socket.setblocking(False)
                with contextlib.suppress(BlockingIOError):
                    while True:
                        connection.socket.send(msgpack.packb([0, 9, "run", ["1", {}]]) * 100)
            elif state == "with unread replies":
                connection.send("hello")
            assert_works(observer)
        wait_until(lambda: totals(observer)["connections"] == 1)
        assert run.has_stopped()
