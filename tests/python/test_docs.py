"""The manual's scripts, run from its own text, and the package as it is installed."""

import re
import shutil

import pytest

from .scripts import PACKAGE, SOURCE, python

MANUAL = (SOURCE / "docs" / "python.md").read_text()
SCRIPTS = re.findall(r"```python\n(.*?)```\n```text\n(.*?)```", MANUAL, re.DOTALL)

# What conda's builds of Python lack.
WITHOUT_MEMFD = """
import fcntl, os
for module in (fcntl, os):
    for name in dir(module):
        if "SEAL" in name or name.startswith(("MFD_", "memfd_")):
            delattr(module, name)
"""


@pytest.mark.parametrize("index", range(MANUAL.count("```python")))
def test_script_prints_what_the_manual_shows(daemon, tmp_path, index):
    script, printed = SCRIPTS[index]
    path = PACKAGE if "import tensord" in script else tmp_path
    assert python(daemon, tmp_path, "-c", script, path=path) == printed


def test_the_ten_line_script_has_ten_lines():
    assert len(SCRIPTS[-1][0].splitlines()) == 10


def test_a_python_without_memfd_create(daemon, tmp_path):
    script, printed = SCRIPTS[0]
    assert python(daemon, tmp_path, "-c", WITHOUT_MEMFD + script) == printed


def test_the_wheel_installs_and_runs(daemon, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(PACKAGE, source, copy_function=shutil.copyfile)
    source.chmod(0o755)
    offline = ["--no-index", "--no-deps", "--disable-pip-version-check", "--no-cache-dir"]
    python(daemon, tmp_path, "-m", "pip", "wheel", *offline, "--no-build-isolation", source)
    wheel = f"tensord-{daemon.hello['version']}-py3-none-any.whl"
    python(daemon, tmp_path, "-m", "pip", "install", *offline, "--target", site, wheel, path=site)

    script, printed = SCRIPTS[0]
    output = python(daemon, tmp_path, "-c", script + "print(tensord.__file__)", path=site)
    assert output == f"{printed}{site}/tensord/__init__.py\n"
    assert (site / "tensord" / "py.typed").exists()
