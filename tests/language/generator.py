"""Seeded random requests: a program, inputs in any layout, and outputs that may alias them.

Expressions grow from the leaves. The reference evaluates each new node, which gives its parent a
shape to work with and weeds out the nodes that have no meaning.
"""

import ast
import contextlib
import math
import random
from dataclasses import dataclass

import numpy as np

from support.rpc import DTYPE_NAMES, DTYPES

from . import samples
from .harness import Inline
from .productions import FAMILIES
from .reference.evaluator import Evaluator, bind, names_in
from .reference.values import Invalid, require

LITERALS = ["0", "1", "2", "3", "-1", "7", "100", "127", "128", "255", "256", "-129", "40000",
            "70000", "0.5", "2.0", "-0.25", "0.1", "1e-3", "255.0", "7 // 2", "1 / 3", "2 * 8"]
NUMBERS = [0, 1, 2, -3, 255, 256, 0.5, -1.75, 0.1, 2.2, 1e6]
MAX_INPUTS = 24
# Elements in a typical tensor, from less than a vector to many tiles, and how often each comes up.
SIZE_WEIGHTS = {12: 20, 300: 45, 5000: 29, 150_000: 6}


@dataclass
class Term:
    """An expression's text and its value. Formats as the text."""

    text: str
    value: np.ndarray

    def __str__(self):
        return self.text

    @property
    def shape(self):
        return self.value.shape

    @property
    def dtype(self):
        return DTYPE_NAMES[self.value.dtype]


@dataclass
class Request:
    program: str
    inputs: dict
    outputs: dict


