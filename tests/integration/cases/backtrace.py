"""For gdb: writes the stopped thread's frames, root first, to the file "backtrace".

A function without a name reads MODULE+0xSTART, with the start that readelf finds in its FDE.
"""
import functools
import os
import re
import subprocess

import gdb


def read_elf(path, option):
    return subprocess.run(["readelf", option, path], check=True, capture_output=True,
                          text=True).stdout


@functools.lru_cache(maxsize=None)
def functions_of(path):
    frames = read_elf(path, "--debug-dump=frames,no-follow-links")
    return [(int(start, 16), int(end, 16))
            for start, end in re.findall(r"FDE .* pc=(\w+)\.\.(\w+)", frames)]


def locate(address):
    """Returns the file mapped at an address, and the address as that file has it."""
    bases = {}
    with open(f"/proc/{gdb.selected_inferior().pid}/maps") as maps:
        for line in maps:
            start, end = (int(word, 16) for word in line.split()[0].split("-"))
            path = line.split()[-1]
            bases.setdefault(path, start)
            if start <= address < end:
                is_fixed = "EXEC (" in read_elf(path, "--file-header")
                return path, address if is_fixed else address - bases[path]
    raise LookupError(f"nothing is mapped at {address:#x}")


def name_of(frame):
    if frame.name():
        return frame.name()
    path, address = locate(frame.pc() - 1)
    start = next(start for start, end in functions_of(path) if start <= address < end)
    return f"{os.path.basename(path)}+{start:#x}"


def frames():
    frame = gdb.newest_frame()
    while frame:
        # gdb infers these from debug information; they are not on the stack.
        if frame.type() != gdb.TAILCALL_FRAME:
            yield frame
        frame = frame.older()


gdb.execute("set backtrace past-main on")
with open("backtrace", "w") as out:
    out.write(";".join(reversed([name_of(frame) for frame in frames()])))
