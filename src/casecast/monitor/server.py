"""The page, the JSON API, and readings by HTTP."""

import socket
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Annotated, Any

import numpy as np
import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import ValidationError

from casecast import __version__
from casecast.monitor import status
from casecast.monitor.alerts import Alerts
from casecast.monitor.config import Config, Source, secret
from casecast.monitor.guard import SAFE_HEADERS, refusal
from casecast.monitor.histories import EVERYWHERE, add_known
from casecast.monitor.inbox import Inbox, Message
from casecast.monitor.payloads import MOST_BYTES, moments
from casecast.monitor.store import Flag, Store
from casecast.tables.configuration import Strict
from casecast.tables.missing import missing_codes
from casecast.tables.spans import HOUR
from casecast.tables.zones import zone_of

Most = Annotated[int, Query(ge=1, le=10_000)]


class Known(Strict):
    """Values known ahead, by quantity, with one for each time. Without a station they hold for all."""

    station: str = EVERYWHERE
    time: list[str | float]
    values: dict[str, list[float | None]]


def application(config: Config, clock: Callable[[], float] = time.time) -> FastAPI:
    app, token = (
        FastAPI(title="casecast monitor", version=__version__, docs=None),
        secret(config.http.token_env),
    )

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        if refused := refusal(request.method, request.scope["path"], request.headers, token):
            challenge = {"WWW-Authenticate": 'Basic realm="casecast"'} if refused[0] == 401 else None
            response: Response = JSONResponse({"detail": refused[1]}, refused[0], challenge)
        else:
            response = await answer(request)
        response.headers.update(SAFE_HEADERS)
        return response

    @app.exception_handler(sqlite3.OperationalError)
    def unstored(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": f"The database failed ({error}); send it again later."}, 503)

    _add_reading_routes(app, config, clock)
    _add_writing_routes(app, config, clock)
    return app


def serve(config: Config, listener: socket.socket, clock: Callable[[], float] = time.time) -> None:
    settings = uvicorn.Config(
        application(config, clock), log_level="warning", limit_concurrency=200, proxy_headers=False
    )
    uvicorn.Server(settings).run([listener])


def _add_reading_routes(app: FastAPI, config: Config, clock: Callable[[], float]) -> None:
    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def page() -> str:
        with closing(Store(config)) as store:
            return status.page(store, clock(), min(config.check_every, 30))

    @app.get("/health")
    def health() -> Response:
        """200 while the monitor is receiving, storing, checking and delivering; otherwise 503."""
        with closing(Store(config)) as store:
            sound = not status.problems(store, clock())
        return JSONResponse({"status": "ok" if sound else "failing"}, 200 if sound else 503)

    @app.get("/api/status")
    def everything() -> dict[str, Any]:
        """What the page shows."""
        with closing(Store(config)) as store:
            return status.status(store, clock())

    @app.get("/api/alerts")
    def alerts(only_open: bool = False, most: Most = 100) -> list[dict[str, Any]]:
        with closing(Store(config)) as store:
            return status.alert_rows(store, only_open, most)

    @app.get("/api/readings")
    def readings(
        station: str, quantity: str, hours: Annotated[float, Query(gt=0, le=24 * 31)] = 24, most: Most = 1000
    ) -> list[dict[str, Any]]:
        """The newest first."""
        with closing(Store(config)) as store:
            query = (
                "SELECT time, value, "
                "flags FROM readings WHERE time > ? AND series = ? ORDER BY time DESC LIMIT ?"
            )
            rows, stamp = (
                store.rows(query, clock() - hours * HOUR, _series(store, station, quantity), most),
                Alerts(store).stamp,
            )
        return [
            row
            | {"time": stamp(row["time"]), "flags": [str(flag.name).lower() for flag in Flag(row["flags"])]}
            for row in rows
        ]

    @app.get("/api/forecast")
    def forecast(station: str, quantity: str) -> list[dict[str, Any]]:
        """The latest, with its 80% band."""
        with closing(Store(config)) as store:
            query = (
                "SELECT slot AS time, issued, q10, forecast, q90 FROM forecasts WHERE series = ?1 "
                "AND origin = (SELECT max(origin) FROM forecasts WHERE series = ?1) ORDER BY slot"
            )
            rows, stamp = store.rows(query, _series(store, station, quantity)), Alerts(store).stamp
            return [
                row | {"time": stamp(store.time(row["time"])), "issued": stamp(row["issued"])} for row in rows
            ]

    @app.get("/api/set-aside")
    def set_aside(most: Most = 100) -> list[dict[str, Any]]:
        """Messages that could not be read, and why."""
        with closing(Store(config)) as store:
            query = (
                "SELECT arrived, topic, substr(payload, 1, 2000) AS payload, "
                "reason FROM set_aside ORDER BY id DESC LIMIT ?"
            )
            rows, stamp = store.rows(query, most), Alerts(store).stamp
        return [
            row
            | {"arrived": stamp(row["arrived"]), "payload": (row["payload"] or b"").decode(errors="replace")}
            for row in rows
        ]


def _add_writing_routes(app: FastAPI, config: Config, clock: Callable[[], float]) -> None:
    def take(source: Source | None, payload: bytes, topic: str = "") -> dict[str, int]:
        if source is None:
            raise HTTPException(
                404, f"There is no such source; the sources are {[each.name for each in config.source]}."
            )
        with closing(Store(config)) as store:
            stored, reasons = Inbox(store).take([Message(source, topic, payload, clock())])
        if reasons and not stored:
            raise HTTPException(422, f"The message was set aside: {reasons[0]}")
        return {"stored": stored}

    def keep(payload: bytes) -> dict[str, int]:
        try:
            known, now = Known.model_validate_json(payload), clock()
            times = [moments(each, zone_of(config.timezone))[0] for each in known.time]
            if strange := known.values.keys() - set(config.forecast.known):
                raise ValueError(f"{min(strange)!r} is not among forecast.known")
            if any(len(values) != len(times) for values in known.values.values()):
                raise ValueError("each quantity needs a value, or null, for each time")
            rows = [
                (known.station, name, time, value)
                for name, values in known.values.items()
                for time, value in zip(times, _without_codes(values), strict=True)
            ]
            with closing(Store(config)) as store:
                return {"stored": add_known(store, rows, now)}
        except (ValidationError, ValueError, OverflowError) as error:
            raise HTTPException(422, f"These are not known values: {error!s:.500}") from error

    @app.post("/ingest/{source}", openapi_extra=_takes({}))
    async def ingest(source: str, request: Request, topic: str = "") -> dict[str, int]:
        """A message as the source's device sends it. The answer comes once it is on the disk."""
        found = next((each for each in config.source if each.name == source), None)
        return await run_in_threadpool(take, found, await _body(request), topic)

    @app.post("/data.php", openapi_extra=_takes({}))
    async def sensor_community(request: Request) -> dict[str, int]:
        """Where Sensor.Community's firmware posts unless told otherwise."""
        found = next((each for each in config.source if each.format == "sensor-community"), None)
        return await run_in_threadpool(take, found, await _body(request))

    @app.post("/api/known", openapi_extra=_takes(Known.model_json_schema()))
    async def known(request: Request) -> dict[str, int]:
        """Values known ahead, such as a weather forecast."""
        return await run_in_threadpool(keep, await _body(request))


def _without_codes(values: list[float | None]) -> list[float]:
    numbers = np.array(values, float)
    return list(np.where(missing_codes(numbers), np.nan, numbers).tolist())


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise HTTPException(413, f"The body is over {MOST_BYTES // 1024} kB; send it in parts.")
    return bytes(body)


def _series(store: Store, station: str, quantity: str) -> int:
    if (found := store.find_series(station, quantity)) is None:
        raise HTTPException(404, "There is no such series; /api/status lists them.")
    return found
