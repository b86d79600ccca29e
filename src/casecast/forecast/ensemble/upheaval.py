"""Keeps cases in the range that members know, when a series jumps to another level or scale."""

from dataclasses import replace

import numpy as np

from casecast.arrays import Floats, ratio
from casecast.forecast.cases import Cases

_FARTHEST = 15  # standard deviations of an input, or ordinary upsets of an outcome
_WILD = 4  # ordinary upsets; a heat wave stays below this


class Normaliser:
    """Standardises inputs. A case in upheaval is also shrunk, and its forecast and band grown back alike."""

    def __init__(self, cases: Cases) -> None:
        # The last weeks count apart, so that a series that has settled at a new size is ordinary again.
        self.ordinary = float(np.max([np.quantile(cases.upset, 0.9), np.median(cases.upset[-21:]), 0.003]))
        calm = cases[self.upheaval(cases) == 1]
        self.inputs = _centre_and_spread(calm.inputs.reshape(-1, calm.inputs.shape[-1]))
        self.attributes = _centre_and_spread(calm.attributes)

    def upheaval(self, cases: Cases) -> Floats:
        """1 for nearly all cases; otherwise how many times wilder than ordinary their recent past is."""
        return np.asarray(np.maximum(1, cases.upset / (_WILD * self.ordinary)).astype(np.float32))

    def steadied(self, cases: Cases, forecast: Floats) -> Floats:
        """In an upheaval, what was learned from the series is out of date.

        The pretrained network has seen many. The last cycle serves too, for a day of its own kind, as far as
        repeating one has just done better than the routine.
        """
        doubt = 1 - 1 / self.upheaval(cases)[:, None]
        lead = ratio(cases.upset, cases.upset + cases.change, otherwise=0)[:, None]
        trust = doubt * np.clip(3 * lead - 1, 0, 1) * cases.like_last
        if cases.pretrained is not None:
            forecast, trust = forecast + doubt * (cases.pretrained - forecast), trust / 2
        return np.asarray(forecast + trust * (cases.last_cycle - forecast))

    def __call__(self, cases: Cases) -> Cases:
        shrink, farthest = self.upheaval(cases)[:, None], _FARTHEST * max(self.ordinary, 0.2)
        inputs = (cases.inputs - self.inputs[0]) / (self.inputs[1] * shrink[..., None])
        attributes = (cases.attributes - self.attributes[0]) / (self.attributes[1] * shrink)
        return replace(
            cases,
            inputs=np.clip(inputs, -_FARTHEST, _FARTHEST),
            attributes=np.clip(attributes, -_FARTHEST, _FARTHEST),
            shrunk_by=shrink,
            departure=np.clip(cases.departure / shrink, -farthest, farthest),
        )


def _centre_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    spread = rows.std(axis=0)
    return rows.mean(axis=0), np.where(spread > 1e-5, spread + 0.005, 1).astype(rows.dtype)
