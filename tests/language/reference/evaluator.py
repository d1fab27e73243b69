"""Evaluates a program to the exact bits that a daemon must give.

Most operations have one right answer. For the rest (`exp`, a float `sum`, ...) the language gives a
bound, and promises that the bits depend on nothing but the operands. So the evaluator asks a
*witness*, the daemon under test, to run that one operation alone, checks the answer against the
bound, and carries on with it. Errors never accumulate, and a whole program of any depth is held to
every bit.
"""

import ast
import itertools
import operator

import numpy as np

from . import axes, elementwise, images
from .values import (F32, MAX_RANK, SMALLEST_NORMAL, Bare, Estimate, Invalid, cast, integers,
                     operand, require, tensor)

FUNCTIONS = {**elementwise.FUNCTIONS, **axes.FUNCTIONS, **images.FUNCTIONS}
OPERATIONS = {**FUNCTIONS, **elementwise.OPERATORS}
SYMBOLS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**",
    ast.BitAnd: "&", ast.BitOr: "|", ast.USub: "negate",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}
FOLDS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "**": operator.pow, "negate": operator.neg,
    "pow": pow, "abs": abs, "min": min, "max": max,
}


class OutOfBounds(AssertionError):
    """The witness's answer to one operation is further off than the language allows."""

    def __init__(self, program, inputs, actual, estimate, admitted):
        super().__init__(program)
        self.program, self.inputs = program, inputs
        self.actual, self.estimate, self.admitted = actual, estimate, admitted


def statements(program):
    """Each statement, as its name and its expression's tree."""
    return [(node.targets[0].id if isinstance(node, ast.Assign) else "out", node.value)
            for node in ast.parse(program).body]


def names_in(tree):
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def bind(name, value):
    """An input, as the program sees it."""
    if isinstance(value, (np.ndarray, Bare)):
        return value
    return Bare(np.array(value, np.float64) if isinstance(value, list) else float(value),
                False, name)


def spell(name, arguments, options, tensors):
    """The text of one operation. Its tensor operands are named and added to `tensors`."""

    def word(value):
        if isinstance(value, np.ndarray):
            tensors[f"operand{len(tensors)}"] = value
            return f"operand{len(tensors) - 1}"
        if isinstance(value, list):
            return "[" + ", ".join(map(word, value)) + "]"
        return value.source if isinstance(value, Bare) else repr(value)

    words = [word(argument) for argument in arguments]
    if name == "negate":
        return f"(-{words[0]})"
    if name not in FUNCTIONS:
        return f"({words[0]} {name} {words[1]})"
    words += [f"{key}={word(value)}" for key, value in options.items()]
    return f"{name}({', '.join(words)})"


def fold(name, numbers):
    value = FOLDS[name](*(number.value for number in numbers))
    require(not isinstance(value, complex), "a complex number")
    whole = isinstance(value, int) and all(number.whole for number in numbers)
    return Bare(value, whole, spell(name, numbers, {}, {}))