class Generator:
    def __init__(self, seed, arena):
        self.random = random.Random(seed)
        self.rng = np.random.default_rng(seed)
        self.arena = arena
        self.inputs = {}
        self.evaluator = Evaluator({})
        self.tensor_names = []
        self.lines = []
        self.typical_size = self.random.choices(*zip(*SIZE_WEIGHTS.items()))[0]
        # Programs that dwell on a few dtypes and families reach deeper into each.
        self.dtypes = self.choice([["f32"], ["u8"], ["f32", "u8"], ["u8", "i8", "i16"],
                                   ["i32", "i16"], list(DTYPES), list(DTYPES)])
        self.families = [FAMILIES[0], *self.random.sample(FAMILIES, self.between(1, 4))]

    def choice(self, options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def shape(self):
        rank = self.random.choices(range(7), [1, 10, 30, 35, 12, 3, 2])[0]
        shape = [self.choice([1, 2, 3, 3, 4, 5]) for _ in range(rank)]
        long_axes = self.random.sample(range(rank), min(rank, self.choice([1, 2, 2, 2, 3])))
        for axis in long_axes:
            shape[axis] = 1
        length = (self.typical_size / math.prod(shape)) ** (1 / max(len(long_axes), 1))
        for axis in long_axes:
            shape[axis] = math.ceil(length * self.random.uniform(0.5, 1.5))
        if rank and self.chance(0.02):
            shape[self.choice(long_axes)] = 0
        return tuple(shape)

    def add_input(self, prefix, value):
        require(len(self.inputs) < MAX_INPUTS, "enough inputs")
        name = f"{prefix}{len(self.inputs)}"
        self.inputs[name] = value
        self.evaluator.names[name] = bind(name, value.array if isinstance(value, Inline) else value)
        return name

    def number(self, value):
        """Spells a number or a list as a literal, or at times passes it as an input."""
        return self.add_input("k", value) if self.chance(0.2) else repr(value)

    def shared_inputs(self):
        return [value for value in self.inputs.values()
                if isinstance(value, np.ndarray) and value.size]

    def overlapping(self, shape, dtype):
        """A row-major array that starts at or near an input, or None if there is no room."""
        if not self.shared_inputs():
            return None
        memory, dtype = self.arena.memory, np.dtype(dtype)
        near = memory.describe(self.choice(self.shared_inputs()), None)["offset"]
        start = (near // dtype.itemsize + self.choice([0, 0, 1, -1, 5, -16])) * dtype.itemsize
        if not self.arena.floor <= start <= memory.bytes.size - math.prod(shape) * dtype.itemsize:
            return None
        return np.ndarray(shape, dtype, memory.bytes, start)

    def new_tensor(self, shape, dtype=None):
        dtype = dtype or self.choice(self.dtypes)
        value = self.overlapping(shape, DTYPES[dtype]) if self.chance(0.06) else None
        if value is None and math.prod(shape) < 1000 and self.chance(0.1):
            value = Inline(samples.assorted(self.rng, dtype, shape))
        if value is None:
            stored = [min(size, 1) if self.chance(0.04) else size for size in shape]
            value = samples.strided(self.rng, self.arena, stored, DTYPES[dtype])
            value[...] = samples.assorted(self.rng, dtype, stored)
            if tuple(stored) != tuple(shape):
                value = np.broadcast_to(value, shape)
        name = self.add_input("x", value)
        self.tensor_names.append(name)
        return self.named(name)

    def named(self, name):
        return Term(name, self.evaluator.names[name])

    def term(self, text, *operands):
        """Evaluates `text`, in which {0}, {1}, ... stand for `operands`: terms or bare text."""
        words = []
        for index, each in enumerate(operands):
            if isinstance(each, Term):
                self.evaluator.names[f"_{index}"] = each.value
            words.append(f"_{index}" if isinstance(each, Term) else each)
        with contextlib.suppress(ValueError):  # Not every function broadcasts its operands.
            shapes = [each.shape for each in operands if isinstance(each, Term)]
            self.require_modest(np.broadcast_shapes(*shapes))
        value = self.evaluator.evaluate(ast.parse(text.format(*words), mode="eval").body)
        self.require_modest(value.shape)
        return Term(text.format(*operands), value)

    def require_modest(self, shape):
        extent = math.prod(max(size, 1) for size in shape)
        require(extent <= 6 * self.typical_size + 500, "too large")

    def bare(self, shape):
        if shape and 0 < shape[-1] <= 5 and self.chance(0.3):
            pool = self.choice([NUMBERS, [0, 1, 2, 100]])
            return self.number([self.choice(pool) for _ in range(shape[-1])])
        if self.chance(0.3):
            name = self.add_input("k", self.choice(NUMBERS))
            return self.choice([name, name, f"(1 - {name})", f"({name} / 3)"])
        return f"({self.choice(LITERALS)})"

    def partner(self, x, depth):
        """An operand that broadcasts with `x`: a term, or bare text."""
        if self.chance(0.35):
            return self.bare(x.shape)
        known = [term for term in map(self.named, self.tensor_names)
                 if all(1 in pair or pair[0] == pair[1]
                        for pair in zip(term.shape[::-1], x.shape[::-1]))]
        if known and self.chance(0.5):
            return self.grow(self.choice(known[-4:]), depth, FAMILIES[:1])
        shape = x.shape
        if self.chance(0.5):
            shape = [self.choice([1, size if size != 1 else 3]) for size in shape]
            shape = shape[self.between(0, len(shape)):] if self.chance(0.5) else shape
        return self.grow(self.new_tensor(tuple(shape)), depth, FAMILIES[:1])

    def grow(self, x, steps, families):
        """Wraps `x` in about `steps` operations."""
        for _ in range(steps):
            production = self.choice(self.choice(families))
            try:
                x = production(self, x, self.between(0, 1) if steps > 1 else 0)
            except Invalid:
                continue
        return x

    def statement(self):
        fresh = not self.tensor_names or (len(self.inputs) < MAX_INPUTS and self.chance(0.1))
        x = self.new_tensor(self.shape()) if fresh else self.named(
            self.choice(self.tensor_names[-1:] * len(self.tensor_names) + self.tensor_names))
        x = self.grow(x, self.choice([1, 2, 2, 3, 4, 4, 7]), self.families)
        name = f"t{len(self.lines)}"
        alike = [term for term in map(self.named, self.tensor_names) if term.shape == x.shape]
        if alike and self.chance(0.3):
            old = self.choice(alike)
            name = old.text
            x = x if x.dtype == old.dtype else self.term(old.dtype + "({0})", x)
            self.tensor_names.remove(name)
        self.lines.append(f"{name} = {x}")
        self.evaluator.names[name] = x.value
        self.tensor_names.append(name)
        return name

    def destination(self, value, taken):
        if value.nbytes < 1 << 20 and self.chance(0.2):
            return None
        candidates = [each for each in self.shared_inputs() if each.flags.writeable
                      and (each.shape, each.dtype) == (value.shape, value.dtype)]
        output = None
        if candidates and self.chance(0.6):
            output = self.choice(candidates)
        elif self.chance(0.15):
            output = self.overlapping(value.shape, value.dtype)
        if output is None or any(np.may_share_memory(output, other) for other in taken):
            return samples.strided(self.rng, self.arena, value.shape, value.dtype)
        return output

    def request(self):
        assigned = [self.statement() for _ in range(self.between(1, 5))]
        outputs = {}
        for name in dict.fromkeys(reversed(assigned)):
            if not outputs or self.chance(0.4):
                taken = [output for output in outputs.values() if output is not None]
                outputs[name] = self.destination(self.evaluator.names[name], taken)
        program = "\n".join(self.lines)
        used = names_in(ast.parse(program))
        inputs = {name: value for name, value in self.inputs.items() if name in used}
        return Request(program, inputs, outputs)
