"""Well-behaved clients check every result while others misbehave and the daemon is restarted.

$SOAK_SECONDS sets the length, and $SOAK_SEED what each client does.
"""

import concurrent.futures
import contextlib
import mmap
import os
import socket
import subprocess
import threading
import time

import msgpack
import numpy as np

from server.helpers import (
    MIB, SlowRun, assert_works, error_of, is_sanitized, memfd_mappings, needs_native, open_files,
    process_status, totals, wait_until,
)
from support.rpc import Daemon, Memory, inline

SECONDS = float(os.environ.get("SOAK_SECONDS", 4))
SEED = int(os.environ.get("SOAK_SEED", 1))
ISA_FLAGS = ("--isa", os.environ["SOAK_ISA"]) if "SOAK_ISA" in os.environ else ()
HELD = [
    "buffers", "mapped_bytes", "scratch_bytes", "request_bytes", "descriptors", "queued_requests",
    "reply_bytes",
]


def shared_floats(connection, count):
    memory = Memory(4 * count)
    values = memory.array("f32", [count])
    return memory, values, memory.describe(values, connection.attach(memory))


def behave(connection, random):
    count = int(2 ** random.uniform(0, 19))
    _, values, tensor = shared_floats(connection, count)
    expected = random.standard_normal(count, "f4")
    values[:] = expected
    gains = random.uniform(-2, 2, random.integers(1, 8)).astype("f4")
    for gain in gains:
        inputs = {"x": tensor, "g": float(gain)}
        connection.send("run", "x = x[::-1] * g + x", inputs, {"x": tensor})
        expected = expected[::-1] * gain + expected
    assert [connection.receive()[2] for _ in gains] == [None] * len(gains)
    assert np.array_equal(values, expected)
    assert np.array_equal(connection.evaluate("relu(x) - y", x=tensor, y=expected),
                          np.maximum(expected, 0) - expected)
    connection.call("detach", tensor["buffer"])


def get_killed_mid_job(connection, random):
    SlowRun(connection, rows=4096)
    with subprocess.Popen(["sleep", "600"], stdin=connection.socket) as owner:
        connection.close()
        time.sleep(random.uniform(0, 0.01))
        owner.kill()


def detach_in_flight(connection, random):
    run = SlowRun(connection, rows=int(random.integers(1, 80)))
    connection.send("detach", run.buffer)
    assert [connection.receive()[2] for _ in range(2)] == [None, None]
    assert (run.output == run.RESULT).all()


def rewrite_and_punch_holes(connection, random):
    memory, values, tensor = shared_floats(connection, MIB)
    for _ in range(4):
        connection.send("run", "x = x[::-1] / x", {"x": tensor}, {"x": tensor})
    with mmap.mmap(memory.fd, 4 * MIB) as mapping:
        for _ in range(10):
            values[:: random.integers(100, 1000)] = random.random()
            mapping.madvise(mmap.MADV_REMOVE, int(random.integers(0, 3)) * MIB, MIB)
    assert [connection.receive()[2] for _ in range(4)] == [None] * 4


def dribble(connection, random):
    message = msgpack.packb([0, 1, "run", ["x + 1", {"x": random.random(8).tolist()}]])
    length = len(message) - int(random.integers(0, 2))
    for byte in message[:length]:
        connection.socket.send(bytes([byte]))
    if length == len(message):
        assert error_of(connection.receive()) == (1, None)


def flood_descriptors(connection, random):
    memory = Memory(MIB)
    for _ in range(3):
        connection.send("hello", fds=[memory.fd] * int(random.integers(1, 254)))


def never_read(connection, random):
    request = ["x + 1", {"x": inline(np.zeros(int(2 ** random.uniform(0, 19)), "u1"))}]
    connection.socket.settimeout(0.02)
    with contextlib.suppress(socket.timeout):
        for _ in range(300):
            connection.send("run", *request)


def interrupt_runs(connection, random):
    run = SlowRun(connection, rows=4096, timeout_ms=random.uniform(0, 10))
    connection.send("cancel", run.id)
    codes = {error_of(connection.receive())[1] for _ in range(2)}
    assert codes <= {None, "timeout", "cancelled"}


def send_damaged_requests(connection, random):
    message = bytearray(msgpack.packb([0, 1, "run", ["x * 2", {"x": inline(np.ones(3, "<f4"))}]]))
    message *= 5
    for _ in range(3):
        message[random.integers(len(message))] = random.integers(256)
    connection.socket.sendall(message)
    connection.socket.shutdown(socket.SHUT_WR)
    with contextlib.suppress(ConnectionResetError):
        while True:
            assert connection.receive()[0] == 1


MISCHIEF = [
    get_killed_mid_job, detach_in_flight, rewrite_and_punch_holes, dribble, flood_descriptors,
    never_read, interrupt_runs, send_damaged_requests,
]


class Crowd:
    """Clients that each do their deeds in turn, until the `with` block ends."""

    def __init__(self, daemon, seed):
        self.daemon = daemon
        self.is_over = threading.Event()
        self.may_lose_daemon = False
        self.threads = concurrent.futures.ThreadPoolExecutor(4)
        casts = [[behave], [behave], MISCHIEF, MISCHIEF[::-1]]
        self.clients = [
            self.threads.submit(self.act, deeds, np.random.default_rng([*seed, index]))
            for index, deeds in enumerate(casts)
        ]

    def act(self, deeds, random):
        while True:
            for deed in deeds:
                try:
                    with self.daemon.connect() as connection:
                        deed(connection, random)
                except (ConnectionError, FileNotFoundError):
                    if not self.may_lose_daemon:
                        raise
                    time.sleep(0.005)
            if self.is_over.is_set():
                return

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.is_over.set()
        self.threads.shutdown()
        for client in self.clients:
            client.result()


def assert_settles(daemon, observer, files):
    wait_until(lambda: totals(observer)["connections"] == 1)
    total = totals(observer)
    assert {name: total[name] for name in HELD} == dict.fromkeys(HELD, 0)
    wait_until(lambda: open_files(daemon) == files and memfd_mappings(daemon) == 0)
    if not is_sanitized():
        wait_until(lambda: process_status(daemon, "RssAnon") < 4096)


@needs_native
def test_soak():
    rounds = 1 + int(SECONDS // 60)
    with Daemon("--threads", "3", *ISA_FLAGS) as daemon:
        for round_number in range(rounds):
            with Crowd(daemon, [SEED, round_number, 0]) as crowd:
                time.sleep(SECONDS / rounds / 8)
                crowd.may_lose_daemon = True
                assert daemon.process.poll() is None
                daemon.process.kill()
                daemon.process.wait()
                daemon.start()
                time.sleep(SECONDS / rounds / 8)

            with daemon.connect() as observer:
                wait_until(lambda: totals(observer)["connections"] == 1)
                assert_works(observer)
                files = open_files(daemon)
                with Crowd(daemon, [SEED, round_number, 1]):
                    time.sleep(SECONDS / rounds * 3 / 4)
                assert_settles(daemon, observer, files)
