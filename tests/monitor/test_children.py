"""The monitor's child processes."""

import os
import socket
import subprocess
import sys
from functools import partial

from monitor.rig import free_port, wait_for

from casecast.monitor.children import Child

PARENT = """
import os, socket, sys, time
from casecast.monitor.children import Child

class SlowToLoad:
    def __reduce__(self):
        return time.sleep, (120,)

assert "numpy" not in sys.modules
Child("web", SlowToLoad(), socket.create_server(("127.0.0.1", int(sys.argv[1])))).keep_running(print)
os._exit(0)
"""


def test_an_orphan_frees_the_port_though_its_task_has_not_loaded():
    port = free_port()
    subprocess.run([sys.executable, "-c", PARENT, str(port)], check=True)
    assert wait_for(lambda: socket.create_server(("127.0.0.1", port)).close() is None, 30)


def test_a_child_that_dies_is_restarted_and_reported():
    child, faults = Child("web", partial(os._exit, 3)), []
    wait_for(lambda: child.keep_running(lambda *fault: faults.append(fault[:2])) or faults)
    child.stop()
    assert faults == [("web", "The web process ended with status 3, and was restarted.")]
