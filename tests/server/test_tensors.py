"""How tensors are described, and every way to describe one wrongly."""

import itertools

import msgpack
import numpy as np
import pytest

from server.helpers import assert_works, error_of, refused
from support.rpc import DTYPES, Memory, inline, to_array

SIZE = 4096


@pytest.fixture
def memory(connection):
    attached = Memory(SIZE)
    attached.bytes[:] = np.arange(SIZE) % 251
    attached.id = connection.attach(attached)
    return attached


@pytest.mark.parametrize("dtype", DTYPES)
def test_inline_data_as_bin_and_as_lists(connection, dtype):
    limits = np.finfo("f4") if dtype == "f32" else np.iinfo(DTYPES[dtype])
    values = np.array([[limits.min, 0, 1], [2, 100, limits.max]], DTYPES[dtype])
    for data in (values.tobytes(), values.ravel().tolist(), values.tolist()):
        inputs = {"x": {"dtype": dtype, "shape": [2, 3], "data": data}}
        for lists, expected in ((False, values.tobytes()), (True, values.ravel().tolist())):
            result = connection.call("run", "y = x", inputs, None, {"lists": lists})["outputs"]
            assert result == {"y": {"dtype": dtype, "shape": [2, 3], "data": expected}}


@pytest.mark.parametrize("count", [1, 7, 100, 20000])
def test_bin_data_at_every_alignment_and_key_order(connection, count):
    a = np.arange(count, dtype="<f4")
    b = np.arange(count, dtype="<i2")
    for padding, keys in enumerate(itertools.permutations(["dtype", "shape", "data"])):
        inputs = {
            name: {key: inline(value)[key] for key in keys} for name, value in (("a", a), ("b", b))
        }
        result = connection.call("run", "a + b" + " " * padding, inputs)["outputs"]["out"]
        assert np.array_equal(to_array(result), a + b)


def test_bare_numbers_and_nested_lists(connection):
    result = connection.evaluate("x * k + y", x=np.ones(2, "u1"), k=-2, y=[[[1, 2.5]], [[3, 4]]])
    assert result.tolist() == [[[-1, 0.5]], [[1, 2]]]


def test_rank_0_rank_6_and_empty_tensors(connection, memory):
    assert connection.evaluate("x + 1", x=np.array(2, "<f4")) == 3
    assert connection.evaluate("x + 1", x=np.ones((1, 2) * 3, "u1")).shape == (1, 2) * 3
    assert connection.evaluate("x + 1", x=np.ones((0, 3), "u1")).shape == (0, 3)
    at_the_end = {"dtype": "f32", "shape": [3, 0], "buffer": memory.id, "offset": SIZE}
    assert connection.evaluate("x + 1", x=at_the_end).shape == (3, 0)


def test_strides_may_be_negative_or_zero(connection, memory):
    grid = memory.array("u8", [64, 64])
    for view in (grid[::-1, ::-3], grid.T, np.broadcast_to(grid[-1], (5, 64)), grid[-1:, -1:]):
        assert np.array_equal(connection.evaluate("x", x=memory.describe(view, memory.id)), view)


def test_the_stride_of_a_single_row_may_be_anything(connection, memory):
    row = {"dtype": "u8", "shape": [1, 4], "strides": [-(2**63), 1], "buffer": memory.id}
    assert connection.evaluate("x[::-1]", x=row).tolist() == [[0, 1, 2, 3]]


def test_only_an_outputs_own_elements_are_written(connection, memory):
    expected = memory.bytes.copy()
    expected.reshape(64, 64)[3:60:2, 50:2:-3] = 255
    view = memory.array("u8", [64, 64])[3:60:2, 50:2:-3]
    inputs = {"x": inline(np.full(view.shape, 255, "u1"))}
    result = connection.call("run", "y = x", inputs, {"y": memory.describe(view, memory.id)})
    assert result["outputs"] == {}
    assert np.array_equal(memory.bytes, expected)


