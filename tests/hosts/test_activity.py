"""Tool calls are linked to their cause, and a fix comes back with its error."""

from typing import Any

from rig import CLAUDE, CODEX, Host, Machine
from story import tree

CHECK = "python3 -m unittest"
FIX = "cp settings.example.py settings.py"


def test_a_fix_is_sent_with_the_error_when_it_returns_in_a_new_session(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.write("project/settings.example.py", "PORT = 1\n")
    test = "import settings, unittest\nclass Port(unittest.TestCase):\n    def test(self): assert settings.PORT\n"
    machine.write("project/test_port.py", test)
    for command in (CHECK, "ls", FIX, CHECK):
        machine.model.call([host.shell(command)])
    machine.model.say("They pass now.", when="OK")
    machine.ask(host, "Get the checks green.", *host.allow_shell)

    (machine.project / "settings.py").unlink()
    before = machine.model.call([host.shell(CHECK)])
    after = machine.model.say("I know this one.", when="No module named")
    machine.ask(host, "Is the branch ready to merge?", *host.allow_shell)
    assert FIX not in before.sent.text
    assert FIX in after.sent.new


def test_a_call_is_shown_under_its_prompt(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.model.call([host.shell("echo one")])
    machine.model.say("Done.")
    machine.ask(host, "Say one.", *host.allow_shell)
    assert tree(machine) == [("Say one.", [("echo one", [])])]


def test_parallel_subagents_calls_are_shown_under_their_own_parents(machine: Machine) -> None:
    def delegate(side: str) -> dict[str, Any]:
        task = {"description": f"Survey {side}", "prompt": f"Look {side}.", "run_in_background": False}
        return {"name": "Agent", "input": task}

    machine.install(CLAUDE)
    machine.model.call([delegate("north"), delegate("south")], when="Survey both")
    for side in ("north", "south"):
        machine.model.call([CLAUDE.shell(f"echo saw-{side}")], when=f"Look {side}")
        machine.model.say("Nothing to report.", when=f"saw-{side}")
    machine.model.say("Both are clear.", when="Nothing to report")
    machine.ask(CLAUDE, "Survey both sides.", *CLAUDE.allow_shell)
    ((prompt, subagents),) = tree(machine)
    assert prompt == "Survey both sides."
    assert sorted(subagents) == [
        ("Survey north", [("echo saw-north", [])]),
        ("Survey south", [("echo saw-south", [])]),
    ]


def test_a_codex_subagents_calls_are_shown_under_their_parent(machine: Machine) -> None:
    def collaborate(tool: str, **arguments: object) -> dict[str, Any]:
        return {"name": tool, "namespace": "collaboration", "input": arguments}

    machine.install(CODEX)
    spawn = collaborate("spawn_agent", task_name="survey", message="Look north.", fork_turns="none")
    machine.model.call([spawn], when="Survey the")
    machine.model.call([CODEX.shell("echo saw-north")], when="Look north")
    machine.model.call([collaborate("wait_agent")], when="/root/survey")
    machine.model.say("Nothing to report.", when="saw-north")
    machine.model.say("It is clear.")
    machine.ask(CODEX, "Survey the north.")
    ((_, calls),) = tree(machine)
    assert ("survey", [("echo saw-north", [])]) in calls
