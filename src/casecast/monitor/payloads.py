"""A message as readings."""

import json
import math
import re
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from casecast.errors import CasecastError
from casecast.monitor.config import Source

MOST_BYTES, _LONGEST_NAME = 256 * 1024, 200
_NO_VALUE = {"", "nan", "none", "null", "unavailable", "unknown"}
_NOT_STATE = re.compile(r"^[^/]+/bridge(/|$)|/(get|set|availability)(/|$)")
_RELATIVE_BELOW = 2**28  # SenML's times under this count from now


class UnreadableError(CasecastError):
    """Its message says why a sensor's message was set aside. `readings` are those that could be read."""

    def __init__(self, reason: str, readings: Sequence[Reading] = ()) -> None:
        super().__init__(reason)
        self.readings = readings


class Reading(NamedTuple):
    station: str
    quantity: str
    value: float
    time: float | None = None  # seconds since 1970, by the device's clock
    sequence: str | None = None
    age: float = 0  # how long before its arrival a reading without a time was taken
    later_time: float | None = None  # the other meaning of a local time in the hour that comes twice


def read_payload(source: Source, topic: str, payload: bytes, zone: tzinfo) -> list[Reading]:
    """No readings at all means that the message is not about any, as a switch's state is not."""
    if len(payload) > MOST_BYTES:
        raise UnreadableError(f"it is over {MOST_BYTES // 1024} kB")
    if not topic and source.station is None and not source.station_name and source.format != "senml":
        raise UnreadableError("its station is in its topic; add ?topic= to the address")
    try:
        if source.format == "esphome":
            return _readings(source, topic, {topic.split("/")[-2]: payload.decode()}, zone)
        if not payload or (source.preset == "zigbee2mqtt" and _NOT_STATE.search(topic)):
            return []
        document = json.loads(payload)
        if source.format == "senml":
            return _senml(source, topic, document)
        if source.format == "sensor-community":
            document |= {each["value_type"]: each["value"] for each in document["sensordatavalues"]}
        if source.preset == "things-stack" and document.get("simulated"):
            return []
        parts = document if isinstance(document, list) and not _indexes_lists(source) else [document]
        readings, complaint = list[Reading](), None
        for part in parts:
            try:
                readings += _readings(source, topic, part, zone)
            except UnreadableError as error:
                readings, complaint = [*readings, *error.readings], str(error)
        if complaint:
            raise UnreadableError(complaint, readings)
    except UnreadableError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise UnreadableError(
            f"it is not {source.preset or source.format} as expected ({error!r:.200})"
        ) from error
    if not readings and source.preset != "zigbee2mqtt":
        raise UnreadableError(f"it holds no value of {', '.join(source.values)}")
    return readings


def moments(value: Any, zone: tzinfo) -> list[float]:
    """Of ISO 8601, or of seconds or their fractions since 1970. A local time may have two, in order."""
    if isinstance(value, str) and not value.replace(".", "").isdigit():
        stamp = datetime.fromisoformat(value)
        if stamp.tzinfo:
            return [stamp.timestamp()]
        first, second = (stamp.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
        return [first, second] if first < second else [first]
    seconds = float(value)
    if not math.isfinite(seconds):
        raise UnreadableError("its time is not a number")
    while seconds > 1e11:
        seconds /= 1000
    return [seconds]


def checked_name(name: Any) -> str:
    if not isinstance(name, str | int) or not (text := str(name).strip()):
        raise UnreadableError("it names no station")
    if len(text) > _LONGEST_NAME or not text.isprintable():
        raise UnreadableError(f"its station's name is not up to {_LONGEST_NAME} printable characters")
    return text


def _readings(source: Source, topic: str, document: Any, zone: tzinfo) -> list[Reading]:
    if source.preset == "things-stack":  # the device's formatter chooses the names inside
        fields = document | document["uplink_message"].get("decoded_payload", {})
    else:
        fields = document
    values, odd = {}, []
    for name, path in source.values.items():
        value = _at(fields, path)
        try:  # Tasmota gives a list for a meter of several phases
            if (
                number := _number(
                    sum(value) if source.preset == "tasmota" and isinstance(value, list) else value
                )
            ) is not None:
                values[name] = number * source.scale.get(name, 1)
        except ValueError, TypeError, OverflowError:
            odd.append(name)
    readings = []
    if values:
        station = _station(source, topic, _at(document, source.station))
        stamp, count = _at(document, source.time), _at(document, source.sequence)
        time, later, *_ = [*([] if stamp is None else moments(stamp, zone)), None, None]
        sequence = None if count is None else ascii(count)
        readings = [Reading(station, name, value, time, sequence, 0, later) for name, value in values.items()]
    if odd:
        raise UnreadableError(f"its {odd[0]} is not a number", readings)
    return readings


def _senml(source: Source, topic: str, records: Any) -> list[Reading]:
    base: dict[str, Any] = {}
    readings = []
    for record in records:
        if vital := [label for label in record if label.endswith("_")]:
            raise UnreadableError(f"it has the label {vital[0]!a}, which must be understood")
        base |= {label: record[label] for label in ("bn", "bt", "bu", "bv", "bver") if label in record}
        if base.get("bver", 10) > 10 and base["bver"] != 26:  # 26 only adds secondary units
            raise UnreadableError("it is a later version of SenML")
        name, time = base.get("bn", "") + record.get("n", ""), float(base.get("bt", 0) + record.get("t", 0))
        for quantity, path in source.values.items():
            found = re.fullmatch(
                rf"(|.*[-:/._])({'|'.join(map(re.escape, '/'.join(path).split('|')))})", name
            )
            if found and "v" in record and (value := _number(base.get("bv", 0) + record["v"])) is not None:
                value *= source.scale.get(
                    quantity,
                    1e9 if record.get("u", base.get("bu")) == "kg/m3" and quantity.startswith("pm") else 1,
                )
                station = _station(source, topic, found[1][:-1] or None)
                if not -_RELATIVE_BELOW < time < 1e11:
                    raise UnreadableError("its time is out of range")
                timed = time >= _RELATIVE_BELOW
                readings.append(
                    Reading(station, quantity, value, time if timed else None, None, 0 if timed else -time)
                )
    if not readings:
        raise UnreadableError(f"it holds no value of {', '.join(source.values)}")
    return readings


def _station(source: Source, topic: str, stated: Any) -> str:
    if source.station_name or not topic or source.station_level is None:
        return checked_name(source.station_name or stated)
    levels = topic.split("/")
    # Zigbee2MQTT's friendly names may hold slashes.
    return checked_name(
        "/".join(levels[source.station_level :])
        if source.preset == "zigbee2mqtt"
        else levels[source.station_level]
    )


def _at(document: Any, path: list[str] | None) -> Any:
    if path is None:
        return None
    if not path:
        return document
    for key in path[0].split("|"):
        if isinstance(document, dict):
            inner = document.get(key)
        else:
            inner = (
                document[int(key)]
                if isinstance(document, list) and key.isdigit() and int(key) < len(document)
                else None
            )
        if inner is not None and (found := _at(inner, path[1:])) is not None:
            return found
    return None


def _indexes_lists(source: Source) -> bool:
    return any(path and path[0].isdigit() for path in source.values.values())


def _number(value: Any) -> float | None:
    if value is None or (isinstance(value, str) and value.strip().lower() in _NO_VALUE):
        return None
    return number if abs(number := float(value)) < 1e100 else None
