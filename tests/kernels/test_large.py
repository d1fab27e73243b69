"""Passes that outgrow the cache prefetch, and on x86 write with stores that need alignment."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.rpc import Memory

ROWS, COLUMNS = 1500, 4099


@pytest.mark.parametrize("program, dtype, reference", [
    ("x + 1", "f32", lambda x: x + 1),
    ("relu(x * 2 - x[0])", "f32", lambda x: np.maximum(x * 2 - x[0], 0)),
    ("(x * 3)[::-1]", "f32", lambda x: (x * 3)[::-1]),
    ("i32(x) * 5", "i32", lambda x: x.astype(np.int32) * 5),
])
def test_rows_at_every_alignment(connection, program, dtype, reference):
    source, target = Memory(4 * ROWS * COLUMNS), Memory(4 * ROWS * (COLUMNS + 2))
    x = source.array("f32", (ROWS, COLUMNS))
    x[:] = np.random.default_rng(0).integers(-1000, 1000, x.shape, np.int16)
    padded = target.array(dtype, (ROWS, COLUMNS + 2))
    padded[:] = 7
    out = padded[:, 1:-1]

    connection.call("run", program, {"x": source.describe(x, connection.attach(source))},
                    {"out": target.describe(out, connection.attach(target))})
    assert_array_equal(out, reference(x))
    assert (padded[:, [0, -1]] == 7).all()
