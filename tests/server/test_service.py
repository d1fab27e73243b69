"""The daemon as a process: flags, its socket, systemd's protocol, idling and stopping."""

import os
import signal
import socket
import stat
import subprocess
import time

import numpy as np
import pytest

from server.helpers import (
    ALICE, MIB, SlowRun, assert_closed, assert_works, error_of, frozen_worker, is_sanitized,
    needs_native, needs_root, process_status, refused, wait_until,
)
from support.rpc import PATIENCE_SECONDS, Connection, Daemon, daemon_command


def run_daemon(*flags):
    return subprocess.run(
        [*daemon_command(), *flags], capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    return {**inherited, **variables}


class Supervisor:
    """Listens as systemd does."""

    def __init__(self, folder):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(folder / "notify"))
        self.environment = environment(NOTIFY_SOCKET=str(folder / "notify"))

    def wait_for(self, text):
        self.socket.settimeout(PATIENCE_SECONDS)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in self.socket.recv(4096).decode():
            assert time.monotonic() < deadline

    def pending(self):
        self.socket.setblocking(False)
        try:
            return self.socket.recv(4096).decode() + self.pending()
        except BlockingIOError:
            return ""


def test_help_lists_every_limit_that_can_be_set(daemon):
    table = run_daemon("--help").stdout.split(":\n")[-1]
    listed = dict(line.split() for line in table.splitlines())
    assert len(listed) == 25
    assert all(daemon.hello["limits"][name] == int(value) for name, value in listed.items())
    assert run_daemon("--version").stdout == f"tensord {daemon.hello['version']}\n"


@pytest.mark.parametrize(
    "flags, text",
    [
        (["--threads", "0"], "--threads must be a whole number from 1"),
        (["--threads=two"], "not 'two'"),
        (["--threads"], "--threads needs a value"),
        (["--thraeds", "2"], "unknown option '--thraeds'"),
        (["start"], "unexpected argument 'start'"),
        (["--socket-mode", "0990"], "octal"),
        (["--admin-group", "no-such-group"], "no group 'no-such-group'"),
        (["--limit", "user_buffers"], "NAME=VALUE"),
        (["--limit", "user_bufers=1"], "'user_bufers' is no limit"),
        (["--limit", "user_buffers=-1"], "user_buffers must be"),
        (["--limit", "total_mapped_bytes=1GB"], "not '1GB'"),
        (["--limit", "total_mapped_bytes=17179869185G"], "total_mapped_bytes must be"),
    ],
)
def test_a_wrong_flag_is_named(flags, text):
    result = run_daemon(*flags)
    assert result.returncode == 2 and text in result.stderr and result.stderr.count("\n") == 1


def test_an_unknown_instruction_set_is_refused_before_listening(tmp_path):
    result = run_daemon("--socket", str(tmp_path / "s"), "--isa", "mmx")
    assert result.returncode == 1 and "mmx" in result.stderr
    assert not os.listdir(tmp_path)


def test_flags_take_effect():
    with Daemon("--threads", "3", "--isa", "generic", "--limit", "message_bytes=1G") as daemon:
        assert (daemon.hello["threads"], daemon.hello["isa"]) == (3, "generic")
        for name in ("message_bytes", "connection_request_bytes", "total_reply_bytes"):
            assert daemon.hello["limits"][name] == 1024 * MIB


def test_threads_follow_the_affinity_mask_and_openmp():
    one_core = {min(os.sched_getaffinity(0))}
    with Daemon(env=environment(), preexec_fn=lambda: os.sched_setaffinity(0, one_core)) as daemon:
        assert daemon.hello["threads"] == 1
    with Daemon(env=environment(OMP_NUM_THREADS="5")) as daemon:
        assert daemon.hello["threads"] == 5
    with Daemon("--threads", "4", env=environment(OMP_THREAD_LIMIT="2")) as daemon:
        assert daemon.hello["threads"] == 2
        with daemon.connect() as connection:
            assert (connection.evaluate("x + 1", x=np.ones(MIB, "u1")) == 2).all()


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "100000 100000", "memory.max": 300 * MIB},
        {"cpu.cfs_quota_us": 5000, "cpu.cfs_period_us": 10000, "memory.limit_in_bytes": 300 * MIB},
    ],
)
def test_defaults_fit_the_cgroup(tmp_path, files):
    for name, contents in files.items():
        (tmp_path / name).write_text(f"{contents}\n")
    script = f'mount --bind {tmp_path} /sys/fs/cgroup && exec "$@"'
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*launcher, "true"]).returncode != 0:
        pytest.skip("needs a mount namespace")
    with Daemon(launcher=launcher, env=environment()) as daemon:
        limits = daemon.hello["limits"]
    assert daemon.hello["threads"] == 1
    totals = [limits[f"total_{kind}_bytes"] for kind in ("mapped", "scratch", "request", "reply")]
    assert 200 * MIB < sum(totals) <= 240 * MIB
    assert limits["connection_request_bytes"] >= limits["message_bytes"]
    assert limits["user_connections"] >= 256


def test_a_live_socket_is_kept_and_a_stale_one_replaced():
    with Daemon() as daemon:
        result = run_daemon("--socket", daemon.path)
        assert result.returncode == 1 and "already listening" in result.stderr
        with daemon.connect() as connection:
            assert_works(connection)
        daemon.process.kill()
        daemon.process.wait()
        assert os.path.exists(daemon.path)
        daemon.start()
        daemon.process.send_signal(signal.SIGINT)
        assert daemon.process.wait(PATIENCE_SECONDS) == 0
        assert not os.path.exists(daemon.path)


