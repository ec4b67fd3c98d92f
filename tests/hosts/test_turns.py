"""When a turn ends, who began it, and when the agent is left alone."""

import json
from typing import Any

import pytest

from rig import CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE, Host, Machine, until
from story import ANSWER, QUESTION, THANKS, VERDICT_REQUEST, answers, outcome_of
from test_capture import CodexWithDaemon

EXPORT = "When does the export run?"


def exchanges(machine: Machine) -> list[str]:
    return [memory["text"] for memory in machine.afterwit("list") if memory["kind"] == "exchange"]


def imported(machine: Machine) -> list[str]:
    """The exchanges that `import` finds by itself."""
    machine.env["AFTERWIT_HOME"] = str(machine.folder / "imported")
    machine.afterwit("import")
    return exchanges(machine)


def test_the_answer_after_a_background_agent_is_the_one_kept(machine: Machine) -> None:
    machine.install(CLAUDE)
    go = machine.project / "go"
    task = {"description": "Look", "prompt": "Look north.", "run_in_background": True}
    first = machine.model.call([{"name": "Agent", "input": task}], when="invoice tests")
    machine.model.call(
        [CLAUDE.shell(f"until test -e {go}; do sleep 0.2; done; echo saw-it")], when="Look north"
    )
    machine.model.say("I will report back.", when="launched")
    machine.model.say("A lock.", when="saw-it")
    machine.model.say(ANSWER, when="task-notification")
    with machine.terminal(CLAUDE, *CLAUDE.allow_shell) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        until(lambda: answers(machine), "the first answer")
        go.touch()
        until(lambda: answers(machine)[0]["content"] == ANSWER, "the later answer")
    assert exchanges(machine) == imported(machine) == [f"{QUESTION}\n{ANSWER}"]


@pytest.mark.parametrize("host", [CLAUDE, CODEX, GEMINI, COPILOT], ids=lambda host: host.name)
def test_the_answer_after_another_hook_sent_it_back_is_the_one_kept(machine: Machine, host: Host) -> None:
    once = machine.folder / "once"
    block = json.dumps({"decision": "block", "reason": "The tests must pass."})
    script = machine.write("gate.sh", f"cat >/dev/null; mkdir {once} 2>/dev/null && echo '{block}'; exit 0")
    name = {
        "claude": ".claude/settings.json",
        "codex": ".codex/hooks.json",
        "gemini": ".gemini/settings.json",
        "copilot": ".copilot/hooks/gate.json",
    }
    path = machine.home / name[host.name]
    settings: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}
    gate = {"hooks": [{"type": "command", "command": f"sh {script}"}]}
    settings["hooks"] = {"AfterAgent" if host is GEMINI else "Stop": [gate]}
    machine.write(name[host.name], settings | ({"version": 1} if host is COPILOT else {}))
    machine.install(host)
    first = machine.model.say("They do not hang.")
    second = machine.model.say(ANSWER, when="must pass")
    with machine.terminal(host) as terminal:
        terminal.submit("Mend the invoice tests.", lambda: first.request)
        until(lambda: [answer["content"] for answer in answers(machine)] == [ANSWER], "the later answer")
    assert VERDICT_REQUEST not in second.sent.new
    assert exchanges(machine) == imported(machine) == [f"Mend the invoice tests.\n{ANSWER}"]


@pytest.mark.parametrize("host", [COPILOT, OPENCODE], ids=lambda host: host.name)
def test_a_prompt_typed_while_a_command_runs_joins_its_turn(machine: Machine, host: Host) -> None:
    machine.install(host)
    wait = host.shell("touch waiting; until test -e go; do sleep 0.2; done")
    first = machine.model.call([wait], when="invoice tests")
    second = machine.model.say(ANSWER, when="export")
    with machine.terminal(host, *host.allow_shell) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        until((machine.project / "waiting").exists, "the command")
        if host is COPILOT:
            # It moves the command to the background, and goes on at once.
            terminal.submit(EXPORT, lambda: second.request)
        else:
            terminal.submit(EXPORT, lambda: terminal.shows("QUEUED"))
            (machine.project / "go").touch()
        until(lambda: answers(machine), "the answer")
    assert "cut short" not in second.sent.new
    assert exchanges(machine) == [f"{QUESTION}\n\n{EXPORT}\n{ANSWER}"]


