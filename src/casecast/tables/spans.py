"""Lengths of time as users type them: 15m, 24h, 2d, 1w, 3mo."""

import datetime as dt
import re
from dataclasses import dataclass

from casecast.errors import CasecastError

HOUR, DAY, WEEK = 3600, 86400, 604_800
MEAN_MONTH = 2_629_746
COMPLETE = 0.75  # the share of a period's readings without which it has no mean, as in air-quality rules
SpanLike = str | int | dt.timedelta
_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": HOUR,
    "d|days?": DAY,
    "w|weeks?": WEEK,
}
_MONTHS = {"mo|mons?|months?": 1, "y|yrs?|years?": 12}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([a-zA-Z]+)\s*"


@dataclass(frozen=True)
class Span:
    seconds: int = 0
    months: int = 0

    @classmethod
    def parse(cls, value: SpanLike, setting: str) -> Span:
        if isinstance(value, dt.timedelta) and value >= dt.timedelta(0):
            return cls(round(value.total_seconds()))
        text = str(value).strip()
        refusal = CasecastError(
            f"{setting} {text!r} is not a length of time; write it like 15min, 24h, 7d or 3mo."
        )
        if not re.fullmatch(f"(?:{_PART})+", text):
            raise refusal
        seconds = months = 0.0
        for number, unit in re.findall(_PART, text):
            in_seconds, in_months = _size(unit, _SECONDS), _size(unit, _MONTHS)
            if unit == "M" or not (in_seconds or in_months):  # M means months to some and minutes to others
                raise refusal
            seconds += float(number) * in_seconds
            months += float(number) * in_months
        if (seconds and months) or months % 1:
            raise refusal
        return cls(round(seconds), int(months))

    @property
    def mean_seconds(self) -> int:
        return self.seconds + self.months * MEAN_MONTH

    @property
    def per_day(self) -> int:
        """The steps in a day, and 1 for longer steps."""
        return max(round(DAY / self.mean_seconds), 1)

    @property
    def follows_calendar(self) -> bool:
        """Days and months are counted on the local calendar, where a day can have 23 or 25 hours."""
        return self.seconds % DAY == 0

    def __str__(self) -> str:
        if self.months:
            return f"{self.months}mo"
        size, unit = next(
            pair for pair in [(DAY, "d"), (HOUR, "h"), (60, "min"), (1, "s")] if not self.seconds % pair[0]
        )
        return f"{self.seconds // size}{unit}"


def is_count(value: SpanLike) -> bool:
    """A bare number is a count of steps."""
    return bool(re.fullmatch(r"\d{1,9}", str(value).strip()))


def is_in_days(value: SpanLike) -> bool:
    """Whether it was typed in days or longer units, as "1d" is and "24h" is not."""
    units = [unit for _, unit in re.findall(_PART, value)] if isinstance(value, str) else []
    return bool(units) and all(_size(unit, _SECONDS) >= DAY or _size(unit, _MONTHS) for unit in units)


def count_steps(value: SpanLike, step: Span, setting: str) -> int:
    """How many of the data's steps `value` is."""
    if is_count(value):
        return int(str(value))
    span = Span.parse(value, setting)
    steps, rest = divmod(span.mean_seconds, step.mean_seconds)
    if rest:
        raise CasecastError(
            f"{setting} {value} is not a whole number of the data's {step} steps; give a multiple of {step}."
        )
    return steps


def _size(unit: str, sizes: dict[str, int]) -> int:
    return next((size for names, size in sizes.items() if re.fullmatch(names, unit.lower())), 0)
