"""Refusals: the code, the place, and that nothing is harmed."""

import re

import numpy as np
import pytest

from support.rpc import DTYPES, Refused

from .samples import array

# The error's line and column must fall between the guillemets.
REFUSALS = {
    "bad_program": [
        "« »", "«# only a comment»", "x +«»", "«(x + 1»", "x + 1«)»", "x «x»", "x + «$»",
        "x «+=» 1", "«~»x", "x «%» 2", "x «@» x", "x «^» x", "x «<<» 1", "x «and» x", "«not x»",
        "x «if» x else x", "x«.T»", "0 «< x <» 1", "«1 =» x", "«x[0] =» 1", "a = «b =» x",
        "x + «1e»", "x + «1.2.3»", 'resize(m, [2, 2], «"linear)»', "x + «\u00d7»", "x + «\0»",
        "«missing» + x", "a = x\n\nb = a * «missing»", "a = x\r\nb = «c»; c = 1", "«relu» + 1",
        "«rleu»(x)", "«relu()»", "«relu(x, x)»", "«max(x)»", "«sum(x, axes=0)»",
        "«sum(m, 0, axis=1)»", "«sum(axis=0, m)»", 'x «+ "text"»', "x «+ None»",
        "x«[i]»", "x«[[0, 1]]»", "x«[i[0]:]»", "x«[0.5]»", "x«[half:]»", "x«[::0]»",
        "m«[..., ...]»", "x «//» 2", "x + 1 «/» 0", "x + 1 «//» (half - 0.5)",
        "«reshape(x, i)»", "«sum(m, half)»", "«maxpool(m, 3, pad=3)»", "«maxpool(m, 0)»",
        "«maxpool(m, 2, stride=0)»", "«maxpool(m, 2, pad=[0, 0, 0])»", "«maxpool(rgb, 2)»",
        '«maxpool(rgb, 2, layout="nhwc")»', "«resize(rgb, [4, 4])»", "«filter2d(rgb, [[1]])»",
        '«resize(m, [4, 4], mode="cubic")»', '«yuv_to_rgb(u8(m), "nv16")»',
        "«flatnonzero(x, -1)»",
    ],
    "bad_type": [
        "x «&» x", "i «|» u8(i)", "i «& 0.5»", "i «+ 2147483648»", "i «< -2147483649»",
        "«max(i, 2 ** 40)»", "«pad(u8(x), [[1, 1]], 256)»", "«pad(i, [[1, 1]], half)»",
        "«take(x, x)»", '«yuv_to_rgb(m, "nv12")»',
    ],
    "bad_shape": [
        "z = x «+» y", "a = x * 2\nb = «max»(a, y)", "«where»(x, y, 0)", "x«[2]»", "x«[-3]»",
        "x«[0, 0]»", "«reshape(m, [5, -1])»", "«concat([m, m[:, 1:]])»", "«concat([m, x])»",
        "«amax(x[:0])»", "«argmin(x[:0])»", "«take(x[:0], i)»",
        "take(x, i, axis=«5»)", "«maxpool(x, 1)»",
        "«maxpool(m, 7)»", "«resize(m[:0], [2, 2])»", "«filter2d(m, m[:2, :3])»",
        '«yuv_to_rgb(u8(m[:5]), "nv12")»', '«yuv_to_rgb(rgb, "yuyv")»',
    ],
    # Either code describes these fairly.
    "bad_program bad_shape": [
        "x + «[[1], [1, 2]]»", "«sum(m, 2)»", "«sum(m, [0, -2])»", "«transpose(m, [0, 0])»",
        "«transpose(m, [0])»", "«reshape(m, [-1, -1])»", "«pad(m, [[1, 1]])»",
        "«pad(x, [[-1, 0]])»", "«concat([])»", "«resize(m, [-1, 2])»", "«softmax(m, 2)»",
        "«reshape(m[:0], [0, 1, 1, 1, 1, 1, 1])»",
    ],
    "bad_shape limit": [
        "m«[None, None, None, None, None]»", "«pad(m, [[0, 65536], [0, 65536]])»",
        "«pad(x, [[2 ** 31 - 1, 2 ** 31 - 1]])»", "«resize(m, [65536, 65536])»",
        "«flatnonzero(x, 65537)»", "«flatnonzero(pad(x, [[0, 2 ** 22 - 1]]), 1)»",
    ],
}
INPUTS = {"x": array([1, 2]), "y": array([1, 2, 3]), "i": array([0, 1], "i32"), "half": 0.5,
          "m": array(np.ones((6, 6))), "rgb": array(np.ones((8, 8, 3)), "u8")}