WRONG_PLACES = [
    ({"shape": [1025]}, "bad_buffer", "bytes 0 to 4100"),
    ({"offset": SIZE - 12}, "bad_buffer", "not all in buffer"),
    ({"offset": 2}, "bad_buffer", "multiple of 4"),
    ({"offset": -4}, "bad_buffer", "offset -4"),
    ({"offset": 2**32}, "bad_buffer", "not all in buffer"),
    ({"offset": 2**63 - 4}, "bad_buffer", "past any buffer"),
    ({"offset": 2**64 - 4}, "bad_buffer", ""),
    ({"offset": 0.5}, "bad_request", "offset must be an integer"),
    ({"shape": [0], "offset": SIZE + 4}, "bad_buffer", "not all in buffer"),
    ({"strides": [-1], "offset": 8}, "bad_buffer", "bytes -4 to 12"),
    ({"strides": [2**30]}, "bad_buffer", "not all in buffer"),
    ({"strides": [2**62]}, "bad_buffer", "past any buffer"),
    ({"strides": [-(2**63)]}, "bad_buffer", "past any buffer"),
    ({"shape": [2, 2], "strides": [2**60, -(2**60)]}, "bad_buffer", "past any buffer"),
    ({"strides": [1, 1]}, "bad_shape", "2 strides for 1 axes"),
    ({"shape": [-1]}, "bad_shape", "negative"),
    ({"shape": [1] * 7}, "bad_shape", "rank"),
    ({"shape": [2**16, 2**16]}, "limit", "elements"),
    ({"shape": [2**32, 2**32, 0]}, "limit", "elements"),
    ({"shape": 4}, "bad_request", "shape must be a list"),
    ({"shape": None}, "bad_request", "shape is missing"),
    ({"dtype": None}, "bad_request", "dtype is missing"),
    ({"dtype": "f64"}, "bad_type", "unknown dtype 'f64'"),
    ({"buffer": 999}, "bad_buffer", "no buffer 999"),
    ({"buffer": -1}, "bad_buffer", "no buffer -1"),
    ({"stride": [1]}, "bad_request", "unknown key 'stride'"),
    ({"data": bytes(16)}, "bad_request", "data"),
    ({5: 5}, "bad_request", "a key must be text"),
]


@pytest.mark.parametrize("change, code, text", WRONG_PLACES)
def test_a_wrong_shared_tensor_changes_no_byte(connection, memory, change, code, text):
    before = memory.bytes.copy()
    right = {"dtype": "f32", "shape": [4], "buffer": memory.id}
    other = {**right, "offset": 64}
    with refused(code, text):
        connection.call("run", "z = 1 + w", {"w": right, "x": {**right, **change}}, {"z": other})
    with refused(code, text):
        outputs = {"z": other, "y": {**right, **change}}
        connection.call("run", "z = 1 + x; y = z", {"x": right}, outputs)
    assert np.array_equal(memory.bytes, before)


@pytest.mark.parametrize(
    "tensor, code, text",
    [
        ({"dtype": "f32", "shape": [2], "data": bytes(7)}, "bad_shape", "7 bytes"),
        ({"dtype": "u8", "shape": [2], "data": [1, 2, 3]}, "bad_shape", "2 elements"),
        ({"dtype": "u8", "shape": [2, 1], "data": [[1, 2]]}, "bad_shape", "data is [1, 2]"),
        ({"dtype": "u8", "shape": [1], "data": [256]}, "bad_type", "256 is not a value of u8"),
        ({"dtype": "i32", "shape": [1], "data": [0.5]}, "bad_type", "0.5"),
        ({"dtype": "i32", "shape": [1], "data": [float("nan")]}, "bad_type", "nan"),
        ({"dtype": "u8", "shape": [2], "data": "12"}, "bad_request", "not text"),
        ({"dtype": "u8", "shape": [1], "data": b"1", "strides": [1]}, "bad_request", "no strides"),
        ({"dtype": "u8", "shape": [1], "data": b"1", "offset": 0}, "bad_request", "no offset"),
        ([[1, 2], [3]], "bad_shape", "ragged"),
        ([1, [2]], "bad_shape", "ragged"),
        ([[], [1]], "bad_shape", "ragged"),
        ([[[[[[[1]]]]]]], "bad_shape", "rank"),
        ([1, "2"], "bad_request", "must be a number"),
        (True, "bad_request", "not a boolean"),
        (None, "bad_request", "not nil"),
    ],
)
def test_a_wrong_inline_tensor_is_named(connection, tensor, code, text):
    for expected in ("input 'frame': ", text):
        with refused(code, expected):
            connection.call("run", "frame", {"frame": tensor})


@pytest.mark.parametrize("name", ["", "1x", "a b", "é", "x\0"])
def test_names_are_identifiers(connection, name):
    with refused("bad_request", "a name is"):
        connection.call("run", "1", {name: 1})


def test_keys_may_not_repeat(connection):
    pack = msgpack.packb

    def pairs(*items):
        return bytes([0x80 + len(items)]) + b"".join(pack(key) + value for key, value in items)

    shape = ("shape", pack([1]))
    tensor = pairs(("dtype", pack("u8")), shape, shape, ("data", pack(b"1")))
    one, nil = ("x", pack(1)), ("x", pack(None))
    for inputs, outputs in (
        (pairs(("x", tensor)), pairs(nil)),
        (pairs(one, (b"x", pack(2))), pairs(nil)),
        (pairs(one), pairs(nil, nil)),
    ):
        connection.socket.sendall(b"\x94\x00\x01\xa3run\x93" + pack("x = x") + inputs + outputs)
        reply = connection.receive()
        assert error_of(reply) == (1, "bad_request") and "twice" in reply[2][1]
    assert_works(connection)
