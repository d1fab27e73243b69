"""Channels that one expression mixes are separated together, and rounded on the way out."""

import numpy as np
import pytest

from .samples import noise


@pytest.mark.parametrize("dtype", ["u8", "i16", "f32"])
@pytest.mark.parametrize("channels, used", [
    (2, (1, 0)), (3, (0, 1, 2)), (3, (2, 1, 0)), (3, (1, 2)), (3, (0, 2)), (4, (0, 1, 2)),
    (4, (3, 1, 2)), (4, (0, 1, 3)), (4, (2, 3, 0, 1)), (5, (0, 1, 2))])
def test_weighted_channels(fleet, rng, dtype, channels, used):
    program = " + ".join(f"x[..., {each}] * 0.{3 + 2 * place}" for place, each in enumerate(used))
    for shape in (7, 301), (90, 5), (1, 64):
        x = fleet.arena.place(noise(rng, dtype, (*shape, channels)))
        for view in x, x[:, 1:], x[::-1], x[..., ::-1]:
            fleet.check(program, x=view)


def test_neighbours_that_only_look_like_channels(fleet, rng):
    x = fleet.arena.place(noise(rng, "u8", (6, 603)))
    fleet.check("x[:, 0:600:2] * 0.3 + x[:, 1:601:2] * 0.5 + x[:, 2:602:2] * 0.7", x=x)
    fleet.check("x[:3, 0:600:3] * 0.3 + x[::2, 1:601:3] * 0.5", x=x)
    fleet.check("x[0, 0:600:2] * 0.3 + x[0, 1:601:2] * 0.5 + x[:, :300]", x=x)
    fleet.check("x[:, 0:600:2] * 0.3 + y[:, 1:601:2] * 0.5", x=x, y=x.view(np.int8))


def test_a_result_may_overwrite_one_channel(fleet, rng):
    x = fleet.arena.place(noise(rng, "u8", (7, 301, 3)))
    fleet.check_outputs("u8(x[..., 0] * 0.3 + x[..., 1] * 0.6)", {"x": x}, {"out": x[..., 1]})


@pytest.mark.parametrize("dtype", ["u8", "u16", "i8", "i16"])
def test_a_narrow_result_leaves_a_wide_one_exact(fleet, dtype):
    edges = [np.nan, -np.nan, np.inf, -np.inf, 3e9, -3e9, 70000.5, 65534.5, 254.5, -0.5, -129]
    x = np.resize(np.array(edges, np.float32), 333)
    program = f"y = x * 1.0\nnarrow = {dtype}(y)\nwide = i32(y)"
    for order in ["narrow"], ["narrow", "wide"], ["wide", "narrow"]:
        fleet.check_outputs(program, {"x": x}, dict.fromkeys(order, ...))
