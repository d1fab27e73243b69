"""Results worked out by hand, most of them ones that established libraries have got wrong.

Each is held against the reference as well as the daemons, so these cases test the reference too.
"""

import numpy as np
import pytest

from .reference.values import identical
from .samples import INF, LENGTHS, NAN, array, noise

ELEMENTWISE = [
    ("relu(x)", {"x": NAN}, NAN),
    ("relu(x)", {"x": -0.0}, 0.0),
    ("relu(x + y)", {"x": NAN, "y": 1}, NAN),
    ("relu(x + y)", {"x": INF, "y": -INF}, NAN),
    ("max(x, y)", {"x": 1, "y": NAN}, NAN),
    ("max(x, y)", {"x": NAN, "y": 1}, NAN),
    ("max(x, y)", {"x": -0.0, "y": 0.0}, 0.0),
    ("max(x, y)", {"x": 0.0, "y": -0.0}, 0.0),
    ("min(x, y)", {"x": 1, "y": NAN}, NAN),
    ("min(x, y)", {"x": NAN, "y": 1}, NAN),
    ("min(x, y)", {"x": -0.0, "y": 0.0}, -0.0),
    ("min(x, y)", {"x": 0.0, "y": -0.0}, -0.0),
    ("clip(x, 0, 6)", {"x": NAN}, NAN),
    ("x / y", {"x": 1, "y": 1}, 1),
    ("x / y", {"x": 6, "y": 3}, 2),
    ("x / y", {"x": 3e38, "y": 3e38}, 1),
    ("x * y + z", {"x": 4097, "y": 4097, "z": -16785408}, 0),  # A fused multiply-add gives 1.
    ("x + 0", {"x": -0.0}, 0.0),
    ("x * 0", {"x": INF}, NAN),
    ("x - x", {"x": INF}, NAN),
    ("i32(x) * i32(y)", {"x": 65536, "y": 65536}, np.int32(0)),
    ("abs(i32(x))", {"x": -2**31}, np.int32(-2**31)),
    ("abs(u8(x) - u8(y))", {"x": 3, "y": 250}, 247),
    ("i16(x) * i16(x)", {"x": -32768}, 2**30),
    ("prelu(x, s)", {"x": 1.5, "s": INF}, 1.5),
    ("prelu(x, s)", {"x": INF, "s": 0.25}, INF),
    ("prelu(x, s)", {"x": -0.0, "s": -1}, -0.0),
    ("pow(x, p)", {"x": -2, "p": 2}, 4),
    ("pow(x, p)", {"x": -2, "p": 3}, -8),
    ("pow(x, p)", {"x": -4, "p": 0.5}, NAN),
    ("pow(x, p)", {"x": 0, "p": 2}, 0),
    ("pow(x, p)", {"x": 0, "p": 0}, 1),
    ("pow(x, p)", {"x": 0, "p": -1}, INF),
    ("pow(x, p)", {"x": NAN, "p": 2}, NAN),
    ("pow(x, p)", {"x": NAN, "p": 0}, 1),
    ("pow(x, p)", {"x": 1, "p": NAN}, 1),
    ("pow(x, p)", {"x": -1, "p": INF}, 1),
    ("pow(x, p)", {"x": 1e30, "p": 2}, INF),
    ("pow(x, 0.5)", {"x": -0.0}, 0.0),
    ("pow(x, 0.5)", {"x": -INF}, INF),
    ("pow(scale * x + shift, 1)", {"x": 0, "scale": 1, "shift": 5e-7}, 5e-7),
    ("pow(scale * x + shift, 1)", {"x": 1e6, "scale": 1.0000005, "shift": 0}, 1000000.5),
    ("i8(x)", {"x": 0.5}, np.int8(0)),
    ("i8(x)", {"x": 1.5}, np.int8(2)),
    ("i8(x)", {"x": 2.5}, np.int8(2)),
    ("i8(x)", {"x": 300}, np.int8(127)),
    ("i8(x)", {"x": NAN}, np.int8(0)),
    ("i32(x)", {"x": 2**31}, np.int32(2**31 - 1)),
    ("round(x)", {"x": -0.5}, -0.0),
    ("round(x)", {"x": 0.49999997}, 0.0),
]


def as_element(value):
    return np.asarray(value) if isinstance(value, np.generic) else array(value)


@pytest.mark.parametrize("program, operands, right", ELEMENTWISE, ids=str)
def test_at_every_position(check, rng, program, operands, right):
    """The case fills every third element, so that it falls in every lane of body and tail."""
    for length in LENGTHS:
        places = slice((length - 1) % 3, None, 3)
        inputs = {name: noise(rng, "f32", length) for name in operands}
        for name, value in operands.items():
            inputs[name][places] = value
        assert identical(check(program, **inputs)[places], as_element(right)).all()


@pytest.mark.parametrize("program, operands, right",
                         [case for case in ELEMENTWISE if len(case[1]) > 1], ids=str)
