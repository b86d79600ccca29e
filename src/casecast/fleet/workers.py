"""Local processes or a Dask cluster, behind the one executor interface. Scheduling is theirs."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice

import loky

from casecast import __version__
from casecast.errors import CasecastError, require_extra
from casecast.fleet.jobs import Job, Outcome, work_on
from casecast.fleet.orphans import end_with
from casecast.fleet.parts import Part

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# Otherwise glibc hands each large array back to the system, and the next one pays to have it mapped again.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**26), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 60


@dataclass(frozen=True)
class Workers:
    executor: Callable[[], Executor]  # a new one if the last has broken
    count: Callable[[], int]
    deaths: tuple[type[BaseException], ...]  # what a part raises when its process died

    def outcomes(self, job: Job, parts: list[Part]) -> Iterator[list[Outcome]]:
        """A part that a process died over is tried again meter by meter, to find whose fault it was."""
        suspects: list[Part] = []
        waiting, running = iter(parts), dict[Future[list[Outcome]], Part]()
        while True:
            # Only a few are handed out at a time, so that results never pile up.
            for part in islice(waiting, max(2 * self.count() - len(running), 0)):
                running[self._submit(job, part)] = part
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                part = running.pop(future)
                try:
                    yield future.result()
                except self.deaths:
                    suspects += part.one_by_one()
        for part in suspects:
            try:
                yield self._submit(job, part).result()
            except self.deaths:
                yield [Outcome.failed(part.meters[0], "Its worker died twice, perhaps for lack of memory.")]

    def _submit(self, job: Job, part: Part) -> Future[list[Outcome]]:
        return self.executor().submit(work_on, job.for_meters(part.meters), part, __version__)


@contextmanager
def local_workers(jobs: int, parts: int) -> Iterator[Workers]:
    count = min(loky.cpu_count() if jobs == -1 else jobs, parts)
    if count <= 1:
        thread = ThreadPoolExecutor(1)
        try:
            yield Workers(lambda: thread, lambda: 1, ())
        finally:
            thread.shutdown(cancel_futures=True)
        return

    pool = partial(
        loky.get_reusable_executor,
        count,
        initializer=end_with,
        initargs=(os.getpid(),),
        env=_ONE_THREAD | _KEEP_MEMORY,
    )
    try:
        yield Workers(pool, lambda: count, (loky.BrokenProcessPool,))
    finally:
        pool().shutdown(kill_workers=True)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CasecastError(
            f"Cannot reach a Dask scheduler at {address} ({error}); "
            "start one with dask scheduler, or correct --cluster."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            raise CasecastError(
                f"The cluster at {address} has no workers; start some with dask worker."
            ) from error
        executor = client.get_executor(pure=False)
        try:
            yield Workers(lambda: executor, lambda: max(sum(client.nthreads().values()), 1), (KilledWorker,))
        except (CancelledError, ConnectionError) as error:
            raise CasecastError(
                f"Lost the cluster at {address}; run the same command again to go on."
            ) from error
