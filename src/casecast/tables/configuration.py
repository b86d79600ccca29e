"""Settings that users write in TOML."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from casecast.errors import CasecastError
from casecast.output import PathLike
from casecast.tables.formats.files import read_bytes


class Strict(BaseModel):
    """A misspelt key is an error, and not passed over."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path, Path(path).name).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise CasecastError(f"{path} is not UTF-8 TOML ({error}); correct it.") from error


def read_settings[Shape: BaseModel](shape: type[Shape], source: PathLike | dict[str, Any]) -> Shape:
    """From a TOML file, or from the dictionary that it would give. Errors never repeat a value."""
    try:
        return shape.model_validate(source if isinstance(source, dict) else read_toml(source))
    except ValidationError as error:
        faults: dict[str, str] = {}
        for each in error.errors():
            unknown = each["type"] == "extra_forbidden"
            cause = "there is no such setting" if unknown else each["msg"].removeprefix("Value error, ")
            faults.setdefault(".".join(map(str, each["loc"])) or "the top", cause[0].lower() + cause[1:])
        listed = "; ".join(f"at {place}, {cause}" for place, cause in list(faults.items())[:3])
        raise CasecastError(
            f"{'The settings' if isinstance(source, dict) else source} must be corrected: {listed}."
        ) from error
