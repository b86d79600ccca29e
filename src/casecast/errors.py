"""The one exception for input that the user must correct."""

from collections.abc import Collection
from importlib.util import find_spec
from numbers import Integral, Real


class CasecastError(ValueError):
    """Its message is one sentence with the cause and the cure."""


def check_choice(setting: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise CasecastError(f"{value!r} is not a choice for {setting}; use one of: {listed}.")


def check_at_least(least: float, **settings: object) -> None:
    """None, which leaves a setting to be chosen, passes."""
    for name, value in settings.items():
        if value is not None and not (isinstance(value, Real) and least <= float(value) < float("inf")):
            raise CasecastError(f"{name}={value!r} is impossible; give a number of at least {least:g}.")


def check_counts(**settings: object) -> None:
    """None, which leaves a setting to be chosen, passes."""
    for name, value in settings.items():
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise CasecastError(f"{name}={value!r} is impossible; give a whole number of at least 1.")


class MissingExtraError(CasecastError, ImportError):
    """An optional part is not installed."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}; in casecast's folder, run: pip install '.[{extra}]'"
            )
