"""A fleet's ranking and notes."""

import pandas as pd

from casecast.fleet.journal import Journal
from casecast.forecast.answers.cautions import SERIES_FAILED
from casecast.forecast.scores import compared
from casecast.notes import Note, counted, share
from casecast.output import PathLike


class FleetResult:
    """`ranking` has a row for each meter and target, the largest error first."""

    def __init__(self, journal: Journal, notes: list[Note], source: str, is_backtest: bool) -> None:
        self.source, self.is_backtest = source, is_backtest
        self.notes, self.is_partial = notes + journal.notes(), journal.is_partial()
        self.ranking = pd.DataFrame(journal.records("ranking")).sort_values(
            "error", ascending=False, kind="stable", ignore_index=True
        )
        self.settings = next(journal.records("settings"))  # of the first meter
        self.warnings = pd.DataFrame(journal.records("warnings"))  # by meter, in a backtest with a limit
        self.scores = pd.DataFrame(journal.records("scores"))
        if len(self.scores):
            self.scores = self.scores.groupby(["contender", "kind"], as_index=False, sort=False).agg(
                meters=("steps", "size"),
                relative_error=("relative_error", "mean"),
                casecast_ratio=("casecast_ratio", "median"),
            )

    @property
    def failures(self) -> list[Note]:
        return [note for note in self.notes if note.code == SERIES_FAILED]

    @property
    def verdict(self) -> list[str]:
        ranking, failed = (
            self.ranking,
            len({note.series for note in self.failures} - set(self.ranking["series"])),
        )
        done = (
            f"{'Backtested' if self.is_backtest else 'Forecast'} "
            f"{counted(ranking['series'].nunique(), 'meter')}"
        )
        losing = int((ranking["error"] > 1.001 * ranking["naive_error"]).sum())
        sentences = [f"{done}; {failed:,} failed." if failed else f"{done}."]
        if scored := ranking["error"].count():
            sentences.append(
                f"The median {'' if self.is_backtest else 'recent '}error is "
                f"{share(ranking['error'].median(), 1)} of a meter's "
                f"mean, and seasonal naive did better on {losing:,} of {scored:,}."
            )
        if self.is_backtest:
            rivals = self.scores[self.scores["kind"].isin(["baseline", "yours"])]
            sentences += [
                compared("On the median meter, casecast", row.contender, row.casecast_ratio, 1)
                for row in rivals.itertuples()
            ]
            sentences.append(f"The 80% bands held {share(ranking['coverage80'].mean())} of the readings.")
        if len(self.warnings):
            hits, misses, false_alarms = self.warnings[["hits", "misses", "false_alarms"]].sum().astype(int)
            sentences.append(
                f"Warnings of the limit: hits {hits:,}, misses {misses:,}, false alarms {false_alarms:,}."
            )
        return sentences

    def report(self, path: PathLike) -> None:
        """Write one HTML file that ranks the meters by error and by the health of their data."""
        from casecast.report import write_fleet

        write_fleet(self, path)
