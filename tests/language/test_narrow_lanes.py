"""Integer expressions that run in 8- or 16-bit lanes, at the edges of what those hold."""

import random

import numpy as np
import pytest

from support.rpc import DTYPES

NARROW = ["u8", "i8", "u16", "i16"]
NUMBERS = [0, 1, 2, 127, 128, 255, 256, 32767, 32768, 65535, -1, -128, -129, -32768]
FORMS = ["({0} + {1})", "({0} - {1})", "({0} * {1})", "max({0}, {1})", "min({0}, {1})",
         "({0} < {1})", "({0} <= {1})", "({0} > {1})", "({0} >= {1})", "({0} == {1})",
         "({0} != {1})", "abs({0} - {1})", "relu({0} - {1})", "u8({0} + {1})", "u8({0} - {1})",
         "where({0}, {1}, {2})", "clip({0}, {1}, {2})", "abs({0})", "relu({0})", "(-{0})",
         *(f"{dtype}({{0}})" for dtype in NARROW)]


def edges(rng, dtype):
    limits = np.iinfo(DTYPES[dtype])
    near = np.clip(np.add.outer(NUMBERS, [-1, 0, 1]), limits.min, limits.max)
    return rng.choice(near.ravel(), 1500).astype(DTYPES[dtype])


def expression(choices, depth):
    if depth == 0:
        return choices.choice("xy")
    others = [choices.choice([expression(choices, depth - 1), "y", "k", choices.choice(NUMBERS)])
              for _ in range(2)]
    return choices.choice(FORMS).format(expression(choices, depth - 1), *others)


@pytest.mark.parametrize("x, y", [*zip(NARROW, NARROW), ("u8", "i8"), ("u16", "u8"), ("i8", "i16")])
def test_random_expressions(fleet, rng, x, y):
    choices = random.Random(x + y)
    inputs = {"x": fleet.arena.place(edges(rng, x)), "y": fleet.arena.place(edges(rng, y))}
    for _ in range(120):
        cast = choices.choice([x, *NARROW])
        program = f"{cast}({expression(choices, choices.randint(1, 3))})"
        fleet.check(program, k=choices.choice(NUMBERS), **inputs)


CONSUMERS = ["sum({})", "mean({}, 0)", "sum({}, 1)", "amax({})", "amin({}, 0)", "argmax({}, 1)",
             "maxpool({}, 3, pad=1)"]


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize("operand", ["abs(x - y)", "x * 2 + y", "x - y", "x * k - y", "-x * y",
                                     "x * y"])
def test_reductions_and_pools_of_small_integers(fleet, rng, consumer, operand):
    """The sums pass 2^24, where f32 rounds. A zero's sign must survive too."""
    x, y = rng.choice(np.array([0, 3, 254, 255], np.uint8), (2, 500, 401))
    x[:, 0] = 0
    inputs = {"x": fleet.arena.place(x), "y": fleet.arena.place(y), "k": -0.0}
    target = fleet.targets[0]
    in_floats = target.evaluate(consumer.format("z"), {"z": target.evaluate(operand, inputs)})
    fused = target.evaluate(consumer.format(operand), inputs)
    assert (fused.dtype, fused.tobytes()) == (in_floats.dtype, in_floats.tobytes())


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_a_difference_of_bytes_is_consumed_as_bytes(connection, consumer):
    frame = {"dtype": "u8", "shape": [480, 640]}
    plan = connection.call("plan", consumer.format("abs(x - y)"), {"x": frame, "y": frame})
    assert "[8-bit distance](x, y)" in plan["passes"][0]


@pytest.mark.parametrize("dtype", NARROW)
def test_integers_against_real_thresholds(fleet, rng, dtype):
    """Some thresholds become whole only when they are rounded to f32."""
    x = fleet.arena.place(edges(rng, dtype))
    for k in (0.5, -0.5, 1.0, 126.5, 127.5, 255.5, -128.5, 126.99999999, 127.00000001, 65535.5,
              1e-60, -1e-60, 1e39, np.inf, np.nan):
        for sign in ("<", "<=", ">", ">="):
            fleet.check(f"(x {sign} k) | u8(2 * (k {sign} abs(x - 1)))", x=x, k=k)
        if np.isfinite(k):
            fleet.check(f"(x >= {k}) | u8(2 * (x > {k}))", x=x)


def test_bytes_meet_a_real_threshold_as_bytes(connection):
    inputs = {"x": {"dtype": "i8", "shape": [8400]}, "k": -64.25}
    assert "[8-bit compare]" in connection.call("plan", "x > k", inputs)["passes"][0]
