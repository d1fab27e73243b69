"""Every operator and function, on every dtype, and Paddle Lite's kernels as programs."""

import ast
import itertools
import os

import numpy as np
import pytest

from support.rpc import DTYPES

from .reference.evaluator import FUNCTIONS, names_in
from .samples import array, noise, special_values

UNARY = ["-x", "x ** 2", *(f"{name}(x)" for name in (
    "abs", "relu", "sigmoid", "tanh", "sqrt", "exp", "log", "log10", "round", "floor", "ceil",
    *DTYPES))]
BINARY = [*(f"x {symbol} y" for symbol in "+ - * / < <= > >= == !=".split()), "pow(x, y)",
          "max(x, y)", "min(x, y)", "prelu(x, y)", "clip(x, y, 100)", "clip(x, 1, y)",
          "where(x, y, 7)", "where(x < y, x, y)", "where(x, y, 0)", "where(x, 0, y)",
          "where(x, y, -0.0)", "where(x < y, 0, 0.0)"]
ON_A_VOLUME = [
    *(f"{name}(x{axis})" for name in ("sum", "mean", "amax", "amin")
      for axis in ("", ", 0", ", axis=-1", ", [0, 2], keepdims=True")),
    *(f"{name}(x{axis})" for name in ("argmax", "argmin") for axis in ("", ", 1", ", axis=-1")),
    "softmax(x)",
    "softmax(x, axis=0)",
    "x[1, 2:-3:2, ..., None]",
    "x[::-1, -100:100, 40:5:-3]",
    "x[:, 5:5]",
    "transpose(x, [1, 2, 0])",
    "transpose(reshape(x, [19, -1, 3]), (2, 0, 1))",
    "reshape(x[:, ::2], [-1, 5])",
    "pad(x, [[0, 1], [2, 0], [3, 40]], value=114)",
    "concat([x, x[:1]])",
    "concat([x[..., :3], x, x[..., :0]], axis=-1)",
    "take(x, i32(x[0, 0, :9]))",
    "take(x[0, 0], u8(x))",
    "take(x, u8([2, 0, 2]), axis=-1)",
    "flatnonzero(x, 50)",
    "flatnonzero(x > 3, 5000)[::-7]",
    "maxpool(x, 2, stride=2)",
    'maxpool(x, [2, 5], stride=[1, 3], pad=[1, 4, 0, 2], ceil=True, layout="hwc")',
    "avgpool(x, 3, stride=2, pad=1, ceil=True)",
    'avgpool(x, 3, pad=1, count_pad=True, layout="hwc")',
    "filter2d(x[0], [[1, 2, 1], [0, 0.5, 0], [-1, -3, -1]])",
    'filter2d(x, x[0, :7, :3], layout="hwc")',
    *(f'resize(x, {size}, mode="{mode}", layout="{layout}")'
      for mode in ("nearest", "linear", "area")
      for size, layout in (([7, 100], "chw"), ([5, 8], "hwc"))),
]
ON_A_FRAME = [
    f'yuv_to_rgb({frame}, "{form}", matrix="{matrix}", range="{levels}")'
    for frame, form in (("x", "nv12"), ("x", "nv21"), ("x", "i420"),
                        ("reshape(x, [9, -1, 2])", "yuyv"))
    for matrix in ("bt601", "bt709") for levels in ("limited", "full")
]


def test_the_daemon_picks_the_expected_instruction_set(daemon):
    if "TENSORD_EXPECT_ISA" not in os.environ:
        pytest.skip("TENSORD_EXPECT_ISA is not set")
    assert daemon.hello["isa"] == os.environ["TENSORD_EXPECT_ISA"]


def test_every_function_of_the_daemon_is_exercised(connection):
    offered = {function["name"] for function in connection.call("functions")}
    used = names_in(ast.parse("\n".join(UNARY + BINARY + ON_A_VOLUME + ON_A_FRAME)))
    assert offered == used - {"x", "y"} == set(FUNCTIONS)


@pytest.mark.parametrize("program", UNARY)
def test_unary(check, rng, program):
    for dtype in DTYPES:
        check(program, x=np.concatenate([special_values(dtype), noise(rng, dtype, 263)]))
    check(program, x=noise(rng, "i32", 20_000).view(np.float32))


@pytest.mark.parametrize("program", BINARY)
def test_binary_on_every_pair_of_dtypes_and_special_values(check, program):
    for left, right in itertools.product(DTYPES, repeat=2):
        x, y = np.meshgrid(special_values(left), special_values(right))
        check(program, x=x, y=y)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "f32"])
def test_bitwise(check, rng, dtype):
    check("x & y | x & 85", x=noise(rng, dtype, 263), y=noise(rng, dtype, 263))


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, -1, -2, 0.5, -0.5, 1.5, 2.2, 1 / 2.2, 31, 1e9])
def test_power_with_a_bare_exponent(check, rng, exponent):
    x = np.concatenate([special_values("f32"), noise(rng, "f32", 2000)])
    check(f"x ** {exponent}", x=x)
    check("x ** p", x=x, p=exponent)


