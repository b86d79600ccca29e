"""Experts' weights for what makes two days alike."""

import os
from collections.abc import Mapping

from casecast.errors import CasecastError, check_at_least
from casecast.forecast.inputs.features import KIND_OF_DAY, RECENT_LEVEL, SEASON, USUAL_LEVEL
from casecast.models.cable.ahp import ahp_weights
from casecast.output import PathLike
from casecast.tables.table import find_name


def expert_weights(source: PathLike | Mapping[str, float] | None) -> dict[str, float]:
    """From a file of comparisons, or as given."""
    if source is None:
        return {}
    if not isinstance(source, Mapping | str | os.PathLike):
        raise CasecastError("weights must be a file of comparisons, or a mapping from names to weights.")
    from casecast.tables.comparisons import read_comparisons  # slow to import

    weights = source if isinstance(source, Mapping) else ahp_weights(read_comparisons(source)).weights
    check_at_least(1e-9, **weights)
    return {name: float(weight) for name, weight in weights.items()}


def named_weights(weights: dict[str, float], targets: list[str], columns: list[str]) -> dict[str, float]:
    """Under the names of CABLE's attributes. A lone target's name stands for its recent level."""
    aspects = [*columns, *targets, RECENT_LEVEL, USUAL_LEVEL, KIND_OF_DAY, SEASON]
    named = {find_name(name, aspects, "column or aspect"): weight for name, weight in weights.items()}
    return {RECENT_LEVEL if [name] == targets else name: weight for name, weight in named.items()}
