"""Competitors work in the unit cube, where each value of a whole-numbered variable owns an equal slice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError, check_choice
from casecast.optimize.problem import checked_bounds

KINDS = ("real", "integer", "binary")


class Variables:
    def __init__(self, bounds: Any, kinds: str | Sequence[str] = "real") -> None:
        low, high = checked_bounds(bounds)
        kinds = [kinds] * len(low) if isinstance(kinds, str) else list(kinds)
        if len(kinds) != len(low):
            raise CasecastError(f"There are {len(low)} bounds and {len(kinds)} kinds; give a kind for each.")
        for kind in set(kinds):
            check_choice("kinds", kind, KINDS)
        self.whole, binary = np.array(kinds) != "real", np.array(kinds) == "binary"
        self.low, self.high = (
            np.where(self.whole, np.ceil(low), low),
            np.where(self.whole, np.floor(high), high),
        )
        if (self.low > self.high).any() or (self.low[binary] < 0).any() or (self.high[binary] > 1).any():
            raise CasecastError(
                "An integer's bounds must hold a whole number, and a binary's must be (0, 1)."
            )
        self.width = self.high - self.low + self.whole
        self.any_whole = bool(self.whole.any())

    def __len__(self) -> int:
        return len(self.low)

    @property
    def count(self) -> float:
        """Of all possible points."""
        free = self.high > self.low
        return (
            float(np.exp2(np.log2(self.width[free]).sum().clip(max=99)).round())
            if self.whole[free].all()
            else np.inf
        )

    def snapped(self, u: Floats) -> Floats:
        u = u.clip(0, 1)
        u[:, self.width == 0] = 0
        if self.any_whole:
            slices = self.width[self.whole]
            below = np.floor(u[:, self.whole] * slices)
            np.minimum(below, slices - 1, out=below)
            u[:, self.whole] = (below + 0.5) / slices
        return u

    def points(self, u: Floats) -> Floats:
        x: Floats = self.low + u * self.width
        if self.any_whole:
            np.floor(x, out=x, where=self.whole)
        np.minimum(x, self.high, out=x)
        return x

    def of_points(self, x: Any) -> Floats:
        x = np.asarray(x, float)
        if x.ndim != 2 or x.shape[1] != len(self) or not len(x) or not np.isfinite(x).all():
            raise CasecastError(f"start must be an earlier result, or rows of {len(self)} finite numbers.")
        return self.snapped((x - self.low + self.whole / 2) / np.where(self.width > 0, self.width, 1))
