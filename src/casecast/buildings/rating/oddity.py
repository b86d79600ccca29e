"""Buildings unlike any in the register, whose estimates deserve less trust."""

import numpy as np

from casecast.buildings.certificates.portfolio import Portfolio
from casecast.buildings.rating.model import Model
from casecast.notes import Note, counted, share

_RAREST, _MARGIN = 0.005, 0.1
_SHIFTED = 0.25  # of buildings outside the register's middle 98%, past which units or places differ


def oddities(model: Model, portfolio: Portfolio) -> tuple[list[str], list[Note]]:
    """For each building, why it is unusual, or nothing."""
    known, matrix, names = model.traits.of_register(), portfolio.matrix, model.traits.names
    likeness = model.likeness()
    # A certificate's nearest is itself, and the next may be the same building's in another year.
    usual = np.quantile(likeness.nearest(known[likeness.rows[:1000]], 3).similarity[:, -1], _RAREST)
    reasons, notes = np.full(len(matrix), "", object), []
    reasons[likeness.nearest(matrix, 1).similarity[:, 0] < np.minimum(usual, 0.98)] = (
        "no similar certified building"
    )
    for place in likeness.places[::-1]:  # the weightiest reason is written last
        values = matrix[:, place]
        reasons[portfolio.unseen[:, place]] = f"new value of {names[place]}"
        if model.traits.columns[place].levels is None:
            least, low, high, most = np.nanquantile(known[:, place], [0, 0.01, 0.99, 1])
            margin = _MARGIN * (high - low)
            reasons[(values < least - margin) | (values > most + margin)] = f"{names[place]} out of range"
            if len(matrix) >= 10 and (outside := ((values < low) | (values > high)).mean()) > _SHIFTED:
                message = (
                    f"{names[place]!r} is outside the certificates' usual range for {share(outside)} of the "
                    "portfolio; check that both files use the same unit."
                )
                notes.append(Note("shifted_column", round(outside * len(matrix)), message))
    reasons[np.isnan(matrix[:, likeness.places]).all(axis=1)] = "nothing is known of it"
    if count := int((reasons != "").sum()):
        message = (
            f"Found {counted(count, 'building')} unlike any in the register; the column 'unusual' says why."
        )
        notes.append(Note("unusual_buildings", count, message))
    return list(reasons), notes