@pytest.mark.parametrize("program", ON_A_VOLUME)
def test_along_axes(check, rng, program):
    for dtype in DTYPES:
        check(program, x=noise(rng, dtype, (3, 19, 70)))


@pytest.mark.parametrize("program", ON_A_FRAME)
def test_colour_conversion(check, rng, program):
    x = noise(rng, "u8", (18, 134))
    check(program, x=x)
    check(program + "[1:8, 3:-2]", x=x)


@pytest.mark.parametrize("program", ["x + 1", "u8(x)[::-1]", "sum(x, 0)", "mean(x, 0)", "sum(x)",
                                     "amax(x, 1)", "pad(x, [[1, 1], [0, 0]], 3)", "softmax(x)"])
def test_empty_tensors(check, program):
    check(program, x=array(np.zeros((0, 5))))


@pytest.mark.parametrize("operation", ["x + {}", "x - {}", "x * {}", "x / {}", "max(x, {})"])
@pytest.mark.parametrize("activation", ["{}", "relu({})"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 49), (2, 37, 1031)], ids=str)
def test_paddle_lite_elementwise(check, rng, operation, activation, shape):
    program, x = activation.format(operation), noise(rng, "f32", shape)
    check(program.format("y"), x=x, y=noise(rng, "f32", shape))
    check(program.format("y[:, None]"), x=x, y=noise(rng, "f32", shape[1]))


def test_paddle_lite_integer_multiply(check, rng):
    x, y = noise(rng, "i32", (2, 37, 1031)), noise(rng, "i32", (2, 37, 1031))
    assert check("x * y", x=x, y=y).dtype == np.int32


@pytest.mark.parametrize("slope_shape", [(1,), (16, 1, 1), (16, 28, 28)], ids=str)
def test_paddle_lite_prelu(check, rng, slope_shape):
    check("prelu(x, w)", x=noise(rng, "f32", (2, 16, 28, 28)), w=noise(rng, "f32", slope_shape))


@pytest.mark.parametrize("p", [1, 2, 0.5, 2.2])
def test_paddle_lite_power(check, rng, p):
    check("pow(scale * x + shift, p)", x=noise(rng, "f32", 10_007), scale=0.7, shift=3, p=p)


@pytest.mark.parametrize("sh, sw", [(1, 1), (2, 2), (1, 2), (3, 1)])
@pytest.mark.parametrize("ph, pw", [(0, 0), (1, 1), (1, 0), (0, 2)])
def test_paddle_lite_int8_pooling(check, rng, sh, sw, ph, pw):
    for shape in [(1, 1, 3, 3), (2, 33, 7, 7), (1, 9, 14, 14), (1, 2, 113, 131)]:
        check('maxpool(x, 3, stride=[sh, sw], pad=[ph, pw], layout="chw")',
              x=noise(rng, "i8", shape), sh=sh, sw=sw, ph=ph, pw=pw)


@pytest.mark.parametrize("shape", [(40, 600), (3, 20, 530), (520, 17, 3), (2, 17000)], ids=str)
def test_a_float_sum_has_the_same_bits_in_any_memory_order(fleet, rng, shape):
    x = noise(rng, "f32", shape)
    ranks = range(x.ndim)
    stored = [fleet.arena.place(x.transpose(order).copy()).transpose(np.argsort(order))
              for order in itertools.permutations(ranks)]
    for count in ranks:
        for axes in itertools.combinations(ranks, count + 1):
            program = f"sum(x, {list(axes)})"
            expected = fleet.check(program, x=x).tobytes()
            for target, view in zip(itertools.cycle(fleet.targets), stored):
                assert target.run(program, {"x": view}, {"out": None})["out"].tobytes() == expected


@pytest.mark.parametrize("share, size", [(0, 3), (0.0001, 100), (0.3, 65536), (1, 40000)])
def test_flatnonzero_of_a_large_mask(fleet, rng, share, size):
    x = array(rng.random((500, 400)) < share, "u8") * np.uint8(7)
    x[-1, -1] = share > 0
    cropped = fleet.arena.empty((500, 403), np.uint8)[:, :400]
    fleet.check(f"flatnonzero(x, {size})", x=x)
    fleet.check_outputs(f"mask = x > 0; list = flatnonzero(mask, {size})", {"x": x},
                        {"mask": cropped, "list": None})


def test_flatnonzero_scans_once_however_its_mask_is_wanted(fleet, rng):
    x = fleet.arena.place(array(rng.random(2**22) < 0.001, "u8"))
    channel = fleet.arena.empty((len(x), 3), np.uint8)[:, 1]
    program = "mask = x[:n] > 0; list = flatnonzero(mask, 65536)"
    for target, n in itertools.product(fleet.targets[::2], range(2**20, len(x) + 1, 2**16)):
        plan = target.plan(program, {"x": x, "n": n}, {"mask": channel[:n], "list": None})
        assert "tiles" not in plan["passes"][-1], (n, target.label)
    fleet.check_outputs(program, {"x": x, "n": len(x)}, {"mask": channel, "list": None})
