"""How a program's text is read: syntax, bare values, and the dtypes that follow from them."""

import pytest

from support.rpc import DTYPE_NAMES, DTYPES, to_array

from .samples import array, noise, special_values


@pytest.mark.parametrize("program", [
    "x - y - x / y / 3",
    "-x ** 2",
    "2 ** -x",
    "abs(x) ** 0.5 ** 2",
    "x - -y * --x",
    "x + 1 > y * 2",
    "(x > 0) & (y > 0) | (x < -1)",
    "u8(x) | u8(y) & 3 == u8(x)",
    "x * 1. + .5 - 1e3 * y + 2.5E-1 + 1e+2",
    "a = x; b = a + y; a = b * a; a - b",
    "\n\n# a comment; with = signs\na = x  # another\n\n\nb = a + y;\n",
    "a = x\r\nb = a * y\r\n",
    "a = (x +\n     y)  # caf\u00e9\nmax(a,\n    y,\n)",
    "x = x + 1; x = x * x",
    "Long_name_2\t=\tx; Long_name_2",
    "reshape(x, (3, 4,))[1,][...]",
    "reshape(x, (12,)) + (y)",
    "x[:][::][1:][:-1][None][0]",
    "concat((x, y), axis=0)",
    "clip(x, lo=-1, hi=y)",
    "k = 3; n = k * 2; x[k:n] * k",
])
def test_text_reads_as_python(check, rng, program):
    check(program, x=noise(rng, "f32", 12), y=noise(rng, "f32", 12))


def test_the_last_statement_comes_back_under_its_name(connection):
    for program, name in [("a = 1; b = a + 1", "b"), ("a = 1; a + 1", "out")]:
        outputs = connection.call("run", program, {})["outputs"]
        assert {key: to_array(value).tolist() for key, value in outputs.items()} == {name: 2}


@pytest.mark.parametrize("program, dtype", [
    ("u8_ + u8_", "f32"), ("i16_ * 2", "f32"), ("-u8_", "f32"), ("abs(i8_)", "f32"),
    ("i32_ + u8_", "i32"), ("i32_ * 2", "i32"), ("-i32_", "i32"), ("i32_ + [1]", "i32"),
    ("i32_ + 2.0", "f32"), ("i32_ + k", "f32"), ("i32_ / i32_", "f32"), ("i32_ ** 2", "f32"),
    ("i32_ + 7 // 2", "i32"), ("i32_ + 4 / 2", "f32"), ("i32_ + 2 ** 3", "i32"),
    ("i32_ + 2 ** -1", "f32"), ("i32_ + min(1, 2)", "i32"), ("i32_ + max(2, 1.0)", "f32"),
    ("i32_ + [1, 2][1]", "i32"), ("i32_ + ks[0]", "f32"), ("i32_ + -2147483648", "i32"),
    ("n = 5; i32_ * n", "i32"), ("i32_ + [1] * 2", "f32"),
    ("max(u8_, 255)", "u8"), ("max(u8_, 256)", "f32"), ("max(u8_, -1)", "f32"),
    ("max(u8_, 1.0)", "f32"), ("max(u8_, k)", "f32"), ("max(u8_, i8_)", "f32"),
    ("max(u8_, i32_)", "i32"), ("clip(i8_, -128, 127)", "i8"), ("clip(i8_, 0, 128)", "f32"),
    ("relu(i16_)", "i16"), ("prelu(i16_, 1)", "f32"), ("round(i32_)", "f32"),
    ("where(f32_, u8_, 0)", "u8"), ("where(u8_, 1, 0)", "f32"), ("where(u8_, i32_, u16_)", "i32"),
    ("concat([u8_, u8_])", "u8"), ("concat([u8_, [7]])", "u8"), ("concat([u8_, i8_])", "f32"),
    ("f32_ < 1", "u8"), ("i16_ & 1", "i16"), ("pad(u8_, [[1, 1]], k)", "u8"),
    ("take(i16_, u8_)", "i16"), ("take([1, 2], u8_)", "f32"), ("sum(i32_)", "f32"),
    ("amax(u16_)", "u16"), ("argmax(u8_)", "i32"), ("1", "f32"), ("ks", "f32"),
])
def test_result_dtypes(check, program, dtype):
    inputs = {f"{name}_": special_values(name) for name in DTYPES}
    inputs = {name: values[[0, 1, 2, -2, -1]] for name, values in inputs.items()}
    assert DTYPE_NAMES[check(program, **inputs, k=3, ks=[1, 2]).dtype] == dtype


@pytest.mark.parametrize("program, right", [
    ("-7 // 2", -4),
    ("7 // -2.0", -4),
    ("1 // 0.1", 9),
    ("-2 ** 2", -4),
    ("2 ** 3 ** 2", 512),
    ("16777217 - 16777216", 1),
    ("(k + 1e-9 - k) * 1e9 > 0.5", 1),
    ("i32(16777217)", 16777217),
    ("i32(big)", 16777217),
    ("u8([0.5, 1.5, 2.50000001, -1, 1e10])", [0, 2, 3, 0, 255]),
    ("i32([16777217]) == 16777216", [0]),
    ("i32([16777217]) == 16777216.0", [1]),
    ("1 / f32(-0) > 0", 1),
    ("1 / f32(-0.0) > 0", 0),
    ("x[box[0]:box[0] + box[1]]", [2, 3, 4]),
    ("x[k // 2:min(k * 2, 4)]", [1, 2, 3]),
    ("x[6 / 2]", 3),
    ("x[[[0, 1], [2, 5]][1][-1]]", 5),
    ("reshape(x, box[::-1])[0]", [0, 1]),
    ("x[-10 ** 12:10 ** 12:10 ** 12]", [0]),
])
def test_bare_values_fold_exactly(check, program, right):
    assert check(program, x=array(range(6)), k=3.0, big=16777217, box=[2, 3]).tolist() == right
