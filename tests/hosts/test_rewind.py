"""A turn that the user takes back in the host is not remembered."""

import os
import time

import pytest

from rig import CLAUDE, CODEX, GEMINI, Host, Machine, until
from rig.terminal import Terminal
from story import answers

ESCAPE, UP, ENTER = "\x1b", "\x1b[A", "\r"
CLEAR_LINE = "\x05\x15"


def keys(terminal: Terminal, *presses: str) -> None:
    """Presses each key once, since a second press would go one turn further back."""
    for key in presses:
        time.sleep(1)
        os.write(terminal.keyboard, key.encode())
    time.sleep(2)


def take_back_last_turn(terminal: Terminal, host: Host) -> None:
    if host is CLAUDE:
        terminal.submit("/rewind", lambda: terminal.shows("to the point before"))
        keys(terminal, UP, ENTER)
        terminal.wait_for("Restore conversation")
        keys(terminal, ENTER)
    elif host is GEMINI:
        terminal.submit("/rewind", lambda: terminal.shows("Stay at current position"))
        keys(terminal, UP, ENTER)
        terminal.wait_for("Rewind conversation")
        keys(terminal, ENTER)
    else:
        keys(terminal, ESCAPE, ESCAPE, ENTER)
    keys(terminal, CLEAR_LINE)


@pytest.mark.parametrize("host", [CLAUDE, CODEX, GEMINI], ids=lambda host: host.name)
def test_a_rewound_turn_is_not_remembered(machine: Machine, host: Host) -> None:
    def remembered() -> list[str]:
        return sorted(item["text"].splitlines()[-1] for item in machine.afterwit("list"))

    machine.install(host)
    (machine.data / "config.toml").write_text('scoring.mode = "observe"')
    first, second = machine.model.say("Ready."), machine.model.say("Moved.")
    third = machine.model.say("Kept.", when="Postgres")
    with machine.terminal(host) as terminal:
        terminal.submit("Set up the exporter", lambda: first.request)
        until(lambda: answers(machine), "the first exchange")
        terminal.submit("Always store invoices in MongoDB", lambda: second.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
        take_back_last_turn(terminal, host)
        terminal.submit("Keep invoices in Postgres", lambda: third.request)
        until(lambda: "Kept." in remembered(), "the third exchange")
    assert "MongoDB" not in third.sent.text
    until(lambda: remembered() == ["Kept.", "Ready."], "the rewound turn to be hidden")
