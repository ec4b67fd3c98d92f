"""The scoring loop, as many scenarios play it."""

from typing import Any

from rig import Host, Machine, Reply

QUESTION = "Why do the invoice tests hang?"
ANSWER = "They wait on a stale sqlite lock, so delete build/invoice.lock."
THANKS = "Thanks, that did it."
LESSON = "When the invoice tests hang, delete the stale sqlite lock in build/invoice.lock."
REWORDED = "Testing invoices is hanging again, maybe something is locked?"
RULE = "Use pnpm, never npm."
VERDICT_REQUEST = "afterwit-verdict"


def learn(machine: Machine, host: Host, *flags: str) -> Reply:
    """A question, then a verdict over MCP, which the agent gives unasked. Returns the reply that gave the verdict."""
    machine.model.say(ANSWER, when="invoice tests")
    assert machine.ask(host, QUESTION, *flags) == ANSWER
    verdict = host.afterwit("record_response", outcome="worked", key_takeaway=LESSON)
    judged = machine.model.call([verdict], when=THANKS)
    machine.model.say("Glad to hear it.")
    assert machine.ask(host, THANKS, *flags, resume=True) == "Glad to hear it."
    assert outcome_of(machine, ANSWER) == "worked"
    return judged


def ask_afresh(machine: Machine, host: Host, prompt: str = REWORDED, *flags: str) -> str:
    """What the model is sent in a new session."""
    reply = machine.model.say("I see.")
    machine.ask(host, prompt, *flags)
    return reply.sent.text


def rules_in(sent: str) -> str:
    """The last block of rules that the model was sent."""
    return sent.split("afterwit-rules")[-2]


def histories(machine: Machine) -> list[list[dict[str, Any]]]:
    sessions = machine.afterwit("session", "list")
    return [machine.afterwit("session", "history", session["id"]) for session in sessions]


def answers(machine: Machine) -> list[dict[str, Any]]:
    return [record for history in histories(machine) for record in history if record["role"] == "assistant"]


def outcome_of(machine: Machine, answer: str) -> str | None:
    """The verdict on the one stored exchange that has this answer."""
    (record,) = (record for record in answers(machine) if record["content"] == answer)
    return record.get("outcome")


def shape(node: dict[str, Any]) -> tuple[str, list[Any]]:
    return node["summary"].removeprefix(node["tool"] + ": "), [shape(child) for child in node["children"]]


def tree(machine: Machine) -> list[tuple[str, list[Any]]]:
    (session,) = machine.afterwit("session", "list")
    return [shape(node) for node in machine.afterwit("session", "show", session["id"])["tree"]]