@pytest.fixture
def target(fleet):
    return fleet.targets[0]


def refusal(target, program, inputs, outputs):
    """The error for a run, which must change no byte and leave the connection usable."""
    before = target.arena.used.copy()
    with pytest.raises(Refused) as caught:
        target.run(program, inputs, outputs)
    assert np.array_equal(target.arena.used, before)
    assert target.evaluate("1 + 1", {}) == 2
    return caught.value


@pytest.mark.parametrize("codes, marked", [
    (codes, marked) for codes, programs in REFUSALS.items() for marked in programs])
def test_errors_name_their_cause_and_place(target, codes, marked):
    before, culprit, after = re.split("[«»]", marked)
    program = before + culprit + after
    inputs = {name: target.arena.place(value) if isinstance(value, np.ndarray) else value
              for name, value in INPUTS.items()}
    error = refusal(target, program, inputs, {"out": None})
    assert error.code in codes.split(), error

    place = re.match(r"(\d+):(\d+): \S", error.message)
    assert place, error
    first_column = len(before.split("\n")[-1]) + 1
    # What is missing is reported just past the end of the program.
    width = len(culprit) + (not after)
    assert int(place[1]) == before.count("\n") + 1, error
    assert first_column <= int(place[2]) < first_column + width, error

    with pytest.raises(Refused) as planned:
        target.plan(program, inputs)
    assert (planned.value.code, planned.value.message) == (error.code, error.message)


def test_a_broadcast_error_names_both_operands(connection):
    with pytest.raises(Refused) as caught:
        connection.evaluate("z = x + y", **INPUTS)
    assert caught.value.message == "1:7: cannot broadcast x [2] with y [3]"


@pytest.mark.parametrize("shape, dtype, code, hint", [
    ((2,), "u8", "bad_type", "f32"), ((3,), "f32", "bad_shape", "[2]"),
    ((1, 2), "f32", "bad_shape", "[2]")])
def test_an_output_must_match_its_value(target, shape, dtype, code, hint):
    inputs = {"x": target.arena.place(INPUTS["x"])}
    outputs = {"a": inputs["x"], "b": target.arena.empty(shape, DTYPES[dtype])}
    error = refusal(target, "a = x + 1; b = a * 2", inputs, outputs)
    assert error.code == code and hint in error.message


def test_an_output_must_be_assigned(target):
    error = refusal(target, "a = 1", {}, {"wanted": None})
    assert error.code in ("bad_program", "bad_request") and "wanted" in error.message


@pytest.mark.parametrize("fields", [
    {"shape": [65536, 65536], "strides": [0, 0]},
    {"shape": [2**32, 2**32]},
    {"shape": [2**32 + 1]},
    {"shape": [2], "strides": [2**30]},
    {"shape": [2], "strides": [2**62]},
    {"shape": [5], "strides": [2**62]},
    {"shape": [2], "strides": [-2**63]},
    {"shape": [2], "strides": [-1]},
    {"shape": [2], "offset": 2**32},
    {"shape": [2], "offset": 2**64 - 4},
], ids=str)
def test_sizes_that_overflow_are_refused(target, fields):
    tensor = {"dtype": "f32", "buffer": target.buffer, **fields}
    error = refusal(target, "x[..., -1]", {"x": tensor}, {"out": None})
    assert error.code in ("bad_buffer", "bad_shape", "bad_request", "limit")


@pytest.mark.parametrize("build", [
    lambda n: "(" * n + "x" + ")" * n, lambda n: "-" * n + "x", lambda n: "x" + " ** x" * n,
    lambda n: "x" + "+x" * n, lambda n: "x + " + "[" * n + "1" + "]" * n,
    lambda n: "x" + "[:]" * n + "+" + "abs(" * n,
], ids=["parentheses", "signs", "powers", "sums", "lists", "calls"])
def test_programs_past_the_limits_are_refused(target, build):
    error = refusal(target, build(2000), {"x": target.arena.place(INPUTS["x"])}, {"out": None})
    assert error.code == "limit"
