"""Child processes that are restarted if they die, and die with their parent.

A child imports this module before it can watch its parent, so nothing slow may be imported here.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from socket import socket

from casecast.monitor.log import start_logging

_SOUND_AFTER = 60


class Child:
    """Runs `task(*sockets)`."""

    def __init__(self, name: str, task: Callable[..., None], *sockets: socket, niceness: int = 0) -> None:
        # Unpickling takes seconds of imports, during which an orphan would keep the port from a restart.
        self.name, self.arguments, self.started = name, (pickle.dumps(task), sockets, niceness), 0.0
        self.process: BaseProcess | None = None

    def keep_running(self, fault: Callable[[str, str | None, float], None]) -> None:
        now, old = time.time(), self.process
        if old is None or not old.is_alive():
            self.process = multiprocessing.get_context("spawn").Process(
                target=_run, args=self.arguments, daemon=True
            )
            self.process.start()
            self.started = now
            if old:
                trouble = f"The {self.name} process ended with status {old.exitcode}, and was restarted."
                fault(self.name, trouble, now)
        elif now - self.started > _SOUND_AFTER:
            fault(self.name, None, now)

    def stop(self) -> None:
        """Every write is a transaction, so there is nothing for it to finish."""
        if self.process:
            self.process.kill()
            self.process.join()


def _run(task: bytes, sockets: tuple[socket, ...], niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)
    start_logging()
    pickle.loads(task)(*sockets)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
