"""Work that shares one reading of its input gives the bits that it gives alone."""

import numpy as np
import pytest

from support.rpc import DTYPES

from .harness import first_difference
from .samples import noise

# Short and long rows, one block and several, and a last block that is not whole.
REDUCED = [((80, 130), 0), ((9001, 3), 0), ((3, 700, 2), 1), ((5, 79), 1), ((130, 3), 1),
           ((300, 120), None), ((300, 70), 0)]
GATE = """
smooth = filter2d(x, [[0.25, 0.5, 0.25]])
mask = maxpool(abs(smooth - background) > 25, 3, pad=1)
background = 0.75 * background + 0.25 * smooth
"""


def mentions(fleet, word, program, inputs, outputs):
    passes = fleet.targets[0].plan(program, inputs, dict.fromkeys(outputs))["passes"]
    return "\n".join(passes).count(word)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("names", [("amax", "amin"), ("amax", "argmax"), ("argmin", "amin"),
                                   ("amin", "amax", "argmax")], ids="-".join)
def test_extremes(fleet, rng, dtype, names):
    for shape, axis in REDUCED:
        program = "\n".join(f"{name}_x = {name}(x, {axis})" for name in names)
        inputs = {"x": fleet.arena.place(noise(rng, dtype, shape))}
        fleet.check_outputs(program, inputs, {f"{name}_x": None for name in names})


@pytest.mark.parametrize("shape, axis", [*REDUCED, ((4, 5, 300), [0, 2])])
def test_sums_of_squares(fleet, rng, shape, axis):
    x = fleet.arena.place(rng.normal(3, 100, shape).astype("float32"))
    for first in ("y = x", "y = x[::-1]", "y = x - 0.3", "y = (x - 0.3) ** 2", "y = i16(x)"):
        for sums in ([f"b = sum(z, {axis})"], [f"a = mean(y, {axis})", f"b = mean(z, {axis})"]):
            lines = [first, "z = y * y", *sums]
            wanted = dict.fromkeys(line[0] for line in sums)
            for target in fleet.targets:
                alone = {"x": x}
                for line in lines:
                    alone[line[0]] = target.evaluate(line, alone)
                together = target.run("\n".join(lines), {"x": x}, wanted)
                assert not first_difference(together, alone), (lines, target.label)


@pytest.mark.parametrize("program", [
    "a = amax(x, 0); b = argmax(x, 0)",
    "a = amin(x, 0); b = amax(x, 0)",
    "y = x - 0.5; a = mean(y, 0); b = sum(y ** 2, 0)",
    "y = (x - 0.5) ** 2; a = mean(y, 0); b = sum(y ** 2, 0)",
    "y = x * 0.5; a = mean(y, 0); b = sum(y ** 2, 0)",
])
def test_siblings_read_their_input_once(fleet, rng, program):
    inputs = {"x": fleet.arena.place(noise(rng, "i8", (80, 300)))}
    assert mentions(fleet, "(x", program, inputs, "ab") == 1


def test_deviations_are_summed_as_they_are_made(fleet, rng):
    inputs = {"x": fleet.arena.place(noise(rng, "i16", (900, 3)))}
    program = "y = (x - mean(x, 0)) ** 2; a = mean(y, 0); b = mean(y ** 2, 0)"
    assert mentions(fleet, "deviations(x", program, inputs, "ab") == 1


@pytest.mark.parametrize("weights", [
    np.full((3, 3), 1 / 9), np.outer([1, 2, 1], [1, 2, 1]) / 16, np.outer([1, 2, 1], [1, 2, 1]) / 8,
    np.full((3, 3), 0.125), np.outer([1, 2, 1], [-1, 0, 1]), np.arange(9).reshape(3, 3) / 37 - 0.01,
    np.diag([3e38, 1, -3e38]),
], ids=["box", "binomial", "bright", "eighths", "sobel", "real", "overflowing"])
def test_a_filter_rounds_to_bytes_as_a_cast_does(fleet, rng, weights):
    for shape, layout in (((45, 700), "chw"), ((9, 211, 3), "hwc"), ((70, 5, 6), "chw"),
                          ((3, 4, 600), "hwc")):
        inputs = {"x": fleet.arena.place(noise(rng, "u8", shape)), "w": weights.tolist()}
        filtered = f"filter2d(x, w, '{layout}')"
        assert mentions(fleet, "elementwise", f"y = u8({filtered})", inputs, "y") == 0
        for target in fleet.targets:
            alone = target.evaluate("u8(y)", {"y": target.evaluate(filtered, inputs)})
            assert np.array_equal(target.evaluate(f"u8({filtered})", inputs), alone), target.label


@pytest.mark.parametrize("program, outputs", [
    ("y = u8(a)", "ay"),
    ("y = where(abs(x - a) > 9, u8(a), x)", "y"),
    ("y = u8(a); z = mean(a)", "yz"),
    ("b = i32(a); y = u8(b)", "by"),
])
def test_a_filter_whose_floats_are_wanted_too_runs_once(fleet, rng, program, outputs):
    inputs = {"x": fleet.arena.place(noise(rng, "u8", (90, 700))), "w": [[0.125] * 3] * 3}
    program = f"a = filter2d(x, w); {program}"
    assert mentions(fleet, "filter2d", program, inputs, outputs) == 1
    fleet.check_outputs(program, inputs, dict.fromkeys(outputs))


@pytest.mark.parametrize("program", [
    "y = (transpose(b, [2, 0, 1]) - c) * 0.5",
    "y = i8(transpose(b, [2, 0, 1]) * 0.75 - c)",
    "y = i16(b[::2, ::-1]) * 3",
    "y = b * 0.5; z = b > 100",
    "y = maxpool(b, 3, pad=1, layout='hwc'); z = sum(b, 0)",
    "y = resize(b, [300, 500], layout='hwc')",
    "y = filter2d(b, [[1, 2, 1]], layout='hwc')",
])
def test_tiles_that_lie_wholly_in_a_border(fleet, rng, program):
    inputs = {"x": fleet.arena.place(noise(rng, "u8", (20, 640, 3))),
              "c": fleet.arena.place(noise(rng, "u8", (3, 1, 1)))}
    program = f"b = pad(x, [[300, 301], [0, 0], [0, 0]], 114); {program}"
    fleet.check_outputs(program, inputs, dict.fromkeys("yz" if "z =" in program else "y"))


def test_an_update_shares_the_pass_of_an_earlier_expression(fleet, rng):
    x = fleet.arena.place(noise(rng, "u8", (90, 200)))
    background = fleet.arena.place(rng.uniform(0, 255, x.shape).astype("float32"))
    inputs = {"x": x, "background": background}
    plan = fleet.targets[0].plan(GATE, inputs, {"mask": None, "background": None})
    assert len(plan["passes"]) == 2
    fleet.check_outputs(GATE, inputs, {"mask": None, "background": background})
