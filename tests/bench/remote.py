"""The time from `profile --ssh` to the program's first output, beside plain ssh."""

import os
import shlex
import shutil
import statistics
import subprocess
import time

from profilers import output_of

MAKE_TARGET = os.path.join(os.path.dirname(os.path.abspath(__file__)), '..', 'integration',
                           'make-ssh-target')


class Way:
    """One way to run a command on the host. Without `program` it is plain ssh."""

    def __init__(self, program=None, is_first_use=False):
        self.program = program
        self.is_first_use = is_first_use

    def check(self):
        pass

    def measure(self):
        """Seconds, and connections. Plain ssh runs `true`, and is timed to its end."""
        if self.is_first_use:
            shutil.rmtree('ssh/home/.cache', ignore_errors=True)
        ssh = ['ssh', '-F', os.path.abspath('ssh/config')]
        command = [*ssh, 'board', 'true'] if not self.program else [
            self.program, 'profile', '--ssh', 'board', '-f', '-o', 'remote', 'echo', 'running']
        before = os.path.getsize('ssh/connections')
        start = time.monotonic()
        with subprocess.Popen(command, env={**os.environ, 'BPFCOLLECT_SSH': shlex.join(ssh)},
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as process:
            line = process.stdout.readline()
            seconds = time.monotonic() - start
            errors = process.communicate()[1]
        if process.returncode or line != ('running\n' if self.program else ''):
            raise SystemExit(f'{shlex.join(command)} failed:\n{errors}')
        return seconds, os.path.getsize('ssh/connections') - before


def measure_start(program, interleave):
    """For plain ssh, a first use and a cached one: the median seconds, and the most connections."""
    output_of([MAKE_TARGET, 'ssh'])
    runs = interleave([Way(), Way(program, True), Way(program)], 21, Way.measure)
    return [(statistics.median(seconds for seconds, _ in results),
             max(connections for _, connections in results)) for results in runs]
