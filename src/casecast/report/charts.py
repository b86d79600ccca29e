"""Plotly figures, as plain data."""

import html
from typing import Any

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.tables.grid import Grid

Figure = dict[str, Any]
INK, BLUE, ORANGE, RED = "#1c2733", "#1467b3", "#c85a00", "#b3261e"
SERIES_COLOURS = ["#8a5fbf", "#2a9078", "#b58900", "#c2568c", "#6b7f94"]
LABEL_COLOURS = dict(
    zip("ABCDEFG", ["#00a651", "#50b848", "#bfd730", "#fff200", "#fdb913", "#f37021", "#ed1c24"], strict=True)
)


def local_times(grid: Grid, positions: Ints) -> list[str]:
    return list(grid.wall(positions).astype("datetime64[s]").astype(str).tolist())


def line(name: str, x: list[Any], y: Floats, colour: str, width: float = 2, dash: str = "solid") -> Figure:
    return {
        "name": _text(name),
        "x": x,
        "y": _numbers(y),
        "mode": "lines" if len(x) > 12 else "lines+markers",
        "line": {"color": colour, "width": width, "dash": dash},
        "marker": {"size": 3 * width},
    }


def band(name: str, x: list[Any], low: Floats, high: Floats, opacity: float) -> Figure:
    colour = f"rgba(20,103,179,{opacity})"
    return {
        "name": name,
        "x": x + x[::-1],
        "y": _numbers(np.concatenate([high, low[::-1]])),
        "mode": "lines",
        "fill": "toself",
        "fillcolor": colour,
        "line": {"width": 0 if len(x) > 1 else 14, "color": colour},  # a single step has no area
        "hoverinfo": "skip",
    }


def bars(name: str, x: list[Any], low: Floats, high: Floats, colour: str, width: float) -> Figure:
    """Upright strokes from low to high, as one broken line."""
    ends = {"mode": "lines+markers", "marker": {"opacity": 0, "size": 12}}  # markers make room at the edges
    y = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
    return line(name, [each for each in x for _ in range(3)], y, colour, width) | ends


def columns(name: str, x: list[Any], y: Floats, colours: str | list[str]) -> Figure:
    return {"type": "bar", "name": _text(name), "x": x, "y": _numbers(y), "marker": {"color": colours}}


def dots(name: str, x: list[Any], y: Floats, colour: str, size: float = 6) -> Figure:
    return line(name, x, y, colour) | {"mode": "markers", "marker": {"size": size, "color": colour}}


def chart(traces: list[Figure], y_title: str, x_title: str = "", height: int = 320, **y_axis: Any) -> Figure:
    axis = {"automargin": True, "gridcolor": "#e6eaee", "zerolinecolor": "#aab4be", "fixedrange": True}
    layout = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "xaxis": axis | {"title": {"text": _text(x_title)}},
        "yaxis": axis
        | {"title": {"text": _text(y_title)}, "hoverformat": ",.5~r", "exponentformat": "none"}
        | y_axis,
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "showlegend": True,
        "hovermode": "x unified",
    }
    return {"data": traces, "layout": layout}


def _text(text: str) -> str:
    """Plotly reads tags in labels."""
    return html.escape(text, quote=False)


def _numbers(values: Floats) -> list[float | None]:
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]
