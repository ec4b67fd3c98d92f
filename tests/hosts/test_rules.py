"""A rule that is given in one session reaches the model in the next, and in its subagents."""

import json

import pytest

from rig import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE, Host, Machine, until
from story import RULE, answers, ask_afresh, rules_in, tree


def test_a_rule_that_the_agent_saves_leads_the_next_session(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.model.call([host.afterwit("remember", text=RULE, rule=True)])
    machine.model.say("Noted.", when="as a rule")
    machine.ask(host, "From now on use pnpm, never npm.")
    assert RULE in rules_in(ask_afresh(machine, host, "Add a date library."))


def test_a_rule_in_the_hosts_own_file_is_sent_once(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.afterwit("remember", "--rule", RULE)
    machine.write("project/GEMINI.md" if host is GEMINI else "project/AGENTS.md", f"- {RULE}\n")
    reply = machine.model.say("I see.")
    machine.ask(host, "Add a date library.")
    assert json.dumps(reply.sent.body).count(RULE) == 1


def test_a_subagent_is_given_the_rules(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.afterwit("remember", "--rule", RULE)
    if host is CLAUDE:
        task = {"description": "Survey", "prompt": "Look north.", "run_in_background": False}
        machine.model.call([{"name": "Agent", "input": task}], when="Survey the")
        subagent = machine.model.say("Nothing to report.", when="Look north")
    elif host is CODEX:
        spawn = {"task_name": "survey", "message": "Look north.", "fork_turns": "none"}
        machine.model.call(
            [{"name": "spawn_agent", "namespace": "collaboration", "input": spawn}], when="Survey the"
        )
        subagent = machine.model.say("Nothing to report.", when="Look north")
        machine.model.call(
            [{"name": "wait_agent", "namespace": "collaboration", "input": {}}], when="/root/survey"
        )
    elif host in (COPILOT, OPENCODE):
        own = {"name": "survey", "agent_type": "general-purpose", "mode": "sync"}
        task = {"description": "Survey", "prompt": "Look north."}
        task |= own if host is COPILOT else {"subagent_type": "general"}
        machine.model.call([{"name": "task", "input": task}], when="Survey the")
        subagent = machine.model.call([host.shell("echo saw-north")], when="Look north")
        machine.model.say("Nothing to report.", when="saw-north")
    else:
        task = {"agent_name": "generalist", "prompt": "Look north."}
        machine.model.call([{"name": "invoke_agent", "input": task}], when="Survey the")
        done = {"name": "complete_task", "input": {"result": {"response": "Nothing to report."}}}
        subagent = machine.model.call([done], when="Look north")
    machine.model.say("It is clear.")
    machine.ask(host, "Survey the north.", *(["--yolo"] if host in (GEMINI, COPILOT) else []))
    assert "Survey the north" not in subagent.sent.text
    assert RULE in rules_in(subagent.sent.text)
    assert [answer["content"] for answer in answers(machine)] == ["It is clear."]
    if host in (COPILOT, OPENCODE):
        assert tree(machine) == [("Survey the north.", [("Survey", [("echo saw-north", [])])])]


def test_a_rule_that_the_repository_shares_reaches_an_empty_store(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.write("project/.afterwit/shared.jsonl", f'{{"rule": true, "text": "{RULE}"}}\n')
    assert RULE in ask_afresh(machine, host, "Add a date library.").split("afterwit-shared")[-2]


@pytest.mark.parametrize("host", [CLAUDE, CODEX, GEMINI, OPENCODE], ids=lambda host: host.name)
def test_the_person_sees_a_receipt_for_a_note_that_was_shown(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.afterwit("remember", "The staging database listens on port 6543.")
    reply = machine.model.say("It is 6543.")
    with machine.terminal(host) as terminal:
        terminal.submit("Which port does the staging database listen on?", lambda: reply.request)
        terminal.wait_for("showed the agent 1 note")
        until(lambda: answers(machine), "the exchange")
