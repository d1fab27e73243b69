"""The ways in which a random expression grows.

Each takes the generator `g`, a term `x`, and the depth allowed to any other operand. It returns a
term around `x`, or raises Invalid if `x` does not suit it.
"""

import math

from support.rpc import DTYPES

from .reference.values import require

BLUR = [[0.0625, 0.125, 0.0625], [0.125, 0.25, 0.125], [0.0625, 0.125, 0.0625]]
SOBEL = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]


def binary(*templates):
    def produce(g, x, depth):
        operands = [x, g.partner(x, depth)]
        return g.term(g.choice(templates), *(operands[::-1] if g.chance(0.3) else operands))

    return produce


def unary(*templates):
    return lambda g, x, depth: g.term(g.choice(templates), x)


def clip(g, x, depth):
    return g.term("clip({0}, {1}, {2})", x, g.partner(x, 0), g.partner(x, depth))


def where(g, x, depth):
    if g.chance(0.3):
        return g.term("where({0}, {1}, {2})", x, g.partner(x, 0), g.partner(x, depth))
    return g.term("where({0} > {1}, {0}, {2})", x, g.partner(x, 0), g.partner(x, depth))


def bitwise(g, x, depth):
    symbol = g.choice("&|")
    if x.dtype == "f32" or g.chance(0.3):
        return g.term(f"(({{0}} > {{1}}) {symbol} ({{0}} != {{2}}))",
                      x, g.partner(x, 0), g.partner(x, depth))
    mask = g.new_tensor(x.shape, x.dtype) if g.chance(0.5) else g.choice(["1", "15", "112"])
    return g.term(f"({{0}} {symbol} {{1}})", x, mask)


def power(g, x, depth):
    exponent = g.number(g.choice([0.5, 2.2, -1, 0, 1, 2, 3, 4, -0.5, 0.4545]))
    return g.term(g.choice(["({0} ** {1})", "pow({0}, {1})", "pow(abs({0}), {1})"]), x, exponent)


def any_axis(g, x):
    require(x.shape, "no axis")
    return g.between(-len(x.shape), len(x.shape) - 1)


def subscript_item(g, size):
    if size and g.chance(0.15):
        return g.number(g.between(-size, size - 1))
    if g.chance(0.4):
        return g.choice([":", ":", "::-1"])
    margin = size // 3 + 1
    start = g.choice(["", g.number(g.between(0, margin - 1)), str(-size - 2)])
    stop = g.choice(["", g.number(-g.between(1, margin)), str(size + 2)])
    step = g.choice([1, 1, 1, 2, 3, -1, -2])
    if step < 0:
        start, stop = stop, start
    return f"{start}:{stop}" if step == 1 else f"{start}:{stop}:{g.number(step)}"


def subscript(g, x, depth):
    items = [subscript_item(g, size) for size in x.shape]
    if not items or g.chance(0.3):
        start = g.between(0, len(items))
        items[start:g.between(start, len(items))] = ["..."]
    if g.chance(0.15):
        items.insert(g.between(0, len(items)), "None")
    return g.term(f"{{0}}[{', '.join(items)}]", x)


def neighbours(g, x, depth):
    """One value read at two places."""
    before = ":, " * (any_axis(g, x) % len(x.shape))
    first, second = g.choice([("1:", ":-1"), (":", "::-1"), (":", ":1")])
    return g.term(f"({{0}}[{before}{first}] - {{0}}[{before}{second}])", x)


def transpose(g, x, depth):
    require(x.shape, "no axis")
    axes = g.random.sample(range(len(x.shape)), len(x.shape))
    return g.term(f"transpose({{0}}, {g.number(axes)})", x)


def reshape(g, x, depth):
    rest, shape = math.prod(x.shape), []
    for _ in range(g.between(0, 3)):
        shape.append(g.choice([size for size in (1, 2, 3, 4, 5, 7, *x.shape)
                               if size and rest % size == 0]))
        rest //= shape[-1]
    shape.insert(g.between(0, len(shape)), g.choice([rest, -1]))
    return g.term(f"reshape({{0}}, {g.number(shape)})", x)


