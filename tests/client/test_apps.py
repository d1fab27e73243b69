"""The example apps, and the public header as other compilers see it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CLIENT = Path(__file__).parents[2] / "client"
APP = """
#include <tensord.h>
tensord_status use(tensord *td, const float *x, TYPE *y, size_t size, const double *list)
{
    static const int64_t strides[] = {-1};
    tensord_tensor in[] = {TENSORD_F32("x", x, size, 3), TENSORD_F32("s", x), TENSORD_OUTPUT("o"),
                           TENSORD_NUMBER("k", 2), TENSORD_LIST("l", list, 3)};
    tensord_tensor out = tensord_strided(TENSORD_U8("y", y, size), strides);
    return tensord_run(td, "y", in, 5, &out, 1);
}
"""


@pytest.mark.parametrize("compiler, flags", [
    ("cc", "-xc -std=c99"), ("c++", "-xc++ -std=c++11 -Wold-style-cast"),
    ("c++", "-xc++ -std=c++17"),
])
def test_the_macros_compile_cleanly_and_check_pointer_types(compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    command = [compiler, *flags.split(), "-pedantic", "-Wall", "-Wextra", "-Werror",
               "-fsyntax-only", f"-I{CLIENT}", "-"]
    subprocess.run([*command, "-DTYPE=uint8_t"], input=APP, text=True, check=True)
    wrong = subprocess.run([*command, "-DTYPE=float"], input=APP, text=True, capture_output=True)
    assert wrong.returncode != 0


def test_the_examples_share_a_daemon(daemon):
    folder = Path(os.environ["TENSORD_BUILD_DIR"]) / "client" / "examples"
    environment = {**os.environ, "TENSORD_SOCKET": daemon.path}
    apps = [subprocess.Popen([folder / name], env=environment, stdout=subprocess.PIPE, text=True)
            for name in ("gamma", "maxpool", "normalise", "residual")]
    results = [(app.communicate()[0].split()[-1:], app.returncode) for app in apps]
    assert results == [(["correct"], 0)] * 4
