"""Prints the ELF address and the name of each C method that the running interpreter's file has."""

import gc
import os
import sys
import types

with open("/proc/self/maps") as maps:
    spans = [[int(end, 16) for end in line.split()[0].split("-")]
             for line in maps if line.rstrip().endswith(" " + os.path.realpath(sys.argv[1]))]
with open(sys.argv[1], "rb") as file:
    is_pie = file.read(17)[16] == 3
bias = spans[0][0] if is_pie else 0
memory = os.open("/proc/self/mem", os.O_RDONLY)


def word_at(address):
    return int.from_bytes(os.pread(memory, 8, address), "little")


def methods_of(kind):
    yield from vars(kind).values()
    for child in type.__subclasses__(kind):
        yield from methods_of(child)


# Where each kind of object points at its PyMethodDef.
DEFINITION_AT = {types.BuiltinFunctionType: 16, type(list.sort): 40}

for method in gc.get_objects() + list(methods_of(object)):
    if type(method) in DEFINITION_AT:
        function = word_at(word_at(id(method) + DEFINITION_AT[type(method)]) + 8)
        if any(start <= function < end for start, end in spans):
            print("{:x} {}".format(function - bias, method.__name__))
