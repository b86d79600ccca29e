"""Which steps are forecast, and the cycles that a step size implies."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from casecast.arrays import Floats, Ints, ratio
from casecast.errors import CasecastError
from casecast.tables.grid import Grid
from casecast.tables.spans import (
    DAY,
    HOUR,
    MEAN_MONTH,
    WEEK,
    Span,
    SpanLike,
    count_steps,
    is_count,
    is_in_days,
)

MOST_BLOCKS = 48
MOST_STEPS = 20_160  # two weeks of minutes
_CASES_A_HORIZON = 15


@dataclass(frozen=True)
class Horizon:
    """`steps` are forecast, starting `gap` steps after the origin.

    Members work on at most 48 blocks of neighbouring leads, so that a long horizon costs little more
    than a short one.
    """

    step: Span
    steps: int
    gap: int
    block_starts: Ints
    whole_days: bool  # typed in days, so that it ends at the same local time after a clock change

    @classmethod
    def of(cls, length: SpanLike, gap: SpanLike, step: Span) -> Horizon:
        if step.mean_seconds < 60:
            raise CasecastError(
                f"Readings {step} apart are too close to forecast; give --every 1min or longer."
            )
        steps, waiting = _steps_in(length, step, "--horizon"), _steps_in(gap, step, "--gap")
        if steps < 1 or steps + waiting > MOST_STEPS:
            raise CasecastError(
                f"The horizon and gap make {steps + waiting:,} steps of {step}; "
                f"forecast from 1 to {MOST_STEPS:,} steps, with a longer --every if need be."
            )
        blocks = np.arange(min(steps, MOST_BLOCKS))
        # Near leads differ most from each other, so their blocks are the shortest.
        starts = blocks + np.round((steps - len(blocks)) * (blocks / len(blocks)) ** 1.3).astype(int)
        return cls(step, steps, waiting, starts, is_in_days(length))

    @property
    def reach(self) -> int:
        """From the origin to the end of the horizon."""
        return self.gap + self.steps

    @property
    def cycle(self) -> int:
        """The steps in a day, or 1 for longer steps."""
        return self.step.per_day

    @property
    def hour(self) -> int:
        """The steps in an hour, or 1 for longer steps."""
        return max(self.cycle // 24, 1)

    @property
    def row_seconds(self) -> int:
        """The length of the rows that the networks read: an hour, a week, a month, or else a step."""
        if self.cycle > 1:
            return HOUR
        return MEAN_MONTH if self.step.months else self.step.seconds if self.step.seconds % WEEK else WEEK

    @property
    def rows_a_step(self) -> int:
        """At least 1."""
        return max(self.step.mean_seconds // self.row_seconds, 1)

    @property
    def season(self) -> int:
        """The cycles after which the pattern repeats: a week, or a year for weekly and longer steps."""
        return 7 if self.step.mean_seconds < WEEK else self.year

    @property
    def year(self) -> int:
        """In cycles. Of days it has 364, so that weekdays agree."""
        seconds = self.step.mean_seconds
        return 364 if seconds <= DAY else max(round(12 * MEAN_MONTH / seconds), 1)

    @property
    def cycles_ahead(self) -> int:
        return -(-self.reach // self.cycle)

    @property
    def cycles_apart(self) -> int:
        """From one case to the next. A month of hours or days is dear, and nearly the same a day later."""
        days = max(self.cycles_ahead // _CASES_A_HORIZON, 1) if self.step.mean_seconds <= DAY else 1
        return days + (days % 7 == 0)  # so that every weekday has its turn

    @property
    def overlap(self) -> int:
        """How many cases pass before a case's outcome is known."""
        return -(-self.cycles_ahead // self.cycles_apart)

    @property
    def block_centres(self) -> Floats:
        return np.asarray((self.block_starts + np.append(self.block_starts[1:], self.steps) - 1) / 2)

    @property
    def places(self) -> Floats:
        """Where each lead lies among the blocks, from 0 to 1."""
        return self.to_leads(np.arange(len(self.block_starts)) / len(self.block_starts))

    def steps_from(self, origin: int, grid: Grid) -> int:
        if not self.whole_days or grid.on_wall or grid.zone is None:
            return self.steps
        start, stop = grid.wall(origin + np.array([self.gap, self.reach]))
        return max(2 * self.steps - round((stop - start) / self.step.seconds), 1)

    def at_least(self, steps: int) -> Horizon:
        """For a 25-hour day, the last block grows."""
        return replace(self, steps=max(steps, self.steps))

    def to_blocks(self, values: Floats) -> Floats:
        """Means over the leads, which are the second axis."""
        if self.steps == len(self.block_starts):
            return values
        present = ~np.isnan(values)
        totals = np.add.reduceat(np.where(present, values, 0), self.block_starts, axis=1)
        return ratio(totals, np.add.reduceat(present, self.block_starts, axis=1, dtype=values.dtype))

    def within_blocks(self, values: Floats) -> Floats:
        """What means by block leave out."""
        return values - self.to_leads(self.to_blocks(values))

    def to_leads(self, blocks: Floats) -> Floats:
        """Interpolate along the last axis."""
        count = len(self.block_starts)
        if self.steps == count:
            return blocks
        place = np.interp(np.arange(self.steps), self.block_centres, np.arange(count))
        low = place.astype(int)
        high, share = np.minimum(low + 1, count - 1), place % 1
        return np.asarray(blocks[..., low] * (1 - share) + blocks[..., high] * share)


def _steps_in(length: SpanLike, step: Span, setting: str) -> int:
    if is_count(length):
        return count_steps(length, step, setting)
    span = Span.parse(length, setting)
    if 0 < span.mean_seconds < 0.9 * step.mean_seconds:
        raise CasecastError(f"{setting} {length} is shorter than the data's {step} steps; give a longer one.")
    if span.months and not step.months:  # they differ in length, so the nearest whole days and steps
        unit = max(step.seconds, DAY)
        length = f"{round(span.mean_seconds / unit) * unit // DAY}d"
    return count_steps(length, step, setting)


@lru_cache(64)
def neighbour_weights(count: int, reach: float) -> Floats:
    """A square matrix that fades with the distance between blocks; `reach` is a share of the horizon."""
    places = np.arange(count)
    return np.asarray(np.exp(-np.abs(places[:, None] - places) / (reach * count)))
