"""Scaling and shifting has loops of its own, which must round as any other program does."""

import pytest

from .samples import noise

PROGRAMS = ["x * a + b", "(x - a) * b", "relu(x * a + b + r)", "relu(x * a + b + 1)", "x * a + r"]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("dtype", ["f32", "u8", "i8"])
def test_by_plane_by_channel_and_by_element(fleet, rng, program, dtype):
    for shape, factors in [((3, 701), (3, 1)), ((701, 3), (3,)), ((333,), (333,)), ((5,), (1,))]:
        x = fleet.arena.place(noise(rng, dtype, shape))
        r, a, b = (fleet.arena.place(noise(rng, "f32", each)) for each in (shape, factors, factors))
        inputs = {"x": x, "r": r, "a": a, "b": b}
        fleet.check(program, **inputs)
        fleet.check_outputs(program, inputs, {"out": r})
