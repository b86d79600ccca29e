"""A meter whose name is typed in several ways is still one meter, as it is in a single table."""

from dataclasses import replace

from casecast.errors import CasecastError
from casecast.fleet.parts import Part
from casecast.tables.cells.rows import Wanted, read_rows
from casecast.tables.cells.series_names import alike_names
from casecast.tables.options import ReadingOptions


def with_spellings_joined(parts: list[Part], options: ReadingOptions, targets: list[str]) -> list[Part]:
    """Only the rows can tell, so meters with like names are read once more."""
    places = {meter: found for part in parts for meter, found in part.places.items()}
    wanted, joined, taken = Wanted(targets or None, others=False), [], set()
    for group in alike_names(places):
        theirs = list(dict.fromkeys(place for name in group for place in places[name]))
        together = replace(parts[0], places={group[0]: theirs}, spellings=group)
        try:
            names = read_rows(together.tables()[group[0]], wanted, replace(options, where={})).series_values
        except CasecastError:
            continue  # each meter's own run will say what is wrong
        if len(names) == 1:
            joined.append(replace(together, places=dict.fromkeys(names, theirs)))
            taken.update(group)
    rest = [part.only([meter for meter in part.meters if meter not in taken]) for part in parts]
    return [part for part in rest if part.meters] + joined
