"""A run over a fleet, from its source to its result."""

import random
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import joblib

from casecast import __version__
from casecast.errors import CasecastError
from casecast.fleet.jobs import BacktestJob, ForecastJob, Job, Outcome
from casecast.fleet.journal import Journal
from casecast.fleet.result import FleetResult
from casecast.fleet.sources import Division, divide, files_of
from casecast.fleet.workers import cluster_workers, local_workers
from casecast.forecast.parallel import Progress, check_jobs
from casecast.notes import Note, counted
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table

_FAILURES_BEFORE_GIVING_UP = 200


@dataclass(frozen=True)
class Run:
    source: Path | Table
    options: ReadingOptions
    targets: list[str]
    job: Job
    outputs: list[Path]
    cluster: str | None = None
    jobs: int = -1
    work: Path | None = None

    @contextmanager
    def result(self, progress: Progress | None = None) -> Iterator[tuple[FleetResult, Journal]]:
        """The journal's rows can be written within this block. The work folder stays if it is interrupted."""
        check_jobs(self.jobs)
        folder, stamp = self._folder(), self._stamp()
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            with closing(Journal(folder, stamp)) as journal:
                try:
                    notes = self._work(journal, self._divided(folder), progress)
                except CasecastError:
                    if not journal.finished():
                        journal.close()
                        shutil.rmtree(folder)
                    raise
                yield FleetResult(journal, notes, self._name(), isinstance(self.job, BacktestJob)), journal
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise CasecastError(
                f"Cannot work in {folder} ({error}); make room, or choose another --work."
            ) from error
        shutil.rmtree(folder)

    def _divided(self, folder: Path) -> Division:
        named_ahead = isinstance(self.job, ForecastJob) and self.job.future_names_meters
        return divide(self.source, self.options, folder, self.targets, named_ahead)

    def _work(self, journal: Journal, division: Division, progress: Progress | None) -> list[Note]:
        finished, total = journal.finished(), sum(len(part.meters) for part in division.parts)
        parts = [
            part.only(left)
            for part in division.parts
            if (left := [m for m in part.meters if m not in finished])
        ]
        # In random order, the first failures speak for the whole fleet.
        random.Random(0).shuffle(parts)
        journal.add([Outcome.failed(name, reason) for name, reason in division.unreadable.items()])
        done, succeeded, first_failure = len(finished), bool(finished), None
        with (
            cluster_workers(self.cluster) if self.cluster else local_workers(self.jobs, len(parts)) as workers
        ):
            for outcomes in workers.outcomes(self.job, parts):
                journal.add(outcomes)
                done += len(outcomes)
                succeeded |= any(each.rows is not None for each in outcomes)
                first_failure = first_failure or outcomes[0].notes[:1]
                if not succeeded and done >= min(total, _FAILURES_BEFORE_GIVING_UP):
                    raise CasecastError(
                        f"All of the first {counted(done, 'meter')} failed. {first_failure[0]}"
                    )
                if progress:
                    progress(done, total)
        message = f"Went on from an interrupted run, which had finished {counted(len(finished), 'meter')}."
        return division.notes + [Note("resumed", len(finished), message)] * bool(finished)

    def _folder(self) -> Path:
        """One for each source and settings, so that the same command finds it again."""
        source = self.source.resolve() if isinstance(self.source, Path) else None
        if source and (inside := [path for path in self.outputs if source in path.resolve().parents]):
            raise CasecastError(
                f"{inside[0]} would be read as a meter next time; write it outside {self.source}."
            )
        files = [path.resolve() for path in self.outputs if path.is_file() or not path.exists()]
        name = joblib.hash([__version__, str(source or self._name()), self.options, self.job])[:16]
        return (self.work or (files[0].parent if files else Path())).resolve() / f".casecast-work-{name}"

    def _stamp(self) -> str:
        if isinstance(self.source, Table):
            return self.source.source.sha256 if self.source.source else str(joblib.hash(self.source.cells))
        try:
            states = [(str(path.resolve()), path.stat()) for path in files_of(self.source)]
        except OSError as error:
            raise CasecastError(
                f"Cannot read {error.filename} ({error.strerror}); check the path."
            ) from error
        return str(joblib.hash([(name, state.st_size, state.st_mtime_ns) for name, state in states]))

    def _name(self) -> str:
        if isinstance(self.source, Path):
            return self.source.resolve().name
        return self.source.source.name if self.source.source else "a table in memory"
