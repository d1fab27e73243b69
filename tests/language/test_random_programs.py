"""The compiler as a whole, on seeded random requests.

$TENSORD_SEEDS says how many to run and $TENSORD_FIRST_SEED where to start.
"""

import ast
import os

import pytest

from .generator import Generator
from .harness import Mismatch, detached, first_difference
from .reference.evaluator import FUNCTIONS, names_in, statements
from .reference.values import Invalid

FIRST_SEED = int(os.environ.get("TENSORD_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("TENSORD_SEEDS", 300)))


def smaller_programs(program):
    """Each operation in the program, after only the statements that it needs. Shortest first."""
    parsed = statements(program)
    programs = set()
    for index, (_, tree) in enumerate(parsed):
        for node in ast.walk(tree):
            if not isinstance(node, (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript)):
                continue
            lines, needed = [ast.unparse(node)], names_in(node)
            for name, earlier in reversed(parsed[:index]):
                if name in needed:
                    lines.insert(0, f"{name} = {ast.unparse(earlier)}")
                    needed = needed - {name} | names_in(earlier)
            programs.add("\n".join(lines))
    return sorted(programs, key=lambda text: (len(text), text))


def smallest_failure(fleet, request, failure):
    for program in smaller_programs(request.program):
        try:
            fleet.check(program, **request.inputs)
        except Mismatch as smaller:
            return smaller
        except Invalid:
            continue
    return failure


def check_unfused(target, request):
    """Runs the program whole, then a statement at a time, which nothing can fuse."""
    values = detached(request.inputs)
    wanted = dict.fromkeys(request.outputs)
    whole = target.run(request.program, request.inputs, wanted)
    for line in request.program.splitlines():
        ((name, tree),) = statements(line)
        operands = {each: values[each] for each in names_in(tree) - set(FUNCTIONS)}
        values[name] = target.evaluate(line, operands)
    problem = first_difference(whole, values)
    if problem:
        raise Mismatch(target, request.program, request.inputs, wanted, f"when fused, {problem}")


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(fleet, seed):
    request = Generator(seed, fleet.arena).request()
    try:
        fleet.check_outputs(request.program, request.inputs, request.outputs)
        check_unfused(fleet.targets[seed % len(fleet.targets)], request)
    except Mismatch as failure:
        report = smallest_failure(fleet, request, failure)
    else:
        return
    pytest.fail(f"{report}\nrepeat with TENSORD_FIRST_SEED={seed} TENSORD_SEEDS=1", pytrace=False)
