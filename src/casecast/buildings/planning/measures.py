"""The file of measures, as the user writes it."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from casecast.notes import quoted
from casecast.tables.configuration import Strict

MOST_MEASURES = 16
Amount = Annotated[float, Field(ge=0, le=1e15)]


class _Section(Strict):
    model_config = ConfigDict(frozen=True)


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


Value = Annotated[str, BeforeValidator(_text)]


class Condition(_Section):
    above: float | None = None
    below: float | None = None
    one_of: list[Value] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_values(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"one_of": given if isinstance(given, list) else [given]}


class Measure(_Section):
    set: Annotated[dict[str, Value], Field(min_length=1)]
    where: dict[str, Condition] = {}
    fixed_cost: Amount = 0
    cost_per_m2: Amount = 0
    area: str | None = None
    lifetime: Annotated[float, Field(gt=0, le=200)] | None = None
    excludes: Annotated[
        list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
    ] = []

    @model_validator(mode="after")
    def _has_a_cost(self) -> Self:
        if not {"fixed_cost", "cost_per_m2"} & self.model_fields_set:
            raise ValueError("give a fixed_cost or a cost_per_m2")
        return self


class Emissions(_Section):
    column: str | None = None
    factors: dict[str, Amount] = {}
    default: Amount | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.column) != bool(self.factors) or (self.default is None and not self.factors):
            raise ValueError("give a default, or a column with its factors, or both")
        return self


class Catalogue(_Section):
    currency: str = ""
    emissions: Emissions | None = None
    measures: Annotated[dict[str, Measure], Field(min_length=1, max_length=MOST_MEASURES)]

    @model_validator(mode="after")
    def _excludes_known_measures(self) -> Self:
        for name, measure in self.measures.items():
            if unknown := [other for other in measure.excludes if other not in self.measures]:
                raise ValueError(f"{name!r} excludes {quoted(unknown)}, which is no measure")
        return self
