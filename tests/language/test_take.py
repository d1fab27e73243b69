"""take along each axis, in each of the ways that it can read a table."""

import numpy as np
import pytest

from .samples import noise


@pytest.mark.parametrize("table", ["x", "x[::-1, ::2]", "max(x, 3)"])
@pytest.mark.parametrize("dtype", ["u8", "i16", "f32"])
def test_every_axis(fleet, rng, table, dtype):
    """Few tables and many, short entries and long, and indices that end in a run."""
    for shape, axis, count, run in [((84, 840), 1, 50, 78), ((3, 900), -1, 700, 300),
                                    ((700, 3), 1, 3, 0), ((5, 40, 3), 1, 9, 40),
                                    ((2, 40000), 1, 7, 0), ((3, 9, 2100), 1, 4, 0),
                                    ((2, 300, 70), 1, 600, 0), ((4, 6, 5), 2, 1, 33)]:
        indices = np.append(rng.integers(-1, shape[axis] + 1, count), [-1] * run).astype("int32")
        fleet.check(f"take({table}, i, axis={axis})", x=fleet.arena.place(noise(rng, dtype, shape)),
                    i=fleet.arena.place(indices))


def test_indices_of_two_axes_replace_one(fleet, rng):
    x = fleet.arena.place(noise(rng, "f32", (3, 5, 2)))
    fleet.check("take(x, i32([[4, 0, 1], [2, 2, 9]]), 1)", x=x)
