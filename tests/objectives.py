"""Functions to minimise, in a module that a worker process can import."""

import os

import numpy as np


def bowl(x):
    return np.c_[x[:, 0], 1 - np.sqrt(x[:, 0]) + ((x[:, 1:] - 0.3) ** 2).sum(axis=1)]


def dying(x):
    if x[0, 0] > 0.97:
        os._exit(1)
    return bowl(x)
