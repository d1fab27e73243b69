"""What goes in to `run` and what comes out."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensord

from .conftest import own_stats

# One travels in the message and one through shared memory.
LENGTHS = [6, 60_000]


def requests_made(td):
    return own_stats(td)["requests"]


@pytest.mark.parametrize("view", [
    lambda a: a, lambda a: a[2:, 3:9], lambda a: a[::-1, ::3], lambda a: a.T, lambda a: a[5],
    lambda a: a[3, 4, ...], lambda a: a.reshape(4, -1)[1:], lambda a: a.view(np.int32)[:, 1],
    lambda a: np.frombuffer(memoryview(a), np.int16)[7:],
])
def test_views_are_read_and_written_where_they_are(td, view):
    array = td.array(np.arange(240, dtype=np.int16).reshape(12, 20))
    expected = array.copy()
    view(expected)[...] = np.maximum(view(expected), 100)
    x = view(array)
    assert td.is_shared(x) and not td.is_shared(expected)
    assert td.run("max(x, 100)", x=x, out=x) is x
    assert_array_equal(array, expected)


def test_a_shared_view_takes_no_more_memory(td):
    x = td.zeros((1000, 1000))
    td.run("x[0, 0]", x=x)
    mapped = own_stats(td)["mapped_bytes"]
    for view in (x[1:], x.T, x[::-1], np.broadcast_to(x[0], x.shape),
                 np.lib.stride_tricks.sliding_window_view(x[0], 100)):
        assert td.run("x[0, 0] + 1", x=view) == 1
    assert own_stats(td)["mapped_bytes"] == mapped


def test_shared_views_that_the_daemon_cannot_read_are_converted(td):
    block = td.zeros(64, "u8")
    for view in (block[1:17].view(np.float32), block.view(np.float64), block.view(">i2")):
        view[...] = np.arange(len(view))
        assert_array_equal(td.run("x + 1", x=view), np.arange(len(view)) + 1)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("given, seen", [
    ("f2", "f4"), ("f4", "f4"), (">f4", "f4"), ("f8", "f4"), ("g", "f4"), ("?", "u1"), ("u1", "u1"),
    ("i1", "i1"), (">i2", "i2"), (">u2", "u2"), (">i4", "i4"), ("u4", "i4"), ("i8", "i4"),
    ("u8", "i4")])
def test_ordinary_arrays_are_converted(td, length, given, seen):
    x = (np.arange(length) % 100).astype(given).reshape(2, -1).T
    y = td.run("x", x=x)
    assert y.dtype == seen and td.is_shared(y)
    assert_array_equal(y, x)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("value, dtype", [(2**31, "i8"), (-2**31 - 1, "i8"), (2**31, "u4"),
                                          (2**64 - 1, "u8"), (-1e39, "f8")])
def test_a_value_out_of_range_is_named(td, length, value, dtype):
    x = np.zeros(length, dtype)
    x[-1] = value
    with pytest.raises(tensord.Error) as caught:
        td.run("samples", samples=x)
    assert caught.value.code == "bad_type" and f"samples holds {value}" in caught.value.message


@pytest.mark.parametrize("value", [1e39, -10**39, np.float64(1e39), [1, 1e39], [10**400],
                                   [[np.nan, -1e39]], [np.array([1e39])], 2.0**128 - 2.0**103])
def test_a_bare_value_out_of_range_is_named(td, value):
    with pytest.raises(tensord.Error, match="gain holds .* out of f32's range") as caught:
        td.run("x * gain", x=np.ones(2), gain=value)
    assert caught.value.code == "bad_type"


def test_the_ends_of_the_bare_range_fit(td):
    for x in [3.4028235e38, -3.4028235e38], [np.inf, np.nan], -np.inf:
        assert_array_equal(td.run("x", x=x), np.float32(x))


def test_infinities_and_nan_are_in_range(td):
    x = np.array([np.inf, -np.inf, np.nan, 1e-60])
    assert_array_equal(td.run("x", x=x), [np.inf, -np.inf, np.nan, 0])


@pytest.mark.parametrize("value", ["text", None, 1j, np.array([1j]), {"a": 1}, [object()],
                                   np.ma.masked_equal([1, 2], 2)])
def test_what_is_not_a_number_is_refused(td, value):
    with pytest.raises(tensord.Error, match="^bad_type"):
        td.run("x", x=value)
    assert td.run("1") == 1


def test_numbers_and_lists_are_bare(td):
    x, box = td.array(np.arange(10.0)), np.array([2, 5])
    assert_array_equal(td.run("x[a:b]", x=x, a=box[0], b=np.float32(5)), [2, 3, 4])
    assert_array_equal(td.run("x[k[0]:k[1]]", x=x, k=tuple(box)), [2, 3, 4])
    assert_array_equal(td.run("a + b", a=True, b=[box, box]), [[3, 6], [3, 6]])
    assert td.run("x", x=2**70) == 2.0**70


def test_booleans_in_lists_are_numbers(td):
    rows = [[True, 2], (False, np.True_), np.array([True, False])]
    assert_array_equal(td.run("x", x=rows), [[1, 2], [0, 1], [1, 0]])


@pytest.mark.parametrize("dtype", ["f16", "f64", "i64", "u32", "float64"])
def test_a_dtype_that_the_daemon_lacks_is_named(td, dtype):
    with pytest.raises(tensord.Error, match=f"^bad_type: {dtype} is not one of"):
        td.empty(3, dtype)


@pytest.mark.parametrize("script, name", [
    ("/opt/app/camera.py", "camera.py"), ("-c", "python"), ("caf\udce9", "caf"),
    ("a" + "é" * 40, "a" + "é" * 31)])
def test_a_client_is_named_after_its_script(daemon, monkeypatch, script, name):
    monkeypatch.setattr("sys.argv", [script])
    with tensord.connect(daemon.path) as td:
        assert own_stats(td)["name"] == name


def test_empty_and_rank_zero_arrays(td):
    for x in (np.zeros((0, 3)), td.empty((0, 3)), td.empty((4, 3))[4:], np.array(2.0)):
        assert td.run("x * 2", x=x).shape == x.shape


def test_each_form_of_out(td):
    program, x = "a = x + 1; b = u8(x * 2)", np.array([1.0, 2.0])
    assert_array_equal(td.run(program, x=x), [2, 4])
    assert_array_equal(td.run(program, x=x, out="a"), [2, 3])
    assert_array_equal(td.run(program, x=x, out=["b", "a"]), [[2, 4], [2, 3]])
    mine = np.zeros((2, 2), np.float32)
    results = td.run(program, x=x, out={"a": mine[:, 1], "b": None})
    assert_array_equal(mine, [[0, 2], [0, 3]])
    assert np.shares_memory(results["a"], mine) and td.is_shared(results["b"])


def test_inputs_may_have_the_names_of_options(td):
    assert td.run("out + timeout + program", {"out": 1, "timeout": 2}, program=4) == 7


@pytest.mark.parametrize("allocate", [lambda td, *a: td.zeros(*a), lambda td, *a: np.zeros(*a)])
def test_a_wrong_output_is_refused_untouched(td, allocate):
    frozen, twice = allocate(td, 2, np.float32), allocate(td, 2, np.float32)
    frozen.flags.writeable = False
    for out, code in [(allocate(td, 3, np.float32), "bad_shape"), (frozen, "bad_buffer"),
                      (allocate(td, 2, np.uint8), "bad_type"), (np.zeros(2), "bad_type")]:
        with pytest.raises(tensord.Error, match=f"^{code}"):
            td.run("x", x=[1, 2], out=out)
        assert not out.any()
    with pytest.raises(tensord.Error, match="^overlap"):
        td.run("a = x; b = x", x=[1, 2], out={"a": twice, "b": twice[::-1]})


def test_a_result_follows_its_inputs_shapes_and_values(td):
    for size, stop in [(9, 2), (9, 2), (9, 5), (3, 5), (9, 0), (9, 2)]:
        x = np.arange(size)
        assert_array_equal(td.run("x[:stop]", x=x, stop=stop), x[:stop])


def test_a_repeated_call_is_one_request(td):
    x = td.zeros(100_000)

    def loop():
        for k in range(10):
            y = td.run("x + y + k", x=x, y=np.ones(100_000), k=k)
            assert y[-1] == 1 + k

    loop()
    before = requests_made(td)
    loop()
    assert requests_made(td) - before == 10 + 1


def test_errors_carry_the_code_and_message(td):
    with pytest.raises(tensord.Error) as caught:
        td.run("z = x + y", x=np.ones(2), y=np.ones(3))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.message) == ("bad_shape", "1:7: cannot broadcast x [2] with y [3]")
    with pytest.raises(tensord.Error, match="^timeout"):
        td.run("x + 1", x=td.zeros(1 << 20), timeout=0)


def test_a_message_over_the_limit_is_an_error_and_no_more(td):
    x = td.array([1.0])
    with pytest.raises(tensord.Error, match="^limit"):
        td.run("#" * td.info["limits"]["message_bytes"], x=x)
    assert td.run("x + 1", x=x) == 2


def test_plan_and_reports(daemon, td):
    plan = td.plan("a = u8(x * 2); b = a[0]", x=np.zeros((4, 5)), out=["a"])
    assert plan.outputs == {"a": (np.uint8, (4, 5))} and len(plan.passes) == 1
    assert td.info["isa"] == daemon.hello["isa"]
    assert "relu" in [function["name"] for function in td.functions()]
    with tensord.connect(daemon.path, name="camera", priority="low") as named:
        clients = named.stats()["clients"]
    assert ("camera", "low") in [(client["name"], client["priority"]) for client in clients]
