"""A parent that is killed cannot stop its workers, so they watch it.

A worker imports this module before it can watch, so nothing slow may be imported here.
"""

import os
import time
from threading import Thread


def end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's number
        Thread(target=watch, daemon=True).start()