def flushed(value):
    """What ARMv7's vector unit sees of a value."""
    if isinstance(value, list):
        return [flushed(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype == F32:
        return np.where(abs(value) < SMALLEST_NORMAL, np.copysign(F32.type(0), value), value)
    return value


def has_subnormal(value):
    if isinstance(value, list):
        return any(map(has_subnormal, value))
    if isinstance(value, np.ndarray) and value.dtype == F32:
        return np.any((value != 0) & (abs(value) <= SMALLEST_NORMAL))
    return False


def ways_to_read(value):
    return [value, flushed(value)] if has_subnormal(value) else [value]


def as_estimate(result):
    if isinstance(result, Estimate):
        return result
    return Estimate(np.asarray(result, np.float64), np.float64(0), result.dtype, signed_zeros=True)


class Evaluator:
    """`witness(program, inputs)` runs a program. With none, estimates are just rounded."""

    def __init__(self, inputs, witness=None, flushes_subnormals=False):
        self.names = {name: bind(name, value) for name, value in inputs.items()}
        self.bare_inputs = {name: value for name, value in inputs.items()
                            if not isinstance(value, np.ndarray)}
        self.witness = witness
        self.flushes_subnormals = flushes_subnormals
        self.used_witness = False

    def run(self, program):
        """The final value of each name that the program assigns, as a tensor."""
        assigned = {}
        for name, tree in statements(program):
            assigned[name] = self.names[name] = self.evaluate(tree)
        with np.errstate(all="ignore"):
            return {name: tensor(value) for name, value in assigned.items()}

    def evaluate(self, tree):
        try:
            with np.errstate(all="ignore"):
                return self.visit(tree)
        except (ValueError, IndexError, ArithmeticError) as refusal:
            raise Invalid(str(refusal)) from refusal

    def visit(self, node):
        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return Bare(value, isinstance(value, int), ast.unparse(node))
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.names[name]
            case ast.List(items) | ast.Tuple(items):
                return [self.visit(item) for item in items]
            case ast.UnaryOp(symbol, value):
                return self.apply(SYMBOLS[type(symbol)], [value])
            case ast.BinOp(left, symbol, right) | ast.Compare(left, [symbol], [right]):
                return self.apply(SYMBOLS[type(symbol)], [left, right])
            case ast.Call(ast.Name(name), arguments, keywords):
                return self.apply(name, arguments, keywords)
            case ast.Subscript(value, index):
                return self.subscript(operand(self.visit(value)), index)
        raise Invalid(f"{ast.unparse(node)} is not in the language")

    def subscript(self, value, index):
        key = tuple(map(self.index, index.elts if isinstance(index, ast.Tuple) else [index]))
        if isinstance(value, np.ndarray):
            result = np.asarray(value[key])
            require(result.ndim <= MAX_RANK, "too many axes")
            return result
        whole = value.whole and not any(
            not operand(self.names[name]).whole for name in names_in(index) - set(FUNCTIONS))
        picked = value.value[key]
        if picked.ndim == 0:
            picked = int(picked) if whole else float(picked)
        return Bare(picked, whole, f"{value.source}[{ast.unparse(index).strip('()')}]")

    def index(self, node):
        if isinstance(node, ast.Slice):
            return slice(*(part and self.index(part)
                           for part in (node.lower, node.upper, node.step)))
        value = self.visit(node)
        return value if value is Ellipsis else integers(value)

    def apply(self, name, argument_nodes, keywords=()):
        arguments = [self.visit(node) for node in argument_nodes]
        options = {keyword.arg: self.visit(keyword.value) for keyword in keywords}
        if name in FOLDS and all(isinstance(each, Bare) and not each.shape for each in arguments):
            return fold(name, arguments)

        result = OPERATIONS[name](*arguments, **options)
        estimated = isinstance(result, Estimate)
        value = cast(np.asarray(result.centre), result.dtype) if estimated else np.asarray(result)
        require(value.ndim <= MAX_RANK, "too many axes")
        may_flush = self.flushes_subnormals and has_subnormal([value, *arguments])
        if self.witness and (estimated or may_flush):
            return self.ask_witness(name, arguments, options, as_estimate(result))
        return value

    def ask_witness(self, name, arguments, options, estimate):
        self.used_witness = True
        tensors = {}
        program = spell(name, arguments, options, tensors)
        inputs = {**self.bare_inputs, **tensors}
        actual = self.witness(program, inputs)
        if (actual.dtype, actual.shape) != (estimate.dtype, estimate.centre.shape):
            raise OutOfBounds(program, inputs, actual, estimate, None)
        admitted = estimate.admits(actual)
        if self.flushes_subnormals:
            for operands in itertools.product(*map(ways_to_read, arguments)):
                other = as_estimate(OPERATIONS[name](*operands, **options))
                underflows = abs(other.centre) - other.bound <= SMALLEST_NORMAL
                admitted |= other.admits(actual) | (underflows & (actual == 0))
        if not admitted.all():
            raise OutOfBounds(program, inputs, actual, estimate, admitted)
        return actual
