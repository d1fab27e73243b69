"""Each quota at n and at n + 1: for a connection, for a user, and in total."""

import contextlib
import os
import re
import resource
import select
import socket
import subprocess

import msgpack
import numpy as np
import pytest

from server.helpers import (
    ALICE, BOB, MIB, SlowRun, assert_closed, assert_works, error_of, is_sanitized, needs_native,
    needs_root, process_status, refused, request_of_length, shared_daemon, totals, wait_until,
)
from support.rpc import Daemon, Memory, Refused, inline, to_array

SHARED_SCOPES = [pytest.param("user", marks=needs_root), pytest.param("total", marks=needs_root)]
SCOPES = ["connection", *SHARED_SCOPES]


class Clients:
    """`first` and `second` share the quota under test, and `outsider` does not."""

    def __init__(self, daemon, scope):
        self.daemon = daemon
        self.observer = daemon.connect()
        if scope == "connection":
            self.first = self.second = daemon.connect()
            self.outsider = daemon.connect()
        else:
            self.first = daemon.connect_as(ALICE)
            self.second = daemon.connect_as(ALICE if scope == "user" else BOB)
            self.outsider = daemon.connect_as(BOB) if scope == "user" else None

    def wait_for(self, quota, amount):
        wait_until(lambda: totals(self.observer)[quota] == amount)


@contextlib.contextmanager
def limited(scope, quota, limit):
    name = f"{scope}_{quota}"
    with shared_daemon(**{name: limit}) as daemon:
        assert daemon.hello["limits"][name] == limit
        clients = Clients(daemon, scope)
        yield clients
        for connection in (clients.observer, clients.first, clients.second, clients.outsider):
            if connection:
                connection.close()


def outer_sum(side):
    """A run with small inputs, whose inline result has `side` squared floats."""
    ones = np.ones(side, "u1")
    return "run", "a + b", {"a": inline(ones[:, None]), "b": inline(ones)}


@pytest.mark.parametrize("scope", SHARED_SCOPES)
def test_connections(scope):
    with shared_daemon(**{f"{scope}_connections": 3}) as daemon:
        users = [ALICE, ALICE, ALICE if scope == "user" else BOB]
        accepted = [daemon.connect_as(user) for user in users]
        for connection in accepted:
            assert_works(connection)
        with daemon.connect_as(ALICE) as surplus:
            _, request_id, (code, message), _ = surplus.receive()
            assert (request_id, code) == (None, "limit") and f"{scope}_connections" in message
            assert_closed(surplus)
        if scope == "user":
            assert_works(daemon.connect_as(BOB))
        accepted[0].socket.shutdown(socket.SHUT_WR)
        assert_closed(accepted[0])
        assert_works(daemon.connect_as(ALICE))


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("quota, limit", [("buffers", 2), ("mapped_bytes", 3 * MIB + 1)])
def test_buffers_and_mapped_bytes(scope, quota, limit):
    with limited(scope, quota, limit) as clients:
        large = clients.second.attach(Memory(3 * MIB))
        clients.first.attach(Memory(1))
        with refused("limit", f"{scope}_{quota}"):
            clients.second.attach(Memory(1))
        if clients.outsider:
            clients.outsider.attach(Memory(1))
        clients.second.call("detach", large)
        clients.second.attach(Memory(3 * MIB))


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("quota", ["scratch_bytes", "reply_bytes"])
def test_the_size_of_one_run(scope, quota):
    with limited(scope, quota, 1) as clients:
        with pytest.raises(Refused) as refusal:
            clients.first.call(*outer_sum(200))
    needed = int(re.search(r"this needs (\d+)", refusal.value.message)[1])
    assert 160000 <= needed < 165000
    with limited(scope, quota, needed) as clients:
        for connection in (clients.first, clients.second):
            assert (to_array(connection.call(*outer_sum(200))["outputs"]["out"]) == 2).all()
    with limited(scope, quota, needed - 1) as clients:
        with refused("limit", f"{scope}_{quota}"):
            clients.first.call(*outer_sum(200))
        assert_works(clients.first)


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("quota", ["scratch_bytes", "reply_bytes"])
def test_an_unread_result_holds_its_quota(scope, quota):
    with limited(scope, quota, 6 * MIB) as clients:
        for _ in range(3):
            clients.first.send(*outer_sum(1024))
        wait_until(lambda: totals(clients.observer)["runs"] == 1)
        if scope != "connection":
            with refused("limit", f"{scope}_{quota}"):
                clients.second.call(*outer_sum(1024))
            assert_works(clients.second)
        if clients.outsider:
            clients.outsider.call(*outer_sum(1024))
        clients.wait_for("queued_requests", 2)
        assert [error_of(clients.first.receive())[1] for _ in range(3)] == [None] * 3
        clients.wait_for(quota, 0)


