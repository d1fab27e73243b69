"""Shared memory and connections over time: release, reuse, restarts, threads and fork."""

import concurrent.futures
import contextlib
import os
import random
import signal
import socket

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensord
from support.rpc import Daemon

from .conftest import own_stats

MEGABYTE = 1 << 20


def held_here():
    """How many descriptors and mappings of the client's memory this process has."""
    links = []
    for fd in os.listdir("/proc/self/fd"):
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(f"/proc/self/fd/{fd}"))
    with open("/proc/self/maps") as maps:
        return sum("memfd:tensord" in line for line in [*links, *maps])


def test_memory_is_released_with_the_last_view(td):
    before = held_here()
    array = td.zeros(MEGABYTE, "u8")
    view = array[10:][::2]
    td.run("max(x, 7)", x=view, out=view)
    del array
    assert own_stats(td)["buffers"] == 1 and held_here() > before and (view == 7).all()
    del view
    assert held_here() <= before
    assert own_stats(td)["buffers"] == 0


def test_live_results_are_never_overwritten(td):
    chooser, x, kept = random.Random(1), td.zeros(50_000), {}
    for value in range(1500):
        length = chooser.choice([1, 16, 17, 1000, 50_000])
        kept[value] = td.run("x + value", x=x[:length], value=value)[::-1]
        if chooser.random() < 0.8:
            del kept[chooser.choice(list(kept))]
    assert all((view == value).all() for value, view in kept.items())


def test_many_kept_results_need_few_buffers(td):
    x = td.zeros(10_000)
    kept = [td.run("x + k", x=x, k=k) for k in range(1200)]
    assert [result[-1] for result in kept] == list(range(1200))
    assert own_stats(td)["buffers"] < 20


def test_results_of_ever_new_sizes_do_not_pile_up(td):
    x = td.zeros(MEGABYTE, "u8")
    for power in range(100):
        td.run("x", x=x[:int(1.15**power)])
    assert own_stats(td)["buffers"] <= 1 + 16


def test_spare_memory_gives_way_at_a_quota():
    with Daemon("--limit", "connection_mapped_bytes=8M") as daemon:
        with tensord.connect(daemon.path) as td:
            for size in (3, 4, 5, 6):
                assert td.run("pad(u8([1]), [[0, n]])", n=size * MEGABYTE).sum() == 1
            with pytest.raises(tensord.Error, match="^limit.*mapped_bytes"):
                td.run("pad(u8([1]), [[0, n]])", n=9 * MEGABYTE)
            assert td.run("1") == 1


def test_an_array_over_the_quota_is_refused_before_it_is_allocated():
    with Daemon("--limit", "connection_mapped_bytes=8M") as daemon:
        with tensord.connect(daemon.path) as td:
            assert td.run("amax(x)", x=td.zeros(7 * MEGABYTE, "u8")) == 0
            with pytest.raises(tensord.Error, match="^limit.*connection_mapped_bytes"):
                td.empty(8 * MEGABYTE + 1, "u8")


def test_arrays_outlive_their_client(daemon):
    with tensord.connect(daemon.path) as first:
        y = first.run("x * 2", x=[1, 2])
    with pytest.raises(ValueError, match="closed"):
        first.run("1")
    with tensord.connect(daemon.path) as second:
        assert_array_equal(second.run("y + 1", y=y, out=y), [3, 5])


def kill(daemon):
    daemon.process.kill()
    daemon.process.wait()


def test_a_restart_between_calls_goes_unnoticed():
    with Daemon() as daemon, tensord.connect(daemon.path) as td:
        dropped, count = td.zeros(MEGABYTE), td.zeros(MEGABYTE)
        td.run("x + y", x=dropped, y=count, out=count)
        kill(daemon)
        del dropped
        for expected in (1, 2):
            daemon.start()
            td.run("x + 1", x=count, out=count)
            assert (count == expected).all()
            kill(daemon)
        with pytest.raises(tensord.Disconnected, match=daemon.path):
            td.run("x + 1", x=count, out=count)
        daemon.start()
        assert (td.run("x", x=count) == 2).all()


@contextlib.contextmanager
def during_a_stalled_call(daemon, action):
    """Stops the daemon, and does `action` once this thread waits for its reply."""

    def on_alarm(number, frame):
        if frame.f_code.co_name == "_await_reply":
            signal.setitimer(signal.ITIMER_REAL, 0)
            action()

    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    previous = signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        daemon.process.send_signal(signal.SIGCONT)


def test_a_call_in_flight_fails_and_is_not_repeated():
    with Daemon() as daemon, tensord.connect(daemon.path) as td:
        count = td.zeros(4)
        td.run("x + 1", x=count, out=count)

        def restart():
            kill(daemon)
            daemon.start()

        with during_a_stalled_call(daemon, restart), pytest.raises(tensord.Disconnected):
            td.run("x + 1", x=count, out=count)
        assert_array_equal(td.run("x", x=count), [1] * 4)


def test_an_interrupted_call_cannot_spoil_later_results():
    def interrupt():
        raise KeyboardInterrupt

    with Daemon() as daemon, tensord.connect(daemon.path) as td:
        x = td.zeros(MEGABYTE)
        td.run("x + k", x=x, k=0)
        with during_a_stalled_call(daemon, interrupt), pytest.raises(KeyboardInterrupt):
            td.run("x + k", x=x, k=1)
        assert (td.run("x + k", x=x, k=2) == 2).all()


def test_a_refused_connection_says_why():
    with Daemon("--limit", "user_connections=2") as daemon, contextlib.ExitStack() as clients:
        with pytest.raises(tensord.Error, match="^limit.*user_connections"):
            for _ in range(3):
                clients.enter_context(tensord.connect(daemon.path))


def test_a_default_socket_timeout_does_not_apply(daemon):
    socket.setdefaulttimeout(1e-6)
    try:
        with tensord.connect(daemon.path) as td:
            assert td.run("x + 1", x=td.zeros(4 * MEGABYTE))[-1] == 1
    finally:
        socket.setdefaulttimeout(None)


def test_threads_share_a_client(td):
    def work(value):
        return td.run("x + k", x=np.zeros(value % 7 * 1000 + 1), k=value).mean()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(400))) == list(range(400))


def test_parent_and_child_keep_their_own_results(td):
    inherited = td.run("x", x=[1])
    parent_end, child_end = socket.socketpair()
    with parent_end, child_end:
        child = os.fork()
        if child == 0:
            status = 1
            try:
                parent_end.close()
                mine = td.run("x + 1", x=inherited)
                child_end.send(b"computed")
                child_end.recv(1)
                status = int(inherited != 1 or mine != 2)
            finally:
                os._exit(status)
        child_end.close()
        parent_end.recv(16)
        del inherited
        results = [td.run("x", x=[9]) for _ in range(3)]
    assert os.waitpid(child, 0)[1] == 0
    assert_array_equal(results, [[9]] * 3)
