"""A fleet's rows, from the journal to a file or a stream, a few meters at a time."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from casecast.errors import CasecastError
from casecast.fleet.journal import Journal
from casecast.fleet.result import FleetResult
from casecast.output import replacing
from casecast.tables.writing import as_csv, as_records

_METERS_A_BATCH = 50


def write_rows(journal: Journal, path: Path) -> None:
    with replacing(path) as file:
        if path.suffix.lower() != ".parquet":
            file.writelines(text.encode() for text in csv_texts(journal))
            return
        schema = _schema(journal)
        with pq.ParquetWriter(file, schema) as writer:
            for batch in _batches(journal):
                tables = [schema.empty_table(), *(_as_in(table, schema) for table in batch)]
                writer.write_table(pa.concat_tables(tables, promote_options="default"))


def csv_texts(journal: Journal) -> Iterator[str]:
    schemas = map(pq.read_schema, journal.parquet_files())
    columns = list(dict.fromkeys(name for schema in schemas for name in schema.names))
    for place, file in enumerate(journal.parquet_files()):
        yield as_csv(_read(file).to_pandas().reindex(columns=columns), header=not place)


def write_json(journal: Journal, result: FleetResult, stream: TextIO) -> None:
    """One object, written a row at a time."""
    parts: dict[str, Any] = {kind: journal.records(kind) for kind in journal.kinds()}
    del parts["settings"]
    parts |= {
        "ranking": as_records(result.ranking),
        "verdict": result.verdict,
        "notes": map(asdict, result.notes),
    }
    if result.is_backtest:
        parts["scores"] = as_records(result.scores)
    for place, (kind, rows) in enumerate(parts.items()):
        stream.write(f'{"," if place else "{"}\n"{kind}": [')
        stream.writelines(f"{',' if number else ''}\n  {json.dumps(row)}" for number, row in enumerate(rows))
        stream.write("\n]")
    stream.write("\n}\n")


def _batches(journal: Journal) -> Iterator[list[pa.Table]]:
    tables = map(_read, journal.parquet_files())
    return iter(lambda: list(islice(tables, _METERS_A_BATCH)), [])


def _schema(journal: Journal) -> pa.Schema:
    """Meters may differ in their columns, as when a member rests, and in their zones."""
    types: dict[str, set[pa.DataType]] = {}
    for file in journal.parquet_files():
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