@pytest.mark.parametrize("scope", SCOPES)
def test_request_bytes(scope):
    held = 0 if scope == "connection" else 100000
    with limited(scope, "request_bytes", held + 200000) as clients:
        if held:
            clients.first.socket.sendall(request_of_length(held)[:-1])
            clients.wait_for("request_bytes", held)
        clients.second.socket.sendall(request_of_length(200000))
        assert error_of(clients.second.receive()) == (1, None)
        for length in (200001, 5 * MIB):
            clients.second.socket.sendall(request_of_length(length))
            reply = clients.second.receive()
            assert error_of(reply) == (1, "limit") and f"{scope}_request_bytes" in reply[2][1]
        assert_works(clients.second)
        if clients.outsider:
            clients.outsider.socket.sendall(request_of_length(200000))
            assert error_of(clients.outsider.receive()) == (1, None)


def test_a_pipeline_of_large_requests_is_paused_and_not_refused():
    with limited("connection", "request_bytes", 250000) as clients:
        run = SlowRun(clients.first, rows=64)
        clients.first.socket.sendall(request_of_length(100000) * 20)
        assert error_of(clients.first.receive()) == (run.id, None)
        assert [error_of(clients.first.receive()) for _ in range(20)] == [(1, None)] * 20


@pytest.mark.parametrize("scope", SCOPES)
def test_descriptors(scope):
    memory = Memory(10)
    held = 0 if scope == "connection" else 2
    with limited(scope, "descriptors", held + 3) as clients:
        clients.first.call("hello", fds=[memory.fd] * held)
        for count in (3, 4):
            clients.second.call("hello", fds=[memory.fd] * count)
            assert totals(clients.observer)["descriptors"] == held + 3
            if clients.outsider:
                clients.outsider.attach(memory)
            if count == 4:
                with refused("limit", f"{scope}_descriptors"):
                    clients.second.call("attach")
            for _ in range(3):
                assert clients.second.call("attach")["size"] == 10


@pytest.mark.parametrize("scope", SCOPES)
def test_queued_requests(scope):
    with limited(scope, "queued_requests", 5) as clients:
        runs = [SlowRun(connection) for connection in {clients.first, clients.second}]
        clients.wait_for("queued_requests", len(runs))
        for _ in range(5 - len(runs)):
            clients.second.send("run", "1", {})
        assert totals(clients.second)["queued_requests"] == 5

        clients.second.send("run", "1", {})
        clients.second.send("hello")
        assert not select.select([clients.second.socket], [], [], 0.05)[0]
        assert totals(clients.observer)["queued_requests"] == 5
        assert_works(clients.observer)


def test_a_deep_pipeline_is_paused_and_not_refused():
    with limited("connection", "queued_requests", 2) as clients:
        count = 500
        clients.first.socket.sendall(msgpack.packb([0, 1, "run", ["1", {}]]) * count)
        assert [error_of(clients.first.receive()) for _ in range(count)] == [(1, None)] * count


