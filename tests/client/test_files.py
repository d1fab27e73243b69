"""The files that `tensorctl run` reads and writes."""

import io
import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

NARROWED = {"f2": "f4", "f8": "f4", "u4": "i4", "i8": "i4", "u8": "i4", "b1": "u1"}
RANDOM = np.random.default_rng(6)


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def read_back(tensorctl, contents, suffix=""):
    Path("in").write_bytes(contents)
    tensorctl("run", "x", f"x=in{suffix}", "-o", "out.npy")
    return np.load("out.npy")


def refusal(tensorctl, contents, suffix=""):
    Path("in").write_bytes(contents)
    return tensorctl.fails(3, "run", "x", f"x=in{suffix}")


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(got, expected)


def test_the_documented_example(tensorctl):
    x = RANDOM.normal(size=(3, 5))
    np.save("in.npy", x)
    assert tensorctl("run", "y = relu(x * g)", "x=in.npy", "g=0.5", "-o", "y=out.npy") == ""
    assert Path("out.npy").read_bytes() == npy_bytes(np.maximum(x.astype("f4") / 2, 0))


@pytest.mark.parametrize("name", ["f4", "i4", "i2", "u2", "i1", "u1", *NARROWED])
def test_npy_dtypes_in_either_byte_order_and_layout(tensorctl, name):
    values = RANDOM.uniform(0 if name[0] == "u" else -120, 120, (2, 130, 70)).round(1)
    for order, layout in [("<", "C"), (">", "F")]:
        array = values.astype(order + name, order=layout)
        assert_same(read_back(tensorctl, npy_bytes(array)), array.astype(NARROWED.get(name, name)))


def test_every_half_float(tensorctl):
    array = np.arange(65536, dtype="u2").view("f2")
    assert_same(read_back(tensorctl, npy_bytes(array)), array.astype("f4"))


@pytest.mark.parametrize("version, shape", [(1, ()), (2, (0,)), (3, (2, 0, 3)), (3, (1,) * 6)])
def test_npy_versions_and_edge_shapes(tensorctl, version, shape):
    array = np.full(shape, 2.5)
    assert_same(read_back(tensorctl, npy_bytes(array, (version, 0))), array.astype("f4"))


def with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def test_headers_from_other_writers(tensorctl):
    header = b'{"shape":(2L, 1L),"fortran_order":False,"descr":"<i2"}\n'
    assert read_back(tensorctl, with_header(header, b"\1\0\2\0")).tolist() == [[1], [2]]


def test_the_ends_of_the_ranges_fit(tensorctl):
    for array in np.array([-2**31, 2**31 - 1]), np.array([3.4028235e38, -np.inf, np.nan, 1e-60]):
        assert_same(read_back(tensorctl, npy_bytes(array)), array.astype(array.dtype.kind + "4"))


