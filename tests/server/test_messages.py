"""Framing, envelopes, and the order of replies."""

import contextlib
import socket

import msgpack
import numpy as np
import pytest

from server.helpers import (
    MIB, SlowRun, assert_closed, assert_works, error_of, refused, request_of_length, shared_daemon,
)
from support.rpc import Memory, inline, to_array


def test_hello_describes_the_daemon(connection):
    hello = connection.call("hello", {"name": "camera", "priority": "low"})
    assert set(hello) == {"protocol", "version", "isa", "threads", "limits"}
    assert hello["protocol"] == 1 and hello["threads"] >= 1
    assert hello["limits"]["message_bytes"] == 16 * MIB
    assert hello["limits"]["elements"] == 2**31 - 1


def test_functions_lists_the_language(connection):
    functions = {entry["name"]: entry for entry in connection.call("functions")}
    assert functions["relu"]["signature"] == "relu(x)"
    assert all(entry["summary"] for entry in functions.values())


def test_plan_needs_no_data(connection):
    inputs = {"x": {"dtype": "u8", "shape": [4, 3]}, "g": [1, 2, 3]}
    plan = connection.call("plan", "y = relu(x * g)", inputs)
    assert plan["outputs"] == {"y": {"dtype": "f32", "shape": [4, 3]}}
    assert len(plan["passes"]) == 1
    with refused("bad_request", "input 'x': the tensor has no buffer or data"):
        connection.call("run", "y = relu(x * g)", inputs)


def test_text_may_come_as_bin(connection):
    tensor = {b"dtype": b"u8", b"shape": [2], b"data": b"\1\2"}
    result = connection.call(b"run", b"y = x * 2", {b"x": tensor})
    assert to_array(result["outputs"]["y"]).tolist() == [2, 4]


def test_notifications_are_ignored(connection):
    connection.socket.sendall(msgpack.packb([2, "run", ["1 +", {}]]) + msgpack.packb([2, "x", []]))
    assert_works(connection)


@pytest.mark.parametrize("request_id", [0, 127, 128, 2**16, 2**32 - 1, 2**64 - 1])
def test_ids_come_back_unchanged(connection, request_id):
    connection.socket.sendall(msgpack.packb([0, request_id, "hello", []]))
    assert error_of(connection.receive()) == (request_id, None)


@pytest.mark.parametrize(
    "message, request_id, code",
    [
        (42, None, "bad_request"),
        ({"method": "hello"}, None, "bad_request"),
        ([], None, "bad_request"),
        ([1, 5, None, None], None, "bad_request"),
        ([0, -1, "hello", []], None, "bad_request"),
        ([0, 5, "hello"], 5, "bad_request"),
        ([0, 5, "hello", [], 0], 5, "bad_request"),
        ([0, 5, 7, []], 5, "bad_request"),
        ([0, 5, "hello", {}], 5, "bad_request"),
        ([0, 5, "hello", [{}, {}]], 5, "bad_request"),
        ([0, 5, "hello", [{"nmae": "x"}]], 5, "bad_request"),
        ([0, 5, "hello", [{"priority": "urgent"}]], 5, "bad_request"),
        ([0, 5, "hello", [msgpack.ExtType(1, b"abc")]], 5, "bad_request"),
        ([0, 5, "run", ["1"]], 5, "bad_request"),
        ([0, 5, "run", [1, {}]], 5, "bad_request"),
        ([0, 5, "run", ["1", [1]]], 5, "bad_request"),
        ([0, 5, "run", ["1", {}, None, {"timeout": 5}]], 5, "bad_request"),
        ([0, 5, "run", ["1", {}, None, {"timeout_ms": -1}]], 5, "bad_request"),
        ([0, 5, "run", ["1", {}, None, {"timeout_ms": float("nan")}]], 5, "bad_request"),
        ([0, 5, "run", ["1", {}, None, {"lists": 1}]], 5, "bad_request"),
        ([0, 5, "run", ["1 +", {}]], 5, "bad_program"),
        ([0, 5, "cancel", ["all"]], 5, "bad_request"),
        ([0, 5, "detach", [1]], 5, "bad_buffer"),
        ([0, 5, "attach", []], 5, "bad_request"),
        ([0, 5, "run\0", []], 5, "unknown_method"),
    ],
)
def test_a_wrong_request_leaves_the_connection_usable(connection, message, request_id, code):
    connection.socket.sendall(msgpack.packb(message))
    assert error_of(connection.receive()) == (request_id, code)
    assert_works(connection)


@pytest.mark.parametrize(
    "method, quoted",
    [
        (b"a\xffb", r"a\xffb"),
        (b"\xed\xa0\x80", r"\xed\xa0\x80"),
        (b"\xc0\x80", r"\xc0\x80"),
        (b"a\n\x1b[2J", r"a\x0a\x1b[2J"),
        ("größe😀".encode(), "größe😀"),
        (b"a" * 63 + "é".encode(), "a" * 63 + r"\xc3"),
    ],
)
def test_errors_quote_bytes_as_text(connection, method, quoted):
    with refused("unknown_method", f"'{quoted}'"):
        connection.call(method)


def test_a_request_may_arrive_a_byte_at_a_time(connection):
    values = np.arange(100, dtype="<f4")
    for byte in msgpack.packb([0, 70000, "run", ["x * k", {"x": inline(values), "k": 0.5}]]):
        connection.socket.send(bytes([byte]))
    assert np.array_equal(to_array(connection.receive()[3]["outputs"]["out"]), values / 2)


