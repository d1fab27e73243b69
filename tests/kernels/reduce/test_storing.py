"""Look-ups and reshapes store a value where fusing it would work an element at a time."""

import re

import numpy as np
import pytest

from support.rpc import inline


def passes(connection, program, **inputs):
    tensors = {name: inline(value) for name, value in inputs.items()}
    return connection.call("plan", program, tensors)["passes"]


def count_tiles(lines):
    return sum(int(count) for line in lines for count in re.findall(r"in (\d+) tiles", line))


@pytest.mark.parametrize("table, count, pass_count", [
    ("x * 2", 50000, 2), ("x * 2", 10, 1), ("x[::-1]", 50000, 1),
])
def test_take_stores_a_computed_table_for_many_indices(connection, table, count, pass_count):
    x = np.arange(50000, dtype=np.float32)
    i = np.random.default_rng(1).integers(0, x.size, count, np.int32)
    program = f"take({table}, i)"
    assert len(passes(connection, program, x=x, i=i)) == pass_count
    expected = {"x * 2": x * 2, "x[::-1]": x[::-1]}[table][i]
    np.testing.assert_array_equal(connection.evaluate(program, x=x, i=i), expected)


@pytest.mark.parametrize("shape, times", [((71, 61, 53), 1), ((1001, 999), 2), ((301, 299), 5)])
def test_a_reshaped_transpose_has_large_tiles(connection, shape, times):
    x = expected = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    for _ in range(times):
        expected = expected.T.reshape(shape)
    program = f"x = reshape(transpose(x), {list(shape)})\n" * times
    assert count_tiles(passes(connection, program, x=x)) < times * x.size / 1000
    np.testing.assert_array_equal(connection.evaluate(program, x=x), expected)


def test_so_has_one_with_a_reshape_below_it(connection):
    x = np.arange(17 * 50000, dtype=np.float32).reshape(17, 50000)
    program = "reshape(transpose(reshape(x * 2, [25, 34000])), [680, 5, 250])"
    assert count_tiles(passes(connection, program, x=x)) < x.size / 1000
    expected = (x * 2).reshape(25, 34000).T.reshape(680, 5, 250)
    np.testing.assert_array_equal(connection.evaluate(program, x=x), expected)
