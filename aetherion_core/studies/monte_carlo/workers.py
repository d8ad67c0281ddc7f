"""Where a sweep's runs fly: on this machine's threads, or on a Dask cluster."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from aetherion_core.errors import AetherionError
from aetherion_core.studies.monte_carlo.outcome import Landed, Share, fly
from aetherion_core.studies.scenario.schedule import Schedule

_SHARES_A_THREAD = 8  # enough to keep a thread busy while the journal waits for a slow disk


class Workers(NamedTuple):
    submit: Callable[[Share], Future[Landed]]
    window: int  # how many shares to keep submitted


@contextmanager
def threads(schedule: Schedule, count: int | None) -> Iterator[Workers]:
    """The stepping loop runs without the GIL. Leaving the block abandons the runs in flight."""
    count, is_stopping = count or os.cpu_count() or 1, threading.Event()

    def give_up_if_stopping(done: int, total: int) -> None:
        if is_stopping.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(
            lambda share: pool.submit(fly, schedule, share, give_up_if_stopping),
            _SHARES_A_THREAD * count,
        )
    finally:
        is_stopping.set()
        pool.shutdown(cancel_futures=True)


def _unchanged(schedule: Schedule) -> Schedule:
    return schedule


@contextmanager
def cluster(schedule: Schedule, scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker

        client = Client(scheduler, timeout="15s", set_as_default=False)
    except ImportError:
        raise AetherionError(
            "--scheduler needs Dask. Install this package with its extra, [cluster]."
        ) from None
    except (OSError, ValueError) as error:
        raise AetherionError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        # A task, not scattered data: the scheduler can then make it again when a worker dies.
        shared, executor = client.submit(_unchanged, schedule, pure=False), client.get_executor(pure=False)
        if not (count := sum(client.nthreads().values())):
            logging.getLogger("aetherion").info("Waiting for a worker to join %s", scheduler)
        try:
            yield Workers(
                lambda share: executor.submit(fly, shared, share, None),
                max(32, _SHARES_A_THREAD * count),
            )
        except (CancelledError, KilledWorker, ImportError) as error:
            raise AetherionError(
                f"The cluster failed: {error!r}. Its workers need this package. The finished runs are kept."
            ) from None
