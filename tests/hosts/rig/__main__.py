"""Downloads the hosts, then runs pytest where nothing but loopback and an empty environment is in reach."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from rig.hosts import CACHE, HOSTS
from rig.terminal import PATIENCE

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
ISOLATED = "HOST_RIG_ISOLATED"


def isolate() -> int:
    for host in HOSTS:
        host.download()
    node = shutil.which("node")
    assert node, "the hosts need Node.js"
    env = {
        "PATH": os.pathsep.join([str(Path(node).parent), "/usr/bin", "/bin"]),
        "HOST_RIG_CACHE": str(CACHE.resolve()),
        "AFTERWIT_BINARY": os.environ["AFTERWIT_BINARY"],
        "PYTHONDONTWRITEBYTECODE": "1",
        "LANG": "C.UTF-8",
        "HOST_RIG_PATIENCE": str(PATIENCE),
        ISOLATED: "1",
    }
    # The PID namespace ends whatever a host leaves running.
    unshare = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
    return subprocess.call([*unshare, sys.executable, "-m", "rig", *sys.argv[1:]], env=env)


def run_tests() -> int:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    return pytest.main(sys.argv[1:])


sys.exit(run_tests() if ISOLATED in os.environ else isolate())