GOOD = npy_bytes(np.arange(6.0))
BAD_FILES = {
    "element 1 is 2147483648, which is out of range for i32": npy_bytes(np.array([0, 2**31])),
    "is -2147483649": npy_bytes(np.array([-2**31 - 1])),
    "is 1.84467440737096e+19": npy_bytes(np.array([2**64 - 1], "u8")),
    "1e+39, which is out of range for f32": npy_bytes(np.array([1e39])),
    "'<c16'": npy_bytes(np.array([1j])),
    "'|O'": npy_bytes(np.array([None])),
    "structured": npy_bytes(np.zeros(1, "f4,i4")),
    "more than 6 axes": npy_bytes(np.zeros((1,) * 7)),
    "needs 48 bytes, and it has 47": GOOD[:-1],
    "several arrays": GOOD + GOOD,
    "cut short in its header": GOOD[:20],
    "version 4": GOOD[:6] + b"\4" + GOOD[7:],
    "header is damaged": GOOD.replace(b"(6,)", b"(-6)"),
    "lacks": with_header(b"{'descr': '<f4'}"),
    "elements": with_header(b"{'descr':'<f4','fortran_order':False,'shape':(65536,65536)}"),
    "is empty": b"",
    "not a .npy, PNG or JPEG": b"1,2,3\n",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_names_its_cause(tensorctl, cause):
    assert cause in refusal(tensorctl, BAD_FILES[cause])


def test_pipes(tensorctl):
    result = tensorctl.attempt("run", "u8(x)", "x=-", "-o", "-:npy", stdin=GOOD)
    assert result.stdout == npy_bytes(np.arange(6, dtype="u1"))
    assert "cut short" in tensorctl.fails(3, "run", "x", "x=-", stdin=GOOD[:-1])
    assert tensorctl("run", "u8(x + 1)", "x=-:u8:2", "-o", "-", stdin=b"AB") == "BC"


def test_a_name_for_standard_output_appends_as_the_shell_asked(tensorctl):
    Path("log").write_bytes(b"kept ")
    with open("log", "ab") as log:
        subprocess.run([tensorctl.path, "run", "u8(x)", "x=65", "-o", "log:raw"], stdout=log,
                       env=tensorctl.environment, check=True)
    assert Path("log").read_bytes() == b"kept A"


def test_raw_frames(tensorctl):
    array = np.arange(-3, 3, dtype="i2").reshape(2, 3)
    assert_same(read_back(tensorctl, array.tobytes(), ":i16:2x3"), array)
    tensorctl("run", "x", "x=in:i16:6", "-o", "a.raw", "-o", "b.yuv:raw")
    assert Path("a.raw").read_bytes() == Path("b.yuv").read_bytes() == array.tobytes()
    assert "too short" in refusal(tensorctl, array.tobytes(), ":i16:7")
    assert "too long" in refusal(tensorctl, array.tobytes(), ":i16:5")


def swap_red_and_blue(image):
    return image if image.ndim == 2 else image[..., [2, 1, 0, 3][:image.shape[2]]]


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3), (5, 7, 4)])
def test_png(tensorctl, shape):
    for dtype in "u2", "u1":
        image = RANDOM.integers(0, np.iinfo(dtype).max, shape, dtype)
        contents = cv2.imencode(".png", swap_red_and_blue(image))[1].tobytes()
        assert_same(read_back(tensorctl, contents), image)
    tensorctl("run", "x", "x=in", "-o", "out.png")
    assert_same(swap_red_and_blue(cv2.imread("out.png", cv2.IMREAD_UNCHANGED)), image)


def photograph(suffix, *options):
    rows, columns = np.mgrid[:24, :40]
    image = np.stack([rows * 5, columns * 4, rows + columns], -1).astype("u1")
    return cv2.imencode(suffix, image, options)[1].tobytes()


def exif_block(orientation):
    order, mark = (">", b"MM") if orientation % 2 else ("<", b"II")
    return mark + struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)


@pytest.mark.parametrize("orientation, turns", [(3, 2), (6, -1), (8, 1)])
def test_png_is_turned_upright(tensorctl, orientation, turns):
    image = RANDOM.integers(0, 65535, (5, 7), "u2")
    png, chunk = cv2.imencode(".png", image)[1].tobytes(), b"eXIf" + exif_block(orientation)
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    after_header = 33
    contents = png[:after_header] + chunk + png[after_header:]
    assert_same(read_back(tensorctl, contents), np.rot90(image, turns))


def test_a_webcam_frame_has_no_huffman_tables(tensorctl):
    jpeg = photograph(".jpg")
    frame = jpeg[:jpeg.index(b"\xff\xc4")] + jpeg[jpeg.index(b"\xff\xda"):]
    assert_same(read_back(tensorctl, frame), read_back(tensorctl, jpeg))


@pytest.mark.parametrize("option", [cv2.IMWRITE_JPEG_OPTIMIZE, cv2.IMWRITE_JPEG_PROGRESSIVE])
def test_a_jpeg_with_huffman_tables_of_its_own(tensorctl, option):
    assert_same(read_back(tensorctl, photograph(".jpg", option, 1)),
                read_back(tensorctl, photograph(".jpg")))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_is_turned_upright(tensorctl, orientation):
    exif = b"Exif\0\0" + exif_block(orientation)
    contents = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
    contents += photograph(".jpg")[2:]
    expected = cv2.imdecode(np.frombuffer(contents, "u1"), cv2.IMREAD_COLOR)[..., ::-1]
    np.testing.assert_allclose(read_back(tensorctl, contents).astype(int), expected, atol=3)


