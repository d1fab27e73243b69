"""Runs Python as a user would: in a process of its own, away from the source tree."""

import os
import pathlib
import subprocess
import sys

from support.rpc import PATIENCE_SECONDS

SOURCE = pathlib.Path(__file__).resolve().parents[2]
PACKAGE = SOURCE / "client" / "python"


def python(daemon, folder, *arguments, path=PACKAGE):
    """What the process prints."""
    environment = {**os.environ, "TENSORD_SOCKET": daemon.path, "PYTHONPATH": str(path)}
    finished = subprocess.run([sys.executable, *arguments], env=environment, cwd=folder, text=True,
                              capture_output=True, timeout=PATIENCE_SECONDS)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout
