"""A stretch of one series in standard units, repaired only from what came before."""

import numpy as np

from casecast.arrays import Floats, carried_on, last_present, next_present, trailing_mean
from casecast.forecast.calendar import weekdays
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY


class Window:
    """Arrays over the positions from `start` to `stop`. Only known columns have values from `origin` on."""

    def __init__(self, track: Track, recipe: Recipe, task: Task, start: int, stop: int, origin: int) -> None:
        def up_to_origin(column: str) -> Floats:
            values = track.window(column, start, stop)
            values[origin - start :] = np.nan
            return values

        cycle, positions = task.horizon.cycle, np.arange(start, stop)
        values = np.full(stop - start, np.nan)
        values[: origin - start] = recipe.cleaning.readings(track, start, min(origin, stop))
        self.target = recipe.scale.apply(values)
        # Whole years back from the horizon's end, so always before the origin.
        back = recipe.naive_cycles * cycle * -(-task.horizon.reach // (recipe.naive_cycles * cycle))
        self.year_ago = recipe.scale.apply(track.window(recipe.target, start - back, stop - back))
        self.known = _stack(
            [
                _bridged(each.read(recipe.cleaning.known(track, each.column, start, stop, origin)), cycle)
                for each in recipe.known
            ],
            len(values),
        )
        past = [_held(each.read(up_to_origin(each.column)), cycle) for each in recipe.past]
        # As differences, so that a silent companion is taken to be like the series itself.
        for name in recipe.nearby:
            above = recipe.scale.apply(up_to_origin(name)) - self.target
            past.append(_held(above.clip(-4, 4), task.horizon.hour))
        self.past = _stack(past, len(values))

        wall = self.wall = task.grid.wall(positions)
        self.shift = np.zeros(len(wall), int)  # how many steps the local clock has been put forward
        if not task.grid.on_wall:
            self.shift = (wall - wall[0]) // task.grid.step.seconds - (positions - start)
        self.days = wall // DAY
        dates = self.days.astype("datetime64[D]")
        self.day_of_year = (dates - dates.astype("datetime64[Y]")).astype(int)
        self.events = {name: np.isin(self.days, days) for name, days in task.calendar.events.items()}

        by_day = task.horizon.step.mean_seconds <= DAY
        self.weekday = weekdays(self.days) * by_day
        self.weekend = np.isin(np.arange(7), recipe.weekend)[self.weekday]
        days = np.append(self.days, self.days[-1] + 1)
        rest = task.calendar.rest(days, recipe.rest) if by_day else np.full(len(days), np.nan)
        self.occasion = ~np.isnan(rest[:-1])
        self.rest = np.where(self.occasion, rest[:-1], 0).astype(np.float32)
        self.holiday_eve = rest[np.searchsorted(self.days, self.days + 1)] > 0.5
        for name in recipe.days_off:
            self.rest[self.events[name] if name in self.events else track.window(name, start, stop) == 1] = 1
        self.holiday = self.rest > 0.5
        self.off = self.weekend | self.holiday
        self.year_end = ((self.day_of_year >= 356) | (self.day_of_year == 0)) & ~self.weekend & by_day


def _stack(columns: list[Floats], length: int) -> Floats:
    return np.column_stack(columns) if columns else np.empty((length, 0))


def _held(values: Floats, steps: int) -> Floats:
    """The last value stands for up to so many steps; after that, the column's mean."""
    last = last_present(~np.isnan(values))
    return np.where((last >= 0) & (np.arange(len(values)) - last <= steps), values[last], 0)


def _bridged(values: Floats, cycle: int) -> Floats:
    """A short gap in a known column is interpolated; a long one follows the last week that had values."""
    present = ~np.isnan(values)
    if present.all() or not present.any():
        return np.nan_to_num(values)
    # Mostly only the end is missing, past the horizon.
    if (start := int(present.argmin()) - 7 * cycle - 1) > 0:
        return np.concatenate([values[:start], _bridged(values[start:], cycle)])
    places, last = np.arange(len(values)), last_present(present)
    short = next_present(present) - last <= max(cycle // 4, 3) + 1
    short |= places - last < cycle // 24  # the networks read the horizon's last hour whole
    by_cycle = np.pad(values, (0, -len(values) % cycle), constant_values=np.nan).reshape(-1, cycle)
    earlier = carried_on(trailing_mean(by_cycle, 7).T).T.ravel()[: len(values)]
    return np.where(short, np.interp(places, places[present], values[present]), earlier)
