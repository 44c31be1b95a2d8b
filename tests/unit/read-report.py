#!/usr/bin/env python3
"""A second reader of undamaged reports, which follows docs/format.md.

It prints some of what `bpfcollect stats -r waits --format json` does. It adds
up the events and ignores the summaries, so it checks those as well.
"""

import collections
import json
import struct
import sys
import zlib

HEADER = struct.Struct("<4sHBBIIIqqII")
END_CHUNK = 9
PLAIN, DELTA, TEXT = 0, 1, 2
ABSENT, RUNNING, RUNNABLE, SLEEPING, UNINTERRUPTIBLE, THROTTLED = range(1, 7)
BLOCKED = (SLEEPING, UNINTERRUPTIBLE)
KERNEL = 3
UNKNOWN = ("[unknown]", "[unknown]")

# The columns that this reader uses, from column 1 on.
TABLES = {
    6: ("thread", "id process tid"),
    7: ("module", "id kind flags path"),
    8: ("frame", "id module offset"),
    9: ("stack", "id parent frame"),
    10: ("string", "id text"),
    11: ("name", "module offset depth function into"),
    12: ("sample", "time thread cpu stack"),
    14: ("change", "time thread state cpu carried stack"),
    15: ("wait", "thread state start blocked latency stack"),
}


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def sections(data):
    at = 0
    while at < len(data):
        ident, at = varint(data, at)
        number, at = varint(data, at)
        length, at = varint(data, at)
        yield ident, number, data[at:at + length]
        at += length


def column(encoding, data):
    if encoding == TEXT:
        return [text.decode(errors="replace") for text in data.split(b"\0")]
    values, at, previous = [], 0, 0
    while at < len(data):
        value, at = varint(data, at)
        if encoding != PLAIN:
            value = (value >> 1) ^ -(value & 1)
        if encoding == DELTA:
            value = previous = (previous + value) % 2**64
        values.append(value)
    return values


def rows(payload):
    for table, count, body in sections(payload):
        if table not in TABLES:
            continue
        kind, fields = TABLES[table]
        stored = {i: column(how, data) for i, how, data in sections(body)}
        columns = [stored.get(i + 1, [0] * count)[:count]
                   for i in range(len(fields.split()))]
        for values in zip(*columns):
            yield kind, dict(zip(fields.split(), values))


def chunks(data):
    if data[:12] != b"\x89BPFREP\n\1\0\0\0":
        sys.exit("not a report of version 1")
    at = 12
    while at < len(data):
        (sync, kind, _, codec, size, _, epoch, _, end, payload_crc,
         header_crc) = HEADER.unpack_from(data, at)
        stored = data[at + HEADER.size:at + HEADER.size + size]
        if (sync != b"\xba\x9f\xc4\xe7" or payload_crc != zlib.crc32(stored)
                or header_crc != zlib.crc32(data[at:at + 40])):
            sys.exit(f"damage at byte {at}")
        yield kind, epoch, end, zlib.decompress(stored) if codec else stored
        at += HEADER.size + size


class Report:
    def __init__(self, data):
        self.rows = collections.defaultdict(list)
        self.defined = {}
        self.names = {}
        self.end = 0
        self.complete = False
        for kind, epoch, end, payload in chunks(data):
            self.end = max(self.end, end)
            self.complete = kind == END_CHUNK
            for table, row in [] if self.complete else rows(payload):
                self.add(table, dict(row, epoch=epoch))

    def add(self, table, row):
        if table in ("thread", "module"):
            self.defined[table, row["id"]] = row
        elif "id" in row:
            self.defined[table, row["epoch"], row["id"]] = row
        elif table == "name" and row["depth"] == 0:
            self.names[row["module"], row["offset"]] = [row]
        elif table == "name":
            self.names[row["module"], row["offset"]].append(row)
        else:
            self.rows[table].append(row)

    def functions(self, frame):
        """The (name, module) of a frame's functions, innermost first."""
        module = self.defined["module", frame["module"]]
        where = ("[kernel]" if module["kind"] == KERNEL
                 else module["path"].split("/")[-1])
        unnamed = [{"function": 0, "into": 0}]
        for name in self.names.get((frame["module"], frame["offset"]),
                                   unnamed)[::-1]:
            if name["function"]:
                key = "string", name["epoch"], name["function"]
                yield self.defined[key]["text"], where
            else:
                yield f"{where}+{frame['offset'] - name['into']:#x}", where

    def path(self, epoch, stack):
        while stack:
            node = self.defined["stack", epoch, stack]
            yield from self.functions(
                self.defined["frame", epoch, node["frame"]])
            stack = node["parent"]

    def stays(self):
        """Each change, with the time and state of its thread's next one."""
        following = {}
        for change in self.rows["change"][::-1]:
            yield (change, *following.get(change["thread"], (self.end, None)))
            following[change["thread"]] = change["time"], change["state"]


def totals(report):
    out = collections.Counter(duration_ns=report.end)
    threads = collections.defaultdict(collections.Counter)
    carried = {(w["thread"], w["start"]): w for w in report.rows["wait"]}
    for change, end, next_state in report.stays():
        thread, state = change["thread"], change["state"]
        threads[thread][state] += end - change["time"]
        out["switches"] += state == RUNNING and next_state in (
            ABSENT, RUNNABLE, THROTTLED, *BLOCKED)
        if state in BLOCKED and end > change["time"]:
            wait = (carried[thread, change["time"]] if change["carried"]
                    else change)
            out["wait_count"] += 1
            out["waits_without_stack"] += not wait["stack"]

    own, total = collections.Counter(), collections.Counter()
    for sample in report.rows["sample"]:
        path = list(report.path(sample["epoch"], sample["stack"])) or [UNKNOWN]
        own[path[0]] += 1
        total.update(set(path))
        threads[sample["thread"]]["samples"] += 1
        out["samples"] += 1

    busiest = sorted(threads, key=lambda t: (
        -threads[t][RUNNING], -threads[t]["samples"], t))
    hottest = sorted(total, key=lambda f: (-own[f], -total[f], f))
    return dict(
        out,
        complete=report.complete,
        threads=[{
            "tid": report.defined["thread", t]["tid"],
            "samples": threads[t]["samples"],
            "running_ns": threads[t][RUNNING],
            "runnable_ns": threads[t][RUNNABLE],
            "blocked_ns": sum(threads[t][state] for state in BLOCKED),
        } for t in busiest],
        functions=[{"name": f[0], "self": own[f], "total": total[f]}
                   for f in hottest])


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as file:
        json.dump(totals(Report(file.read())), sys.stdout)
