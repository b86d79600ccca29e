"""The monitor's log, one line an event."""

import logging
from typing import TextIO

from casecast.notes import printable

log = logging.getLogger("casecast.monitor")


def start_logging(stream: TextIO | None = None) -> None:
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_OneLine())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(record.message)
