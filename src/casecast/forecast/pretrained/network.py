"""The network's arithmetic. It runs on NumPy to forecast and on torch to train, so `xp` is either.

A routine and the weather's effect are taken out of the past days first. One stage then decides which days to
trust, and another blends what those days suggest for each hour.

Steps of a day or more have weights of their own. For them, a "day" is a week or a year and an "hour" a step.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from casecast.forecast.pretrained.kinds import DAILY, Kind

Array = Any
LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
HEADS, DAY_WIDTH, HOUR_WIDTH, DAY_BLOCKS, HOUR_BLOCKS = 8, 32, 32, 1, 2
_MEMORY = 10 / 36  # the routine's half-life, as a share of the periods read


class Weeks(NamedTuple):
    """Arrays of (case, day, hour). The first day is the one to forecast, and each next one is earlier."""

    values: Array  # 0 where not seen
    seen: Array
    rest: Array  # how far it is a day off
    special: Array  # holidays and the like
    weather: Array  # one known column, or zeros
    slow_weather: Array  # its mean over the half day before
    clock: Array  # (case, 1, hour)
    newest: Array  # (case, 1, day): 1 for the last day before the origin


class Guess(NamedTuple):
    median: Array  # (case, hour)
    steps: Array  # (case, hour, step): from each of LEVELS to the next
    unit: Array  # (case, 1): how far days have strayed from their routine


class _Routine(NamedTuple):
    """A fading mean of working days and one of days off. The last three are in `unit`s."""

    fading: Array  # (1, day)
    cover: Array  # the days seen, as faded
    level: Array
    floor: Array
    usual: Array  # (case, day, hour)
    unit: Array
    unusual: Array
    swing: Array  # from a day off to a working day
    height: Array  # of a working day above its floor


class Network:
    """`weight(name, rows, columns)` supplies each matrix."""

    def __init__(self, xp: Any, kind: Kind, weight: Callable[[str, int, int], Array]) -> None:
        self.xp, self.kind, self.weight = xp, kind, weight
        self._averages: dict[int, Array] = {}

    def __call__(self, weeks: Weeks) -> Guess:
        xp, routine = self.xp, self._routine(weeks)
        effect, explained = self._weather(weeks, routine)
        unusual, apart = routine.unusual - effect * weeks.seen, abs(weeks.rest - weeks.rest[:, :1])
        soft, clock = self._soft(unusual), weeks.clock / weeks.clock.shape[-1]

        shape = [self._soft(routine.height), self._soft(routine.swing), clock[..., :1]]
        shape += [xp.log(routine.cover), explained]
        days = self._days(weeks, soft, apart, effect, xp.concatenate(shape, axis=-1))
        trust = xp.exp(self._linear("trust", days, HEADS).clip(-12, 12)).mT  # (case, head, day)
        trust = trust / (self.kind.depth * self._mean(trust))
        kin = weeks.seen * (1.02 - apart) ** 2
        total = trust @ kin + 1e-4
        means, scatter = trust @ (kin * unusual) / total, trust @ (kin * abs(soft)) / total

        options = xp.concatenate([means, *self._options(weeks, routine, unusual, effect, trust)], axis=1)
        angle = 2 * xp.pi * clock
        facts = [self._soft(options), scatter, soft[:, 2:4], soft[:, 7:8], total[:, :2], weeks.seen[:, 1:2]]
        facts += [weeks.rest[:, :2], weeks.special[:, :2], xp.sin(angle), xp.cos(angle)]
        gist = xp.concatenate([days[:, :2], trust[:, -2:] @ days], axis=1).reshape(len(days), 1, -1)
        hours = self._hours(xp.concatenate(facts, axis=1).mT, gist)
        shares = self._linear("shares", hours, options.shape[1])
        change = options.shape[1] * self._mean(shares * options.mT)[..., 0] + means[:, 0] + effect[:, 0]
        steps = 0.5 * routine.unit * xp.exp(self._linear("steps", hours, len(LEVELS) - 1).clip(-8, 6))
        return Guess(routine.usual[:, 0] + routine.unit[:, 0] * change, steps, routine.unit[:, 0])

    def _routine(self, weeks: Weeks) -> _Routine:
        xp, (values, seen, rest) = self.xp, weeks[:3]
        fading = 0.5 ** ((xp.ones_like(values[0, :, :1]).cumsum(0).mT - 1) / (_MEMORY * self.kind.depth))
        is_daily = self.kind == DAILY

        def mean(weights: Array, otherwise: Array) -> Array:
            sums = [fading @ (values * weights), fading @ weights]
            if is_daily:  # weekdays are much alike, and longer steps have no pattern of seven
                sums = [self._mean(each) * xp.ones_like(each) for each in sums]
            return (sums[0] + 1e-3 * otherwise) / (sums[1] + 1e-3)

        cover = self._mean(fading @ seen) + 1e-9
        level = self._mean(fading @ values) / cover
        any_day = mean(seen, level)
        working, resting = (mean(seen * share * share, any_day) for share in (1 - rest, rest))
        floor = xp.minimum(working, resting) if is_daily else xp.amin(working, axis=-1, keepdims=True)
        swing = working - resting
        usual, height = working - rest * swing, working - floor
        unusual = (values - usual) * seen
        # A few days lie close to their own mean, which says little of the next one.
        doubt = self._mean(height) * (0.01 + 0.15 / (cover + 0.5) ** 2)
        unit = self._mean(fading @ abs(unusual)) / cover + doubt + 1e-6
        return _Routine(fading, cover, level, floor, usual, unit, unusual / unit, swing / unit, height / unit)

    def _options(
        self, weeks: Weeks, routine: _Routine, unusual: Array, effect: Array, trust: Array
    ) -> list[Array]:
        """How the day may leave its routine. As a blend of them, a forecast can extrapolate."""
        eve, eve_seen, flat = (
            weeks.newest @ unusual,
            weeks.newest @ weeks.seen,
            self.xp.ones_like(routine.swing),
        )
        # How far the last day lay above the eves of the days that each head trusts.
        shifts = (eve - trust[:, :4, :-1] @ unusual[:, 1:]) * eve_seen
        lasting = [shifts[:, :3], shifts[..., -1:] * flat, self._mean(shifts[:, :3]) * flat]
        lasting += [eve, eve[..., -1:] * flat, eve[..., -2:-1] * flat, self._mean(eve[..., -6:]) * flat]
        weather = [effect[:, :1], weeks.newest @ effect[..., -1:] * flat, trust[:, :2] @ effect]
        ahead = routine.usual[:, :1]
        latest = (weeks.newest @ weeks.values[..., -1:] - ahead) * eve_seen[..., -1:]
        shifted = [self.xp.roll(ahead, way, -1) - ahead for way in (1, -1)]
        reshaped = [each / routine.unit for each in (latest, routine.level - ahead, *shifted)]
        return [*lasting, *weather, routine.swing, routine.height, *reshaped]

    def _weather(self, weeks: Weeks, routine: _Routine) -> tuple[Array, Array]:
        """Its effect on every day by a regression within the case, and the share that this explains.

        The regression is on changes from day to day, which a drifting level does not mislead.
        """
        xp, seen, fading, unusual = self.xp, weeks.seen, routine.fading, routine.unusual
        height = (routine.usual - routine.floor) / routine.unit

        def by_hour(signal: Array) -> Array:
            return fading @ (signal * seen) / (fading @ seen + 1e-3)

        def overall(signal: Array) -> Array:
            return self._mean(fading @ (signal * seen)) / routine.cover

        now = weeks.weather - overall(weeks.weather)
        size = overall(abs(now)) + 0.05
        now, busy = now / size, height / (self._mean(fading @ abs(height)) / fading.sum() + 1) - 1
        raw = [now, weeks.slow_weather / size, xp.sqrt(now * now + 1)]
        if self.kind.is_yearly:
            raw = [each - overall(each) for each in raw]
        plain, slow, bent = (each - by_hour(each) for each in raw)
        signals = [plain, slow, bent, plain * busy, bent * busy, unusual]
        table = xp.stack(signals, axis=1)
        kept, *penalties = xp.exp(self.weight("regression", 1, len(signals) + 1))[0]
        changes = table[:, :, 1:-1] - 0.6 * kept * table[:, :, 2:]
        weights = seen[:, 1:-1] * seen[:, 2:] * xp.sqrt(fading.mT[:-2]) / (1 + abs(changes[:, -1]))
        flat = changes.reshape(len(table), len(signals), -1)
        sums = (flat * weights.reshape(len(table), 1, -1)) @ flat.mT
        if self.kind.is_yearly:  # one year has no changes, but its seasons show the weather's effect
            course = [*raw, 0 * now, 0 * now, (weeks.values - routine.level) / routine.unit]
            means = xp.concatenate([by_hour(each) for each in course], axis=1)
            sums = sums + 0.1 * xp.exp(self.weight("seasons", 1, 1)) * means @ means.mT
        gram, moments, squares = sums[:, :-1, :-1], sums[:, :-1, -1:], sums[:, -1:, -1:] + 1
        slopes = self._solved(
            xp.concatenate([gram + xp.diag(15 * xp.stack(penalties[:-1])), moments], axis=-1)
        )
        explained = slopes.mT @ moments / squares
        slopes = slopes * explained / (explained + 0.02 * penalties[-1])
        effect = slopes.mT @ table[:, :-1].reshape(len(table), len(signals) - 1, -1)
        return effect.reshape(unusual.shape), 5 * explained

    def _solved(self, system: Array) -> Array:
        """By elimination, as torch's solver cannot be part of a recorded training step."""
        identity = self.xp.diag(self.xp.ones_like(system[0, :, 0]))
        for place in range(len(identity)):
            row = system[:, place : place + 1] / system[:, place : place + 1, place : place + 1]
            system = system - (system[..., place : place + 1] - identity[:, place : place + 1]) * row
        return system[..., -1:]

    def _days(self, weeks: Weeks, soft: Array, apart: Array, effect: Array, shape: Array) -> Array:
        def eve(of: Array) -> Array:
            return self.xp.concatenate([of[:, 1:], 0 * of[:, :1]], axis=1)

        eves, seen, rest = eve(soft), self._mean(weeks.seen), self._mean(weeks.rest)
        facts = [soft, eves, *(self._mean(abs(each)) for each in (soft, eves - eves[:, :1], soft - eves))]
        facts += [seen, eve(seen), rest, eve(rest), self._mean(apart), self._mean(weeks.special)]
        facts += [weeks.rest[..., :1], weeks.rest[..., -1:], self._soft(self._mean(effect - effect[:, :1]))]
        days = self._linear("day", self.xp.concatenate(facts, axis=-1), DAY_WIDTH)
        days = days + self.weight("age", *days.shape[1:]) + self._linear("shape", shape, DAY_WIDTH)
        for block in range(DAY_BLOCKS):
            days = self._mixed(f"days{block}", days + self._linear(f"query{block}", days[:, :1], DAY_WIDTH))
        return self._normal(days)

    def _hours(self, facts: Array, gist: Array) -> Array:
        hours = self._linear("hour", facts, HOUR_WIDTH)
        hours = hours + self.weight("lead", *hours.shape[1:]) + self._linear("gist", gist, HOUR_WIDTH)
        for block in range(HOUR_BLOCKS):
            hours = self._mixed(f"hours{block}", hours)
        return self._normal(hours)

    def _mixed(self, name: str, state: Array) -> Array:
        """Each day, or hour, is changed by its own state and by a learned blend of the others'."""
        (count, width), normal = state.shape[1:], self._normal(state)
        blended = self.weight(f"{name} blend", count, count) @ normal + normal
        hidden = self._linear(f"{name} hidden", blended, 2 * width).clip(0)
        hidden = hidden * self._linear(f"{name} gate", normal, 2 * width)
        return state + self._linear(f"{name} out", hidden, width)

    def _linear(self, name: str, inputs: Array, width: int) -> Array:
        matrix = self.weight(name, inputs.shape[-1] + 1, width)
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ matrix[1:]
        outputs += matrix[0]
        return outputs.reshape(*inputs.shape[:-1], width)

    def _mean(self, values: Array) -> Array:
        """Along the last axis. NumPy's own is several times slower on short rows."""
        if (size := values.shape[-1]) not in self._averages:
            self._averages[size] = self.xp.ones_like(values[0, :1].mT) / size
        return values @ self._averages[size]

    def _normal(self, state: Array) -> Array:
        return state * (self._mean(state * state) + 1e-3) ** -0.5

    def _soft(self, values: Array) -> Array:
        return values / self.xp.sqrt(1 + abs(values))
