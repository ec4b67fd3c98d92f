"""What a host keeps out of a hook's payload, adds to a call, or switches off."""

import json
from typing import Any

import pytest

from rig import CLAUDE, CODEX, GEMINI, Host, Machine
from story import ANSWER, QUESTION, THANKS, answers, learn, outcome_of


def succeeded(machine: Machine, command: str) -> bool:
    (session,) = machine.afterwit("session", "list")
    (prompt,) = machine.afterwit("session", "show", session["id"])["tree"]
    (call,) = (call for call in prompt["children"] if command in call["summary"])
    return bool(call["success"])


def problems(machine: Machine, host: Host) -> list[str]:
    findings = json.loads(machine.run(machine.binary, "doctor", "--json", check=False).stdout)["findings"]
    return [
        each["check"] for each in findings if each["level"] == "problem" and each.get("host") == host.name
    ]


def test_a_slow_suite_in_codex_is_judged_by_more_than_its_last_poll(machine: Machine) -> None:
    machine.install(CODEX)
    machine.write("project/run_tests.sh", "echo '1 failed'; read -r; echo '5 passed'; exit 1\n")
    script = (
        'const run = await tools.exec_command({cmd: "bash run_tests.sh", tty: true, yield_time_ms: 1000});'
        'text(await tools.write_stdin({session_id: run.session_id, chars: "\\n", yield_time_ms: 30000}))'
    )
    machine.model.call([{"name": "exec", "namespace": "functions", "input": script}])
    machine.model.say("Done.", when="5 passed")
    machine.ask(CODEX, "Run the suite.", *CODEX.allow_shell)
    assert not succeeded(machine, "run_tests.sh")


def test_a_long_output_in_claude_is_judged_by_its_end(machine: Machine) -> None:
    machine.install(CLAUDE)
    suite = "echo '5 passed in 0.1s'; yes collecting | head -4000; echo '1 failed, 4 passed in 0.1s'\n"
    machine.write("project/run_tests.sh", suite)
    machine.model.call([CLAUDE.shell("bash run_tests.sh 2>&1 | tee log")])
    machine.model.say("Done.")
    machine.ask(CLAUDE, "Run the suite.", *CLAUDE.allow_shell)
    assert not succeeded(machine, "run_tests.sh")


def test_a_gemini_command_may_print_cancelled(machine: Machine) -> None:
    machine.install(GEMINI)
    machine.model.call([GEMINI.shell("echo cancelled 0")])
    machine.model.say("Done.")
    machine.ask(GEMINI, "Run the suite.", *GEMINI.allow_shell)
    assert succeeded(machine, "echo cancelled")


def test_a_field_that_gemini_adds_does_not_lose_the_verdict(machine: Machine) -> None:
    machine.install(GEMINI)
    machine.model.say(ANSWER)
    machine.ask(GEMINI, QUESTION)
    machine.model.call([GEMINI.afterwit("record_response", outcome="worked", wait_for_previous=True)])
    machine.model.say("Glad to hear it.")
    machine.ask(GEMINI, THANKS, resume=True)
    assert outcome_of(machine, ANSWER) == "worked"


def test_doctor_knows_that_gemini_runs_no_hook_in_an_untrusted_folder(machine: Machine) -> None:
    machine.install(GEMINI)
    machine.write(".gemini/trustedFolders.json", {str(machine.project): "DO_NOT_TRUST"})
    machine.run(GEMINI.executable, *GEMINI.print_args("Hello there.", resume=False), check=False)
    machine.model.unscripted.clear()
    assert (answers(machine), problems(machine, GEMINI)) == ([], ["trust"])


@pytest.mark.parametrize("way", ["switch", "allow-list"])
def test_doctor_knows_when_claude_leaves_the_server_out(machine: Machine, way: str) -> None:
    machine.install(CLAUDE)
    name = ".claude.json" if way == "switch" else ".claude/settings.json"
    settings: dict[str, Any] = json.loads((machine.home / name).read_text())
    if way == "switch":
        settings["projects"][str(machine.project)]["disabledMcpServers"] = ["afterwit"]
    else:
        settings["allowedMcpServers"] = [{"serverName": "docs"}]
    machine.write(name, settings)
    reply = machine.model.say("Hello.")
    machine.ask(CLAUDE, "Hello there.")
    assert "mcp__afterwit" not in json.dumps(reply.sent.body["tools"])
    assert problems(machine, CLAUDE) == ["settings"]


def test_install_follows_claude_to_its_other_state_file(machine: Machine) -> None:
    state = (machine.home / ".claude.json").read_text()
    machine.install(CLAUDE)
    machine.write(".claude/.config.json", state)
    assert problems(machine, CLAUDE) == ["server"]
    machine.install(CLAUDE)
    learn(machine, CLAUDE)


def test_gemini_shows_a_wrong_setting_once_in_a_session(machine: Machine) -> None:
    machine.install(GEMINI)
    (machine.data / "config.toml").write_text('scoring.mode = "sometimes"')
    machine.model.call([GEMINI.shell("echo one"), GEMINI.shell("echo two")])
    machine.model.say(ANSWER)
    done = machine.run(GEMINI.executable, *GEMINI.print_args(QUESTION, resume=False), *GEMINI.allow_shell)
    assert done.stdout.strip() == ANSWER
    (message,) = (line for line in done.stderr.splitlines() if line.startswith("Hook system message"))
    assert "sometimes" in message
