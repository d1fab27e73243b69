"""Starts a daemon and apps, runs them for a while, and measures what they used."""

import collections
import contextlib
import dataclasses
import os
import pathlib
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence

import msgpack

SECOND = 10**9


@dataclasses.dataclass(frozen=True)
class App:
    backend: str
    work: str
    period_ns: int = 0
    phase_ns: int = 0
    user: int | None = None
    environment: Sequence[tuple[str, str]] = ()


@dataclasses.dataclass
class Report:
    checksum: int
    latencies_ns: list[int]


@dataclasses.dataclass
class Outcome:
    reports: list[Report]
    cores: float
    memory_bytes: int
    charged_ns: collections.Counter[int]


def processor_ns(pid: int) -> int:
    threads = pathlib.Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads)


def memory_bytes(pid: int, field: str) -> int:
    lines = pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field + ":"))


class Harness:
    def __init__(self, daemon: str, app: str, seconds: float) -> None:
        self.daemon_program = daemon
        self.app_program = app
        self.seconds = seconds
        self.socket = ""
        self.daemon_pid = 0

    @contextlib.contextmanager
    def daemon(self, *flags: str) -> Iterator[None]:
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            self.socket = f"{folder}/socket"
            command = [self.daemon_program, "--socket", self.socket, "--socket-mode=666", *flags]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                assert process.stderr
                first_line = process.stderr.readline()
                if "listening" not in first_line:
                    raise SystemExit(first_line)
                self.daemon_pid = process.pid
                try:
                    yield
                finally:
                    self.daemon_pid = 0
                    process.terminate()

    def charged_ns(self) -> collections.Counter[int]:
        """The processor time that the daemon has given to each user's open connections."""
        by_user: collections.Counter[int] = collections.Counter()
        if self.daemon_pid:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(self.socket)
                connection.sendall(msgpack.packb([0, 1, "stats", []]))
                for client in next(msgpack.Unpacker(connection.makefile("rb", 0)))[3]["clients"]:
                    by_user[client["uid"]] += client["cpu_ns"]
        return by_user

    def start(self, app: App) -> subprocess.Popen[str]:
        # By descriptor, because another user may not be able to reach the build tree.
        with open(self.app_program, "rb") as program:
            return subprocess.Popen(
                [f"/proc/self/fd/{program.fileno()}", app.backend, app.work, str(app.period_ns)],
                pass_fds=[program.fileno()],
                env={"TENSORD_SOCKET": self.socket, **dict(app.environment)},
                user=app.user,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                bufsize=1,
            )

    def run(self, apps: Sequence[App]) -> Outcome:
        """Runs the apps together. Processor time and memory include the daemon's, if it is up."""
        with contextlib.ExitStack() as stack:
            processes = [stack.enter_context(self.start(app)) for app in apps]
            for process in processes:
                if read_line(process) != "ready\n":
                    raise SystemExit("an app failed to start")
            daemons = [self.daemon_pid] if self.daemon_pid else []
            charged = self.charged_ns()
            used = -sum(map(processor_ns, daemons))
            start = time.monotonic_ns() + SECOND // 20 + len(apps) * SECOND // 2000
            end = start + int(self.seconds * SECOND)
            for app, process in zip(apps, processes):
                print(start + app.phase_ns, end, file=process.stdin)
            # Reading a report takes processor time, so none is read before all apps have stopped.
            time.sleep((end - time.monotonic_ns()) / SECOND + 0.05)
            rows = [list(map(int, read_line(process).split())) for process in processes]
            used += sum(map(processor_ns, daemons)) + sum(row[0] for row in rows)
            pids = daemons + [process.pid for process in processes]
            memory = sum(memory_bytes(pid, "Pss") for pid in pids)
            charged = self.charged_ns() - charged
        reports = [Report(row[1], row[2:]) for row in rows]
        return Outcome(reports, used / (end - start), memory, charged)


def read_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    return process.stdout.readline()
