"""Counts the test cases in Meson's JSON logs, and fails unless all passed or were skipped.

Meson counts programs; this counts the cases in their TAP output. When a program crashes or
times out, each case that it planned and did not finish is a failure, and there is at least one.
"""

import collections
import json
import pathlib
import re
import sys


def program_outcomes(program):
    """Yields (outcome, description) for each case of one test program."""
    name, result, output = program["name"], program["result"], program.get("stdout") or ""
    cases = re.findall(r"^(ok|not ok) \d+ (.*)$", output, re.MULTILINE)
    for verdict, text in cases:
        if verdict == "not ok":
            yield "failed", text
        else:
            yield ("skipped" if "# SKIP" in text else "passed"), text

    if result not in ("OK", "SKIP"):
        plan = re.search(r"^1\.\.(\d+)", output, re.MULTILINE)
        unfinished = int(plan[1]) - len(cases) if plan else 0
        explained = any(verdict == "not ok" for verdict, _ in cases)
        for _ in range(max(unfinished, 0 if explained else 1)):
            yield "failed", f"{name}: {result} after {len(cases)} cases"
    elif not cases:
        yield ("passed" if result == "OK" else "skipped"), name


def log_outcomes(log):
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    if not lines:
        yield "failed", f"{log}: no test ran"
    for line in lines:
        yield from program_outcomes(json.loads(line))


def main(paths):
    outcomes = [outcome for path in paths for outcome in log_outcomes(pathlib.Path(path))]
    for outcome, description in dict.fromkeys(outcomes):
        if outcome != "passed":
            print(f"{outcome}: {description}")
    counts = collections.Counter(outcome for outcome, _ in outcomes)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
