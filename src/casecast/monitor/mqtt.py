"""Receiving from a broker. A message is acknowledged only after it is on the disk."""

import select
import sqlite3
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion

from casecast.errors import CasecastError
from casecast.monitor.alerts import Alerts
from casecast.monitor.config import Mqtt, Source, secret
from casecast.monitor.inbox import Inbox, Message
from casecast.monitor.log import log
from casecast.monitor.store import Store

BATCH = 500
_LONGEST_WAIT, _FAULT_AFTER, _STALLED_AFTER = 30, 60, 30
_BAD_CREDENTIALS = (134, 135)


class Backlog:
    """Whether the broker is still handing over what it queued while we were away. MQTT does not say.

    Everything received is acknowledged, and then a request is sent, which the broker answers after whatever
    those acknowledgements released. A queue fills each such round alike, so a much smaller round is its last.
    """

    def __init__(self, active: bool) -> None:
        self.active, self.count, self.last_count, self.round_over = active, 0, 0, False

    def end_round(self) -> None:
        if self.active and 2 * self.count <= self.last_count:
            self.active = False
            log.info("Caught up with the broker.")
        self.count, self.last_count, self.round_over = 0, self.count, True


class Receiver:
    """Call `poll` again and again. paho's own loop cannot tell when the socket is empty."""

    def __init__(self, store: Store, settings: Mqtt) -> None:
        self.store, self.settings, self.inbox, self.alerts = store, settings, Inbox(store), Alerts(store)
        self.sources = [source for source in store.config.source if source.topic]
        self.sources_of = lru_cache(50_000)(self._sources_of)
        self.batch: list[Message] = []
        self.unacknowledged: list[int] = []
        self.backlog, self.ever_connected = Backlog(False), False
        self.retry_at, self.wait, self.last_connected, self.last_polled = 0.0, 0.5, time.time(), time.time()
        self.trouble = "no answer"
        self.client = client = Client(
            CallbackAPIVersion.VERSION2,
            settings.client_id or f"casecast{store.fact('name')}",
            clean_session=not settings.persistent,
            manual_ack=True,
        )
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message, client.on_unsubscribe = self._on_message, lambda *_: self.backlog.end_round()
        if settings.username:
            client.username_pw_set(settings.username, secret(settings.password_env))
        if settings.secure:
            try:
                files = settings.ca_file, settings.cert_file, settings.key_file
                authority, own, key = (str(path) if path else None for path in files)
                client.tls_set(authority, own, key)
            except (OSError, ValueError) as error:
                raise CasecastError(f"The files for TLS cannot be used ({error}); check them.") from error
        self._events: list[tuple[str, str | None]] = []

    def poll(self, timeout: float) -> None:
        try:
            self._commit()
            self._record_events()
            if self.client.socket() is None:
                self._connect(timeout)
            else:
                self._read(timeout)
                self._commit()
        except sqlite3.OperationalError as error:
            # What is in hand is tried again; the broker keeps the rest.
            if self.client.socket() is not None:
                log.error(
                    "Cannot write to the database (%s); acknowledging nothing until that is mended.", error
                )
                self.close()
            time.sleep(timeout)

    def close(self) -> None:
        self.unacknowledged.clear()
        self.client.disconnect()

    def _connect(self, timeout: float) -> None:
        now = time.time()
        if now - self.last_connected > _FAULT_AFTER:
            self.alerts.fault("broker", f"The broker cannot be reached ({self.trouble}).", now)
        if now < self.retry_at:
            time.sleep(min(timeout, self.retry_at - now))
            return
        self.retry_at, self.wait = now + self.wait, min(2 * self.wait, _LONGEST_WAIT)
        try:
            self.client.connect(
                self.settings.host, self.settings.port or (8883 if self.settings.secure else 1883), 30
            )
        except (OSError, ValueError) as error:
            self.trouble = str(error)
            log.warning("Cannot reach the broker (%s); trying again.", error)

    def _read(self, timeout: float) -> None:
        """Until the socket is empty or the batch is full."""
        client = self.client
        if time.time() - self.last_polled > _STALLED_AFTER and client.is_connected():
            self.backlog = Backlog(True)  # as after a laptop's sleep, what waits is old
            self.backlog.round_over = True
        if self.backlog.active and self.backlog.round_over:
            self.backlog.round_over = False
            client.unsubscribe(f"{self.sources[0].topic}".rstrip("#/") + "/casecast-round")
        while len(self.batch) < BATCH and (socket := client.socket()) is not None:
            decrypted = getattr(socket, "pending", int)()
            if not decrypted and not select.select([socket], [], [], timeout)[0]:
                break
            client.loop_read()
            timeout = 0
            if self.backlog.active and self.backlog.round_over:
                break
        if client.want_write():
            client.loop_write()
        client.loop_misc()
        self.last_polled = time.time()
        if client.is_connected():
            self.last_connected = self.last_polled

    def _commit(self) -> None:
        if self.batch:
            self.inbox.take(self.batch)
            self.batch = []
        # After a lost connection the broker sends these again, under numbers of its choosing.
        for number in self.unacknowledged:
            if self.client.socket() is not None:
                self.client.ack(number, 1)
        self.unacknowledged.clear()

    def _record_events(self) -> None:
        """Callbacks only note them: an error from the database must not pass through paho."""
        while self._events:
            rule, trouble = self._events[0]
            self.alerts.fault(rule, trouble, time.time())
            self.store.set_fact("had_session", self.settings.persistent and self.ever_connected)
            del self._events[0]

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self.trouble = str(reason)
            if reason.value in _BAD_CREDENTIALS and not self.ever_connected:
                raise CasecastError(f"The broker refused us ({reason}); check username and password_env.")
            log.warning("The broker refused us (%s); trying again.", reason)
            return
        lost = self.settings.persistent and self.store.fact("had_session") and not flags.session_present
        trouble = "The broker had forgotten our session, so readings sent while we were away are lost."
        self._events += [("broker", None), ("session", None), *[("session", trouble)] * bool(lost)]
        self.ever_connected, self.wait, self.trouble = True, 0.5, "the connection was lost"
        self.backlog, self.last_polled = Backlog(flags.session_present), time.time()
        client.subscribe(
            [(topic, 1) for topic in dict.fromkeys(str(source.topic) for source in self.sources)]
        )

    def _on_subscribe(self, client: Client, _: Any, number: int, reasons: list[Any], properties: Any) -> None:
        refused = any(reason.is_failure for reason in reasons)
        self._events.append(
            ("subscription", "The broker refused a topic; check its access rules." if refused else None)
        )
        log.info("Receiving from %s.", self.settings.host)
        self.backlog.end_round()

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        topic = ""
        with suppress(UnicodeDecodeError):
            topic = message.topic
        arrival = bytes(message.payload), time.time(), message.retain, self.backlog.active
        self.batch += [Message(source, topic, *arrival) for source in self.sources_of(topic)]
        if message.qos:
            self.unacknowledged.append(message.mid)
            self.backlog.count += 1

    def _sources_of(self, topic: str) -> list[Source | None]:
        return [source for source in self.sources if topic_matches_sub(str(source.topic), topic)] or [None]