def test_a_scheduled_prompt_is_no_turn(machine: Machine) -> None:
    machine.install(CLAUDE)
    cron = {"cron": "* * * * *", "prompt": "Poll the deploy queue.", "recurring": False}
    first = machine.model.call([{"name": "CronCreate", "input": cron}], when="invoice tests")
    machine.model.say(ANSWER)
    fired = machine.model.say("The queue is empty.", when="Poll the deploy")
    with machine.terminal(CLAUDE) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        terminal.wait_for("The queue is empty.")
    assert VERDICT_REQUEST not in fired.sent.new
    assert exchanges(machine) == imported(machine) == [f"{QUESTION}\n{ANSWER}"]


@pytest.mark.parametrize("host", [CLAUDE, CODEX, GEMINI, OPENCODE], ids=lambda host: host.name)
def test_nothing_is_asked_in_plan_mode(machine: Machine, host: Host) -> None:
    machine.install(host)
    first, second = (
        machine.model.say(ANSWER, when="invoice"),
        machine.model.say("At midnight.", when="export"),
    )
    flags = {
        "claude": ["--permission-mode", "plan"],
        "codex": [],
        "gemini": ["--approval-mode", "plan"],
        "opencode": ["--agent", "plan"],
    }
    ready = "plan mode on" if host is CLAUDE else host.ready
    with machine.terminal(host, *flags[host.name], ready=ready) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        until(lambda: answers(machine), "the first exchange")
        if host is CODEX:
            terminal.wait_for("Worked for")
            terminal.submit("/plan", lambda: terminal.shows("to cycle"))
        terminal.submit(EXPORT, lambda: second.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
    assert VERDICT_REQUEST not in second.sent.new


def test_codex_in_its_daemon_gives_a_verdict_and_is_left_alone_when_resumed_by_exec(machine: Machine) -> None:
    machine.install(CODEX)
    first = machine.model.say(ANSWER, when="invoice tests")
    judged = machine.model.call([CODEX.afterwit("record_response", outcome="worked")], when=THANKS)
    machine.model.say("Glad to hear it.", when="[Ss]cored|[Rr]ecorded")
    with machine.terminal(CodexWithDaemon()) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        until(lambda: answers(machine), "the first exchange")
        terminal.submit(THANKS, lambda: judged.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
    assert VERDICT_REQUEST in judged.sent.new
    assert outcome_of(machine, ANSWER) == "worked"

    machine.run(CODEX.executable, "app-server", "daemon", "stop")
    resumed = machine.model.say("At midnight.", when="export")
    assert machine.ask(CODEX, EXPORT, resume=True) == "At midnight."
    assert VERDICT_REQUEST not in resumed.sent.new


def test_a_rate_limit_blames_no_memory_and_an_interruption_does(machine: Machine) -> None:
    machine.install(CLAUDE)
    note = machine.afterwit("remember", "The invoice tests hang on a stale sqlite lock.")["id"]

    def edit(name: str) -> list[dict[str, Any]]:
        return [{"name": "Write", "input": {"file_path": str(machine.project / name), "content": "x = 1\n"}}]

    first = machine.model.call(edit("a.py"), when="invoice tests")
    machine.model.refuse(429)
    second = machine.model.call(edit("b.py"), when="sqlite lock again")
    machine.model.call([CLAUDE.shell("touch waiting; tail -f /dev/null")])
    third = machine.model.say("At midnight.", when="export")
    with machine.terminal(CLAUDE, "--allowedTools=Bash,Write") as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        terminal.wait_for("429")
        terminal.submit("The invoice tests hang on the sqlite lock again.", lambda: second.request)
        until((machine.project / "waiting").exists, "the command")
        assert machine.afterwit("show", note)["score"] == 0.5
        terminal.press("\x1b", lambda: terminal.shows("Interrupted"))
        terminal.submit(EXPORT, lambda: third.request)
    assert machine.afterwit("show", note)["score"] == 0.2
