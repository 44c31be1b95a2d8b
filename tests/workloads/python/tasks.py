"""Two asyncio tasks take turns, and spend 75 and 25% of the time."""
import asyncio

from burn import spin, start


async def step(ms):
    spin(ms)
    await asyncio.sleep(0)


async def large(ms):
    for _ in range(10):
        await step(ms / 10)


async def small(ms):
    for _ in range(10):
        await step(ms / 10)


async def main(ms):
    await asyncio.gather(large(ms * 0.75), small(ms * 0.25))


loop = asyncio.new_event_loop()
loop.run_until_complete(main(start()))
loop.close()
