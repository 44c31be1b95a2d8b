"""busy.c in Python: prints the share of its time that was taken from it.

    busy.py SECONDS DEPTH

It spins under DEPTH calls that go round 30 functions, call_0 first. Each three of those share a
file, and every fifth calls the next through C.
"""
import functools
import sys
import time

SHORTEST_GAP_NS = 1000
FUNCTIONS = 30


def spin(duration_ns):
    taken_ns = 0
    last_ns = time.monotonic_ns()
    end_ns = last_ns + duration_ns
    while last_ns < end_ns:
        gap_ns = time.monotonic_ns() - last_ns
        if gap_ns >= SHORTEST_GAP_NS:
            taken_ns += gap_ns
        last_ns += gap_ns
    return taken_ns


@functools.lru_cache(None)
def source_of(number):
    call = 'inner(ns)' if number % 5 else 'sum(map(inner, [ns]))'
    path = f'/opt/service/venv/lib/python3/site-packages/service/handlers/layer_{number // 3}.py'
    return compile(f'def call_{number}(ns):\n    return {call}\n', path, 'exec')


def caller_of(inner, number):
    names = {'inner': inner}
    exec(source_of(number), names)
    return names[f'call_{number}']


function = spin
for number in reversed(range(int(sys.argv[2]))):
    function = caller_of(function, number % FUNCTIONS)
duration_ns = int(float(sys.argv[1]) * 1e9)
print(f'taken {function(duration_ns) / duration_ns:.6f}')