def pad(g, x, depth):
    require(x.shape, "no axis")
    widths = [[g.choice([0, 0, 1, 2, size // 3]) for _ in "<>"] for size in x.shape]
    value = g.choice(["", f", {g.number(114)}", f", value={g.number(g.choice([1, -3, 0.5]))}"])
    return g.term(f"pad({{0}}, {g.number(widths)}{value})", x)


def concat(g, x, depth):
    axis = any_axis(g, x)
    parts = [x]
    for _ in range(g.between(1, 2)):
        shape = list(x.shape)
        shape[axis] = g.choice([0, 1, 3, shape[axis]])
        dtype = g.choice([x.dtype, x.dtype, None])
        parts.append(g.new_tensor(tuple(shape), dtype) if g.chance(0.6) else g.term("(-{0})", x))
    g.random.shuffle(parts)
    slots = ", ".join(f"{{{index}}}" for index in range(len(parts)))
    return g.term(f"concat([{slots}], axis={g.number(axis)})", *parts)


def take(g, x, depth):
    if g.chance(0.5):
        indices = g.new_tensor((g.between(1, 9),), g.choice(["i32", "u8", "i8"]))
        listed = g.choice(["{1}", "{1}", f"flatnonzero({{1}}, {g.between(1, 70)})"])
        axis = g.choice(["", f", axis={g.number(any_axis(g, x))}"])
        return g.term(f"take({{0}}, {listed}{axis})", x, indices)
    table = g.new_tensor((g.choice([1, 7, 256, 300]), *g.choice([(), (), (3,)])))
    return g.term("take({1}, i16({0}))" if x.dtype == "f32" else "take({1}, {0})", x, table)


def reduction(g, x, depth):
    name = g.choice(["sum", "mean", "amax", "amin"])
    axes = g.random.sample(range(len(x.shape)), g.between(min(1, len(x.shape)), len(x.shape)))
    axis = g.choice([any_axis(g, x), any_axis(g, x), axes, None])
    axis = "None" if axis is None else g.number(axis)
    if g.chance(0.2):
        first, second = g.choice([("amax({0}", "amin({0}"), ("sum({0}", "mean({0} ** 2")])
        return g.term(f"({first}, {axis}) - {second}, {axis}))", x)
    if g.chance(0.25):
        centre = g.choice([f"amax({{0}}, {axis}, keepdims=True)", "2.5", "{0}[:1]"])
        terms = g.choice(["({}) ** 2", "(({}) ** 2) ** 2"]).format(f"{{0}} - {centre}")
        return g.term(f"{name}({terms}, {axis})", x)
    if g.chance(0.3):
        return g.term(f"({{0}} - {name}({{0}}, axis={axis}, keepdims=True))", x)
    return g.term(f"{name}({{0}}, {axis}, keepdims={g.chance(0.3)})", x)


def position(g, x, depth):
    axis = "" if g.chance(0.2) else f", axis={g.number(any_axis(g, x))}"
    return g.term(f"{g.choice(['argmax', 'argmin'])}({{0}}{axis})", x)


def flatnonzero(g, x, depth):
    return g.term(f"flatnonzero({{0}} > {g.between(0, 5)}, {g.number(g.between(0, 40))})", x)


def softmax(g, x, depth):
    return g.term(f"softmax({{0}}, axis={g.number(any_axis(g, x))})", x)


def planes(g, x):
    """A layout argument for `x`, and the height and width that it implies."""
    require(len(x.shape) >= 2, "not an image")
    if len(x.shape) > 2 and g.chance(0.8 if x.shape[-1] <= 5 else 0.2):
        return ', layout="hwc"', x.shape[-3:-1]
    return ("" if len(x.shape) == 2 else ', layout="chw"'), x.shape[-2:]


def pool(g, x, depth):
    layout, _ = planes(g, x)
    height, width = g.choice([(3, 3), (3, 3), (2, 2), (g.between(1, 5), g.between(1, 7))])
    kernel = height if height == width else [height, width]
    stride = g.choice([1, 1, 2, 2, [g.between(1, 3), g.between(1, 4)]])
    sides = [g.between(0, size - 1) for size in (height, width, height, width)]
    padding = g.choice([0, min(height, width) // 2, sides[:2], sides])
    name = g.choice(["maxpool", "maxpool", "avgpool"])
    extra = f", count_pad={g.chance(0.5)}" if name == "avgpool" else ""
    return g.term(f"{name}({{0}}, {g.number(kernel)}, stride={g.number(stride)}, "
                  f"pad={g.number(padding)}, ceil={g.chance(0.3)}{extra}{layout})", x)


def filter2d(g, x, depth):
    layout, _ = planes(g, x)
    if g.chance(0.5):
        weights = g.number(g.choice([BLUR, SOBEL, [[1, 2, 1]], [[0.5], [-1], [0.25]]]))
    else:
        weights = g.new_tensor((g.choice([1, 3, 5]), g.choice([1, 3, 5, 7])))
    return g.term(f"filter2d({{0}}, {{1}}{layout})", x, weights)


def resize(g, x, depth):
    layout, source = planes(g, x)
    factor = g.choice([1, 2, 1 / 2, 1 / 3, 1 / 4, None, None, None])
    size = [max(1, round(each * (factor or g.random.uniform(0.1, 1.8)))) for each in source]
    mode = g.choice(["", ', "nearest"', ', mode="linear"', ', mode="area"'])
    return g.term(f"resize({{0}}, {g.number(size)}{mode}{layout})", x)


def yuv_to_rgb(g, x, depth):
    form = g.choice(["nv12", "nv12", "nv21", "i420", "yuyv"])
    if len(x.shape) == 2 and form != "yuyv":
        x = g.term(f"u8({{0}})[:{x.shape[0] // 3 * 3}, :{x.shape[1] // 2 * 2}]", x)
    else:
        height, width = (g.between(1, math.isqrt(g.typical_size) // 2 + 1) for _ in "hw")
        shape = (height, 2 * width, 2) if form == "yuyv" else (3 * height, 2 * width)
        x = g.new_tensor(shape, "u8")
    options = g.choice(["", ', matrix="bt709"']) + g.choice(["", ', range="full"'])
    return g.term(f'yuv_to_rgb({{0}}, "{form}"{options})', x)


ELEMENTWISE = [
    binary("({0} + {1})", "({0} - {1})"),
    binary("({0} * {1})", "({0} * {1})", "({0} / {1})"),
    binary("({0} + {1})", "relu({0} + {1})", "abs({0} - {1})", "prelu({0}, {1})"),
    binary("max({0}, {1})", "min({0}, {1})"),
    binary(*(f"({{0}} {symbol} {{1}})" for symbol in ("<", "<=", ">", ">=", "==", "!="))),
    unary("(-{0})", "abs({0})", "relu({0})", "sqrt(abs({0}))", "sqrt({0})", "({0} ** 2)",
          "round({0})", "floor({0})", "ceil({0})"),
    unary(*(name + "({0})" for name in DTYPES)),
    clip,
    where,
    bitwise,
]
MATHS = [
    unary("exp({0})", "log({0})", "log(abs({0}))", "log10({0})", "tanh({0})", "sigmoid({0})"),
    power,
    binary("pow({0}, {1})"),
]
VIEWS = [subscript, subscript, neighbours, transpose, reshape]
JOINS = [pad, concat]
REDUCTIONS = [reduction, reduction, reduction, position, softmax, take, flatnonzero]
WINDOWS = [pool, pool, filter2d]
IMAGES = [resize, resize, yuv_to_rgb]
FAMILIES = [ELEMENTWISE, MATHS, VIEWS, VIEWS, JOINS, REDUCTIONS, WINDOWS, IMAGES]
