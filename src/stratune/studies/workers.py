"""Running one job for many numbers: in this process, on local processes or on a Dask cluster.

The job, with its data, goes to each worker once. Answers come back in order, and few are ever waiting.
"""

import os
import pickle
import secrets
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from stratune.core.errors import InputError, RunError
from stratune.core.jobs import worker_count
from stratune.core.version import __version__

Answer = TypeVar("Answer")
Job = Callable[[int], Answer]

CONNECT_SECONDS = 10
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
"""Otherwise glibc hands a worker's arrays back after each fit, and fetching them again takes a seventh of its time."""

RESUMING = "With --out, the same command resumes the study."

_served: list[Job[Any]] = []
"""In a local worker process, its job."""


class _Pool(NamedTuple):
    submit: Callable[[int], Any]
    width: Callable[[], int]
    """How many numbers it can work on at once, just now."""


def answers(job: Job[Answer], numbers: range, *, jobs: int | None, scheduler: str | None) -> Generator[Answer]:
    """Yield `job(number)` for each number. Closing the generator releases the workers."""
    cores = min(worker_count(jobs), len(numbers))
    if cores <= 1 and not scheduler:
        yield from map(job, numbers)
        return
    with _cluster(job, scheduler) if scheduler else _processes(job, cores) as pool:
        waiting: deque[Any] = deque()
        for number in numbers:
            waiting.append(pool.submit(number))
            while len(waiting) > 2 * pool.width():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _answer(number: int) -> Any:
    return _served[0](number)


@contextmanager
def _processes(job: Job[Any], cores: int) -> Iterator[_Pool]:
    """Loky starts fresh interpreters that do not run the user's script again, so that it needs no guard."""
    from joblib.externals.loky import ProcessPoolExecutor
    from joblib.externals.loky.backend import get_context

    lifeline, held_here = get_context("loky").Pipe(duplex=False)
    with lifeline, held_here:
        arguments = (pickle.dumps(job), lifeline)
        executor = ProcessPoolExecutor(cores, initializer=_start_process, initargs=arguments, env=KEEP_FREED_MEMORY)
        try:
            yield _Pool(partial(executor.submit, _answer), lambda: cores)
        except (BrokenExecutor, BrokenPipeError) as error:
            raise RunError(
                f"A worker process was killed, perhaps for lack of memory. Try fewer --jobs. {RESUMING}"
            ) from error
        finally:
            executor.shutdown(kill_workers=True)


def _start_process(job: bytes, lifeline: Any) -> None:
    """Leave the terminal and Ctrl-C to the parent, and end when it does, even if it is killed.

    The job comes as bytes, so that the parent can start the next process while this one imports the job's code.
    """

    def follow_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    threading.Thread(target=follow_parent, daemon=True).start()
    _served.append(pickle.loads(job))


@contextmanager
def _cluster(job: Job[Any], address: str) -> Iterator[_Pool]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise InputError('--scheduler needs Dask. Install it with: pip install "stratune[cluster]"') from None
    name, lost = f"stratune-{secrets.token_hex(8)}", (OSError, CancelledError, ClosedClientError)
    plugin, task = _portable(name, job)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}: {error}. Give the address that `dask scheduler` printed."
        ) from None
    with client:
        try:
            client.register_plugin(plugin, name=name)
            yield _Pool(partial(client.submit, task), lambda: max(1, sum(client.nthreads().values())))
        except ImportError as error:
            raise InputError(f"{error}. Install stratune {__version__} on every worker. {RESUMING}") from None
        except KilledWorker as error:
            raise RunError(
                f"Several Dask workers died on one sample, perhaps for lack of memory. {RESUMING}"
            ) from error
        except lost as error:
            raise InputError(f"The Dask scheduler at {address} stopped answering. {RESUMING}") from error
        finally:
            with suppress(*lost, RuntimeError):  # the scheduler is gone, and the job with it
                client.unregister_worker_plugin(name)


def _portable(name: str, job: Job[Any]) -> tuple[Any, Job[Any]]:
    """A plugin that holds the job, and the task that calls it. The scheduler gives plugins to late workers too.

    Both are local, so Dask sends their code, and they need nothing of this package until they have seen its version.
    """
    from distributed import WorkerPlugin, get_worker

    ours = __version__

    class JobHolder(WorkerPlugin):  # type: ignore[misc]
        def __init__(self, pickled: bytes) -> None:
            self.pickled, self.job = pickled, None

    def task(number: int) -> Any:
        worker = get_worker()
        holder = worker.plugins[name]
        if holder.job is None:
            try:
                if (theirs := import_module("stratune").__version__) != ours:
                    raise ImportError(f"it has stratune {theirs}")
                holder.job = pickle.loads(holder.pickled)
            except (ImportError, AttributeError) as error:
                raise ImportError(f"The Dask worker at {worker.address} cannot run the study: {error}") from None
        return holder.job(number)

    return JobHolder(pickle.dumps(job)), task
