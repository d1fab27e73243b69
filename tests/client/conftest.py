import os
import subprocess

import pytest

from support.rpc import PATIENCE_SECONDS


class Tensorctl:
    def __init__(self, socket):
        self.path = os.path.join(os.environ["TENSORD_BUILD_DIR"], "tensorctl")
        self.environment = {**os.environ, "TENSORD_SOCKET": socket, "LC_ALL": "C.UTF-8"}

    def attempt(self, *words, stdin=b"", **options):
        return subprocess.run(
            [self.path, *words], input=stdin, capture_output=True, env=self.environment,
            timeout=PATIENCE_SECONDS, **options,
        )

    def __call__(self, *words, **options):
        """What a successful command prints."""
        result = self.attempt(*words, **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.decode()

    def fails(self, code, *words, **options):
        """The message of a command that must exit with `code`."""
        result = self.attempt(*words, **options)
        assert (result.returncode, result.stdout) == (code, b""), result.stderr
        return result.stderr.decode()


@pytest.fixture
def tensorctl(daemon, tmp_path, monkeypatch):
    """Runs tensorctl against the shared daemon, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Tensorctl(daemon.path)
