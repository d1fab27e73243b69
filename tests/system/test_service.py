"""The installed packages under a real systemd. This runs as root in a guest: see guest.sh."""

import contextlib
import glob
import grp
import json
import os
import pathlib
import signal
import stat
import subprocess
import time

import numpy as np
import pytest

SOCKET = pathlib.Path("/run/tensord/tensord.sock")
SETTINGS = pathlib.Path("/etc/default/tensord")
WATCHDOG_SECONDS = 3
PATIENCE_SECONDS = 120


def run(*command):
    """The output of a command that must succeed."""
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS * 3).strip()


def attempt(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def as_user(name):
    return ["setpriv", "--reuid", name, "--regid", name, "--init-groups"]


def service(name):
    return run("systemctl", "show", "--value", "--property", name, "tensord.service")


def hello():
    return json.loads(run("tensorctl", "call", "hello", "[]"))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_successor(pid):
    wait_until(lambda: service("MainPID") not in (pid, "0") and service("SubState") == "running")


def install():
    run("dpkg", "--install", *glob.glob("/selftest/*.deb"))


@pytest.fixture(scope="session", autouse=True)
def installed():
    drop_in = pathlib.Path("/etc/systemd/system/tensord.service.d/test.conf")
    drop_in.parent.mkdir()
    drop_in.write_text(f"[Service]\nWatchdogSec={WATCHDOG_SECONDS}\n")
    install()
    run("systemd-sysusers", "--inline", "u member -", "u stranger -", "m member tensord")
    yield
    print(run("journalctl", "--unit", "tensord", "--lines", "40"))


@contextlib.contextmanager
def options(text):
    original = SETTINGS.read_text()
    SETTINGS.write_text(f'TENSORD_OPTIONS="{text}"\n')
    yield
    SETTINGS.write_text(original)
    run("systemctl", "restart", "tensord")


class App:
    """A member's app that prints a line for each right result."""

    def __init__(self, report, *command):
        self.report = report
        with report.open("w") as output:
            self.process = subprocess.Popen([*as_user("member"), *command], stdout=output)

    def results(self):
        assert self.process.poll() is None
        return self.report.read_text().count("right")

    def carries_on(self):
        # One more result could still be the last daemon's.
        target = self.results() + 2
        wait_until(lambda: self.results() >= target)


@pytest.fixture
def apps_carry_on(tmp_path):
    """Keeps a C and a Python app running, and gives the check that both still get results."""
    apps = [
        App(tmp_path / "c", "/selftest/steady"),
        App(tmp_path / "python", "python3", "/selftest/steady.py"),
    ]

    def check():
        for app in apps:
            app.carries_on()

    check()
    yield check
    for app in apps:
        app.process.kill()
        app.process.wait()


def test_installing_starts_and_enables_the_service():
    assert service("SubState") == "running"
    assert service("StatusText")
    for unit in "tensord.socket", "tensord.service":
        assert run("systemctl", "is-enabled", unit) == "enabled"
        run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", unit)


def test_only_members_of_the_group_connect():
    assert stat.S_IMODE(SOCKET.stat().st_mode) == 0o660
    assert SOCKET.stat().st_gid == grp.getgrnam("tensord").gr_gid
    assert run(*as_user("member"), "/selftest/steady", "once") == "right"
    refused = attempt(*as_user("stranger"), "tensorctl", "status")
    assert refused.returncode != 0
    assert "Permission denied" in refused.stderr


def test_the_daemon_is_confined():
    process = pathlib.Path("/proc", service("MainPID"))
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    assert "0" not in status["Uid"].split()
    assert int(status["CapBnd"], 16) == 0
    assert int(status["NoNewPrivs"]) == 1
    assert int(status["Seccomp"]) == 2
    assert os.readlink(process / "ns/net") != os.readlink("/proc/self/ns/net")
    run("systemd-analyze", "security", "--offline=true", "--threshold=15", service("FragmentPath"))


def test_a_connection_starts_the_service():
    run("systemctl", "stop", "tensord.service")
    assert service("ActiveState") == "inactive"
    assert (service("Result"), service("ExecMainStatus")) == ("success", "0")
    assert run(*as_user("member"), "/selftest/steady", "once") == "right"
    assert service("SubState") == "running"


def test_a_pipeline_runs_in_the_sandbox():
    import tensord

    frame = np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8)
    program = "transpose(maxpool(x, 2, stride=2, layout='hwc'), [2, 0, 1]) / 255"
    with tensord.connect() as td:
        result = td.run(program, x=frame)
        pooled = frame.reshape(240, 2, 320, 2, 3).max(axis=(1, 3))
        assert np.array_equal(result, pooled.transpose(2, 0, 1) / np.float32(255))


def test_an_idle_daemon_satisfies_the_watchdog():
    pid = service("MainPID")
    time.sleep(3.5 * WATCHDOG_SECONDS)
    assert (service("MainPID"), service("SubState")) == (pid, "running")


def test_apps_carry_on_after_a_restart(apps_carry_on):
    # A container's bind mount would go stale if the folder were made again.
    folder = SOCKET.parent.stat().st_ino
    for unit in "tensord.service", "tensord.socket":
        pid = service("MainPID")
        run("systemctl", "restart", unit)
        wait_for_successor(pid)
        apps_carry_on()
    assert SOCKET.parent.stat().st_ino == folder


def test_the_watchdog_replaces_a_frozen_daemon(apps_carry_on):
    pid = service("MainPID")
    os.kill(int(pid), signal.SIGSTOP)
    wait_for_successor(pid)
    apps_carry_on()


def test_apps_carry_on_after_ten_quick_kills(apps_carry_on):
    for _ in range(10):
        pid = service("MainPID")
        os.kill(int(pid), signal.SIGKILL)
        wait_for_successor(pid)
    apps_carry_on()


def test_an_upgrade_replaces_the_daemon_and_keeps_the_socket(apps_carry_on):
    pid, socket = service("MainPID"), SOCKET.stat().st_ino
    install()
    wait_for_successor(pid)
    apps_carry_on()
    assert SOCKET.stat().st_ino == socket


def test_settings_reach_the_daemon():
    with options("--threads 3 --isa generic"):
        run("systemctl", "restart", "tensord")
        assert (hello()["threads"], hello()["isa"]) == (3, "generic")


def test_a_wrong_setting_fails_the_start_with_an_error_in_the_journal():
    with options("--threads plenty"):
        assert attempt("systemctl", "restart", "tensord").returncode != 0
        assert service("ActiveState") == "failed"
        errors = "journalctl", "--identifier", "tensord", "--priority", "err"
        wait_until(lambda: "plenty" in run(*errors))
    assert service("SubState") == "running"


def test_purging_stops_the_service():
    run("dpkg", "--purge", "tensord")
    assert service("ActiveState") == "inactive"
    assert attempt("systemctl", "is-active", "tensord.socket").stdout.strip() == "inactive"
    assert not SETTINGS.exists()
