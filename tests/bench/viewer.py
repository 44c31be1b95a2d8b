"""The viewer's rows: the real window under Xvfb, on a recorded report and on generated ones."""

import collections
import contextlib
import json
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time

from profilers import Ours, Perf, output_of

# A pass is three events for either profiler. Frame pointers spare Hotspot the unwinding.
RELAY_PASSES = 1_670_000
HOTSPOT_PERF = ['-e', 'cpu-clock/freq=999/', '-e', 'cs/period=1/', '--switch-events', '-g',
                '-m', '64M']
HOTSPOT_PATIENCE_S = 900
SCENES = {'processes': 'processes', 'cpus': 'CPUs', 'threads': 'threads', 'chart': 'a flame chart'}
MEASURES = ['cpu', 'waiting', 'both']


@contextlib.contextmanager
def desktop():
    """Gives the environment for a new X server and an empty home."""
    server = subprocess.Popen(['Xvfb', '-displayfd', '1', '-screen', '0', '1920x1080x24', '-dpi',
                               '96', '-nolisten', 'tcp', '-noreset'],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        with tempfile.TemporaryDirectory() as home:
            yield {'DISPLAY': f':{server.stdout.readline().strip()}', 'HOME': home,
                   'XDG_RUNTIME_DIR': home, 'PATH': os.environ['PATH'], 'LC_ALL': 'C.UTF-8',
                   'NO_AT_BRIDGE': '1', 'DBUS_SESSION_BUS_ADDRESS': 'disabled:'}
    finally:
        server.terminate()
        server.wait()


def read_through(path):
    """Puts the file in the page cache."""
    with open(path, 'rb') as file:
        while file.read(1 << 24):
            pass


def has_running_parser(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for task in os.listdir(f'/proc/{pid}/task'):
            for child in open(f'/proc/{pid}/task/{task}/children').read().split():
                if 'perfparser' in open(f'/proc/{child}/cmdline').read():
                    return True
    return False


def hotspot_seconds(path, environment):
    """Until its parser exits. It shows only a progress page before that, and has more to do."""
    read_through(path)
    start = time.monotonic()
    hotspot = subprocess.Popen(['hotspot', path], env=environment, start_new_session=True,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        last_seen = None
        while hotspot.poll() is None and time.monotonic() - start < HOTSPOT_PATIENCE_S:
            if has_running_parser(hotspot.pid):
                last_seen = time.monotonic()
            elif last_seen and time.monotonic() - last_seen > 0.5:
                return last_seen - start
            time.sleep(0.05)
        raise SystemExit('Hotspot did not finish loading')
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(hotspot.pid, signal.SIGKILL)
        hotspot.wait()


def row(work, figure, target='none', is_met=None):
    met = '' if is_met is None else 'yes' if is_met else '**no**'
    print(f'| {work} | {figure} | {target} | {met} |', flush=True)


class ViewerBench:
    """Its inputs are made in the current folder, unless they are there already."""

    def __init__(self, build, rounds):
        self.programs = os.path.join(build, 'tests', 'bench')
        self.collector = os.path.join(build, 'target', 'bpfcollect')
        self.rounds = rounds or 3

    def drive(self, environment, *arguments):
        """Returns the list of values for each name. Moments are in seconds from the exec."""
        start = time.monotonic()
        lines = subprocess.run([f'{self.programs}/drive-viewer', *arguments], env=environment,
                               stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
        values = collections.defaultdict(list)
        for name, text in map(str.split, lines):
            values[name].append(float(text) / 1000 - start if name.endswith('_at') else float(text))
        return values

    def opening(self, environment, path, size, limit_s):
        read_through(path)
        runs = [self.drive(environment, path, 'open') for _ in range(self.rounds)]
        usable, settled = (statistics.median(run[name][0] for run in runs)
                           for name in ('usable_at', 'settled_at'))
        row(f'{size}: open to a usable window', f'{usable:.2f} s',
            *([f'{limit_s} s', usable <= limit_s] if limit_s else []))
        row('The same, until the first flame graph', f'{settled:.2f} s')
        return usable, settled

    def record(self):
        relay = [f'{self.programs}/relay', str(RELAY_PASSES)]
        if not os.path.exists('ours.bpfrep'):
            output_of(Ours(self.collector).wrap(relay))
        if not os.path.exists('perf.data'):
            output_of(Perf(HOTSPOT_PERF).wrap(relay))

    def recorded(self):
        self.record()
        totals = output_of(['perf', 'report', '--stats', '-i', 'perf.data'])
        perf_events = int(re.search(r'TOTAL events:\s+(\d+)', totals)[1])
        with desktop() as environment:
            events = self.drive(environment, 'ours.bpfrep', 'count')['events'][0]
            usable, settled = self.opening(environment, 'ours.bpfrep',
                                           f'{events / 1e6:.2f} million, recorded', 1)
            theirs = hotspot_seconds('perf.data', environment)
        row(f'Hotspot, {perf_events / 1e6:.2f} million of the same workload',
            f'{theirs:.1f} s: {theirs / usable:.0f} and {theirs / settled:.0f} times those',
            '40 times', theirs >= 40 * usable)

    def generated(self, millions, open_s, select_ms, peak_mb):
        path, facts = f'gen-{millions}m.bpfrep', f'gen-{millions}m.json'
        if not os.path.exists(facts):
            text = output_of([f'{self.programs}/generate', f'{millions}000000', path])
            with open(facts, 'w') as file:
                file.write(text)
        with desktop() as environment:
            self.opening(environment, path, f'{millions} million', open_s)
            cold = self.drive(environment, path, 'cold')['first_waiting'][0]
            used = self.drive(environment, path, 'use', str(json.load(open(facts))['spike_ns']))

        frames = {name: statistics.quantiles(used[f'frame_{name}'], n=100) for name in SCENES}
        for name, cuts in frames.items():
            row(f'A frame, {SCENES[name]}: median, 99th percentile',
                f'{cuts[49]:.1f}, {cuts[98]:.1f} ms', '16 ms', cuts[98] <= 16)
        for share, words in [(0.99, '99%'), (0.1, '10%'), (0.001, '0.1%')]:
            times = [statistics.median(used[f'select_{measure}_{share}']) for measure in MEASURES]
            row(f'Selecting {words}: by CPU, waiting, both',
                ', '.join(f'{ms:.0f}' for ms in times) + ' ms', f'{select_ms} ms',
                max(times) <= select_ms)
        row('The longest stall of the window meanwhile', f'{used["stall"][0]:.0f} ms')
        row('All by waiting, straight after opening', f'{cold:.0f} ms', f'{select_ms} ms',
            cold <= select_ms)
        peak, spike = used['peak_mb'][0], used['spike_pixels'][0]
        row('Peak memory', f'{peak:.0f} MB',
            *([f'{peak_mb} MB', peak <= peak_mb] if peak_mb else []))
        row('The 1 ms spike, zoomed out', f'{spike:.0f} pixels high', 'visible', spike >= 3)

    def viewer_5m(self):
        self.recorded()

    def viewer_10m(self):
        self.generated(10, None, 100, None)

    def viewer_100m(self):
        self.generated(100, 2, 1000, 1000)
