"""Columns that qualify each row's reading: whether it is valid, and in which unit."""

import re

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.notes import Note, counted, quoted
from casecast.tables.cells.time_columns import tells_time
from casecast.tables.table import Table, encode, folded, words

_VALIDITY, _QUALITY = r"(is )?valid(ity)?", r"qc( name| flag)?|(quality |validity )?(flag|status)|quality"
_INVALID = r"invalid|not valid|missing|ung[uü]e?ltig|invalide"
_DENIED = r"[-−–(][\d.,]+\)?|[\d.,]+-|0([.,]0+)?|false|no?"  # the EEA has -1 and -99
_UNIT = r"units?( of measure(ment)?)?|uom|einheit|unit[eé]"
_CONCENTRATION = "g/m3"
_PREFIXES = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9}


def qualify(columns: dict[str, Floats], targets: dict[str, str], table: Table, series: Ints) -> None:
    """`targets` map names in `columns` to headers. With several, a qualifier's header begins with its own."""
    for target, header in targets.items():
        own = f"({re.escape(words(header))} ){'?' * (len(targets) == 1)}"
        for name in (name for name in table.cells if name != header):
            if re.fullmatch(f"{own}({_VALIDITY}|{_QUALITY})", words(name)):
                columns[target] = _without_invalid(columns[target], table, name)
            elif re.fullmatch(f"{own}({_UNIT})", words(name)):
                factors = _unit_factors(table, name, series)
                columns[target] = columns[target] * factors
                if name in columns:  # or reading the clean table would convert again
                    columns[name] = np.where(factors == 1, columns[name], np.nan)


def _without_invalid(values: Floats, table: Table, name: str) -> Floats:
    # Under another header, 0 may as well mean that nothing is wrong.
    pattern = f"{_INVALID}|{_DENIED}" if re.search(f"{_VALIDITY}$", words(name)) else _INVALID
    if tells_time(table.cells[name]):  # airport weather has its times under "valid"
        return values
    codes, texts = encode(table.cells[name])
    refusals = [text for text in texts if re.fullmatch(pattern, folded(text))]
    invalid = np.isin(codes, [texts.index(text) for text in refusals]) & ~np.isnan(values)
    if count := int(invalid.sum()):
        message = f"Left out {counted(count, 'reading')} whose {name!r} is {quoted(refusals)}."
        table.notes.append(Note("flagged_invalid", count, message))
    return np.where(invalid, np.nan, values)


def _unit_factors(table: Table, name: str, series: Ints) -> Floats:
    """To the multiple that a model has learned. Else a series with several gets µg/m³, or its largest."""
    codes, texts = encode(table.cells[name])
    kinds, sizes = (np.array(each) for each in zip(*map(_kind_and_size, [*texts, ""]), strict=True))
    factors, usual = np.ones(len(series)), table.habits.units
    for kind in set(kinds.tolist()) - {""}:
        rows = np.flatnonzero((kinds == kind)[codes])
        size = pd.Series(sizes[codes[rows]])
        least, largest = (size.groupby(series[rows]).transform(end).to_numpy() for end in ("min", "max"))
        wanted = np.where((least < largest) & (kind == _CONCENTRATION), _PREFIXES["u"], largest)
        if wanted.min() == wanted.max() or kind in usual:
            wanted[:] = usual.setdefault(kind, float(wanted[0]))
        factors[rows] = size / wanted
    if count := int((factors != 1).sum()):
        message = (
            f"Converted {counted(count, 'reading')} by {name!r} to the unit of the others, or of the model."
        )
        table.notes.append(Note("units_converted", count, message))
    return factors


def _kind_and_size(unit: str) -> tuple[str, float]:
    """Power and energy are never in thousandths here, and are often typed in any case."""
    if found := re.fullmatch(r"([kmg]?)(wh?|va|var|varh|j)", unit.strip().lower()):
        return found[2], _PREFIXES[found[1].replace("m", "M").replace("g", "G")]
    if found := re.fullmatch(r"([nuµμm])g[ ./]?m-?[3³]", unit.strip().lower()):
        return _CONCENTRATION, _PREFIXES[found[1]]
    return "", 1
