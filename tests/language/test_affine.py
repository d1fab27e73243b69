"""Scaling, shifting and gamma curves have loops of their own, which must round as others do."""

import numpy as np
import pytest

from .samples import NAN, noise, special_values

PROGRAMS = ["x * a + b", "(x - a) * b", "relu(x * a + b + r)", "relu(x * a + b + 1)", "x * a + r"]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("dtype", ["f32", "u8", "i8"])
def test_by_plane_by_channel_and_by_element(fleet, rng, program, dtype):
    pixels = [((1201, channels), (channels,)) for channels in (2, 3, 4, 5, 12, 24)]
    for shape, factors in [*pixels, ((3, 701), (3, 1)), ((2, 701, 3), (2, 1, 3)), ((333,), (333,)),
                           ((5,), (1,))]:
        x = fleet.arena.place(noise(rng, dtype, shape))
        r, a, b = (fleet.arena.place(noise(rng, "f32", each)) for each in (shape, factors, factors))
        inputs = {"x": x, "r": r, "a": a, "b": b}
        fleet.check(program, **inputs)
        fleet.check_outputs(program, inputs, {"out": r})


@pytest.mark.parametrize("program", PROGRAMS[:2])
@pytest.mark.parametrize("other", [(1,), (3,), (2, 3), (2, 1), (601, 2, 3)])
def test_in_place_with_factors_of_two_shapes(fleet, rng, program, other):
    x, a, b = (fleet.arena.place(noise(rng, "f32", each)) for each in ((601, 2, 3), (3,), other))
    fleet.check(program, x=x, a=b, b=a)
    fleet.check_outputs(program, {"x": x, "a": a, "b": b}, {"out": x})


@pytest.mark.parametrize("program", ["x ** p", "pow(a * x + b, p)", "clip(x ** p, low, high)",
                                     "clip(pow(x * a + b, p), low, high)"])
@pytest.mark.parametrize("p", [2.2, -0.75, 3, 0.5])
def test_gamma_curves_with_some_unusual_blocks(fleet, rng, program, p):
    values = rng.uniform(0.01, 2, 3001).astype(np.float32)
    values[rng.integers(len(values), size=8)] = rng.choice(special_values("f32"), 8)
    for low, high in [(0, 1), (0.5, 0.25), (-2, -1), (-0.0, NAN), (NAN, 1)]:
        x = fleet.arena.place(values)
        inputs = {"x": x, "a": 0.7, "b": 0.1, "p": p, "low": low, "high": high}
        fleet.check(program, **inputs)
        fleet.check_outputs(program, inputs, {"out": x})
