"""Runs each workload with no profiler, bpfcollect and perf in turn, and prints the medians."""

import argparse
import glob
import math
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import tempfile
import time

from profilers import (CHEAP_PERF, DWARF_PERF, FULL_PERF, OWN_MOUNTS, TRACING_PERF, UNPRIVILEGED,
                       USER_PERF, IdleSession, Nothing, Ours, Perf, PySpy, output_of)
from reading import ReadingBench
from remote import measure_start

SOURCE = '''
#include <future>
#include <iostream>
#include <map>
#include <regex>
int main(int, char **argv)
{
    std::map<std::string, std::regex> patterns{{argv[1], std::regex(argv[2])}};
    std::cout << std::async([&] { return std::regex_match(argv[3], patterns[argv[4]]); }).get();
}
'''
LONG_COMPILE = ['clang++', '-O2', '-c', *['source.cc'] * 100]
PYTHON = 'import json; [json.loads(json.dumps(sorted(map(str, range(999))))) for _ in range(5000)]'
HERE = os.path.dirname(os.path.abspath(__file__))


def row(work, perf, ours, ratio, target, is_met):
    print(f'| {work} | {perf} | {ours} | {ratio} | {target} | {"yes" if is_met else "**no**"} |',
          flush=True)


def added(results, base):
    """The median of each round's difference. A round's runs are adjacent, and share noise."""
    return statistics.median(result - plain for result, plain in zip(results, base))


def margin(results, base):
    """About half of the 95% confidence interval of added()."""
    differences = [result - plain for result, plain in zip(results, base)]
    if len(differences) < 2:
        return math.nan
    low, _, high = statistics.quantiles(differences)
    return 1.57 * (high - low) / math.sqrt(len(differences))


def compare(work, runs, unit, target, limit):
    """`runs` has the costs with no profiler, with ours and with perf."""
    base, ours, perf = runs
    cells = [f'{added(costs, base):.2f} ± {margin(costs, base):.2f}{unit}'
             for costs in (perf, ours)]
    ratio = added(ours, base) / added(perf, base) if added(perf, base) > 0 else math.nan
    row(work, *cells, f'{ratio:.2f}', target, ratio <= limit)


def python_functions(frames):
    return [match[1] for frame in frames if (match := re.fullmatch(r'(.+) \(.+:\d+\)', frame))]


def shares_with_python(stacks, is_right):
    """Two shares of right stacks. The first is of the samples in Python code. There the innermost
    call of the evaluation loop may stay native, as it does before its function starts and after it
    ends. The second is of all samples, and allows no such call."""
    loop = '_PyEval_EvalFrameDefault'
    in_python = whole = strictly_whole = 0
    for frames, samples in stacks:
        functions = python_functions(frames)
        in_python += samples * bool(functions or loop in frames or '[truncated]' in frames)
        inner = frames[frames.index(loop) + 1:] if loop in frames else []
        if ('[truncated]' not in frames and is_right(functions)
                and loop not in inner and not python_functions(inner)):
            whole += samples
            strictly_whole += samples * (loop not in frames)
    return whole / in_python, strictly_whole / sum(samples for _, samples in stacks)


def watch_for_a_minute(pid):
    """The most megabytes of a collector's anonymous resident memory, and of its report."""
    sizes = []
    for _ in range(240):
        time.sleep(0.25)
        with open(f'/proc/{pid}/status') as status:
            kilobytes = int(re.search(r'RssAnon:\s+(\d+)', status.read())[1])
        sizes.append((kilobytes * 1024, sum(map(os.path.getsize, glob.glob('ours.bpfrep')))))
    return [max(column) / 1e6 for column in zip(*sizes)]


