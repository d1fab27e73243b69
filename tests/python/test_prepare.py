"""Calls that are prepared once and made many times."""

import os
import time
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensord
from support.rpc import Daemon

from .conftest import own_stats


def test_each_call_reads_its_arrays_anew_and_is_one_request(td):
    x = td.zeros((4, 6))
    call = td.prepare("x * gain + bias", x=x[::2, ::-1], gain=2, bias=[1, 2, 3, 4, 5, 6])
    before = own_stats(td)
    assert before["runs"] == 0
    for step in range(5):
        x[:] = np.arange(24).reshape(4, 6) + step
        assert call() is call.results
        assert_array_equal(call.results, x[::2, ::-1] * 2 + np.arange(1, 7))
    assert own_stats(td)["requests"] == before["requests"] + 5 + 1


def test_a_reply_that_holds_nothing_needed_is_not_decoded(td):
    call = td.prepare("x + 1", x=td.zeros(4))
    call()
    td._session.connection._replies = None
    assert_array_equal(call(), np.ones(4))


def test_a_client_that_loses_its_core_by_polling_stops_for_a_while(td, monkeypatch):
    clock = [time.monotonic() + 1]
    yields = []

    def lose_the_core():
        yields.append(clock[0])
        clock[0] += 0.004

    call = td.prepare("x + 1", x=td.zeros(4))
    connection = td._session.connection
    wait = connection._readable.poll
    connection._readable = SimpleNamespace(poll=lambda timeout: wait(timeout) if timeout else [])
    real = connection._socket

    def never_at_once(size, flags=0):
        if flags:
            raise BlockingIOError
        return real.recv(size)

    connection._socket = SimpleNamespace(sendall=real.sendall, close=real.close, recv=never_at_once)
    monkeypatch.setattr("tensord._connection.monotonic", lambda: clock[0])
    monkeypatch.setattr(os, "sched_yield", lose_the_core)
    for _ in range(20):
        call()
    assert len(yields) == 1
    clock[0] += 1
    for _ in range(20):
        call()
    assert len(yields) == 2


def test_results_take_the_form_that_run_gives(td):
    program, x, given = "a = x + 1; b = x * 3", td.array([1.0, 2.0]), td.empty(2)
    assert td.prepare(program, x=x, out="a")().tolist() == [2, 3]
    assert td.prepare(program, x=x, out=given)() is given and given.tolist() == [3, 6]
    assert_array_equal(td.prepare(program, x=x, out=["b", "a"])(), [[3, 6], [2, 3]])
    results = td.prepare(program, {"x": x}, out={"a": given, "b": None})()
    assert results["a"] is given
    assert_array_equal([results["a"], results["b"]], [[2, 3], [3, 6]])


def test_a_replacement_holds_for_one_call(td):
    first, second = td.array(np.arange(8.0)), td.array(np.arange(8.0) * 10)
    call = td.prepare("x[at:at + 2] * gain", x=first, at=0, gain=1)
    assert call(at=3, gain=0.5).tolist() == [1.5, 2]
    assert call({"x": second}, at=6).tolist() == [60, 70]
    assert call(x=np.ones(60_000)).tolist() == [1, 1]
    assert call().tolist() == [0, 1]


@pytest.mark.parametrize("replaced, error", [
    ({"gian": 2}, "^bad_request.*gian"), ({"at": 7}, "^bad_shape"), ({"gain": 1e39}, "^bad_type"),
])
def test_a_bad_replacement_changes_nothing(td, replaced, error):
    call = td.prepare("x[at:at + 2] * gain", x=td.array(np.arange(8.0)), at=1, gain=1)
    call()
    with pytest.raises(tensord.Error, match=error):
        call(replaced)
    assert call.results.tolist() == call().tolist() == [1, 2]


def test_a_bad_program_is_refused_at_once_and_a_timeout_at_each_call(td):
    with pytest.raises(tensord.Error, match="^bad_program"):
        td.prepare("x +", x=1)
    call = td.prepare("x + 1", x=1, timeout=0)
    with pytest.raises(tensord.Error, match="^timeout"):
        call()


@pytest.mark.parametrize("length", [6, 60_000])
def test_ordinary_arrays_are_copied_on_every_call(td, length):
    step, total = np.zeros(length), np.zeros(length, np.float32)
    call = td.prepare("total + step", total=total, step=step, out=total)
    for value in (1, 10, 100):
        step[:] = value
        call()
    assert (total == 111).all()


def test_a_call_keeps_its_arrays_until_it_goes(td):
    call = td.prepare("sum(x)", x=td.array(np.ones(1 << 20, np.uint8)))
    assert td.run("sum(x)", x=td.zeros(1 << 20, "u8")) == 0
    assert call() == 1 << 20
    buffers = own_stats(td)["buffers"]
    del call
    assert own_stats(td)["buffers"] == buffers - 1


def test_a_restart_goes_unnoticed():
    with Daemon() as daemon, tensord.connect(daemon.path) as td:
        count, other, steps = td.zeros(100_000), td.zeros(100_000), [1]
        call = td.prepare("x + steps", x=count, steps=steps, out=count)
        steps[0] = 50  # Too late.
        for expected in (1, 2, 3):
            assert (call() == expected).all()
            daemon.process.kill()
            daemon.process.wait()
            daemon.start()
            if expected == 2:
                td.run("x", x=other, out=other)  # Takes the buffer id that `count` had.
        assert (call() == 4).all() and not other.any()


def test_a_forked_child_calls_on_its_own_connection(td):
    count = td.zeros(())
    call = td.prepare("x + 1", x=count, out=count)
    child = os.fork()
    if child == 0:
        try:
            call()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert own_stats(td)["runs"] == 0
    assert call() == 2
