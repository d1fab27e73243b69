"""Attaching and detaching shared memory."""

import fcntl
import os
import resource
import socket
import struct

import msgpack
import numpy as np
import pytest

from server.helpers import (
    MIB, SlowRun, assert_works, error_of, is_sanitized, memfd_mappings, needs_native, open_files,
    process_status, refused, wait_until,
)
from support.rpc import Daemon, Memory, sealed_memfd

F_SEAL_FUTURE_WRITE = 0x10


def attach_request(request_id):
    return msgpack.packb([0, request_id, "attach", []])


def attached_size(connection, size):
    """Attaches a new memfd of this size, and returns the size that the daemon saw."""
    memory = Memory(size)
    return connection.call("attach", fds=[memory.fd])["size"]


def test_an_id_belongs_to_its_connection_and_is_never_reused(daemon, connection):
    memory = Memory(100)
    first = connection.attach(memory)
    tensor = {"dtype": "u8", "shape": [100], "buffer": first}
    with daemon.connect() as other:
        with refused("bad_buffer"):
            other.evaluate("x", x=tensor)
        with refused("bad_buffer"):
            other.call("detach", first)
    assert connection.call("detach", first) is None
    assert connection.attach(memory) != first
    with refused("bad_buffer"):
        connection.evaluate("x", x=tensor)


def test_only_sealed_memfds_are_accepted(connection, tmp_path):
    (tmp_path / "file").write_bytes(bytes(4096))
    for fd in (
        sealed_memfd(4096, fcntl.F_SEAL_GROW),
        os.memfd_create("unsealable"),
        os.open(tmp_path / "file", os.O_RDWR),
        os.open(tmp_path, os.O_RDONLY),
        *os.pipe(),
    ):
        with refused("bad_buffer", "memfd"):
            connection.call("attach", fds=[fd])
        os.close(fd)
    assert attached_size(connection, 123) == 123


def test_an_empty_memfd_holds_empty_tensors(connection):
    fd = sealed_memfd(0)
    buffer = connection.call("attach", fds=[fd])["buffer"]
    os.close(fd)
    assert connection.evaluate("x", x={"dtype": "u8", "shape": [0], "buffer": buffer}).size == 0
    with refused("bad_buffer"):
        connection.evaluate("x", x={"dtype": "u8", "shape": [1], "buffer": buffer})


@pytest.mark.parametrize("seal", [fcntl.F_SEAL_WRITE, F_SEAL_FUTURE_WRITE, 0])
def test_read_only_memory_can_be_read_and_not_written(connection, seal):
    writable = sealed_memfd(4)
    os.pwrite(writable, b"\1\2\3\4", 0)
    fcntl.fcntl(writable, fcntl.F_ADD_SEALS, seal)
    fd = os.open(f"/proc/self/fd/{writable}", os.O_RDWR if seal else os.O_RDONLY)
    tensor = {"dtype": "u8", "shape": [4], "buffer": connection.call("attach", fds=[fd])["buffer"]}
    assert connection.evaluate("x", x=tensor).tolist() == [1, 2, 3, 4]
    with refused("bad_buffer", "read-only"):
        connection.call("run", "x = x[::-1]", {"x": tensor}, {"x": tensor})
    if not seal:
        os.pwrite(writable, b"\5", 0)
        assert connection.evaluate("x", x=tensor).tolist() == [5, 2, 3, 4]
    os.close(fd)
    os.close(writable)


def test_descriptors_pair_with_attaches_in_order(connection):
    memories = [Memory(size) for size in (10, 20, 30, 40)]
    fds = [memory.fd for memory in memories]
    hello = msgpack.packb([0, 0, "hello", []])
    socket.send_fds(connection.socket, [hello + attach_request(1) + attach_request(2)], fds[:2])
    connection.socket.sendall(hello)
    socket.send_fds(connection.socket, [attach_request(3)[:1]], fds[2:3])
    socket.send_fds(connection.socket, [attach_request(3)[1:] + attach_request(4)], fds[3:])
    results = {reply[1]: reply[3] for reply in (connection.receive() for _ in range(6))}
    assert [results[request_id]["size"] for request_id in (1, 2, 3, 4)] == [10, 20, 30, 40]


