"""A session comes out of compaction knowing what it was doing, and leaves a digest."""

import json

import pytest

from rig import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE, Host, Machine, Reply, until
from story import RULE, answers, rules_in

REQUEST = "Port the importer to the new schema, and never touch legacy/billing.sql."
SUMMARY = "The user wants something ported."


@pytest.fixture(autouse=True)
def _rule(machine: Machine) -> None:
    machine.afterwit("remember", "--rule", RULE)


def handoff_in(reply: Reply) -> str:
    """The one handoff that the model was sent. The rules must have come again just before it."""
    before, handoff, _ = reply.sent.text.split("afterwit-handoff")
    assert RULE in rules_in(before[-400:])
    return handoff


def test_the_handoff_follows_a_manual_compaction_in_claude_code(machine: Machine) -> None:
    machine.install(CLAUDE)
    write = {
        "name": "Write",
        "input": {"file_path": str(machine.project / "importer.py"), "content": "pass\n"},
    }
    machine.model.call([write])
    machine.model.say("The first half is ported.")
    machine.model.say(f"<summary>{SUMMARY}</summary>", when="summary")
    after = machine.model.say("Carrying on.", when="Carry on")
    machine.converse(CLAUDE, [REQUEST, "/compact", "Carry on."], "--allowedTools=Write")
    assert SUMMARY in after.sent.text
    assert REQUEST in handoff_in(after)
    assert "importer.py" in handoff_in(after)


def test_the_handoff_follows_a_manual_compaction_in_codex(machine: Machine) -> None:
    machine.install(CODEX)
    (machine.data / "config.toml").write_text('scoring.mode = "ask"')
    first, summary = machine.model.say("The first half is ported."), machine.model.say(SUMMARY)
    after = machine.model.say("Carrying on.", when="Carry on")
    with machine.terminal(CODEX) as terminal:
        terminal.submit(REQUEST, lambda: first.request)
        terminal.wait_for("Worked for")
        terminal.submit("/compact", lambda: summary.request)
        terminal.submit("Carry on.", lambda: after.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
    assert REQUEST in handoff_in(after)


@pytest.mark.parametrize("host", [COPILOT, OPENCODE], ids=lambda host: host.name)
def test_the_handoff_comes_with_the_prompt_after_a_manual_compaction(machine: Machine, host: Host) -> None:
    machine.install(host)
    first = machine.model.say("The first half is ported.")
    summary = machine.model.say(f"<overview>{SUMMARY}</overview>", when="(?i)summar", side=host is OPENCODE)
    after = machine.model.say("Carrying on.", when="Carry on")
    with machine.terminal(host) as terminal:
        terminal.submit(REQUEST, lambda: first.request)
        until(lambda: answers(machine), "the first exchange")
        terminal.submit("/compact", lambda: summary.request)
        if host is COPILOT:
            (transcript,) = machine.home.glob(".copilot/session-state/*/events.jsonl")
            until(lambda: "compaction_complete" in transcript.read_text(), "the end of the compaction")
        else:
            terminal.wait_for(SUMMARY)
        terminal.submit("Carry on.", lambda: after.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
    assert SUMMARY in after.sent.text
    assert REQUEST in handoff_in(after)
    assert answers(machine)[1]["content"] == "Carrying on."


def test_the_handoff_comes_with_the_next_call_when_opencode_compacts_in_a_turn(machine: Machine) -> None:
    machine.install(OPENCODE)
    machine.model.call([OPENCODE.shell("echo filling")]).input_tokens = 975_000
    machine.model.say(SUMMARY, when="(?i)summar", side=True)
    machine.model.call([OPENCODE.shell("echo again")])
    after = machine.model.say("The importer is ported.", when="again")
    machine.ask(OPENCODE, REQUEST)
    assert REQUEST in handoff_in(after)
    assert [answer["content"] for answer in answers(machine)] == ["The importer is ported."]


@pytest.mark.parametrize("is_manual", [True, False], ids=["manual", "automatic"])
def test_the_handoff_follows_a_compression_in_gemini(machine: Machine, is_manual: bool) -> None:
    machine.install(GEMINI)
    # It keeps the newest third of a conversation, and checks its summary with a second request.
    first = machine.model.say("The first half is ported: " + " ".join(f"table{n}" for n in range(2_000)))
    second = machine.model.say("So is the second.")
    second.input_tokens = 100_000 if is_manual else 975_000
    machine.model.say(f"<state_snapshot>{SUMMARY}</state_snapshot>", side=True)
    checked = machine.model.say(f"<state_snapshot>{SUMMARY}</state_snapshot>", side=True)
    third = machine.model.say("Carrying on.", when="Carry on")
    last = third if is_manual else machine.model.say("Finished.", when="Finish")
    with machine.terminal(GEMINI) as terminal:
        terminal.submit(REQUEST, lambda: first.request)
        until(lambda: answers(machine), "the first exchange")
        terminal.submit("Now the second half.", lambda: second.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
        if is_manual:
            terminal.submit("/compress", lambda: checked.request)
            terminal.wait_for("compressed from")
        terminal.submit("Carry on.", lambda: third.request)
        until(lambda: len(answers(machine)) == 3, "the third exchange")
        if not is_manual:
            terminal.submit("Finish.", lambda: last.request)
            until(lambda: len(answers(machine)) == 4, "the last exchange")
    assert SUMMARY in last.sent.text
    assert REQUEST in handoff_in(last)


@pytest.mark.parametrize("host", [CLAUDE, CODEX], ids=lambda host: host.name)
def test_the_handoff_follows_an_automatic_compaction(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.model.say("The first half is ported.")
    machine.ask(host, REQUEST)
    machine.model.call([host.shell("echo filling")]).input_tokens = 975_000
    machine.model.say(f"<summary>{SUMMARY}</summary>", when="(?i)summary")
    after = machine.model.say("The importer is ported.")
    machine.ask(host, "Now the second half.", resume=True)
    assert SUMMARY in after.sent.text
    assert REQUEST in handoff_in(after)


def test_a_session_leaves_a_digest_of_its_tokens(machine: Machine, host: Host) -> None:
    def digests() -> list[str]:
        return [
            line
            for log in machine.data.glob("projects/*/digests.jsonl")
            for line in log.read_text().splitlines()
        ]

    machine.install(host)
    machine.model.say("The importer is ported.").input_tokens = 4_321
    machine.ask(host, REQUEST)
    until(digests, "the digest")
    (digest,) = digests()
    assert json.loads(digest)["cost"]["input_tokens"] == 4_321
