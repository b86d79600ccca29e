"""A rated portfolio."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.buildings.certificates.grades import LETTERS
from casecast.buildings.certificates.portfolio import Portfolio
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.settings import Settings
from casecast.buildings.rating.explanation import Explanation, explain
from casecast.buildings.rating.model import Model
from casecast.buildings.rating.ranking import THRESHOLDS
from casecast.buildings.rating.validation import Validation, validate
from casecast.notes import Note, counted, figure, share
from casecast.output import PathLike


@dataclass(frozen=True)
class Rated:
    """`frame` has the portfolio's index; docs/buildings.md lists its columns."""

    frame: pd.DataFrame
    notes: list[Note]
    register: Register
    model: Model
    portfolio: Portfolio
    settings: Settings

    @property
    def stock(self) -> pd.Series:
        """The number of buildings to expect in each class. Counting labels would understate the extremes."""
        return pd.Series([self.frame[f"p_{letter}"].sum(min_count=1) for letter in LETTERS], LETTERS)

    @property
    def importance(self) -> pd.Series:
        return pd.Series(self.model.importances, self.model.input_names).sort_values(ascending=False)

    @property
    def thresholds(self) -> dict[float, float]:
        """The rating past which the register's worst 16% and 26% lie."""
        ratings, worse = self.register.ratings, self.register.worse
        shares = THRESHOLDS if self.register.rating else ()
        return {each: worse * float(np.nanquantile(worse * ratings, 1 - each)) for each in shares}

    @property
    def screening(self) -> pd.DataFrame:
        """Under the paper's protocol: each classifier's scores at its defaults and at its best tuning."""
        tried = pd.DataFrame(self.model.paper.screening if self.model.paper else [])
        return tried.drop_duplicates(["classifier", "stage"]) if len(tried) else tried

    @cached_property
    def validation(self) -> Validation:
        return validate(self.register, self.model.traits, self.settings)

    @property
    def answer(self) -> str:
        buildings = counted(len(self.frame), "building")
        if not self.register.label:
            return (
                f"Ranked {buildings} by {self.register.rating}; the median estimate is "
                f"{figure(self.frame['rating'].median())}."
            )
        poor = self.frame["chance_f_or_g"].sum()
        return (
            f"Of {buildings}, expect {poor:,.{int(poor < 10)}f} to be F or G "
            f"({share(poor / len(self.frame))}); "
            f"the commonest class is {self.stock.idxmax()}."
        )

    def explain(self, places: Ints, count: int = 5) -> Explanation:
        """For the buildings at these positions."""
        return explain(
            self.register, self.model, self.portfolio.matrix[places], self.frame.index[places], count
        )

    def report(self, path: PathLike) -> None:
        from casecast.report import write_rating

        write_rating(self, path)

    def __repr__(self) -> str:
        return f"<Rated: {self.answer}>"
