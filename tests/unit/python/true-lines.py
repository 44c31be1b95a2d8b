"""Prints, for real code: its first line, its line table in hex, and each instruction's line."""

import dis
import os
import types

# Steps that are long, backward or large take more than one entry or byte.
AWKWARD = ("def f(a):\n    x = [" + "a, " * 700 + "]\n" + "\n" * 5000
           + "    for i in a:\n" + "\n" * 300 + "        g(i,\n" + "\n" * 200 + "i)\n")


def lines_of(code):
    if hasattr(code, "co_lines"):
        return [line or 0 for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    starts = dict(dis.findlinestarts(code))
    lines = [0]
    for offset in range(0, len(code.co_code), 2):
        lines.append(starts.get(offset, lines[-1]))
    return lines[1:]


def describe(code):
    table = code.co_linetable if hasattr(code, "co_linetable") else code.co_lnotab
    print(code.co_firstlineno, "x" + table.hex(), *lines_of(code))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            describe(constant)


describe(compile(AWKWARD, "awkward", "exec"))
for name in "argparse", "asyncio/base_events", "contextlib", "tarfile", "typing":
    with open(os.path.join(os.path.dirname(os.__file__), name + ".py"), "rb") as source:
        describe(compile(source.read(), name, "exec"))
