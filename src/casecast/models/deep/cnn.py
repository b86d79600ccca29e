"""The convolutional network of Alexandrov et al. (2023)."""

from torch import nn


def paper_cnn(classes: int = 10, maps: tuple[int, int] = (6, 12)) -> nn.Module:
    """For images of shape (1, 28, 28). The paper names no activation; these are the classical choices."""
    return nn.Sequential(
        *(nn.Conv2d(1, maps[0], 5), nn.Sigmoid(), nn.AvgPool2d(2)),
        *(nn.Conv2d(maps[0], maps[1], 5), nn.Sigmoid(), nn.AvgPool2d(2)),
        *(nn.Flatten(), nn.Linear(maps[1] * 4 * 4, classes)),
    )
