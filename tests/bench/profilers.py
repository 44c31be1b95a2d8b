"""The profilers under comparison: how to start each, and how to read what it wrote."""

import json
import os
import subprocess

FULL_PERF = ['-z', '-e', 'cpu-clock/freq=999/', '-e', 'cs/period=1/', '--call-graph', 'dwarf',
             '--switch-events']
DWARF_PERF = ['-z', '-e', 'cpu-clock/freq=999/', '--call-graph', 'dwarf']
# What the perf back end collects as root, less the wakers outside the tree; and with no privilege.
COPYING = ['-k', 'mono', '--switch-events', '--call-graph', 'dwarf,65528', '-m', '8M']
TRACING_PERF = ['-e', 'cpu-clock/freq=999/', '-e', 'sched:sched_switch', '--filter',
                'prev_state & 255', '-e', 'sched:sched_waking', *COPYING]
USER_PERF = ['-e', 'cpu-clock/freq=999/u', *COPYING]
CHEAP_PERF = ['-e', 'cpu-clock/freq=999/', '-g']

UNPRIVILEGED = ['setpriv', '--bounding-set', '-all']
# perf mounts tracefs where it is missing, and would leave it mounted.
OWN_MOUNTS = ['unshare', '--mount']

# Stripped programs have no name for _start, so these count as the root in perf's output.
ROOT_CALLS = {'_start', '__libc_start_main', '__libc_start_main_impl', '_dl_start',
              '_dl_start_user', 'start_thread'}


def output_of(command):
    result = subprocess.run(command, capture_output=True, text=True, errors='replace')
    if result.returncode:
        raise SystemExit(f'{" ".join(command)} failed:\n{result.stderr}')
    return result.stdout


def read_folded(text):
    """Each stack's frames, and its samples."""
    lines = (line.rsplit(' ', 1) for line in text.splitlines())
    return [(stack.split(';'), int(samples)) for stack, samples in lines]


class Nothing:
    def wrap(self, command):
        return command

    def check(self):
        pass


class IdleSession(Nothing):
    """With `has_recorded`, the command runs only after a recording of its session has ended."""

    def __init__(self, program, has_recorded):
        self.program = program
        self.has_recorded = has_recorded

    def wrap(self, command):
        script = '"$0" start -f -o ours && "$0" stop >&2 && exec "$@"'
        before = ['sh', '-c', script, self.program] if self.has_recorded else []
        return ['env', 'BPFCOLLECT_SESSION_DIR=sessions', self.program, 'launch', *before, *command]


class Ours:
    def __init__(self, program, options=(), prefix=()):
        self.program = program
        self.options = options
        self.prefix = prefix
        self.lost = 0

    def wrap(self, command):
        return [*self.prefix, self.program, 'profile', *self.options, '-f', '-o', 'ours.bpfrep',
                '--', *command]

    def stats(self):
        return json.loads(output_of([self.program, 'stats', '--format', 'json', 'ours.bpfrep']))

    def check(self):
        self.lost += self.stats()['lost']

    def report_bytes(self):
        return os.path.getsize('ours.bpfrep')

    def share_reaching_root(self):
        ends = self.stats()['stacks']
        return ends['root'] / (sum(ends.values()) - ends['kernel_only'])

    def stacks(self):
        return read_folded(output_of([self.program, 'export', '--type', 'folded', '-o', '-',
                                      'ours.bpfrep']))


class PySpy(Nothing):
    """Installs it from conda-forge, into the current folder."""

    def __init__(self):
        output_of(['micromamba', 'create', '--yes', '--prefix', os.path.abspath('py-spy'),
                   '--override-channels', '--channel', 'conda-forge', 'py-spy'])
        self.version = output_of(['py-spy/bin/py-spy', '--version']).strip()

    def wrap(self, command):
        # It can fail as the program exits, with its output already written.
        return ['sh', '-c', 'rm -f py-spy.txt; "$@" || test -s py-spy.txt', 'sh',
                'py-spy/bin/py-spy', 'record', '--native', '--rate', '999', '--format', 'raw',
                '--output', 'py-spy.txt', '--', *command]

    def stacks(self):
        with open('py-spy.txt') as folded:
            return read_folded(folded.read())


class Perf:
    def __init__(self, options, prefix=()):
        self.options = options
        self.prefix = prefix

    def wrap(self, command):
        if os.path.exists('perf.data'):
            os.remove('perf.data')
        return [*self.prefix, 'perf', '--buildid-dir', 'build-ids', 'record', *self.options,
                '-o', 'perf.data', '--', *command]

    def check(self):
        pass

    def report_bytes(self):
        return os.path.getsize('perf.data')

    def share_reaching_root(self):
        script = output_of(['perf', '--buildid-dir', 'build-ids', 'script', '-i', 'perf.data',
                            '--no-inline', '--max-stack', '1024', '-F', 'ip,sym'])
        whole = total = 0
        for sample in script.strip().split('\n\n'):
            frames = [line.split(None, 1) for line in sample.splitlines() if line.strip()]
            user = [frame[-1] for frame in frames if len(frame[0]) < 16]
            total += bool(user)
            whole += any(name.split('@')[0] in ROOT_CALLS for name in user[-3:])
        return whole / total
