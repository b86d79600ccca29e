"""CABLE, where a case is a whole day. The cases it retrieves are the forecast's precedents."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task
from casecast.models.cable.regressor import CableRegressor
from casecast.models.cable.weights import learn_weights

_RETRIEVED, _SHOWN = 30, 5
_FIRST_CASES = 800  # the cost of its reviser grows with the cube of this


@dataclass(frozen=True)
class Likeness:
    """The retrieved cases of one forecast, most similar first."""

    origins: Ints
    similarity: Floats
    aspects: list[str]  # the attributes' names, the weightiest first
    distance: Floats  # (case, aspect), in standard deviations


class CableMember:
    def __init__(self, task: Task) -> None:
        self.seed, self.expert_weights = task.seed, task.expert_weights
        self.origins: Ints = np.empty(0, int)
        self.model: CableRegressor | None = None

    def learn(self, cases: Cases, start: Floats) -> None:
        missing = np.isnan(cases.departure)
        departure = np.where(missing, start, cases.departure)
        # A day that is largely missing is no precedent, unless nearly all days are.
        whole = np.flatnonzero(missing.mean(axis=1) <= 0.25)
        if self.model is None:
            whole = (whole if len(whole) >= 10 else np.arange(len(cases)))[-_FIRST_CASES:]
            attributes, departure = cases.attributes[whole], departure[whole]
            # Precedents should resemble the day in level too, not only in how they left their routine.
            level = (cases.usual[whole].mean(axis=1) + departure.mean(axis=1))[:, None]
            weights = 0.7 * learn_weights(attributes, departure) + 0.3 * learn_weights(attributes, level)
            weights = _as_experts_say(weights, np.array(cases.attribute_names), self.expert_weights)
            # Where no known column sways the series, a reviser finds nothing to mend.
            revise = "auto" if cases.is_swayed else "never"
            self.model = CableRegressor(
                _RETRIEVED,
                threshold=0.1,
                weights=weights,
                scaling="centre",
                revise=revise,
                random_state=self.seed,
            ).fit(attributes, departure)
        elif len(whole):
            self.model.partial_fit(cases.attributes[whole], departure[whole])
        self.origins = np.concatenate([self.origins, cases.origins[whole]])

    def predict(self, cases: Cases, start: Floats) -> Floats:
        assert self.model is not None
        return self.model.predict(cases.attributes)

    def likeness(self, case: Cases) -> Likeness:
        assert self.model is not None
        found = self.model.retrieve(case.attributes[:1])
        cases = found.cases[0][found.cases[0] >= 0][:_SHOWN]
        plain = slice(case.plain_attributes)
        gaps = (self.model.index_.points[cases] - self.model.space_.points(case.attributes[:1]))[
            :, plain
        ] ** 2
        names, weights = np.array(case.attribute_names[plain]), self.model.weights_[plain]
        aspects = sorted(dict.fromkeys(case.attribute_names), key=lambda name: -weights[names == name].sum())
        distance = [gaps[:, names == name].sum(axis=1) / weights[names == name].sum() for name in aspects]
        return Likeness(self.origins[cases], found.similarity[0, : len(cases)], aspects, np.sqrt(distance).T)


def _as_experts_say(learned: Floats, names: np.ndarray, experts: dict[str, float]) -> Floats:
    """The aspects that experts compared share their learned total in the experts' proportions."""
    compared = {name: weight for name, weight in experts.items() if name in names}
    weights, total = learned.copy(), learned[np.isin(names, list(compared))].sum()
    for name, weight in compared.items():
        weights[names == name] *= total * weight / sum(compared.values()) / learned[names == name].sum()
    return weights
