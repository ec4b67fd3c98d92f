"""The ways of keeping one run out of the store."""

import json

from rig import CODEX, GEMINI, Host, Machine, until
from rig.hosts import Codex
from story import ANSWER, QUESTION, answers


class CodexWithDaemon(Codex):
    terminal_args = ()


def ask(machine: Machine, host: Host) -> None:
    machine.model.say(ANSWER)
    assert machine.ask(host, QUESTION) == ANSWER


def test_an_ephemeral_codex_run_stores_nothing(machine: Machine) -> None:
    machine.install(CODEX)
    machine.model.call([CODEX.afterwit("remember", text="The linter is ruff.")])
    after = machine.model.say(ANSWER)
    assert machine.ask(CODEX, QUESTION, "--ephemeral") == ANSWER
    assert "Nothing was stored" in after.sent.new
    assert machine.afterwit("session", "list") == []
    assert machine.afterwit("list") == []
    ask(machine, CODEX)
    assert len(answers(machine)) == 1


def test_the_variable_reaches_codex_runs_that_avoid_its_daemon(machine: Machine) -> None:
    machine.install(CODEX)
    stored = machine.model.say(ANSWER, when="invoice tests")
    with machine.terminal(CodexWithDaemon()) as terminal:
        terminal.submit(QUESTION, lambda: stored.request)
        until(lambda: answers(machine), "the exchange")
    machine.env["AFTERWIT_DISABLE"] = "1"
    ask(machine, CODEX)
    left_out = machine.model.say("It runs at midnight.", when="the export")
    with machine.terminal(CODEX) as terminal:
        terminal.submit("When does the export run?", lambda: left_out.request)
        terminal.wait_for("It runs at midnight.")
    assert len(machine.afterwit("session", "list")) == 1


def test_gemini_in_github_actions_passes_on_the_variables_that_it_is_told_to(machine: Machine) -> None:
    machine.install(GEMINI)
    path = machine.home / ".gemini/settings.json"
    settings = json.loads(path.read_text())
    settings["security"]["environmentVariableRedaction"] = {"allowed": ["AFTERWIT_DISABLE", "AFTERWIT_HOME"]}
    path.write_text(json.dumps(settings))
    machine.env |= {"GITHUB_SHA": "0" * 40, "AFTERWIT_DISABLE": "1"}
    ask(machine, GEMINI)
    assert answers(machine) == []
    del machine.env["AFTERWIT_DISABLE"]
    ask(machine, GEMINI)
    assert len(answers(machine)) == 1
