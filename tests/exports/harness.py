"""What these tests share: a folder of reports, running programs, and reporting in TAP."""

import glob
import json
import os
import shutil
import subprocess
import sys
import tempfile
import traceback

HERE = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.dirname(os.path.dirname(HERE))
BPFCOLLECT = os.environ['BPFCOLLECT']
RECORDED = ['tests/unit/reports/format-1.bpfrep', 'tests/gui/reports/stalls.bpfrep']


class Skip(Exception):
    pass


def run(*command, **options):
    """Returns the output, which must be valid UTF-8."""
    result = subprocess.run(command, capture_output=True, **options)
    assert result.returncode == 0, (result.stderr[-2000:], result.stdout[-2000:], command)
    return result.stdout.decode()


def stats(*arguments):
    return json.loads(run(BPFCOLLECT, 'stats', '--format', 'json', *arguments))


def assert_equal(found, expected):
    assert found == expected, f'\nfound:    {found}\nexpected: {expected}'


def run_cases(cases):
    """Each is a name, a function and its arguments. They run among the reports."""
    print(f'1..{len(cases)}')
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run(os.environ['WRITE_REPORTS'])
        for report in RECORDED:
            shutil.copy(os.path.join(ROOT, report), '.')
        for number, (name, test, *arguments) in enumerate(cases, 1):
            try:
                test(*arguments)
                print(f'ok {number} {name}', flush=True)
            except Skip as reason:
                print(f'ok {number} {name} # SKIP {reason}', flush=True)
            except Exception:
                failures += 1
                traceback.print_exc()
                print(f'not ok {number} {name}', flush=True)
            assert not glob.glob('.bpfcollect*'), 'a scratch file was left behind'
    sys.exit(bool(failures))
