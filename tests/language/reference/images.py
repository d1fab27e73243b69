"""Pools, filters, resizing and colour conversion, each straight from its formula in f64."""

import functools
import itertools

import numpy as np

from .axes import finite_magnitude, sum_bound
from .elementwise import larger
from .values import F32, ROUNDOFF, U8, Estimate, integers, require, tensor, widened

# The shares of red and blue in luma.
LUMA_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}


def on_planes(function):
    """Gives a function of `[..., H, W]` its `layout` argument."""

    def apply(x, *arguments, layout="chw", **options):
        x = tensor(x)
        require(x.ndim >= {"chw": 2, "hwc": 3}[layout], "too few axes")
        if layout == "chw":
            return function(x, *arguments, **options)
        result = function(np.moveaxis(x, -1, -3), *arguments, **options)
        if not isinstance(result, Estimate):
            return np.moveaxis(result, -3, -1)
        centre, bound = (np.moveaxis(part, -3, -1) for part in (result.centre, result.bound))
        return Estimate(centre, bound, result.dtype)

    return apply


class PoolAxis:
    """Where each tap of each window falls along one axis, as `[tap, window]` arrays."""

    def __init__(self, size, kernel, stride, before, after, ceil):
        require(0 <= before < kernel and 0 <= after < kernel and stride > 0, "a bad window")
        room = size + before + after - kernel
        require(size > 0 and room >= 0, "the kernel does not fit")
        count = (-(-room // stride) if ceil else room // stride) + 1
        if (count - 1) * stride - before >= size:
            count -= 1
        taps = np.arange(kernel)[:, None] + np.arange(count) * stride - before
        self.nearest = taps.clip(0, size - 1)
        self.in_input = (0 <= taps) & (taps < size)
        self.in_padded_input = taps < size + after


def pool_axes(x, kernel, stride, pad, ceil):
    kernel, stride = np.resize(integers(kernel), 2), np.resize(integers(stride), 2)
    pad = np.resize(integers(pad), 4)
    return [PoolAxis(x.shape[i - 2], kernel[i], stride[i], pad[i], pad[i + 2], ceil)
            for i in (0, 1)]


def maxpool(x, kernel, stride=1, pad=0, ceil=False):
    # A tap in the padding repeats the nearest element, which is in the same window.
    for axis, geometry in zip((-2, -1), pool_axes(x, kernel, stride, pad, ceil)):
        x = functools.reduce(larger, [x.take(tap, axis) for tap in geometry.nearest])
    return x


def weighted_sum(x, rows, columns):
    """Filters both axes, each by its `(indices, weights)`. A weight of 0 reads nothing."""
    for indices, weights in (rows, columns):
        x = x.swapaxes(-2, -1)
        x = sum(np.where(weight != 0, x[..., index] * weight, 0)
                for index, weight in zip(indices, weights))
    return x


def avgpool(x, kernel, stride=1, pad=0, ceil=False, count_pad=False):
    axes = pool_axes(x, kernel, stride, pad, ceil)
    taps = [(axis.nearest, axis.in_input) for axis in axes]
    counted = [axis.in_padded_input if count_pad else axis.in_input for axis in axes]
    divisor = np.outer(*(mask.sum(0) for mask in counted))
    x = widened(x)
    magnitude = weighted_sum(finite_magnitude(x), *taps)
    bound = sum_bound(ROUNDOFF * (divisor + 2), magnitude, divisor)
    return Estimate(weighted_sum(x, *taps) / divisor, bound)


def reflect_101(size, radius):
    period = max(2 * size - 2, 1)
    phase = np.arange(-radius, size + radius) % period
    return np.minimum(phase, period - phase)


def filter2d(x, weights):
    x, weights = widened(x), widened(weights)
    require(weights.ndim == 2 and all(size % 2 for size in weights.shape), "bad weights")
    height, width = x.shape[-2:]
    require(height > 0 and width > 0, "an empty image")
    rows, columns = map(reflect_101, (height, width), np.array(weights.shape) // 2)
    padded = x[..., rows[:, None], columns]
    centre = magnitude = 0
    for top, left in itertools.product(*map(range, weights.shape)):
        term = weights[top, left] * padded[..., top:top + height, left:left + width]
        centre = centre + term
        magnitude = magnitude + abs(term)
    bound = sum_bound(ROUNDOFF * (weights.size + 2), magnitude)
    return Estimate(centre, bound + weights.size * np.spacing(F32.type(0)))


def nearest_index(source, target):
    return np.minimum((np.arange(target) * (1 / (target / source))).astype(int), source - 1)


def linear_taps(source, target):
    centre = ((np.arange(target) + 0.5) * source / target - 0.5).clip(0, source - 1)
    first = centre.astype(int)
    fraction = centre - first
    return np.array([first, np.minimum(first + 1, source - 1)]), np.array([1 - fraction, fraction])


def area_taps(source, target):
    # In units of 1 / target of a source pixel, every edge is an integer.
    start = np.arange(target) * source
    pixels = start // target + np.arange(source // target + 2)[:, None]
    covered = np.minimum(start + source, (pixels + 1) * target) - np.maximum(start, pixels * target)
    return np.minimum(pixels, source - 1), covered.clip(0) / source


def resize(x, size, mode="linear"):
    sizes = list(zip(x.shape[-2:], integers(size)))
    require(x.size > 0 and np.min(sizes) > 0, "an empty image")
    if mode == "nearest":
        rows, columns = (nearest_index(*pair) for pair in sizes)
        return x[..., rows[:, None], columns]
    taps = [{"linear": linear_taps, "area": area_taps}[mode](*pair) for pair in sizes]
    exact = x.astype(np.float64)
    centre = weighted_sum(exact, *taps)
    # Rounding a weight costs a share of its pixel however small the weight, and may bring in the
    # pixel before.
    reach = [np.vstack([(indices[:1] - 1).clip(0), indices]) for indices, _ in taps]
    magnitude = weighted_sum(abs(exact), *((indices, np.ones(len(indices))) for indices in reach))
    bound = sum_bound(4 * ROUNDOFF, magnitude)
    if x.dtype == F32:
        return Estimate(centre, bound + 8 * np.spacing(F32.type(0)))
    return Estimate(np.rint(centre), bound + 1, x.dtype)


def yuv_planes(frame, format):
    """Luma, and the two chroma planes at their own resolution."""
    if format == "yuyv":
        require(frame.ndim == 3 and frame.shape[2] == 2 and frame.shape[1] % 2 == 0, "not yuyv")
        return frame[..., 0], frame[:, 0::2, 1], frame[:, 1::2, 1]
    require(frame.ndim == 2 and frame.shape[0] % 3 == 0 and frame.shape[1] % 2 == 0, "not 4:2:0")
    height, width = frame.shape[0] // 3 * 2, frame.shape[1]
    luma, chroma = frame[:height], frame[height:]
    if format == "i420":
        return luma, *chroma.reshape(2, height // 2, width // 2)
    pair = chroma[:, 0::2], chroma[:, 1::2]
    return luma, *{"nv12": pair, "nv21": pair[::-1]}[format]


def yuv_to_rgb(frame, format, matrix="bt601", range="limited"):
    frame = tensor(frame)
    require(frame.dtype == U8 and frame.size > 0, "not a u8 frame")
    y, *chroma = yuv_planes(frame.astype(np.float64), format)
    u, v = (plane.repeat(2, 1).repeat(len(y) // len(plane), 0) - 128 for plane in chroma)
    if range == "limited":
        y, u, v = (y.clip(16) - 16) * 255 / 219, u * 255 / 224, v * 255 / 224
    red_share, blue_share = LUMA_WEIGHTS[matrix]
    red = y + 2 * (1 - red_share) * v
    blue = y + 2 * (1 - blue_share) * u
    green = (y - red_share * red - blue_share * blue) / (1 - red_share - blue_share)
    centre = np.rint(np.stack([red, green, blue], -1)).clip(0, 255)
    return Estimate(centre, np.ones_like(centre), U8)


FUNCTIONS = {
    **{function.__name__: on_planes(function) for function in (maxpool, avgpool, filter2d, resize)},
    "yuv_to_rgb": yuv_to_rgb,
}
