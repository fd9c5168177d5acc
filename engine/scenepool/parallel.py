"""Work on a stream with a few threads, in order and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from itertools import islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterable, int, str], Iterable]
"""Given items, their number and what they are, passes the items on and shows how far it has come."""


@cache
def cores() -> int:
    """The cores that we may use, which in a container are fewer than the machine has."""
    from joblib import cpu_count

    return cpu_count()


class SharedSetting:
    """Holds a process-wide setting while any thread is inside, and puts it back when the last one leaves."""

    def __init__(self, setting: Callable[[], AbstractContextManager]) -> None:
        self._setting = setting
        self._held = ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._held.enter_context(self._setting())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._held.close()


_thread_pools = cache(ThreadpoolController)
# After even a small product, BLAS's idle threads spin, and take a quarter of the CPU from the networks.
one_blas_thread = SharedSetting(lambda: _thread_pools().limit(limits=1, user_api="blas"))


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with one thread more than there are cores, so that a core never waits for a file."""
    workers = min(cores(), 16) + 1
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
