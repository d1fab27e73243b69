"""tensorctl's commands, messages and exit codes."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from support.rpc import PATIENCE_SECONDS, Daemon, Memory

COMMANDS = "run plan bench functions call status top metrics selftest".split()


def printed_arrays():
    random = np.random.default_rng(1)
    for shape in (7,), (40,), (3, 30), (2, 2, 3), (1001,), (40, 50), (7, 2, 8, 9):
        yield random.uniform(-9, 9, shape).round(2).astype("f4")
        yield (random.normal(size=shape) * 10.0 ** random.integers(-6, 9)).astype("f4")
        yield random.integers(-30000, 30000, shape, "i2")
    for values in ([0, -0.0], [1, np.nan, -np.inf], [np.nan], [1e-5, np.inf], [1e8, 1], [], [1 / 3],
                   [0.00012345678, 0.1], [99999990], 0.1, 3, -0.0, 1e-5, 1.5e20, 1e15, np.nan):
        yield np.array(values, "f4")
    yield np.array(200, "u1")


def test_prints_as_numpy_does(tensorctl):
    for array in printed_arrays():
        np.save("x.npy", array)
        assert tensorctl("run", "x", "x=x.npy") == f"{array!s}\n"


def test_numbers_lists_and_several_outputs(tensorctl):
    words = ["run", "a = x * k; b = sum(a)", "x=[[1, .5,], (2e0, -inf)]", "k=-2", "-o", "a", "-ob"]
    assert tensorctl(*words) == "a =\n[[-2. -1.]\n [-4. inf]]\nb = inf\n"
    assert json.loads(tensorctl(*words, "--json"))["outputs"]["a"] == {
        "dtype": "f32", "shape": [2, 2], "data": [-2, -1, -4, "Infinity"]}


@pytest.mark.parametrize("code, words, cause", [
    (2, [], "Usage"),
    (2, ["walk"], "no command"),
    (2, ["run"], "no program"),
    (2, ["run", "x", "x"], "NAME=VALUE"),
    (2, ["run", "x", "x=[[1], [2, 3]]"], "differ in length"),
    (2, ["run", "x", "x=[1, [2]]"], "mixes"),
    (2, ["run", "x", "x=[1 2]"], "comma"),
    (2, ["run", "x", "x=[1"], "end of the list"),
    (2, ["run", "x", "x=1e999"], "out of range"),
    (2, ["run", "x", "x=f32:3"], "no data"),
    (2, ["run", "1", "--count", "2"], "does not take --count"),
    (2, ["run", "1", "-o", "-", "--json"], "standard output"),
    (2, ["plan", "x", "x=f32:3xx4"], "not a shape"),
    (2, ["top", "-d", "0"], "positive"),
    (2, ["call", "run", "[1,"], "not a JSON array"),
    (3, ["run", "x", "x=0,5"], "not a number"),
    (3, ["run", "x", "x=."], "directory"),
    (4, ["--socket", "absent", "status"], "cannot connect to absent"),
    (5, ["run", "x", "x=1", "-o", "y"], "y"),
    (5, ["call", "frobnicate"], "unknown_method"),
    (6, ["bench", "x" + " ** x" * 30, "x=f32:2000000", "-t", "1", "-d", "50"], "timeout"),
])
def test_exit_codes(tensorctl, code, words, cause):
    assert cause in tensorctl.fails(code, *words)


def test_help_covers_every_command(tensorctl):
    for command in COMMANDS:
        assert f"\n  {command} " in tensorctl("--help")
        assert tensorctl(command, "--help").startswith(f"Usage: tensorctl {command} ")


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_a_program_error_has_its_line_and_a_caret(tensorctl, start, newline):
    Path("p").write_bytes(f"{start}a = 1 # é{newline}b =\ta + nope # \x1b[2J{newline}".encode())
    message, line, caret = tensorctl.fails(5, "run", "-f", "p").splitlines()
    assert message.startswith("tensorctl: bad_program: 2:9:")
    assert (line, caret) == ("    b = a + nope # \\x1b[2J", " " * 12 + "^")


def test_plan(tensorctl):
    words = ["plan", "y = relu(x * g + 1)", "x=u8:2160x3840x3", "g=[1, 2, 3]"]
    plan = json.loads(tensorctl(*words, "--json"))
    assert plan["outputs"] == {"y": {"dtype": "f32", "shape": [2160, 3840, 3]}}
    (only_pass,) = plan["passes"]
    assert tensorctl(*words).endswith(f"output  y: f32 [2160, 3840, 3]\npass 1  {only_pass}\n")


def test_functions(tensorctl, connection):
    functions = connection.call("functions")
    assert json.loads(tensorctl("functions", "--json")) == functions
    text = tensorctl("functions")
    assert all(f"{each['signature']}\n    {each['summary']}\n" in text for each in functions)


def test_call(tensorctl):
    reply = json.loads(tensorctl("call", "run", '["x / 10", {"x": [1, 2]}, {"out": null}]'))
    assert reply["outputs"] == {"out": {"dtype": "f32", "shape": [2], "data": [0.1, 0.2]}}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_call_answers_each_line_and_goes_on_after_errors(tensorctl, newline):
    lines = ["\ufeffhello", "", "# a comment", "nope []", "run [", "[1]", " cancel\t[9] "]
    result = tensorctl.attempt("call", stdin=newline.join(lines).encode())
    hello, unknown, broken, nameless, cancel = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, hello["protocol"], cancel) == (5, 1, False)
    assert unknown["error"]["code"] == "unknown_method"
    assert broken["error"]["code"] == nameless["error"]["code"] == "bad_request"
    assert re.findall(rb"line (\d+)", result.stderr) == [b"4", b"5", b"6"]


def fill_standard_output():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


def test_call_stops_when_its_replies_are_lost(tensorctl, connection):
    before = connection.call("stats")["total"]["runs"]
    tensorctl.fails(3, "call", stdin=b'run ["1", {}]\n' * 3, preexec_fn=fill_standard_output)
    assert connection.call("stats")["total"]["runs"] == before + 1


@pytest.mark.parametrize("words", [["--help"], ["top", "-d", "0.01"], ["run", "1", "--json"]])
def test_an_unwritable_standard_output_is_an_error(tensorctl, words):
    assert "No space left" in tensorctl.fails(3, *words, preexec_fn=fill_standard_output)
    assert "Bad file descriptor" in tensorctl.fails(3, *words, preexec_fn=lambda: os.close(1))


def test_bench(tensorctl):
    words = ["bench", "x + y", "x=f32:1000", "y=u8:1000", "--seconds", "0.01"]
    report = json.loads(tensorctl(*words, "--json"))
    assert report["bytes"] == 9000
    assert 0 < report["min_ns"] <= report["p50_ns"] <= report["p99_ns"]
    assert "8.8 KiB" in tensorctl(*words)


def test_selftest(tensorctl, daemon):
    report = json.loads(tensorctl("selftest", "--json"))
    assert report["ok"] and report["isa"] == daemon.hello["isa"] and len(report["cases"]) > 20


def test_status(tensorctl, daemon):
    before = json.loads(tensorctl("status", "--json"))["total"]["runs"]
    tensorctl("run", "1")
    text = tensorctl("status")
    assert f"with {before + 1} runs" in text and f"kernels   {daemon.hello['isa']}" in text


HOSTILE_NAME = 'é"\\\n\x1b[2J\x9b'


@pytest.fixture
def twins(daemon):
    """Two clients with one awkward name; the first has 8 KiB mapped."""
    with daemon.connect() as first, daemon.connect() as second:
        for connection in first, second:
            connection.call("hello", {"name": HOSTILE_NAME})
        first.attach(Memory(8192))
        yield


def test_top(tensorctl, twins):
    text = tensorctl("top", "-n", "2", "-d", "0.01")
    assert text.count("WAIT-P99") == 2 and "\x1b" not in text and "\x9b" not in text
    assert re.search(rf'{os.getpid()} +{os.getuid()} normal é"\\\\x0a\\x1b\[2J .* 8.0 KiB\n', text)
    view = json.loads(tensorctl("top", "-n", "1", "-d", "0.01", "--json"))
    mine = [each for each in view["clients"] if each["name"] == HOSTILE_NAME]
    assert [each["runs_per_second"] for each in mine] == [0, 0]


@pytest.mark.parametrize("columns", [80, 92, 93])
def test_top_fits_the_terminal(tensorctl, twins, columns):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 6, columns, 0, 0))
    subprocess.run([tensorctl.path, "top", "-n", "1", "-d", "0.01"], stdout=terminal,
                   env=tensorctl.environment, check=True, timeout=PATIENCE_SECONDS)
    drawn = b""
    while not drawn.endswith(b"\x1b[?7h"):
        drawn += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    _, _, headings, *rows, _ = drawn.decode().split("\r\n")
    assert len(rows) == 2 and all(len(line) <= columns for line in [headings, *rows])
    assert headings.endswith("MAPPED") and ("UID" in headings) == (columns == 93)


@pytest.mark.parametrize("value", ["1e39", "-1e999", "[[1, -3.4028236e38]]"])
def test_a_bare_value_beyond_f32_is_refused(tensorctl, value):
    assert "g: the number is out of range for f32" in tensorctl.fails(2, "run", "g", f"g={value}")


def test_the_ends_of_the_bare_range_fit(tensorctl):
    tensorctl("run", "g", "g=[3.4028235e38, 1e-999, -inf]", "-o", "g.npy")
    assert np.array_equal(np.load("g.npy"), np.float32([3.4028235e38, 0, -np.inf]))


def test_metrics(tensorctl, twins):
    assert tensorctl("metrics", "-o", "tensord.prom") == ""
    label = r'[a-z]+="(?:[^"\\\x00-\x1f\x7f-\x9f]|\\["\\n])*"'
    samples = {}
    for line in Path("tensord.prom").read_text("utf-8").split("\n")[:-1]:
        if line.startswith("# TYPE"):
            family = line.split()[2]
        elif not line.startswith("# HELP"):
            series, value = line.rsplit(" ", 1)
            assert re.fullmatch(rf"{family}(\{{{label}(,{label})*\}})?", series)
            assert series not in samples
            samples[series] = float(value)
    assert samples["tensord_up"] == 1
    mapped = [value for series, value in samples.items()
              if series.startswith("tensord_client_mapped_bytes") and 'client="é' in series]
    assert mapped == [8192, 0]


def test_monitoring_gives_up_on_a_frozen_daemon(tensorctl):
    commands = [["status"], ["top"], ["metrics", "-o", "tensord.prom"]]
    with Daemon() as frozen, ThreadPoolExecutor(len(commands)) as pool:
        frozen.process.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(frozen.process.pid, os.WUNTRACED)
            for message in pool.map(lambda words: tensorctl.fails(7, *words, "-s", frozen.path),
                                    commands):
                assert "did not answer within 5 seconds" in message
        finally:
            frozen.process.send_signal(signal.SIGCONT)
    assert Path("tensord.prom").read_text().endswith("\ntensord_up 0\n")


def test_metrics_say_when_the_daemon_is_down(tensorctl):
    tensorctl.fails(4, "metrics", "--socket", "absent", "-o", "tensord.prom")
    assert Path("tensord.prom").read_text().endswith("\ntensord_up 0\n")
