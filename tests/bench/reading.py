"""The rows on reading a report without the viewer: `stats` beside `perf report`, and exports."""

import os
import statistics
import subprocess
import time

from profilers import Ours, output_of
from viewer import RELAY_PASSES, ViewerBench, read_through, row

EXPORTS = ['folded', 'pprof', 'perfetto', 'firefox', 'sqlite']


def measure(command):
    """Seconds, and peak resident megabytes."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f'{" ".join(command)} failed')
    return time.monotonic() - start, usage.ru_maxrss * 1024 / 1e6


def cost(seconds, megabytes):
    return f'{seconds:.2f} s, {megabytes:.0f} MB'


class ReadingBench(ViewerBench):
    """It shares the viewer's recorded workload."""

    def record_both_sizes(self):
        self.record()
        if not os.path.exists('tenfold.bpfrep'):
            output_of([self.collector, 'profile', '-o', 'tenfold.bpfrep',
                       f'{self.programs}/relay', str(10 * RELAY_PASSES)])
        for path in ['ours.bpfrep', 'tenfold.bpfrep', 'perf.data']:
            read_through(path)
        if Ours(self.collector).stats()['lost']:
            raise SystemExit('the recording lost events')

    def stats(self):
        self.record_both_sizes()
        commands = [[self.collector, 'stats', 'ours.bpfrep'],
                    [self.collector, 'stats', 'tenfold.bpfrep'],
                    ['perf', 'report', '--stdio', '-i', 'perf.data']]
        rounds = [[measure(command) for command in commands] for _ in range(self.rounds)]
        ours, tenfold, perf = ([statistics.median(values) for values in zip(*runs)]
                               for runs in zip(*rounds))
        row('`stats`, 5 million events', cost(*ours), 'under 200 MB', ours[1] < 200)
        row('`perf report --stdio`, the same workload',
            f'{cost(*perf)}: {perf[0] / ours[0]:.0f} times as long', '30 times',
            perf[0] >= 30 * ours[0])
        row('`stats`, 50 million', f'{cost(*tenfold)}: {tenfold[0] / ours[0]:.1f} times as long',
            'at most 10 times', tenfold[0] <= 10 * ours[0])

    def exports(self):
        self.record_both_sizes()
        for kind in EXPORTS:
            cells = []
            for path in ['ours.bpfrep', 'tenfold.bpfrep']:
                used = measure([self.collector, 'export', '-t', kind, '-f', '-o', 'export', path])
                cells.append(f'{cost(*used)}; writes {os.path.getsize("export") / 1e6:.1f} MB')
                os.remove('export')
            row(f'`export --type {kind}`, 5 and 50 million', ' / '.join(cells))
        row('`diff` of the two',
            cost(*measure([self.collector, 'diff', 'ours.bpfrep', 'tenfold.bpfrep'])))
