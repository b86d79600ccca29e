"""Separate pieces of work on several threads, for libraries that release the interpreter."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor


def thread_count(jobs: int | None) -> int:
    return (os.cpu_count() or 1) if jobs == -1 else jobs or 1


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Iterator[Result]:
    if (threads := min(thread_count(jobs), len(items))) <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)
