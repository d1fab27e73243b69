"""The peers' side of each row. This runs in Debian's arm64 Python, under the tracer.

Its arguments are the library of rivals.c and the names of rows. It makes one trace for each peer of
each, and prints a pickled list of whose they are and what they computed.
"""

from __future__ import annotations

import ctypes
import os
import pickle
import sys
from functools import partial
from typing import Any, Callable, Iterator

import cv2
import numpy as np

import numpy_peers
import opencv_peers
import rows
from libraries import numpy_kernels, opencv_kernels
from libraries.work import GAMMA, Work, flip_signs
from tensord import Array

# A peer's name, and its result, which is named if there are several.
Results = Iterator[tuple[str, Any]]

SYMBOLS = {"add": b"+", "sub": b"-", "mul": b"*", "div": b"/", "max": b">"}
INTERPOLATIONS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}


class Block(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("shape", ctypes.c_int64 * 3)]


def rival(symbol: str, inputs: list[Array], out: Array, arithmetic: bytes = b" ",
          relu: bool = False, stride: int = 1) -> Array:
    library = ctypes.CDLL(sys.argv[1])
    blocks = (Block * (len(inputs) + 1))(
        *(Block(array.ctypes.data, (*array.shape, 1, 1, 1)[:3]) for array in (*inputs, out)))
    library.trace_rival(library[symbol], ctypes.c_char(arithmetic), relu, stride, blocks,
                        ctypes.c_size_t(len(inputs)))
    return out


def rivals(name: str, inputs: list[Array]) -> Results:
    x = inputs[0]
    out = np.empty(x.shape, np.float32)
    first_word = name.split()[0]
    if first_word in SYMBOLS and x.dtype == np.float32:
        yield "XNNPACK", rival("xnnpack_binary", inputs, out, SYMBOLS[first_word], "relu" in name)
    elif name in ("relu", "prelu", "residual", "normalise u8"):
        yield "XNNPACK", rival(f"xnnpack_{first_word}", inputs, out)
    elif name in ("pow", "pow clipped"):
        yield "SLEEF", rival("sleef_gamma", inputs, out)
    elif name.startswith("maxpool i8"):
        yield from poolers(name, x)


def poolers(name: str, x: Array) -> Results:
    stride = int(name[-1])
    empty_result = partial(np.empty_like, x[:, ::stride, ::stride])
    for peer, symbol in {"XNNPACK": "xnnpack_maxpool",
                         "XNNPACK given NHWC": "xnnpack_maxpool_nhwc"}.items():
        yield peer, rival(symbol, [x], empty_result(), stride=stride)
    for form in numpy_kernels.forms(Work(name, [x], empty_result(), threads=1)):
        yield form.name, traced(form.run)
    flipped = flip_signs(x)
    for form in opencv_kernels.forms(Work(name, [flipped], empty_result(np.uint8), threads=1)):
        yield form.name, flip_signs(traced(form.run))


def traced(call: Callable[[], Any], warm_up: Callable[[], Any] | None = None) -> Any:
    (warm_up or call)()
    os.getppid()
    result = call()
    os.getppid()
    return result


def opencv_function(name: str, x: Array, *others: Array) -> Results:
    functions: dict[str, Callable[[Array | None], Any]] = {
        "exp": lambda out: cv2.exp(x, out),
        "log": lambda out: cv2.log(x, out),
        "pow": lambda out: cv2.pow(x, GAMMA, out),
        "yuv nv12": lambda out: cv2.cvtColor(x, cv2.COLOR_YUV2RGB_NV12, out),
        "yuv yuyv": lambda out: cv2.cvtColor(x, cv2.COLOR_YUV2RGB_YUYV, out),
        "mirror u8": lambda out: cv2.flip(x, 1, out),
        "take u8": lambda out: cv2.LUT(x, others[0], out),
        **dict.fromkeys(("filter2d u8", "filter2d f32 5x5"),
                        lambda out: cv2.filter2D(x, cv2.CV_32F, others[0], out)),
        **dict.fromkeys(("transpose f32", "transpose u8"), lambda out: cv2.transpose(x, out)),
        **dict.fromkeys((f"resize {mode}" for mode in INTERPOLATIONS), lambda out: cv2.resize(
            x, (224, 224), out, interpolation=INTERPOLATIONS[name.split()[1]])),
    }
    if name in functions:
        result = functions[name](None)
        yield "OpenCV", traced(lambda: functions[name](result))


def pipeline(name: str, x: Array) -> Results:
    if name in rows.DETECTOR_INPUTS:
        region, quantisation = rows.DETECTOR_INPUTS[name]
        for by_table in (True, False):
            prepare = opencv_peers.DetectorInput(x, rows.SIDE, quantisation, by_table)
            yield "OpenCV", traced(lambda: prepare(region))
    elif name == "motion gate":
        gate = opencv_peers.MotionGate((rows.HEIGHT // 4, rows.WIDTH // 4), 25, 0.05)
        before, after = rows.two_frames(x)
        yield "OpenCV", traced(lambda: gate.update(after), lambda: gate.update(before))
    elif name == "detector output":
        yield "NumPy", traced(numpy_peers.DetectorOutput(rows.with_objects(x), *rows.DECODING))
    elif name == "vibration":
        yield "NumPy", traced(numpy_peers.VibrationByRows(x, rows.GAIN))


def main() -> None:
    cv2.setNumThreads(0)
    results = []
    for row in rows.ROWS:
        if row.name in sys.argv[2:]:
            inputs = row.draw()
            for peer, result in (*rivals(row.name, inputs), *opencv_function(row.name, *inputs),
                                 *pipeline(row.name, inputs[0])):
                results.append((row.name, peer, result))
    pickle.dump(results, sys.stdout.buffer)


if __name__ == "__main__":
    main()
