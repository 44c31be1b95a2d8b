"""Ordinary Python work from the standard library, with its imports, for SECONDS: parsing, diffs,
callbacks from C, generators, asyncio and threads."""
import ast
import asyncio
import concurrent.futures
import difflib
import inspect
import io
import json
import re
import sys
import time
import tokenize

SOURCE = inspect.getsource(json.decoder)


def parse():
    text = ast.unparse(ast.parse(SOURCE))
    return list(difflib.unified_diff(SOURCE.splitlines(), text.splitlines()))


def encode():
    tokens = tokenize.generate_tokens(io.StringIO(SOURCE).readline)
    words = sorted((token.string for token in tokens), key=lambda word: word.lower())
    return re.sub(r'\w+', lambda match: match[0].title(), json.dumps(words, indent=1))


async def relay(queue):
    for number in range(200):
        await queue.put(number)
        await asyncio.sleep(0)
        await queue.get()


async def converse():
    await asyncio.gather(*(relay(asyncio.Queue()) for _ in range(5)))


end = time.monotonic() + float(sys.argv[1])
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    while time.monotonic() < end:
        jobs = [pool.submit(parse), pool.submit(encode)]
        asyncio.run(converse())
        for job in jobs:
            job.result()
