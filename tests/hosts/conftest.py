import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from rig import HOSTS, Host, Machine


@pytest.fixture
def machine(tmp_path: Path) -> Iterator[Machine]:
    """After each scenario, the model must have been asked for exactly the replies that were scripted."""
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, (
        "a network is in reach; use tests/hosts/run"
    )
    machine = Machine(tmp_path, Path(os.environ["AFTERWIT_BINARY"]))
    yield machine
    machine.model.shutdown()
    assert [reply for reply in machine.model.replies if reply.request is None] == []
    assert [request.new for request in machine.model.unscripted] == []


@pytest.fixture(params=HOSTS, ids=lambda host: host.name)
def host(request: pytest.FixtureRequest) -> Host:
    host: Host = request.param
    return host