def test_other_files_are_never_replaced(tmp_path):
    (tmp_path / "notes").write_text("keep me")
    result = run_daemon("--socket", str(tmp_path / "notes"))
    assert result.returncode == 1 and "not a socket" in result.stderr
    assert (tmp_path / "notes").read_text() == "keep me"
    assert "1 to 107 bytes" in run_daemon("--socket", "/" + "x" * 107).stderr


@needs_root
def test_the_socket_is_not_open_to_everyone():
    with Daemon(umask=0) as daemon:
        assert stat.S_IMODE(os.stat(daemon.path).st_mode) == 0o660
        with pytest.raises(PermissionError):
            daemon.connect_as(ALICE)


def test_socket_activation_and_notifications(tmp_path):
    supervisor = Supervisor(tmp_path)
    path = str(tmp_path / "activated")
    with socket.create_server(path, family=socket.AF_UNIX) as listener, Connection(path) as early:
        early.send("hello")
        script = 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0 </dev/null'
        command = ["sh", "-c", script, "sh", *daemon_command()]
        process = subprocess.Popen(command, stdin=listener, env=supervisor.environment)
        try:
            supervisor.wait_for("READY=1")
            assert error_of(early.receive()) == (1, None)
            assert_works(early)
            supervisor.wait_for("STATUS=1 clients, 1 runs done")
        finally:
            process.terminate()
        supervisor.wait_for("STOPPING=1")
        assert process.wait(PATIENCE_SECONDS) == 0
    assert os.path.exists(path)


@needs_native
def test_the_watchdog_is_fed_unless_a_tile_is_stuck(tmp_path):
    supervisor = Supervisor(tmp_path)
    variables = {**supervisor.environment, "WATCHDOG_USEC": "150000"}
    log = tmp_path / "log"
    with log.open("w") as stderr, Daemon("--threads", "2", env=variables, stderr=stderr) as daemon:
        supervisor.wait_for("WATCHDOG=1")
        with daemon.connect() as connection:
            SlowRun(connection).started()
            supervisor.pending()
            supervisor.wait_for("WATCHDOG=1")
            with frozen_worker(daemon):
                supervisor.pending()
                wait_until(lambda: "stuck" in log.read_text())
                time.sleep(0.15)
                supervisor.pending()
                time.sleep(0.15)
                assert "WATCHDOG" not in supervisor.pending()
            supervisor.wait_for("WATCHDOG=1")
        supervisor.socket.close()


def test_journal_lines_carry_their_priority(tmp_path):
    with open(tmp_path / "journal", "w+") as journal:
        status = os.fstat(journal.fileno())
        variables = environment(JOURNAL_STREAM=f"{status.st_dev}:{status.st_ino}")
        with Daemon(stderr=journal, env=variables) as daemon, daemon.connect() as connection:
            connection.socket.sendall(b"\xc1")
            connection.receive()
        journal.seek(0)
        assert [line[:3] for line in journal] == ["<6>", "<4>", "<6>"]
    with Daemon(stderr=subprocess.PIPE, env=variables) as daemon:
        assert daemon.process.stderr.readline().startswith(b"tensord: listening on ")


def test_sigterm_lets_accepted_work_finish():
    with Daemon("--drain-ms", "600000") as daemon, daemon.connect() as idle:
        with daemon.connect() as connection:
            assert_works(idle)
            first = SlowRun(connection).started()
            second = SlowRun(connection, rows=64)
            connection.call("hello")
            daemon.process.terminate()
            assert_closed(idle)
            with refused("shutting_down"):
                connection.call("plan", "1", {})
            cancel = connection.send("cancel", first.id)
            errors = dict(error_of(connection.receive()) for _ in range(3))
            assert errors == {cancel: None, first.id: "cancelled", second.id: None}
            assert (second.output == SlowRun.RESULT).all()
            assert_closed(connection)
        assert daemon.process.wait(PATIENCE_SECONDS) == 0


def test_sigterm_answers_what_cannot_finish_and_waits_for_no_reader():
    with Daemon("--drain-ms", "20") as daemon, daemon.connect() as deaf:
        with daemon.connect() as connection:
            deaf.send("run", "x + 1", {"x": {"dtype": "u8", "shape": [MIB], "data": bytes(MIB)}})
            run = SlowRun(connection).started()
            queued = connection.send("run", "1", {})
            connection.call("hello")
            daemon.process.terminate()
            assert error_of(connection.receive()) == (run.id, "shutting_down")
            assert error_of(connection.receive()) == (queued, "shutting_down")
            assert_closed(connection)
            assert run.has_stopped()
        assert daemon.process.wait(PATIENCE_SECONDS) == 0


@needs_native
@pytest.mark.skipif(is_sanitized(), reason="the sanitizers keep memory and a thread of their own")
def test_an_idle_daemon_sleeps_and_gives_memory_back():
    def activity():
        tasks = f"/proc/{daemon.process.pid}/task"
        return {task: open(f"{tasks}/{task}/schedstat").read() for task in os.listdir(tasks)}

    def sleeps():
        try:
            before = activity()
            time.sleep(0.6)
            return activity() == before
        except (FileNotFoundError, ProcessLookupError):
            return False  # One of its short-lived threads has just ended.

    spinning = environment(OMP_WAIT_POLICY="active", GOMP_SPINCOUNT="infinite")
    with Daemon("--threads", "2", env=spinning) as daemon, daemon.connect() as connection:
        for _ in range(3):
            connection.evaluate("x + 1", x=np.ones(3 * MIB, "u1"))
        wait_until(lambda: process_status(daemon, "RssAnon") < 4096)
        wait_until(sleeps)
