"""Results are as if every input were read before any output is written."""

import numpy as np
import pytest

from support.rpc import Refused

from .samples import noise

# One that a single tile covers, and one that threads share.
SHAPES = [(5, 5), (331, 331)]


@pytest.fixture(params=SHAPES, ids=str)
def new_array(request, fleet, rng):
    return lambda dtype="f32": fleet.arena.place(noise(rng, dtype, request.param))


@pytest.mark.parametrize("program", [
    "x = x",
    "x = relu(x * 2 + 1)",
    "x = x[::-1]",
    "x = x[:, ::-1] + x",
    "x = x - x[0]",
    "x = x - x[-1, -1]",
    "x = transpose(x, [1, 0])",
    "x = concat([x[1:], x[:1]])",
    "x = pad(x[:-1, :-1], [[1, 0], [1, 0]])",
    "x = x - mean(x, 0)",
    "x = softmax(x, 0)",
    "x = maxpool(x, 3, pad=1)",
    "x = filter2d(x, [[1], [2], [1]])",
    "x = take(x[0], i32(x))",
])
def test_in_place(fleet, new_array, program):
    x = new_array()
    fleet.check_outputs(program, {"x": x}, {"x": x})


@pytest.mark.parametrize("program", [
    "t = a; a = b; b = t",
    "t = a + b; b = a - b; a = t",
    "a = a + b; b = a * b",
    "t = a; a = b[::-1]; b = t * 2",
    "t = amax(b); b = a; a = a * t",
])
def test_two_in_place(fleet, new_array, program):
    tensors = {"a": new_array(), "b": new_array()}
    fleet.check_outputs(program, tensors, tensors)


def test_an_old_value_is_read_under_another_name(fleet, new_array):
    background = new_array()
    fleet.check_outputs("bg = 0.9 * bg + f; d = amax(f - old)",
                        {"bg": background, "old": background, "f": new_array()},
                        {"bg": background, "d": None})


def test_one_value_goes_to_several_outputs(fleet, new_array):
    x = new_array()
    fleet.check_outputs("old = x; x = x + 1; same = x; again = x", {"x": x},
                        {"x": x, "old": ..., "same": ..., "again": None})


def test_an_output_may_overlap_an_input_in_any_way(fleet, new_array):
    """One text throughout, so a plan made for disjoint tensors meets overlapping ones."""
    x = new_array()
    flat = x.reshape(-1)
    for source, destination in [
        (x[1:], new_array()[1:]), (x[1:], x[:-1]), (x[:-1], x[1:]), (flat[1:], flat[:-1]),
        (flat[:-1], flat[1:]), (x, x.T), (x, x[::-1]), (np.broadcast_to(x[2], x.shape), x),
        (flat.view(np.uint8)[:flat.size], flat), (flat.view(np.int32), flat),
    ]:
        fleet.check_outputs("y = x * 0.5", {"x": source}, {"y": destination})


def test_two_attachments_of_one_memfd_are_the_same_memory(fleet, new_array):
    x = new_array()
    for target in fleet.targets:
        second = target.connection.attach(fleet.arena.memory)
        expected = x[:-1] + 1
        target.run("y = x + 1", {"x": x[:-1]}, {"y": fleet.arena.memory.describe(x[1:], second)})
        assert np.array_equal(x[1:], expected)
        with pytest.raises(Refused, match="^overlap"):
            target.run("a = x; b = x", {"x": x},
                       {"a": x, "b": fleet.arena.memory.describe(x, second)})
        target.connection.call("detach", second)


def test_crops_and_channels_of_one_array_are_separate_outputs(fleet, rng):
    image = fleet.arena.place(noise(rng, "u8", (120, 200, 3)))
    channels = {name: image[..., index] for index, name in enumerate("rgb")}
    fleet.check_outputs("t = r; r = b; b = t; g = u8(g / 2)", channels, channels)
    halves = {"a": image[:, :100], "b": image[:, 100:]}
    fleet.check_outputs("t = a; a = max(a, b); b = min(t, b)", halves, halves)


def random_view(rng, block, dtype):
    """Any layout at all within `block`, and the bytes that each of its elements covers."""
    size = np.dtype(dtype).itemsize
    shape = rng.integers(1, 5, rng.integers(1, 4))
    strides = rng.integers(-12, 13, len(shape)) * size
    offset = len(block) // 2 + int(rng.integers(-8, 9)) * size
    starts = offset + np.tensordot(strides, np.indices(shape), 1)
    return np.ndarray(shape, dtype, block, offset, strides), starts.reshape(-1, 1) + np.arange(size)


def test_outputs_are_refused_exactly_when_they_share_a_byte(fleet, rng):
    block = fleet.arena.empty((256,), np.float32).view(np.uint8)
    program = "a = x; b = y"
    for _ in range(300):
        views = [random_view(rng, block, dtype) for dtype in rng.choice(["u1", "i2", "i4"], 2)]
        outputs = {name: view for name, (view, _) in zip("ab", views)}
        covered = np.concatenate([places.ravel() for _, places in views])
        with fleet.arena.scope():
            inputs = {name: fleet.arena.place(rng.integers(99, size=view.shape).astype(view.dtype))
                      for name, view in zip("xy", outputs.values())}
            if len(set(covered)) == len(covered):
                fleet.check_outputs(program, inputs, outputs)
                continue
            before = block.copy()
            with pytest.raises(Refused, match="^overlap"):
                fleet.targets[0].run(program, inputs, outputs)
            assert np.array_equal(block, before)
