"""What a user does to a running Gazebo from outside: pausing it, and looking for its processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def request(partition, text):
    """Ask the world's control service, as a user would from a shell."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = "gz service -s /world/rig/control --reqtype gz.msgs.WorldControl"
    command += " --reptype gz.msgs.Boolean --timeout 10000 --req"
    subprocess.run(
        [*command.split(), text],
        env=dict(os.environ, PATH=path, GZ_IP="127.0.0.1", GZ_PARTITION=partition),
        check=True,
        capture_output=True,
    )


def processes_in(partition):
    """The ids of the living processes that were started for this partition."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"GZ_PARTITION={partition}".encode() in (process / "environ").read_bytes():
                found.append(int(process.name))
    return found


def eventually(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
