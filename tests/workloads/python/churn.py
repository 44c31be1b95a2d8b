"""Makes, runs and frees 100 functions, so that each one's code is likely to lie where the last
one's did. `made_N` is in the file `source_N`, and is called by `even` or `odd`, as N is."""
from burn import spin, start


def even(function, ms):
    function(ms)


def odd(function, ms):
    function(ms)


def main(ms):
    for number in range(100):
        source = "\n" * number + "def made_%d(ms):\n    spin(ms)\n" % number
        names = {"spin": spin}
        exec(compile(source, "source_%d" % number, "exec"), names)
        (odd if number % 2 else even)(names.pop("made_%d" % number), ms / 100)


main(start())
