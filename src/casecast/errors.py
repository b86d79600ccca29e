"""The one exception for input that the user must correct."""

from collections.abc import Collection


class CasecastError(ValueError):
    """Its message is one sentence with the cause and the cure."""


def check_choice(setting: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices if choice is not None)
        raise CasecastError(f"{value!r} is not a choice for {setting}; use one of: {listed}.")
