"""Real coding agents, run offline against a scripted model. See ../README.md."""

from rig.hosts import CLAUDE, CODEX, COPILOT, GEMINI, HOSTS, OPENCODE, Host
from rig.machine import Machine
from rig.model import Reply, Request
from rig.terminal import Terminal, until

__all__ = [
    "CLAUDE",
    "CODEX",
    "COPILOT",
    "GEMINI",
    "HOSTS",
    "OPENCODE",
    "Host",
    "Machine",
    "Reply",
    "Request",
    "Terminal",
    "until",
]
