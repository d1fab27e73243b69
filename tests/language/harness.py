"""Runs a program on every instruction set and thread count, and holds each to the reference."""

import ast
import contextlib
import math

import numpy as np

from support.rpc import DTYPE_NAMES, Daemon, Memory, Refused, daemon_command, inline, to_array

from .reference.evaluator import Evaluator, OutOfBounds, names_in, statements
from .reference.values import identical

# The instruction sets that a CPU has, by the best of them.
INSTRUCTION_SETS = {
    "generic": ["generic"],
    "neon": ["neon", "generic"],
    "avx2": ["avx2", "generic"],
    "avx512": ["avx512", "avx2", "generic"],
}
THREAD_COUNTS = (1, 3)
ARENA_BYTES = 96 << 20
UNWRITTEN = 0xA5
ELF_MACHINE_ARM32 = 40


def daemon_is_armv7():
    for word in daemon_command():
        with contextlib.suppress(OSError), open(word, "rb") as file:
            header = file.read(20)
            if header.startswith(b"\x7fELF") and header[18] == ELF_MACHINE_ARM32:
                return True
    return False


class Inline:
    """Marks an input that travels in the message."""

    def __init__(self, array):
        self.array = array


class Arena:
    """Shared memory, handed out downwards, so that the first tensor ends where the mapping does."""

    def __init__(self):
        self.memory = Memory(ARENA_BYTES)
        self.floor = ARENA_BYTES

    @property
    def used(self):
        return self.memory.bytes[self.floor:]

    @contextlib.contextmanager
    def scope(self):
        floor = self.floor
        try:
            yield
        finally:
            self.floor = floor

    def empty(self, shape, dtype):
        dtype = np.dtype(dtype)
        start = (self.floor // dtype.itemsize - math.prod(shape)) * dtype.itemsize
        margin = 68
        assert start >= margin, "the arena is full"
        self.memory.bytes[start - margin:self.floor] = UNWRITTEN
        self.floor = start - margin
        return np.ndarray(shape, dtype, self.memory.bytes, start)

    def holds(self, array):
        return 0 <= array.ctypes.data - self.memory.bytes.ctypes.data <= ARENA_BYTES

    def place(self, array):
        """The array if it is here already, else a copy that is."""
        if self.holds(array):
            return array
        copy = self.empty(array.shape, array.dtype)
        copy[...] = array
        return copy


class Target:
    """A connection to one daemon, with the arena attached."""

    def __init__(self, isa, threads, arena, cleanup):
        self.daemon = cleanup.enter_context(Daemon("--isa", isa, "--threads", str(threads)))
        assert (self.daemon.hello["isa"], self.daemon.hello["threads"]) == (isa, threads)
        self.label = f"--isa {isa} --threads {threads}"
        self.arena = arena
        self.cleanup = cleanup
        self.connect()

    def connect(self):
        self.connection = self.cleanup.enter_context(self.daemon.connect())
        self.buffer = self.connection.attach(self.arena.memory)

    def call(self, method, *params):
        """A daemon that crashes or hangs fails this request, and is replaced for the next."""
        try:
            return self.connection.call(method, *params)
        except OSError as failure:
            self.daemon.process.kill()
            status = self.daemon.process.wait()
            self.daemon.start()
            self.connect()
            raise Refused("lost", f"{failure}; the daemon's status was {status}") from None

    def describe(self, tensors):
        def one(value):
            if isinstance(value, np.ndarray):
                return self.arena.memory.describe(value, self.buffer)
            return inline(value.array) if isinstance(value, Inline) else value

        return {name: one(value) for name, value in tensors.items()}

    def run(self, program, inputs, outputs):
        """Every output, by name. Those that are None come back inline."""
        reply = self.call("run", program, self.describe(inputs), self.describe(outputs))
        assert set(reply["outputs"]) == {name for name in outputs if outputs[name] is None}
        return {**outputs, **{name: to_array(each) for name, each in reply["outputs"].items()}}

    def plan(self, program, inputs, outputs=None):
        wanted = [] if outputs is None else [self.describe(outputs)]
        return self.call("plan", program, self.describe(inputs), *wanted)

    def evaluate(self, program, inputs):
        """The last statement's value, from plain row-major copies of the inputs."""
        with self.arena.scope():
            inputs = {name: self.arena.place(value.copy()) if isinstance(value, np.ndarray)
                      else value for name, value in inputs.items()}
            (result,) = self.run(program, inputs, {last_name(program): None}).values()
        return result


class Mismatch(AssertionError):
    """A daemon broke the contract. The message is enough to repeat the request."""

    def __init__(self, target, program, inputs, outputs, problem):
        used = names_in(ast.parse(program))
        lines = [problem, f"daemon: {target.label}", "program:"]
        lines += [f"    {line}" for line in program.splitlines()]
        lines += [f"input {name}: {summary(value, target.arena)}"
                  for name, value in inputs.items() if name in used]
        lines += [f"output {name}: {placement(value, target.arena)}"
                  for name, value in outputs.items()]
        super().__init__("\n".join(lines))


def last_name(program):
    return statements(program)[-1][0]


def placement(array, arena):
    if array is None:
        return "inline"
    text = f"{DTYPE_NAMES[array.dtype]} {list(array.shape)}"
    if not arena.holds(array):
        return text
    tensor = arena.memory.describe(array, None)
    return f"{text} strides {tensor['strides']} offset {tensor['offset']}"


def summary(value, arena):
    value = value.array if isinstance(value, Inline) else value
    if not isinstance(value, np.ndarray):
        return repr(value)
    elements = np.array2string(value.ravel(), 200, threshold=24, separator=", ", floatmode="unique")
    return f"{placement(value, arena)} = {elements}"


def difference(name, actual, expected, right, dtype):
    """Says how `actual` is wrong. `right` marks the elements that are not."""
    if (actual.dtype, actual.shape) != (dtype, expected.shape):
        return f"{name} is {actual.dtype} {actual.shape}, not {dtype} {expected.shape}"
    wrong = np.argwhere(~right)
    first = tuple(wrong[0])
    return (f"{name}{list(first)} is {actual[first]!r}, not {expected[first]!r}; {len(wrong)} of "
            f"{actual.size} elements are wrong, the last at {list(wrong[-1])}")


def first_difference(results, expected):
    for name, actual in results.items():
        wanted = expected[name]
        alike = (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
        right = identical(actual, wanted) if alike else None
        if not alike or not right.all():
            return difference(name, actual, wanted, right, wanted.dtype)
    return None


def detached(inputs):
    """The inputs' present values, out of reach of any output."""
    arrays = {name: value.array if isinstance(value, Inline) else value
              for name, value in inputs.items()}
    return {name: value.copy() if isinstance(value, np.ndarray) else value
            for name, value in arrays.items()}


class Fleet:
    """One daemon for each instruction set and thread count, all sharing one arena."""

    def __init__(self, best_isa, cleanup):
        self.arena = Arena()
        self.flushes_subnormals = daemon_is_armv7()
        self.by_isa = [[Target(isa, threads, self.arena, cleanup) for threads in THREAD_COUNTS]
                       for isa in INSTRUCTION_SETS[best_isa]]
        self.targets = [target for group in self.by_isa for target in group]

    def check(self, program, /, **inputs):
        """Checks the last statement's value, written to shared memory, and returns it."""
        name = last_name(program)
        return self.check_outputs(program, inputs, {name: ...})[name]

    def check_outputs(self, program, inputs, outputs):
        """Checks every output and that no other byte changes, and returns the outputs' values.

        An output is an array in the arena, None for inline, or ... for a new row-major array.
        The arena is left as it was found.
        """
        with self.arena.scope():
            inputs = {name: self.arena.place(value) if isinstance(value, np.ndarray) else value
                      for name, value in inputs.items()}
            values = detached(inputs)
            varies_by_isa = True
            for group in self.by_isa:
                if varies_by_isa:
                    expected, varies_by_isa = self.reference(group[0], program, values)
                outputs = {name: self.arena.empty(expected[name].shape, expected[name].dtype)
                           if output is ... else output for name, output in outputs.items()}
                for target in group:
                    problem = self.find_problem(target, program, inputs, outputs, expected)
                    if problem:
                        raise Mismatch(target, program, inputs, outputs, problem)
        return expected

    def reference(self, target, program, values):
        def witness(operation, operands):
            try:
                return target.evaluate(operation, operands)
            except Refused as refusal:
                raise Mismatch(target, operation, operands, {}, str(refusal)) from None

        evaluator = Evaluator(values, witness, self.flushes_subnormals)
        try:
            return evaluator.run(program), evaluator.used_witness
        except OutOfBounds as failure:
            estimate = failure.estimate
            problem = difference("out", failure.actual, estimate.centre, failure.admitted,
                                 estimate.dtype)
            raise Mismatch(target, failure.program, failure.inputs, {}, problem) from None

    def find_problem(self, target, program, inputs, outputs, expected):
        memory = self.arena.used
        before = memory.copy()
        shared = [output for output in outputs.values() if output is not None]
        old_values = [output.copy() for output in shared]
        try:
            problem = first_difference(target.run(program, inputs, outputs), expected)
        except Refused as failure:
            memory[:] = before
            return f"the run failed: {failure}"
        for output, old_value in zip(shared, old_values):
            output[...] = old_value
        if not np.array_equal(memory, before):
            problem = f"byte {self.arena.floor + np.argmax(memory != before)} is in no output"
            memory[:] = before
        return problem
