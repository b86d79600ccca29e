"""A fleet's ranking and notes, and its rows on their way from the journal to a file."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casecast.errors import CasecastError
from casecast.fleet.journal import Journal
from casecast.forecast.cautions import SERIES_FAILED
from casecast.forecast.scores import compared
from casecast.notes import Note, counted, share
from casecast.output import PathLike, replacing
from casecast.tables.writing import as_csv, as_records

_METERS_A_BATCH = 50


class FleetResult:
    """`ranking` has a row for each meter and target, the largest error first."""

    def __init__(self, journal: Journal, notes: list[Note], source: str, is_backtest: bool) -> None:
        self._journal, self.source, self.is_backtest = journal, source, is_backtest
        self.notes, self.is_partial = notes + journal.notes(), journal.is_partial()
        self.ranking = pd.DataFrame(journal.records("ranking")).sort_values(
            "error", ascending=False, kind="stable", ignore_index=True
        )
        self.settings = next(journal.records("settings"))  # of the first meter
        self.scores = pd.DataFrame(journal.records("scores"))
        if len(self.scores):
            self.scores = self.scores.groupby(["contender", "kind"], as_index=False, sort=False).agg(
                meters=("steps", "size"),
                relative_error=("relative_error", "mean"),
                casecast_ratio=("casecast_ratio", "median"),
            )

    @property
    def failures(self) -> list[Note]:
        return [note for note in self.notes if note.code == SERIES_FAILED]

    @property
    def verdict(self) -> list[str]:
        ranking, failed = (
            self.ranking,
            len({note.series for note in self.failures} - set(self.ranking["series"])),
        )
        done = (
            f"{'Backtested' if self.is_backtest else 'Forecast'} "
            f"{counted(ranking['series'].nunique(), 'meter')}"
        )
        losing = int((ranking["error"] > 1.001 * ranking["naive_error"]).sum())
        sentences = [
            f"{done}; {failed:,} failed." if failed else f"{done}.",
            f"The median {'' if self.is_backtest else 'recent '}error is "
            f"{share(ranking['error'].median(), 1)} of a meter's "
            f"mean, and seasonal naive did better on {losing:,} of {len(ranking):,}.",
        ]
        if self.is_backtest:
            rivals = self.scores[self.scores["kind"].isin(["baseline", "yours"])]
            sentences += [
                compared("On the median meter, casecast", row.contender, row.casecast_ratio, 1)
                for row in rivals.itertuples()
            ]
            sentences.append(f"The 80% bands held {share(ranking['coverage80'].mean())} of the readings.")
        return sentences

    def report(self, path: PathLike) -> None:
        """Write one HTML file that ranks the meters by error and by the health of their data."""
        from casecast.report import write_fleet

        write_fleet(self, path)

    def write(self, path: Path) -> None:
        with replacing(path) as file:
            if path.suffix.lower() != ".parquet":
                file.writelines(text.encode() for text in self.csv_texts())
                return
            schema = self._schema()
            with pq.ParquetWriter(file, schema) as writer:
                for batch in self._batches():
                    tables = [schema.empty_table(), *(_as_in(table, schema) for table in batch)]
                    writer.write_table(pa.concat_tables(tables, promote_options="default"))

    def csv_texts(self) -> Iterator[str]:
        schemas = map(pq.read_schema, self._journal.parquet_files())
        columns = list(dict.fromkeys(name for schema in schemas for name in schema.names))
        for place, file in enumerate(self._journal.parquet_files()):
            yield as_csv(_read(file).to_pandas().reindex(columns=columns), header=not place)

    def write_json(self, stream: TextIO) -> None:
        """One object, written a row at a time."""
        parts: dict[str, Any] = {kind: self._journal.records(kind) for kind in self._journal.kinds()}
        del parts["settings"]
        parts |= {
            "ranking": as_records(self.ranking),
            "verdict": self.verdict,
            "notes": map(asdict, self.notes),
        }
        if self.is_backtest:
            parts["scores"] = as_records(self.scores)
        for place, (kind, rows) in enumerate(parts.items()):
            stream.write(f'{"," if place else "{"}\n"{kind}": [')
            stream.writelines(
                f"{',' if number else ''}\n  {json.dumps(row)}" for number, row in enumerate(rows)
            )
            stream.write("\n]")
        stream.write("\n}\n")

    def _batches(self) -> Iterator[list[pa.Table]]:
        tables = map(_read, self._journal.parquet_files())
        return iter(lambda: list(islice(tables, _METERS_A_BATCH)), [])

    def _schema(self) -> pa.Schema:
        """Meters may differ in their columns, as when a member rests, and in their zones."""
        types: dict[str, set[pa.DataType]] = {}
        for file in self._journal.parquet_files():
            for column in pq.read_schema(file):
                types.setdefault(column.name, set()).add(column.type)
        return pa.schema({name: _common(kinds) for name, kinds in types.items()})


def _read(file: Any) -> pa.Table:
    return pq.ParquetFile(file).read(use_threads=False)


def _as_in(table: pa.Table, schema: pa.Schema) -> pa.Table:
    return table.cast(pa.schema([schema.field(name) for name in table.column_names]))


def _common(types: set[pa.DataType]) -> pa.DataType:
    if len(types) == 1:
        return next(iter(types))
    if not all(map(pa.types.is_timestamp, types)):
        return pa.float64() if all(map(pa.types.is_floating, types)) else pa.large_string()
    if any(each.tz is None for each in types):
        raise CasecastError("Some meters' times have a zone and others' none; give --timezone, or write CSV.")
    return pa.timestamp("us", "UTC")
