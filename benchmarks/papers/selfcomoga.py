"""SelfCOMOGA (Alexandrov et al. 2023) on UF1-UF10, on feature selection, and training a network on digits."""

import gzip
from functools import partial

import numpy as np
from scipy import ndimage
from scipy.stats import ranksums
from sklearn.datasets import load_sample_images
from sklearn.metrics import f1_score

import casecast
from benchmarks.buildings import IRISH_SURVEY
from benchmarks.common import arguments, cpu_timed, named, register, run_steps
from casecast.models.subsets import SubsetErrors
from casecast.optimize import UF, minimize

ALGORITHMS, RUNS = ["selfcomoga", "spea", "vega", "nsga2"], 20
DIGIT_TASKS = ["plain", "rotated", "on noise", "on images", "rotated on images"]


def on_problem(number, options):
    problem, igds = UF(number), {}
    for name in ALGORITHMS:
        settings = {"algorithm": name, "preset": "paper"}
        runs = [
            cpu_timed(minimize, problem, problem.bounds, 300_000, 600, seed, **settings)
            for seed in range(RUNS)
        ]
        igds[name] = [front.igd(problem.front()) for front, _ in runs]
        seconds, p = (
            np.mean([seconds for _, seconds in runs]),
            ranksums(igds["selfcomoga"], igds[name]).pvalue,
        )
        yield {"algorithm": name, "IGD": np.mean(igds[name]), "CPU seconds": seconds, "Wilcoxon's p": p}


def features(options):
    """Accuracy against count for 17 columns of ie_ber: 1,000 evaluations, a population of 50, five runs"""
    asked = casecast.select(
        next(register(options, "ie_ber")), "EnergyRating", features=IRISH_SURVEY, evaluations=1
    ).question
    rows = [(learned[:1500], tested) for learned, tested in asked.inner]
    error = SubsetErrors(asked.X, asked.y, rows, False, categorical=asked.categorical)

    def objectives(x):
        return [(mask.sum(), error(mask)) for mask in x > 0]

    corner = [len(asked.names), error(np.zeros(len(asked.names), bool))]
    for name in ALGORITHMS:
        settings = {"kinds": "binary", "algorithm": name, "preset": "paper", "population": 50}
        fronts = [
            minimize(objectives, [(0, 1)] * corner[0], 1000, seed=seed, **settings) for seed in range(5)
        ]
        volumes = [front.hypervolume(corner) / np.prod(corner) for front in fronts]
        yield {
            "algorithm": name,
            "hypervolume": np.mean(volumes),
            "least": min(volumes),
            "most": max(volumes),
        }


def digits(options, task):
    """The variations are made here from MNIST's test images, with scikit-learn's two photographs as
    backgrounds.
    """
    images, labels = (
        np.frombuffer(
            gzip.decompress((options.data / "digits" / f"t10k-{name}-ubyte.gz").read_bytes())[skip:], np.uint8
        )
        for name, skip in (("images-idx3", 16), ("labels-idx1", 8))
    )
    images, random = images.reshape(-1, 28, 28) / 255, np.random.default_rng(0)
    if "rotated" in task:
        images = np.array(
            [ndimage.rotate(each, random.uniform(0, 360), reshape=False, order=1) for each in images]
        )
    if "noise" in task:
        images = np.maximum(images, random.random(images.shape))
    if "images" in task:
        photos = np.mean(load_sample_images().images, axis=3) / 255
        corners = random.integers([2, 427 - 28, 640 - 28], size=(len(images), 3))
        images = np.maximum(
            images, [photos[photo, top : top + 28, left : left + 28] for photo, top, left in corners]
        )
    return images[:, None].astype(np.float32), labels.astype(int)


def on_digits(task, options):
    import torch

    from casecast.models.deep import PAPER_WEIGHTS, back_propagate, paper_cnn, train_hybrid

    X, y = digits(options, task)
    order = np.random.default_rng(1).permutation(len(X))
    learned, tested = order[:8000], order[8000:]
    for name, train in ("plain", back_propagate), ("hybrid", partial(train_hybrid, bounds=PAPER_WEIGHTS)):
        scores = []
        for seed in range(3):
            torch.manual_seed(seed)
            network = paper_cnn()
            seconds = cpu_timed(train, network, X[learned], y[learned], seed=seed)[1]
            guesses = network(torch.tensor(X[tested])).argmax(1).numpy()
            scores.append(
                [np.mean(guesses == y[tested]), f1_score(y[tested], guesses, average="macro"), seconds]
            )
        means = dict(zip(["accuracy", "F-score", "CPU seconds"], np.mean(scores, axis=0), strict=True))
        yield {"training": name, **means, "least accuracy": min(score[0] for score in scores)}


STEPS = [
    *(
        named(f"UF{number}", f"UF{number}, {RUNS} runs", partial(on_problem, number))
        for number in range(1, 11)
    ),
    features,
    *(named(task, f"Digits, {task}; three seeds", partial(on_digits, task)) for task in DIGIT_TASKS),
]

if __name__ == "__main__":
    run_steps(STEPS, arguments(__doc__))
