"""A rule that is given in one session reaches the model in the next, and in its subagents."""

from rig import CLAUDE, CODEX, GEMINI, Host, Machine
from story import RULE, ask_afresh, rules_in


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
    assert ask_afresh(machine, host, "Add a date library.").count(RULE) == 1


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
    else:
        task = {"agent_name": "generalist", "prompt": "Look north."}
        machine.model.call([{"name": "invoke_agent", "input": task}], when="Survey the")
        done = {"name": "complete_task", "input": {"result": {"response": "Nothing to report."}}}
        subagent = machine.model.call([done], when="Look north")
    machine.model.say("It is clear.")
    machine.ask(host, "Survey the north.", *(["--yolo"] if host is GEMINI else []))
    assert "Survey the north" not in subagent.sent.text
    assert RULE in rules_in(subagent.sent.text)


def test_a_rule_that_the_repository_shares_reaches_an_empty_store(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.write("project/.afterwit/shared.jsonl", f'{{"rule": true, "text": "{RULE}"}}\n')
    assert RULE in ask_afresh(machine, host, "Add a date library.").split("afterwit-shared")[-2]