@pytest.mark.parametrize("method, params", [("functions", []), ("run", ["1", {}]), ("none", [])])
def test_a_client_that_does_not_read_is_paused(method, params):
    request = msgpack.packb([0, 1, method, params])
    with limited("connection", "reply_bytes", 100000) as clients:
        sent = 0
        while select.select([], [clients.first.socket], [], 0.1)[1]:
            clients.first.socket.sendall(request * 20)
            sent += 20
            assert sent < 100000
        wait_until(lambda: totals(clients.observer)["reply_bytes"] > 99000)
        assert totals(clients.observer)["reply_bytes"] < 120000
        assert_works(clients.outsider)
        codes = {error_of(clients.first.receive())[1] for _ in range(sent)}
        assert codes == {"unknown_method" if method == "none" else None}


@needs_native
def test_running_out_of_descriptors_fails_requests_only():
    with Daemon() as daemon, daemon.connect() as connection:
        assert_works(connection)
        pid = daemon.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        in_use = {int(name) for name in os.listdir(f"/proc/{pid}/fd")}
        first_free = min(set(range(len(in_use) + 1)) - in_use)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (first_free, limits[1]))
        with refused("limit", "out of file descriptors"):
            connection.attach(Memory(10))
        for _ in range(3):
            with daemon.connect() as surplus:
                assert error_of(surplus.receive()) == (None, "limit")
        assert_works(connection)

        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        with daemon.connect() as later:
            later.attach(Memory(10))


@needs_native
@pytest.mark.skipif(is_sanitized(), reason="the sanitizers abort when memory runs out")
def test_running_out_of_memory_fails_requests_only():
    with Daemon() as daemon, daemon.connect() as connection:
        assert_works(connection)
        size = process_status(daemon, "VmSize") * 1024 + 2 * MIB
        resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (size, size))
        with refused("limit", "out of memory"):
            connection.call(*outer_sum(1500))
        with refused("limit", "out of memory"):
            connection.evaluate("1", x=np.zeros(8 * MIB, "u1"))
        with refused("limit", "cannot map"):
            connection.attach(Memory(8 * MIB))
        assert_works(connection)


def test_the_plans_of_queued_runs_are_charged():
    program = "t = x\n" + "t = t - sum(t)\n" * 100
    with shared_daemon(connection_request_bytes=2 * MIB) as daemon:
        with daemon.connect() as sender, daemon.connect() as observer:
            run = SlowRun(sender).started()
            for index in range(20):
                sender.send("run", f"{program}t + {index}", {"x": [1.5, 2]})
            wait_until(lambda: totals(observer)["request_bytes"] > 2 * MIB)
            assert totals(observer)["queued_requests"] < 16 and run.is_unfinished()
            sender.close()
            wait_until(lambda: totals(observer)["request_bytes"] == 0)


def test_the_log_is_rate_limited_and_escaped():
    with Daemon(stderr=subprocess.PIPE) as daemon:
        for _ in range(100):
            with daemon.connect() as connection:
                connection.call("hello", {"name": b"a\nforged\x1b[2J\xff"})
                connection.socket.sendall(b"\xc1")
                assert error_of(connection.receive()) == (None, "bad_request")
    lines = daemon.process.stderr.read().decode().splitlines()
    assert all(line.startswith("tensord: ") for line in lines)
    assert 1 <= sum(r"name 'a\x0aforged\x1b[2J\xff'" in line for line in lines) <= 60


@needs_native
def test_threads_past_those_with_reserved_tables_can_resize():
    image = np.random.default_rng(1).integers(0, 256, (1000, 1500, 3), dtype="u1")
    results = []
    for threads in (1, 33):
        with Daemon("--threads", str(threads)) as daemon, daemon.connect() as connection:
            results.append(connection.evaluate('resize(x, [1900, 2300], layout="hwc")', x=image))
    assert np.array_equal(*results)
