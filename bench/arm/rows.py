"""What is traced. Inputs are seeded, so every count is the same on every run."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Callable, Iterator, NamedTuple

import numpy as np

from detector_input import detector_input
from detector_output import Decoder
from motion_gate import MotionGate
from tensord import Array
from vibration import monitor

PLANES = (16, 112, 112)
POOLED_PLANES = (64, 112, 112)
CHANNELS = (16, 1, 1)
GREY = (480, 640)
FRAME = (480, 640, 3)
WIDTH, HEIGHT = 1920, 1080
DECODED = (1088 * 3 // 2, 2048)
SIDE = 640
# Each one's region and quantisation.
DETECTOR_INPUTS = {"detector input f32": ((0, 0, WIDTH, HEIGHT), None),
                   "detector input i8": ((0, 0, WIDTH, HEIGHT), (0.0187, -14)),
                   "detector input region": ((101, 21, 900, 600), None)}
DECODING = (1 / 255, -128), (WIDTH, HEIGHT), SIDE, 0.25
GAIN = [1 / 2048, 1 / 2040, 1 / 2055]


class Noise(NamedTuple):
    """Stands for an array of values drawn evenly from a range; by default, the dtype's."""
    dtype: str
    shape: tuple[int, ...]
    limits: tuple[float, float] | None = None

    def draw(self, seed: int) -> Array:
        random = np.random.default_rng(seed)
        dtype = np.dtype(f"{self.dtype[0]}{int(self.dtype[1:]) // 8}")
        if dtype.kind == "f":
            low, high = self.limits or (-4, 4)
            return np.array(random.uniform(low, high, self.shape), dtype)
        low, high = self.limits or (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.array(random.integers(int(low), int(high), self.shape, endpoint=True), dtype)


class Row(NamedTuple):
    name: str
    inputs: list[Noise]
    # Takes a client and the inputs, and returns the result. Its last request is what is traced.
    run: Callable[..., Any]
    # How far a peer's result may be from it.
    tolerance: float
    # Figures are for one pixel, or if there is no camera, for one element of the first input.
    pixels: int = 0

    @property
    def elements(self) -> int:
        return self.pixels or math.prod(self.inputs[0].shape)

    def draw(self) -> list[Array]:
        return [noise.draw(seed) for seed, noise in enumerate(self.inputs)]


def program(name: str, text: str, tolerance: float = 1e-5, /, **inputs: Noise) -> Row:
    return Row(name, list(inputs.values()),
               lambda td, *arrays: td.run(text, dict(zip(inputs, arrays))), tolerance)


def f32(*shape: int) -> Noise:
    return Noise("f32", shape)


def positive(*shape: int) -> Noise:
    return Noise("f32", shape, (0.01, 1))


def u8(*shape: int) -> Noise:
    return Noise("u8", shape)


def elementwise() -> Iterator[Row]:
    x = f32(*PLANES)
    for name, text in {"add": "x + y", "sub": "x - y", "mul": "x * y", "div": "x / y",
                       "max": "max(x, y)"}.items():
        for suffix, y in {"": positive(*PLANES), " broadcast": positive(*CHANNELS)}.items():
            yield program(name + suffix, text, x=x, y=y)
            yield program(f"{name} relu{suffix}", f"relu({text})", x=x, y=y)
    yield program("mul i32", "x * y", x=Noise("i32", PLANES), y=Noise("i32", PLANES))
    yield program("relu", "relu(x)", x=x)
    yield program("prelu", "prelu(x, w)", x=x, w=positive(*CHANNELS))
    yield program("residual", "relu(x * g + b + r)", x=x, g=f32(*CHANNELS), b=f32(*CHANNELS), r=x)
    colours = {"x": u8(*FRAME), "mean": f32(3), "scale": f32(3)}
    yield program("normalise u8", "(x - mean) * scale", **colours)
    yield program("normalise u8 to CHW", "transpose((x - mean) * scale, [2, 0, 1])", **colours)
    yield program("grey", "u8(x[..., 0] * 0.299 + x[..., 1] * 0.587 + x[..., 2] * 0.114)",
                  x=u8(*FRAME))
    yield program("where", "where(x > y, x, 0)", x=x, y=x)
    yield program("difference u8", "abs(x - y) > 25", x=u8(*GREY), y=u8(*GREY))
    yield program("cast u8 to f32", "f32(x)", x=u8(*GREY))
    yield program("cast f32 to i8", "i8(x * 20)", x=x)


def maths() -> Iterator[Row]:
    x = positive(*PLANES)
    yield program("pow", "pow(x, 2.2)", x=x)
    yield program("pow clipped", "clip(pow(a * x + b, 2.2), 0, 1)", x=x, a=positive(), b=positive())
    yield program("pow with zeros", "pow(relu(x), 2.2)", x=f32(*PLANES))
    yield program("pow 7.3", "pow(x, 7.3)", x=x)
    yield program("pow tensor", "pow(x, y)", x=x, y=f32(*PLANES))
    yield program("pow u8", "u8(255 * pow(x / 255, 2.2))", x=u8(*GREY))
    for function in ("log", "log10", "sqrt"):
        yield program(function, f"{function}(x)", x=x)
    for function in ("exp", "sigmoid", "tanh", "round"):
        yield program(function, f"{function}(x)", x=f32(*PLANES))


def reductions() -> Iterator[Row]:
    yield program("sum", "sum(x)", x=f32(*PLANES))
    yield program("sum u8", "sum(x)", x=u8(*GREY))
    yield program("mean of planes", "mean(x, axis=[1, 2])", x=f32(*PLANES))
    yield program("amax of columns", "amax(x, axis=0)", x=f32(*PLANES))
    yield program("argmax of rows", "argmax(x, axis=1)", x=f32(200, 1000))
    yield program("softmax", "softmax(x)", x=f32(200, 1000))


def windows_and_images() -> Iterator[Row]:
    for stride in (1, 2):
        yield program(f"maxpool i8 stride {stride}", f"maxpool(x, 3, stride={stride}, pad=1)",
                      x=Noise("i8", POOLED_PLANES))
    yield program("maxpool f32 2x2", "maxpool(x, 2, stride=2)", x=f32(*PLANES))
    yield program("avgpool f32", "avgpool(x, 3, pad=1)", x=f32(*PLANES))
    yield program("filter2d u8", "filter2d(x, w)", 1e-3, x=u8(*GREY), w=f32(3, 3))
    yield program("filter2d f32 5x5", "filter2d(x, w)", 1e-4, x=f32(240, 320), w=f32(5, 5))
    for mode in ("nearest", "linear", "area"):
        yield program(f"resize {mode}", f"resize(x, [224, 224], mode='{mode}', layout='hwc')",
                      1, x=u8(*FRAME))
    yield program("yuv nv12", "yuv_to_rgb(x, 'nv12')", 1, x=u8(720, 640))
    yield program("yuv yuyv", "yuv_to_rgb(x, 'yuyv')", 1, x=u8(*GREY, 2))


def movements() -> Iterator[Row]:
    yield program("transpose f32", "transpose(x, [1, 0])", x=f32(*GREY))
    yield program("transpose u8", "transpose(x, [1, 0])", x=u8(*GREY))
    yield program("transpose u8 to CHW", "transpose(x, [2, 0, 1])", x=u8(*FRAME))
    yield program("mirror u8", "x[:, ::-1]", x=u8(*FRAME))
    yield program("rotate u8", "transpose(x, [1, 0, 2])[::-1]", x=u8(*FRAME))
    yield program("every other pixel", "x[::2, ::2]", x=u8(*FRAME))
    yield program("transpose u8 to HWC", "transpose(x, [1, 2, 0])", x=u8(3, *GREY))
    yield program("fourth channel", "pad(x, [[0, 0], [0, 0], [0, 1]], 255)", x=u8(*FRAME))
    yield program("pad", "pad(x, [[0, 0], [1, 1], [1, 1]])", x=f32(*PLANES))
    yield program("take u8", "take(table, i)", i=u8(*GREY), table=u8(256))
    yield program("take f32", "take(table, i)", i=Noise("i32", GREY, (0, 999)), table=f32(1000))


def two_frames(decoded: Array) -> list[Array]:
    """The luma before and after something bright appears."""
    moved = decoded.copy()
    moved[400:600, 100:220] = 235
    return [frame[:HEIGHT, :WIDTH] for frame in (decoded, moved)]


def watch_motion(td: Any, decoded: Array) -> int:
    gate = MotionGate(td)
    return [gate.update(luma) for luma in two_frames(decoded)][-1]


def with_objects(head: Array) -> Array:
    head[20, ::170] = 100
    return head


def pipelines() -> Iterator[Row]:
    frame = Noise("u8", DECODED, (90, 160))
    for name, (region, quantisation) in DETECTOR_INPUTS.items():
        # Converting and resizing may each differ by a level, and quantising by one step more.
        yield Row(name, [frame], partial(detector_input, region=region, quantisation=quantisation),
                  3 if quantisation else 0.04, region[2] * region[3])
    yield Row("motion gate", [frame], watch_motion, 10, WIDTH * HEIGHT)
    yield Row("detector output", [Noise("i8", (84, 8400), (-128, -100))],
              lambda td, head: Decoder(td, with_objects(head), *DECODING).detections(), 1e-3)
    yield Row("vibration", [Noise("i16", (25_600, 3))],
              lambda td, samples: monitor(td, samples, [12, -7, 2048], GAIN)(), 1e-3)


ROWS = [*elementwise(), *maths(), *reductions(), *windows_and_images(), *movements(), *pipelines()]
