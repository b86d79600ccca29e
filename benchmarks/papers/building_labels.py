"""The protocol of Montet et al. (2022) on Irish certificates.

Run: python -m benchmarks.papers.building_labels DATA
"""

from argparse import Namespace
from functools import cache

import numpy as np
from sklearn.metrics import f1_score

import casecast
from benchmarks.buildings import IRISH_SURVEY
from benchmarks.common import arguments, register, run_steps, timed


@cache
def rated(data, protocol):
    train, test = register(Namespace(data=data), "ie_ber")
    rater = casecast.Rater("EnergyRating", None if protocol else "BerRating", IRISH_SURVEY, protocol=protocol)
    result, seconds = timed(lambda: rater.fit(train).rate(test))
    return result, merged(test["EnergyRating"]), seconds


def merged(labels):
    return labels.map(lambda label: max(ord(label[0]) - ord("B"), 0)).to_numpy()


def screening(options):
    """Three-fold scores on the balanced training rows"""
    return rated(options.data, "paper")[0].screening.drop(columns="parameters")


def test_rows(options):
    """On the test rows, as they come and balanced; A and B are one class"""
    for protocol in "paper", None:
        result, truth, seconds = rated(options.data, protocol)
        random, fewest = np.random.default_rng(0), np.bincount(truth).min()
        even = np.concatenate(
            [random.permutation(np.flatnonzero(truth == each))[:fewest] for each in range(6)]
        )
        for kind, rows in ("unbalanced", slice(None)), ("balanced", even):
            true, label = truth[rows], merged(result.frame["label"])[rows]
            by_class = f1_score(true, label, average=None)
            yield {
                "rater": protocol or "default",
                "rows": kind,
                "accuracy": np.mean(true == label),
                "F1": by_class.mean(),
                "within one": np.mean(np.abs(true - label) <= 1),
                **dict(zip(["AB", *"CDEFG"], by_class, strict=True)),
                "seconds": seconds,
            }


def variables(options):
    """The ten most important variables under the protocol"""
    return rated(options.data, "paper")[0].importance.head(10).rename("share").reset_index()


if __name__ == "__main__":
    run_steps([screening, test_rows, variables], arguments(__doc__))