@pytest.mark.parametrize("form", [float, lambda value: array([value])], ids=["bare", "tensor"])
def test_with_one_element_operands(check, program, operands, right, form):
    inputs = {name: form(value) for name, value in operands.items()}
    inputs["x"] = array([operands["x"]] * LENGTHS[-1])
    assert identical(check(program, **inputs), as_element(right)).all()


def test_sigmoid_keeps_its_precision_in_the_lower_tail(check):
    np.testing.assert_array_max_ulp(check("sigmoid(x)", x=array([-10] * 67)),
                                    array([4.5397868e-05] * 67), 3)


def test_a_large_power_is_the_same_on_every_thread_count(check, rng):
    check("pow(x, 2.2)", x=array(rng.random(2_000_000)))


def counting(height, width):
    return array(np.arange(1, height * width + 1).reshape(height, width), "i8")


@pytest.mark.parametrize("program, x, right", [
    ("maxpool(x, 3)", counting(3, 3), [[9]]),
    ("maxpool(x, 3, pad=[1, 0])", counting(3, 3), [[6], [9], [9]]),
    ("maxpool(x, 3, stride=[1, 2])", counting(3, 5), [[13, 15]]),
    ("maxpool(x, 3, stride=2, ceil=True)", counting(4, 4), [[11, 12], [15, 16]]),
    ("maxpool(x, 1, stride=2, ceil=True)", counting(6, 7), counting(6, 7)[::2, ::2].tolist()),
    ("avgpool(x, 2, pad=[1, 0, 0, 0])", counting(2, 2), [[1.5], [2.5]]),
    ("avgpool(x, 2, pad=[1, 0, 0, 0], count_pad=True)", counting(2, 2), [[0.75], [2.5]]),
    ("filter2d(x, [[1, 0, 0]])", counting(1, 4), [[2, 1, 2, 3]]),
    ("resize(f32(x), [1, 4])", counting(1, 2), [[1, 1.25, 1.75, 2]]),
    ('resize(x, [1, 3], "nearest")', counting(1, 5), [[1, 2, 4]]),
    ('resize(f32(x), [1, 2], "area")', counting(1, 4), [[1.5, 3.5]]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_windows(check, program, x, right):
    assert check(program, x=x).tolist() == right


@pytest.mark.parametrize("stride", [1, 2])
def test_padding_never_wins_a_max(check, stride):
    for width in LENGTHS:
        x = array(np.full((2, 5, width), -128), "i8")
        pooled = check(f'maxpool(x, 3, stride={stride}, pad=1, layout="chw")', x=x)
        assert (pooled == -128).all()


@pytest.mark.parametrize("function", ["amax", "amin"])
def test_extremes_propagate_nan_from_any_position(check, function):
    assert np.isnan(check(f"{function}(x)", x=array([NAN, NAN, NAN, 42])))
    for length in LENGTHS:
        x = array(np.where(np.eye(length), NAN, 42))
        assert np.isnan(check(f"{function}(x[-1])", x=x))
        for axis in (0, 1):
            assert np.isnan(check(f"{function}(x, {axis})", x=x)).all()
            assert check(f"arg{function[1:]}(x, {axis})", x=x).tolist() == list(range(length))


def test_extremes_order_signed_zeros_at_any_position(check):
    for length in LENGTHS:
        x = array(np.where(np.eye(length), 0.0, -0.0))
        for axis in (0, 1):
            assert not np.signbit(check(f"amax(x, {axis})", x=x)).any()
            assert np.signbit(check(f"amin(-x, {axis})", x=x)).all()


@pytest.mark.parametrize("program, shape", [("sum(x)", 1 << 20), ("sum(x, 0)", (1 << 18, 3))])
def test_long_sums_do_not_drift(check, program, shape):
    """Added one after another, these terms come out as much as 1% off."""
    x = array(np.full(shape, 0.1))
    np.testing.assert_allclose(check(program, x=x), len(x) / 10, rtol=3e-6)


def test_integer_sums_are_exact_until_rounded(check):
    x = array([2**31 - 1] * 1000 + [3] + [-(2**31 - 1)] * 1000, "i32")
    assert check("sum(x)", x=x) == 3


def test_both_sides_broadcast(check, rng):
    product = check("x * y", x=noise(rng, "f32", (17, 1, 128)), y=noise(rng, "f32", (1, 2, 128)))
    assert product.shape == (17, 2, 128)


@pytest.mark.parametrize("dtype", ["f32", "i16", "u8"])
@pytest.mark.parametrize("program", ["max(x, 1)", "x[::-1]", "amax(x)", "maxpool(x[None], [1, 1])"])
def test_tensors_may_end_where_the_mapping_does(fleet, rng, dtype, program):
    for length in LENGTHS:
        x = noise(rng, dtype, length)
        expected = fleet.check(program, x=x)
        with fleet.arena.scope():
            last = fleet.arena.empty(expected.shape, expected.dtype)
            fleet.check_outputs(program, {"x": x}, {"out": last})