def test_a_descriptor_may_come_with_an_earlier_message(connection):
    memory = Memory(10)
    connection.call("hello", fds=[memory.fd])
    assert connection.call("attach")["size"] == 10


@pytest.mark.parametrize("count", [1, 250])
def test_strays_do_not_shift_later_attaches(connection, count):
    stray = Memory(10)
    connection.call("hello", fds=[stray.fd] * count)
    assert attached_size(connection, 20) == 20
    with refused("bad_request", "attach takes []"):
        connection.call("attach", "surplus", fds=[stray.fd])
    with refused("bad_request", "needs a memfd"):
        connection.call("attach")


def test_runs_already_sent_keep_a_detached_buffer(connection):
    run = SlowRun(connection, rows=128)
    tensor = run.memory.describe(run.output, run.buffer)
    queued = connection.send("run", "y = u8(x * 2)", {"x": tensor}, {"y": tensor})
    detach = connection.send("detach", run.buffer)
    late = connection.send("run", "y = u8(x * 2)", {"x": tensor}, {"y": tensor})
    errors = dict(error_of(connection.receive()) for _ in range(4))
    assert errors == {run.id: None, queued: None, detach: None, late: "bad_buffer"}
    assert (run.output == 2 * run.RESULT).all()


def test_one_memfd_attached_twice_is_one_memory(connection):
    memory = Memory(4 * MIB)
    values = memory.array("f32", [MIB])
    values[:] = np.arange(MIB)
    first, second = (memory.describe(values, connection.attach(memory)) for _ in range(2))
    with refused("overlap"):
        connection.call("run", "a = x + 1; b = x + 2", {"x": first}, {"a": first, "b": second})
    connection.call("run", "y = x[::-1]", {"x": first}, {"y": second})
    assert np.array_equal(values, np.arange(MIB)[::-1])


@pytest.mark.parametrize("has_threads", [True, pytest.param(False, marks=needs_native)])
def test_a_descriptor_that_is_slow_to_close_holds_up_only_its_sender(has_threads):
    if not has_threads and is_sanitized():
        pytest.skip("the sanitizers abort when memory runs out")
    with Daemon() as daemon, daemon.connect() as sender, daemon.connect() as other:
        pid = daemon.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_AS)
        if not has_threads:
            too_little_for_a_stack = process_status(daemon, "VmSize") * 1024 + MIB
            resource.prlimit(pid, resource.RLIMIT_AS, (too_little_for_a_stack, limits[1]))
        with socket.create_server(("127.0.0.1", 0)) as unread:
            lingering = socket.create_connection(unread.getsockname())
            lingering.setblocking(False)
            with pytest.raises(BlockingIOError):
                while True:
                    lingering.send(bytes(MIB))
            lingering.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 600))
            sender.call("hello", fds=[lingering.fileno()])
            lingering.close()
            with refused("bad_buffer"):
                sender.call("attach")
            for _ in range(10):
                assert_works(other)
        resource.prlimit(pid, resource.RLIMIT_AS, limits)
        assert_works(sender)


@needs_native
def test_a_closed_connection_leaves_nothing_behind():
    with Daemon() as daemon, daemon.connect() as observer:
        assert_works(observer)
        files = open_files(daemon)
        with daemon.connect() as connection:
            memories = [Memory(size) for size in (1, MIB, 64 * MIB)]
            for memory in memories:
                connection.attach(memory)
            assert memfd_mappings(daemon) == 3
            with open(f"/proc/{daemon.process.pid}/smaps") as smaps:
                after_name = smaps.read().split("/memfd:test")[1]
            assert "dd" in after_name.split("VmFlags:")[1].splitlines()[0].split()
            connection.call("hello", fds=[memories[0].fd] * 5)
        wait_until(lambda: memfd_mappings(daemon) == 0 and open_files(daemon) == files)
