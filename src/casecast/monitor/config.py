"""monitor.toml. It names the environment variables that hold secrets, and never holds one."""

import os
import re
import time
from functools import cached_property
from ipaddress import ip_address
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from casecast.errors import CasecastError, check_choice
from casecast.forecast.answers.limits import STANDARDS, WARN_AT, Limit
from casecast.forecast.calendar import Calendar
from casecast.forecast.horizon import Horizon
from casecast.monitor.indices import INDICES
from casecast.monitor.presets import PRESETS
from casecast.output import PathLike
from casecast.tables.configuration import Strict, read_settings
from casecast.tables.grid import Grid
from casecast.tables.spans import DAY, HOUR, WEEK, Span
from casecast.tables.zones import check_zone

PM25 = "pm25"


def _seconds(text: object) -> int:
    if not isinstance(text, str) or (seconds := Span.parse(text, "a length").mean_seconds) <= 0:
        raise ValueError('give a length of time in quotes, such as "6h"')
    return seconds


def _topic(text: str) -> str:
    levels = text.split("/")
    if not text or "#" in levels[:-1] or any(len(level) > 1 and {"+", "#"} & set(level) for level in levels):
        raise ValueError("+ must be a whole level of a topic, and # its last")
    return text


Seconds = Annotated[int, BeforeValidator(_seconds)]
Port = Annotated[int, Field(ge=1, le=65535)]
Keys = Annotated[
    list[str],
    BeforeValidator(lambda path: [key for key in path.split("/") if key] if isinstance(path, str) else path),
]


class Mqtt(Strict):
    host: Annotated[str, Field(min_length=1)]
    port: Port | None = None
    tls: bool | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password_env: str | None = None
    client_id: str | None = None
    persistent: bool = True

    @property
    def secure(self) -> bool:
        """Unless told otherwise, a password never crosses a network in the clear."""
        implied = (
            self.ca_file
            or self.cert_file
            or self.port == 8883
            or (self.password_env and not is_loopback(self.host))
        )
        return bool(implied) if self.tls is None else self.tls


class Http(Strict):
    host: str = "127.0.0.1"
    port: Port = 8750
    token_env: str | None = None

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if not (is_loopback(self.host) or self.token_env):
            raise ValueError("other machines could reach that host; give token_env too")
        return self


def _source_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError("a name is part of an address, so use only letters, digits, _ and -")
    return name


class Source(Strict):
    """How to read one kind of message. Settings that are left out come from the preset."""

    name: Annotated[str, AfterValidator(_source_name)]
    preset: str | None = None
    format: Literal["json", "esphome", "sensor-community", "senml"] = "json"
    topic: Annotated[str, AfterValidator(_topic)] | None = None
    station: Keys | None = None
    station_level: int | None = None
    station_name: str | None = None
    time: Keys | None = None
    sequence: Keys | None = None
    values: Annotated[dict[str, Keys], Field(min_length=1)]
    scale: dict[str, float] = {}
    ceiling: dict[str, float] = {}

    @model_validator(mode="before")
    @classmethod
    def _over_its_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or (preset := given.get("preset")) is None:
            return given
        check_choice("preset", str(preset), PRESETS)
        names_station = given.keys() & {"station", "station_level", "station_name"}
        defaults = {
            key: value
            for key, value in PRESETS[preset].items()
            if not (names_station and key.startswith("station"))
        }
        return {"name": preset} | defaults | given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.station, self.station_level, self.station_name) == (
            None,
            None,
            None,
        ) and self.format != "senml":
            raise ValueError("say whose readings these are, with station, station_level or station_name")
        if strange := (self.scale.keys() | self.ceiling.keys()) - self.values.keys():
            raise ValueError(f"{min(strange)!r} is not among its values")
        return self


class Station(Strict):
    latitude: Annotated[float, Field(ge=-90, le=90)]
    longitude: Annotated[float, Field(ge=-180, le=180)]