def test_damaged_images(tensorctl):
    png = bytearray(photograph(".png"))
    assert "cut short" in refusal(tensorctl, png[:-20])
    assert "cut short" in refusal(tensorctl, photograph(".jpg")[:-20])
    png[len(png) // 2] ^= 1
    assert "checksum" in refusal(tensorctl, png)


def noisy_jpeg(shape):
    return cv2.imencode(".jpg", np.random.default_rng(1).integers(0, 256, shape, "u1"))[1].tobytes()


def test_a_jpeg_damaged_in_the_middle(tensorctl):
    jpeg = noisy_jpeg((64, 64, 3))
    middle = len(jpeg) // 2
    lost, repeated = jpeg[:middle] + jpeg[middle + 512:], jpeg[:middle] + jpeg[middle - 512:]
    assert "is damaged: Corrupt JPEG data: premature end" in refusal(tensorctl, lost)
    assert "extraneous bytes" in refusal(tensorctl, repeated)


@pytest.mark.parametrize("marker, count", [(b"\xff\xd9", 8), (b"\xff\xda", 40)])
def test_padding_in_a_jpeg_is_harmless(tensorctl, marker, count):
    jpeg = photograph(".jpg")
    padded = jpeg.replace(marker, bytes(count) + marker) + bytes(100)
    assert_same(read_back(tensorctl, padded), read_back(tensorctl, jpeg))


def test_a_grey_jpeg(tensorctl):
    jpeg = noisy_jpeg((9, 13))
    expected = cv2.imdecode(np.frombuffer(jpeg, "u1"), cv2.IMREAD_GRAYSCALE)
    np.testing.assert_allclose(read_back(tensorctl, jpeg).astype(int), expected, atol=1)


def test_a_cmyk_jpeg_becomes_rgb(tensorctl):
    Image.frombytes("CMYK", (13, 9), RANDOM.bytes(13 * 9 * 4)).save("inks.jpg")
    got = read_back(tensorctl, Path("inks.jpg").read_bytes())
    np.testing.assert_allclose(got.astype(int), Image.open("inks.jpg").convert("RGB"), atol=2)


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("code, program, second, options", [
    (5, "a = x; b = y", "b=new.npy", {}),
    (2, "a = x; b = f32(x)", "b=new.png", {}),
    (2, "a = x; b = x", "b=new.jpg", {}),
    (2, "a = x; b = x", "b=./old.npy", {}),
    (3, "a = x; b = x", "b=missing/new.npy", {}),
    (3, "a = x[0]; b = x", "b=new.npy", {"preexec_fn": limit_file_size}),
])
def test_a_failed_run_harms_no_file(tensorctl, code, program, second, options):
    Path("old.npy").write_bytes(b"precious")
    tensorctl.fails(code, "run", program, "x=-:u8:64x64", "-o", "a=old.npy", "-o", second,
                    stdin=bytes(4096), **options)
    assert os.listdir() == ["old.npy"]
    assert Path("old.npy").read_bytes() == b"precious"


def test_replacing_keeps_links_and_permissions(tensorctl):
    np.save("real.npy", np.arange(3))
    os.chmod("real.npy", 0o640)
    os.symlink("real.npy", "link.npy")
    tensorctl("run", "x = x + 1", "x=link.npy", "-o", "x=link.npy")
    assert np.load("real.npy").tolist() == [1, 2, 3]
    assert os.path.islink("link.npy") and os.stat("real.npy").st_mode & 0o777 == 0o640


def test_a_dangling_link_is_not_replaced(tensorctl):
    os.symlink("unmounted/real.npy", "link.npy")
    assert "does not exist" in tensorctl.fails(3, "run", "1", "-o", "link.npy")
    assert os.path.islink("link.npy")
