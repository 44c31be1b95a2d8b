"""Runs each workload with no profiler, bpfcollect and perf in turn, and prints the medians."""

import argparse
import glob
import os
import re
import signal
import socket
import statistics
import subprocess
import tempfile
import time

from profilers import CHEAP_PERF, DWARF_PERF, FULL_PERF, Nothing, Ours, Perf, output_of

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
PYTHON = 'import json; [json.loads(json.dumps(sorted(map(str, range(999))))) for _ in range(5000)]'


def row(work, perf, ours, ratio, target, is_met):
    print(f'| {work} | {perf} | {ours} | {ratio} | {target} | {"yes" if is_met else "**no**"} |',
          flush=True)


class Bench:
    def __init__(self, build, rounds):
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

    def ping_pong(self):
        def measure(profiler):
            ns, switches = output_of(profiler.wrap([f'{self.programs}/ping-pong', '1'])).split()
            size = 0 if isinstance(profiler, Nothing) else profiler.report_bytes()
            return float(ns) / 1000, size / int(switches)

        runs = self.interleave([Nothing(), self.ours, Perf(FULL_PERF)], 15, measure)
        (base, _), (ours, our_bytes), (perf, perf_bytes) = (
            map(statistics.median, zip(*results)) for results in runs)
        ratio = (ours - base) / (perf - base)
        row(f'Pipe ping-pong: time added to a switch of {base:.2f} µs', f'{perf - base:.2f} µs',
            f'{ours - base:.2f} µs', f'{ratio:.2f}', 'at most 1/4', ratio <= 1 / 4)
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
            table = output_of(['redis-benchmark', '-p', port, '-c', '1', '-t', 'get', '-n', '20000',
                               '--csv'])
            output_of(['redis-cli', '-p', port, 'shutdown'])
            server.communicate()
            return float(table.splitlines()[-1].split(',')[1].strip('"'))

        base, ours, perf = map(statistics.median, self.interleave(
            [Nothing(), self.ours, Perf(FULL_PERF)], 41, measure))
        our_loss, perf_loss = 1 - ours / base, 1 - perf / base
        row(f'Redis with one client: throughput lost, of {base:,.0f} requests/s',
            f'{perf_loss:.1%}', f'{our_loss:.1%}', f'{our_loss / perf_loss:.2f}', 'at most 1/4',
            our_loss <= perf_loss / 4)

    def busy(self):
        base, ours, perf = map(statistics.median, self.interleave(
            [Nothing(), self.ours, Perf(CHEAP_PERF)], 15,
            lambda profiler: float(output_of(profiler.wrap([f'{self.programs}/busy', '2'])))))
        row('One busy thread at 999 Hz: slowdown, beside `perf record -g`', f'{perf - base:.2%}',
            f'{ours - base:.2%}', f'{(ours - base) / (perf - base):.2f}', 'at most 1', ours <= perf)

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
        for_5_s = ['sh', '-c', 'timeout 5 clang++ -O2 -c source.cc source.cc source.cc; true']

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

    def watch_collector(self, workload, seconds):
        """Returns its share of a core while recording, and its peak megabytes with its BPF maps."""
        process = subprocess.Popen(self.ours.wrap([f'{self.programs}/{workload}', '1000']),
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        def numbers(pattern, key):
            texts = (open(path).read() for path in glob.glob(f'/proc/{process.pid}/{pattern}'))
            return [int(number) for text in texts for number in re.findall(key, text)]

        time.sleep(0.5)
        start, start_ns = time.monotonic(), sum(numbers('task/*/schedstat', r'^\d+'))
        time.sleep(seconds)
        used_ns = sum(numbers('task/*/schedstat', r'^\d+')) - start_ns
        share = used_ns / 1e9 / (time.monotonic() - start)
        # Mapped rings are in both numbers, so this errs on the high side.
        peak = numbers('status', r'VmHWM:\s+(\d+)')[0] * 1024
        peak += sum(numbers('fdinfo/*', r'memlock:\s+(\d+)'))
        process.send_signal(signal.SIGINT)
        process.wait()
        self.ours.check()
        return share, peak / 1e6

    def collector(self):
        for name, workload, limit in [('one busy thread', 'busy', 0.02),
                                      ('the ping-pong', 'ping-pong', 0.20)]:
            _, short_mb = self.watch_collector(workload, 7)
            share, long_mb = self.watch_collector(workload, 70)
            row(f'The collector, for {name}: share of a core', '', f'{share:.1%}', '',
                f'at most {limit:.0%}', share <= limit)
            row('The same: memory after 7 s and 70 s', '', f'{short_mb:.0f}, {long_mb:.0f} MB',
                f'{long_mb / short_mb:.2f}', 'under 100 MB, and flat',
                long_mb < 100 and long_mb / short_mb <= 1.1)


def main():
    names = ['ping-pong', 'redis', 'busy', 'roots', 'size', 'start', 'collector']
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--build', required=True, type=os.path.abspath)
    parser.add_argument('--rounds', type=int, help="in place of each row's own number")
    parser.add_argument('rows', nargs='*', metavar='|'.join(names))
    arguments = parser.parse_args()
    if not set(arguments.rows) <= set(names):
        parser.error(f'choose from: {", ".join(names)}')

    bench = Bench(arguments.build, arguments.rounds)
    print(f'{os.cpu_count()} CPUs, Linux {os.uname().release}, {output_of(["perf", "version"])}')
    print('| Work | perf | bpfcollect | Ratio | Target | Met |\n|---|---|---|---|---|---|')
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with open('source.cc', 'w') as source:
            source.write(SOURCE)
        for name in arguments.rows or names:
            getattr(bench, name.replace('-', '_'))()
    row('Events lost, in all these runs', '', bench.ours.lost, '', 'none', not bench.ours.lost)


if __name__ == '__main__':
    main()