class Bench:
    def __init__(self, build, rounds, python):
        self.python = python
        self.programs = os.path.join(build, 'tests', 'bench')
        self.ours = Ours(os.path.join(build, 'target', 'bpfcollect'))
        self.rounds = rounds

    def interleave(self, profilers, rounds, measure):
        """Returns each profiler's results. Each round starts with another, to spread any drift."""
        results = [[] for _ in profilers]
        for number in range(self.rounds or rounds):
            for turn in range(len(profilers)):
                index = (number + turn) % len(profilers)
                results[index].append(measure(profilers[index]))
                profilers[index].check()
        return results

    def ping(self, profiler):
        """Microseconds for each switch, and their number."""
        ns, switches = output_of(profiler.wrap([f'{self.programs}/ping-pong', '1'])).split()
        return float(ns) / 1000, int(switches)

    def switch_cost(self, profiler):
        """Microseconds, and bytes of the report, for each switch."""
        microseconds, switches = self.ping(profiler)
        size = 0 if isinstance(profiler, Nothing) else profiler.report_bytes()
        return microseconds, size / switches

    def percent_taken(self, profiler, seconds=1):
        return 100 * float(output_of(profiler.wrap([f'{self.programs}/busy', str(seconds)])))

    def ping_pong(self):
        runs = self.interleave([Nothing(), self.ours, Perf(FULL_PERF)], 15, self.switch_cost)
        times, sizes = zip(*(zip(*results) for results in runs))
        compare(f'Pipe ping-pong: time added to a switch of {statistics.median(times[0]):.1f} µs',
                times, ' µs', 'at most 1/4', 1 / 4)
        _, our_bytes, perf_bytes = map(statistics.median, sizes)
        row('The same: report bytes for each switch', f'{perf_bytes:.1f}', f'{our_bytes:.1f}',
            f'{our_bytes / perf_bytes:.2f}', 'at most 10 bytes', our_bytes <= 10)

    def redis(self):
        def measure(profiler):
            with socket.create_server(('127.0.0.1', 0)) as probe:
                port = str(probe.getsockname()[1])
            command = ['redis-server', '--bind', '127.0.0.1', '--port', port, '--save', '']
            server = subprocess.Popen(profiler.wrap(command), stdout=subprocess.PIPE,
                                      stderr=subprocess.DEVNULL, text=True)
            if not any('Ready to accept' in line for line in server.stdout):
                raise SystemExit('redis-server did not start')
            client = ['redis-benchmark', '-p', port, '-c', '1', '-t', 'get', '--csv', '-n']
            output_of([*client, '8000'])  # to warm up
            table = output_of([*client, '15000'])
            output_of(['redis-cli', '-p', port, 'shutdown'])
            server.communicate()
            return float(table.splitlines()[-1].split(',')[1].strip('"'))

        rates = self.interleave([Nothing(), self.ours, Perf(FULL_PERF)], 51, measure)
        lost = [[100 * (1 - rate / plain) for rate, plain in zip(each, rates[0])] for each in rates]
        compare(f'Redis, one client: throughput lost, of {statistics.median(rates[0]):,.0f}/s',
                lost, '%', 'at most 1/4', 1 / 4)

    def busy(self):
        runs = self.interleave([Nothing(), self.ours, Perf(CHEAP_PERF)], 51, self.percent_taken)
        compare('One busy thread at 999 Hz: slowdown, beside `perf record -g`', runs, '%',
                'at most 1', 1)

    def perf(self):
        for who, prefix, peer in [('as root', (), Perf(TRACING_PERF, OWN_MOUNTS)),
                                  ('unprivileged', UNPRIVILEGED, Perf(USER_PERF, OWN_MOUNTS))]:
            ours = Ours(self.ours.program, ['--backend', 'perf'], prefix)
            profilers = [Nothing(), ours, peer]
            compare(f'`--backend perf` {who}, one busy thread: slowdown',
                    self.interleave(profilers, 15, self.percent_taken), '%', 'at most 1', 1)
            compare('The same, the ping-pong: time added to a switch',
                    self.interleave(profilers, 11, lambda profiler: self.switch_cost(profiler)[0]),
                    ' µs', 'at most 1', 1)
            row('The same: events lost', '', ours.lost, '', 'none', not ours.lost)

    def user(self):
        ours = Ours(self.ours.program, ['--backend', 'user'], UNPRIVILEGED)
        base, costs = self.interleave([Nothing(), ours], 21, self.percent_taken)
        row('`--backend user`, one busy thread at 199 Hz: slowdown', '',
            f'{added(costs, base):.2f} ± {margin(costs, base):.2f}%', '', 'at most 5%',
            added(costs, base) <= 5)
        self.ours.lost += ours.lost

    def python_stacks(self):
        def is_whole_chain(functions):
            chain = ['<module>', *(f'call_{number}' for number in range(30)), 'spin']
            return functions == chain if 'spin' in functions else bool(functions)

        for script, arguments, is_right in [('busy.py', ['5', '30'], is_whole_chain),
                                            ('medley.py', ['5'], bool)]:
            def measure(profiler):
                output_of(profiler.wrap([self.python, f'{HERE}/{script}', *arguments]))
                return shares_with_python(profiler.stacks(), is_right)

            share, of_all = min(*self.interleave([self.ours], 3, measure))
            row(f'Samples in Python code with their whole Python stack: `{script}`', '',
                f'{share:.1%} (strictly, of all: {of_all:.1%})', '', 'at least 99%', share >= 0.99)

    def python_cost(self):
        if not shutil.which('micromamba'):
            raise SystemExit('python-cost needs micromamba, to install py-spy from conda-forge')
        spy = PySpy()
        for depth, seconds, rounds in [(30, 5, 11), (30, 1, 21), (300, 1, 11)]:
            self.python_cost_at(depth, seconds, rounds, spy)

    def python_cost_at(self, depth, seconds, rounds, spy):
        def measure(profiler):
            """A Python program's slowdown, and a native one's."""
            output = output_of(profiler.wrap([self.python, f'{HERE}/busy.py', str(seconds),
                                              str(depth)]))
            native = 0 if profiler is spy else self.percent_taken(profiler, seconds)
            return 100 * float(re.search(r'taken (\S+)', output)[1]), native

        runs = self.interleave([Nothing(), self.ours, spy], rounds, measure)
        (base, native_base), (ours, native), (spied, _) = (zip(*results) for results in runs)
        spy_samples = sum(samples for _, samples in spy.stacks()) // seconds
        compare(f'Python, {depth} calls deep for {seconds} s: time taken, beside {spy.version} '
                f'with `--native`, which took {spy_samples} samples a second',
                [base, ours, spied], '%', 'under 1', 1)
        costs, native_costs = ([cost - plain for cost, plain in zip(*pair)]
                               for pair in [(ours, base), (native, native_base)])
        more = added(costs, native_costs)
        row(f'The same: more than from a native program, which lost '
            f'{statistics.median(native_costs):.2f}%', '',
            f'{more:.2f} ± {margin(costs, native_costs):.2f} points', '', 'at most 2', more <= 2)

    def roots(self):
        with open('numbers', 'w') as numbers:
            numbers.writelines(f'{n * n}\n' for n in range(2_000_000))
        for name, command in [('gzip', ['gzip', '-kf', 'numbers']),
                              ('python3', ['/usr/bin/python3', '-c', PYTHON]),
                              ('g++ -O2', ['g++', '-O2', '-c', 'source.cc']),
                              ('clang++ -O2', ['clang++', '-O2', '-c', 'source.cc'])]:
            def measure(profiler):
                output_of(profiler.wrap(command))
                return profiler.share_reaching_root()

            ours, perf = map(statistics.median,
                             self.interleave([self.ours, Perf(DWARF_PERF)], 1, measure))
            row(f'User stacks that reach their root: `{name}`', f'{perf:.1%}', f'{ours:.1%}', '',
                'at least 99%', ours >= 0.99)

    def size(self):
        for_5_s = ['sh', '-c', f'timeout 5 {" ".join(LONG_COMPILE)}; [ $? = 124 ]']

        def measure(profiler):
            output_of(profiler.wrap(for_5_s))
            return profiler.report_bytes() / 1e6

        ours, perf = map(statistics.median,
                         self.interleave([self.ours, Perf(FULL_PERF)], 3, measure))
        row('Report of 5 s of `clang++`; only ours has names', f'{perf:.2f} MB', f'{ours:.2f} MB',
            f'{ours / perf:.2f}', 'at most 1/5', ours <= perf / 5)

    def start(self):
        def measure(profiler):
            command = profiler.wrap(['true'])
            start = time.monotonic()
            output_of(command)
            return time.monotonic() - start

        ours, perf = map(statistics.median,
                         self.interleave([self.ours, Perf(FULL_PERF)], 11, measure))
        row('Recording `true`: wall time', f'{perf:.2f} s', f'{ours:.2f} s', f'{ours / perf:.2f}',
            'at most 1/3', ours <= perf / 3)

    def ssh(self):
        (plain, _), *uses = measure_start(self.ours.program, self.interleave)
        for use, (seconds, connections) in zip(['first use', 'cached'], uses):
            row(f'`--ssh`, {use}: time to the first output, beside {plain:.2f} s for '
                '`ssh HOST true`', '', f'{seconds:.2f} s; connections: {connections}',
                f'{seconds / plain:.2f}', 'at most 2 connections', connections <= 2)

    def session(self):
        sessions = {'before': IdleSession(self.ours.program, False),
                    'after': IdleSession(self.ours.program, True)}
        for work, unit, measure in [
                ('one busy thread: slowdown', '%', self.percent_taken),
                ('the ping-pong: time added to a switch', ' µs', lambda way: self.ping(way)[0])]:
            base, *runs = self.interleave([Nothing(), *sessions.values()], 21, measure)
            for when, costs in zip(sessions, runs):
                cost, noise = added(costs, base), margin(costs, base)
                row(f'An idle session {when} a recording, {work}', '',
                    f'{cost:.2f} ± {noise:.2f}{unit}', '', 'within the noise', cost <= noise)

        # Unlike the differences above, this has no noise.
        script = 'sleep 1; cat /proc/$PPID/schedstat; "$0" 5 >&2; cat /proc/$PPID/schedstat'
        lines = output_of(sessions['after'].wrap(['sh', '-c', script,
                                                  f'{self.programs}/ping-pong'])).splitlines()
        before_ns, after_ns = (int(line.split()[0]) for line in lines)
        row("The same: the controller's CPU time in 5 s", '', f'{after_ns - before_ns} ns', '',
            'none', after_ns == before_ns)

    def keep(self):
        for backend in ['bpf', 'perf', 'user']:
            ours = Ours(self.ours.program, ['--backend', backend, '--keep', '2'])
            process = subprocess.Popen(ours.wrap([f'{self.programs}/churn']),
                                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            minutes = [watch_for_a_minute(process.pid) for _ in range(self.rounds or 3)]
            process.send_signal(signal.SIGINT)
            processes = int(process.communicate()[0])
            memory, files = zip(*minutes)
            row(f'`--keep 2` on `{backend}`, {processes:,} short processes: heap in each minute',
                '', ', '.join(f'{size:.1f}' for size in memory) + ' MB',
                f'{memory[-1] / memory[0]:.2f}', 'flat', memory[-1] <= 1.1 * memory[0])
            row('The same: the file at its largest', '',
                ', '.join(f'{size:.1f}' for size in files) + ' MB', f'{files[-1] / files[0]:.2f}',
                'under twice the first', files[-1] < 2 * files[0])

    def watch_collector(self, command, seconds):
        """Returns its share of a core while recording, and its peak megabytes with its BPF maps."""
        process = subprocess.Popen(self.ours.wrap(command),
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        def numbers(pattern, key):
            texts = (open(path).read() for path in glob.glob(f'/proc/{process.pid}/{pattern}'))
            return [int(number) for text in texts for number in re.findall(key, text)]

        time.sleep(0.5)
        start, start_ns = time.monotonic(), sum(numbers('task/*/schedstat', r'^\d+'))
        time.sleep(seconds)
        used_ns = sum(numbers('task/*/schedstat', r'^\d+')) - start_ns
        share = used_ns / 1e9 / (time.monotonic() - start)
        # A ring is mapped twice over, so maps are counted by their own size and not as resident.
        mapped_kb = sum(numbers('smaps', r'bpf-map\n(?:.*\n)*?Rss:\s+(\d+)'))
        peak = (numbers('status', r'VmHWM:\s+(\d+)')[0] - mapped_kb) * 1024
        peak += sum(numbers('fdinfo/*', r'memlock:\s+(\d+)'))
        process.send_signal(signal.SIGINT)
        process.wait()
        self.ours.check()
        return share, peak / 1e6

    def collector(self):
        for name, command, limit in [
                ('one busy thread', [f'{self.programs}/busy', '1000'], 0.02),
                ('the ping-pong', [f'{self.programs}/ping-pong', '1000'], 0.20),
                ('`clang++`', LONG_COMPILE, None)]:
            _, short_mb = self.watch_collector(command, 7)
            share, long_mb = self.watch_collector(command, 70)
            row(f'The collector, for {name}: share of a core', '', f'{share:.1%}', '',
                f'at most {limit:.0%}' if limit else 'none', not limit or share <= limit)
            row('The same: memory after 7 s and 70 s', '', f'{short_mb:.0f}, {long_mb:.0f} MB',
                f'{long_mb / short_mb:.2f}', 'under 100 MB, and flat',
                long_mb < 100 and long_mb / short_mb <= 1.1)


def measure_collector(arguments, names):
    bench = Bench(arguments.build, arguments.rounds, arguments.python)
    print('\n| Work | perf | bpfcollect | Ratio | Target | Met |\n|---|---|---|---|---|---|')
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with open('source.cc', 'w') as source:
            source.write(SOURCE)
        for name in names:
            getattr(bench, name.replace('-', '_'))()
    row('Events lost, in all other runs', '', bench.ours.lost, '', 'none', not bench.ours.lost)


def measure_readers(arguments, names):
    bench = ReadingBench(arguments.build, arguments.rounds)
    print('\n| Events and work | Measured | Target | Met |\n|---|---|---|---|')
    with tempfile.TemporaryDirectory() as folder:
        os.makedirs(arguments.keep or folder, exist_ok=True)
        os.chdir(arguments.keep or folder)
        for name in names:
            getattr(bench, name.replace('-', '_'))()


def main():
    parts = {measure_collector: ['ping-pong', 'redis', 'busy', 'roots', 'size', 'start',
                                 'collector', 'perf', 'user', 'session', 'keep', 'ssh',
                                 'python-stacks', 'python-cost'],
             measure_readers: ['viewer-5m', 'viewer-10m', 'viewer-100m', 'stats', 'exports']}
    names = [name for part in parts.values() for name in part]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--build', required=True, type=os.path.abspath)
    parser.add_argument('--rounds', type=int, help="in place of each row's own; for keep, minutes")
    parser.add_argument('--keep', type=os.path.abspath, metavar='FOLDER',
                        help="keep the large reports there, and use those that it has")
    parser.add_argument('--python', type=os.path.abspath, default='/usr/bin/python3',
                        help='the interpreter of the python rows, 3.9 or later')
    parser.add_argument('rows', nargs='*', metavar='|'.join(names))
    arguments = parser.parse_args()
    if not set(arguments.rows) <= set(names):
        parser.error(f'choose from: {", ".join(names)}')

    print(f'{os.cpu_count()} CPUs, Linux {os.uname().release},',
          output_of(['perf', 'version']).strip())
    for measure, part in parts.items():
        if chosen := [name for name in arguments.rows or names if name in part]:
            measure(arguments, chosen)


if __name__ == '__main__':
    main()
