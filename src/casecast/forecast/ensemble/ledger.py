"""The record of forecasts that were made before their outcome was learned."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, Ints

KEPT_CASES = 365


@dataclass(frozen=True)
class Ledger:
    """In standard units, one row a case, oldest first."""

    origins: Ints
    departure: Floats  # (case, block): the outcome less the usual
    voter_errors: Floats  # (case, block, voter)
    upheaval: Floats  # (case, 1): the two above are divided by it
    situation: Floats  # (case, block, sign of a hard day)
    issued: Floats  # (case, lead), like the two below
    naive: Floats
    outcome: Floats

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def errors(self) -> Floats:
        return self.outcome - self.issued

    def followed_by(self, newer: Ledger) -> Ledger:
        pairs = zip(vars(self).values(), vars(newer).values(), strict=True)
        return Ledger(*(np.concatenate(pair)[-KEPT_CASES:] for pair in pairs))
