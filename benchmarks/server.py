"""Our own server on loopback, in a process of its own."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil


@contextmanager
def running_server() -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-u", "-m", "scenepool", "serve", "--host", "127.0.0.1"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line.split()[-1] for line in server.stdout if "Running on" in line)
            time.sleep(1)
            while server.cpu_percent(1) > 20 or server.children():  # It is still preparing the Explore tab.
                pass
            yield address, server
        finally:
            server.terminate()
