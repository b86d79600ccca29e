"""The same work for each series and target, where one's failure does not stop the others."""

from collections.abc import Callable
from functools import cache

from threadpoolctl import ThreadpoolController

from casecast.errors import CasecastError
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.threads import in_threads

Key = tuple[str, str]  # series, target
Progress = Callable[[int, int], None]  # called with the parts done and their number


def each_series[Result](
    jobs: int,
    task: Task,
    tracks: dict[str, Track],
    work: Callable[[Key, Track], Result],
    progress: Progress | None = None,
) -> tuple[dict[Key, Result], dict[Key, CasecastError]]:
    """The results and the failures. A failure is raised only if all fail."""
    keys = [(series, target) for series in tracks for target in task.targets]

    def attempt(key: Key) -> Result | CasecastError:
        try:
            with _thread_pools().limit(limits=1, user_api="openmp"):  # this limit is a thread's own
                return work(key, tracks[key[0]])
        except CasecastError as error:
            return error

    done, failures = {}, {}
    # The matrices are small, so threads inside BLAS only cost time, and would change the last digits.
    with _thread_pools().limit(limits=1):
        for count, (key, result) in enumerate(zip(keys, in_threads(attempt, keys, jobs), strict=True), 1):
            if isinstance(result, CasecastError):
                failures[key] = result
            else:
                done[key] = result
            if progress:
                progress(count, len(keys))
    if not done:
        (series, _), error = next(iter(failures.items()))
        raise CasecastError(f"{series}: {error}") if len(tracks) > 1 else error
    return done, failures


def check_jobs(jobs: int) -> None:
    if jobs < -1 or jobs == 0:
        raise CasecastError("--jobs must be positive, or -1 for all cores.")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