class Forecasting(Strict):
    quantities: list[str] = [PM25, "load"]
    every: Seconds = 6 * HOUR
    horizon: str = "48h"
    country: str | None = None
    known: list[str] = []
    known_folder: Path | None = None


class Watch(Strict):
    quantity: str = PM25
    limit: Annotated[Limit, BeforeValidator(Limit.parse)]
    stations: list[str] | None = None
    warn_at: Annotated[float, Field(gt=0, le=1)] = WARN_AT
    clear_after: Seconds = 6 * HOUR


class Config(Strict):
    database: Path = Path("monitor.db")
    timezone: Annotated[str, AfterValidator(check_zone)]
    step: Seconds = HOUR
    index: str = "us-epa-2024"
    retention: Annotated[Seconds, Field(ge=WEEK)] | None = None
    silent_after: Seconds = 3 * HOUR
    check_every: Seconds = 60
    most_series: Annotated[int, Field(ge=1)] = 10_000
    webhook_env: str | None = None
    mqtt: Mqtt | None = None
    http: Http = Field(default_factory=Http)
    forecast: Forecasting = Forecasting()
    source: list[Source] = []
    stations: dict[str, Station] = {}
    warn: list[Watch] | None = None

    @cached_property
    def grid(self) -> Grid:
        return Grid.aligned(Span.parse(f"{self.step}s", "step"), self.timezone, int(time.time()))

    @cached_property
    def watches(self) -> list[Watch]:
        return [Watch(limit=STANDARDS[self.index])] if self.warn is None else self.warn

    @cached_property
    def watched(self) -> set[str]:
        """The quantities that are forecast."""
        return {*self.forecast.quantities, *(watch.quantity for watch in self.watches)}

    def watches_of(self, station: str, quantity: str) -> list[Watch]:
        return [
            each
            for each in self.watches
            if each.quantity == quantity and station in (each.stations or [station])
        ]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        return self.check()

    def check(self) -> Self:
        check_choice("index", self.index, INDICES)
        if self.step < 60 or HOUR % self.step or DAY % self.forecast.every or self.forecast.every % self.step:
            raise ValueError(
                "step must divide an hour, and forecast.every must be whole steps and divide a day"
            )
        Calendar.of(self.forecast.country, None)
        horizon = Horizon.of(self.forecast.horizon, 0, self.grid.step)
        if any(watch.limit.steps(self.grid.step) > horizon.steps for watch in self.watches):
            raise CasecastError("A limit's period is longer than forecast.horizon.")
        for one, other in combinations(self.watches, 2):
            apart = one.stations and other.stations and not set(one.stations) & set(other.stations)
            if (one.quantity, one.limit) == (other.quantity, other.limit) and not apart:
                raise ValueError("two [[warn]] sections have the same quantity, limit and station")
        supplied = {name for source in self.source for name in source.values}
        if supplied and (strange := {watch.quantity for watch in self.warn or []} - supplied):
            raise ValueError(
                f"no source gives {min(strange)!r}; warn of one of {', '.join(sorted(supplied))}"
            )
        if len({source.name for source in self.source}) < len(self.source):
            raise ValueError("two sources have the same name")
        if self.mqtt and not any(source.topic for source in self.source):
            raise ValueError("[mqtt] needs a [[source]] with a topic")
        if both := self.watched.intersection(self.forecast.known):
            raise ValueError(f"{min(both)!r} cannot be both forecast and known")
        return self


def read_config(path: PathLike) -> Config:
    """Paths are taken from the file's own folder, wherever the service is started."""
    config, folder = read_settings(Config, path), Path(path).resolve().parent
    for section in filter(None, (config, config.mqtt, config.forecast)):
        for name, value in list(section):
            if isinstance(value, Path):
                setattr(section, name, folder / value.expanduser())
    return config


def secret(variable: str | None) -> str | None:
    if variable and not os.environ.get(variable):
        raise CasecastError(f"The environment variable {variable} is empty; set it before starting.")
    return os.environ[variable] if variable else None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