def test_bytes_that_cannot_be_framed_close_after_earlier_replies(connection):
    run = SlowRun(connection, rows=16)
    connection.socket.sendall(b"\x94\x00\x09\xc1")
    assert error_of(connection.receive()) == (run.id, None)
    assert error_of(connection.receive()) == (9, "bad_request")
    assert_closed(connection)


@pytest.mark.parametrize("tag", [b"\xdd", b"\xdf", b"\xc6", b"\xdb", b"\xc9"])
def test_a_huge_declared_length_is_refused_at_once(connection, tag):
    connection.socket.sendall(b"\x94\x00\x07\xa3run" + tag + b"\xff" * 5)
    assert error_of(connection.receive()) == (7, "limit")
    assert_closed(connection)


@pytest.mark.parametrize("limit", [1000, MIB])
def test_message_bytes(limit):
    with shared_daemon(message_bytes=limit) as daemon, daemon.connect() as connection:
        connection.socket.sendall(request_of_length(limit))
        assert error_of(connection.receive()) == (1, None)
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.socket.sendall(request_of_length(limit + 1))
        _, request_id, error, _ = connection.receive()
        assert (request_id, error[0]) == (1, "limit") and "message_bytes" in error[1]
        assert_closed(connection)


@pytest.mark.parametrize("depth", [17, 100000])
def test_deep_nesting_is_refused_and_skipped(connection, depth):
    connection.socket.sendall(b"\x94\x00\x07\xa3run" + b"\x91" * (depth - 1) + b"\x01")
    assert error_of(connection.receive()) == (7, "limit")
    assert_works(connection)


def test_list_elements():
    with shared_daemon(list_elements=1000) as daemon, daemon.connect() as connection:
        assert connection.evaluate("x + 1", x=[1] * 1000).tolist() == [2] * 1000
        for inputs in ({"x": [1] * 1001}, {"x": [1] * 999, "z": [1, 2]}, {"x": [0.5] * 200000}):
            with refused("limit", "list_elements"):
                connection.call("run", "x + 1", inputs)

        def listed(count):
            inputs = {"x": inline(np.ones(count, "u1"))}
            return connection.call("run", "x + 1", inputs, None, {"lists": True})["outputs"]

        assert listed(1000)["out"]["data"] == [2] * 1000
        with refused("limit", "list_elements"):
            listed(1001)


def test_fixed_limits(daemon, connection):
    def names(count):
        return [f"v{index}" for index in range(count)]

    def outputs(count):
        program = "".join(f"{name} = x + 1\n" for name in names(count))
        return connection.call("run", program, {"x": [1]}, dict.fromkeys(names(count)))

    attempts = {
        "program_bytes": lambda count: connection.call("run", "1".ljust(count), {}),
        "inputs": lambda count: connection.call("run", "v0", dict.fromkeys(names(count), 1)),
        "outputs": outputs,
        "name_bytes": lambda count: connection.call("hello", {"name": "n" * count}),
        "elements": lambda count: connection.call(
            "plan", "x", {"x": {"dtype": "u8", "shape": [count], "strides": [0]}}
        ),
    }
    for name, attempt in attempts.items():
        attempt(daemon.hello["limits"][name])
        with refused("limit", name):
            attempt(daemon.hello["limits"][name] + 1)


def test_pipelined_runs_take_effect_and_are_answered_in_order(connection):
    memory = Memory(4)
    counter = memory.describe(memory.array("i32", [1]), connection.attach(memory))
    steps = ["x = x * 3", "x = x + 1", "x = nothing"] * 200
    connection.socket.sendall(b"".join(
        msgpack.packb([0, index, "run", [step, {"x": counter}, {"x": counter}]])
        for index, step in enumerate(steps)
    ))
    codes = [None, None, "bad_program"] * 200
    assert [error_of(connection.receive()) for _ in steps] == list(enumerate(codes))
    assert int(memory.array("i32", [1])[0]) % 2**32 == (3**200 - 1) // 2 % 2**32


def test_other_methods_do_not_wait_for_runs(connection):
    run = SlowRun(connection).started()
    assert connection.call("hello")["protocol"] == 1
    assert run.is_unfinished()


def test_a_half_closed_client_gets_its_replies(connection):
    run = SlowRun(connection, rows=64)
    values = np.arange(500000, dtype="<f4")
    connection.send("run", "x", {"x": inline(values)})
    connection.socket.shutdown(socket.SHUT_WR)
    assert error_of(connection.receive()) == (run.id, None)
    assert np.array_equal(to_array(connection.receive()[3]["outputs"]["out"]), values)
    assert_closed(connection)
    assert (run.output == run.RESULT).all()


def test_a_stream_that_ends_inside_a_message_is_told_so(connection):
    connection.socket.sendall(msgpack.packb([0, 3, "hello", [{"name": "cut short"}]])[:-2])
    connection.socket.shutdown(socket.SHUT_WR)
    assert error_of(connection.receive()) == (3, "bad_request")
    assert_closed(connection)


def test_many_large_results_arrive_whole(connection):
    values = np.arange(30000, dtype="<f4")
    program = "".join(f"y{index} = x + {index}\n" for index in range(40))
    for _ in range(3):
        connection.send("run", program, {"x": inline(values)}, {f"y{i}": None for i in range(40)})
    for _ in range(3):
        outputs = connection.receive()[3]["outputs"]
        assert all(np.array_equal(to_array(outputs[f"y{i}"]), values + i) for i in range(40))
