"""A Dask scheduler, which prints its address, or a worker for a given address. Both stay on 127.0.0.1."""

import asyncio
import os
import sys
from types import SimpleNamespace

from distributed import Scheduler, Worker


def stay_local(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != "127.0.0.1":
        raise PermissionError(f"{event} to {arguments[1]}")


async def serve(address=None):
    local = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(address, nthreads=1, **local) if address else Scheduler(**local) as node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(stay_local)
    if version := os.environ.get("PRETEND_STRATUNE"):
        sys.modules["stratune"] = SimpleNamespace(__version__=version)
    asyncio.run(serve(*sys.argv[1:]))
