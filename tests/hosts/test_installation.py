"""Each way of installing gives a working loop, and leaving is clean."""

import json
import shutil
from pathlib import Path

import pytest

from rig import CLAUDE, CODEX, COPILOT, Host, Machine
from rig.hosts import Claude
from story import ANSWER, LESSON, QUESTION, answers, ask_afresh, learn, tree

REPOSITORY = Path(__file__).parents[2]


def move_binary(machine: Machine, folder: str) -> None:
    (machine.home / folder).mkdir()
    machine.binary = Path(shutil.copy(machine.binary, machine.home / folder))


def put_on_path(machine: Machine) -> None:
    machine.env["PATH"] = f"{machine.binary.parent}:{machine.env['PATH']}"


def install_plugin(machine: Machine) -> None:
    """From a copy, because the host copies a local marketplace whole, build folder included."""
    market = machine.home / "market"
    for folder in (".claude-plugin", "hooks"):
        shutil.copytree(REPOSITORY / folder, market / folder)
    for manifest in ("marketplace.json", "plugin.json"):
        report = machine.run(CLAUDE.executable, "plugin", "validate", market / ".claude-plugin" / manifest)
        assert report.stdout.endswith("Validation passed\n")
    machine.run(CLAUDE.executable, "plugin", "marketplace", "add", market)
    machine.run(CLAUDE.executable, "plugin", "install", "afterwit@afterwit")
    put_on_path(machine)


def complaints(machine: Machine, host: Host) -> list[str]:
    findings = json.loads(machine.run(machine.binary, "doctor", "--json", check=False).stdout)["findings"]
    relevant = (finding for finding in findings if finding.get("host") in (None, host.name))
    return [finding["check"] for finding in relevant if finding["level"] != "ok"]


def test_the_loop_runs_from_a_folder_with_an_awkward_name(machine: Machine, host: Host) -> None:
    move_binary(machine, "Ana María (dev)")
    machine.install(host)
    learn(machine, host)
    assert complaints(machine, host) == []


def test_the_loop_runs_after_installing_for_one_project(machine: Machine, host: Host) -> None:
    put_on_path(machine)
    machine.install(host, "--project")
    learn(machine, host)
    assert complaints(machine, host) == []


def test_the_loop_runs_with_the_hosts_folder_and_the_data_directory_moved(
    machine: Machine, host: Host
) -> None:
    moved = machine.folder / "moved"
    variable, old, new = {
        "claude": ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
        "codex": ("CODEX_HOME", ".codex/config.toml", "config.toml"),
        "gemini": ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
        "copilot": ("COPILOT_HOME", ".copilot/config.json", "config.json"),
        "opencode": ("XDG_CONFIG_HOME", ".config/opencode", "opencode"),
    }[host.name]
    moved.mkdir()
    (machine.home / old).rename(moved / new)
    machine.env |= {variable: str(moved), "XDG_DATA_HOME": str(machine.folder / "xdg")}
    del machine.env["AFTERWIT_HOME"]
    machine.install(host)
    learn(machine, host)
    assert not (machine.home / ".local/share/afterwit").exists()


def test_the_plugin_is_valid_and_runs_the_loop(machine: Machine) -> None:
    install_plugin(machine)
    learn(machine, Claude(server="plugin_afterwit_afterwit"))
    assert LESSON in ask_afresh(machine, CLAUDE)
    assert complaints(machine, CLAUDE) == []


def test_with_both_plugin_and_settings_nothing_is_stored_or_shown_twice(machine: Machine) -> None:
    install_plugin(machine)
    machine.install(CLAUDE)
    machine.afterwit("remember", "--profile", "Prefers answers in Portuguese.")
    learn(machine, CLAUDE)
    assert len(answers(machine)) == 2
    sent = ask_afresh(machine, CLAUDE)
    assert (sent.count(LESSON), sent.count("Prefers answers in Portuguese.")) == (1, 1)
    assert complaints(machine, CLAUDE) == ["registration"]


def test_codex_hooks_must_be_trusted_again_after_the_binary_moves(machine: Machine) -> None:
    machine.install(CODEX)
    move_binary(machine, "elsewhere")
    machine.afterwit("install", "--host", "codex")
    assert complaints(machine, CODEX) == ["trust"]
    machine.install(CODEX)
    assert complaints(machine, CODEX) == []


def test_uninstall_after_a_session_leaves_no_trace_in_the_settings(machine: Machine, host: Host) -> None:
    machine.install(host)
    ask_afresh(machine, host)
    machine.afterwit("uninstall")
    assert "afterwit-" not in ask_afresh(machine, host)
    assert len(answers(machine)) == 1
    for name in (".claude/settings.json", ".codex/hooks.json", ".copilot/hooks", ".config/opencode/plugins"):
        assert not (machine.home / name).exists()
    for name in (
        ".claude.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".config/opencode/opencode.json",
    ):
        text = (machine.home / name).read_text()
        assert "afterwit" not in text
        assert "hooks" not in text


def test_deleting_the_binary_blocks_no_prompt(machine: Machine, host: Host) -> None:
    move_binary(machine, "doomed")
    machine.install(host)
    machine.binary.unlink()
    machine.model.say("Still here.")
    assert machine.ask(host, "Are you there?").endswith("Still here.")


@pytest.mark.parametrize("has_its_own", [False, True], ids=["borrowed", "borrowed and its own"])
def test_copilot_runs_the_loop_once_from_claude_codes_project_settings(
    machine: Machine, has_its_own: bool
) -> None:
    put_on_path(machine)
    machine.install(CLAUDE, "--project")
    if has_its_own:
        machine.install(COPILOT)
    machine.afterwit("remember", "--profile", "Prefers answers in Portuguese.")
    machine.model.call([COPILOT.shell("echo one")])
    machine.model.say("Done.")
    machine.ask(COPILOT, "Say one.", *COPILOT.allow_shell)
    assert tree(machine) == [("Say one.", [("echo one", [])])]
    learn(machine, COPILOT)
    sent = ask_afresh(machine, COPILOT)
    assert (sent.count(LESSON), sent.count("Prefers answers in Portuguese.")) == (1, 1)
    assert {session["host"] for session in machine.afterwit("session", "list")} == {"copilot"}
    assert len(answers(machine)) == 4


@pytest.mark.parametrize("host", [CLAUDE, COPILOT], ids=lambda host: host.name)
def test_a_projects_settings_refuse_no_call_in_copilot_without_the_binary(
    machine: Machine, host: Host
) -> None:
    move_binary(machine, "doomed")
    put_on_path(machine)
    machine.install(host, "--project")
    machine.binary.unlink()
    task = {
        "name": "survey",
        "description": "Survey",
        "prompt": "Look north.",
        "agent_type": "general-purpose",
    }
    machine.model.call([{"name": "task", "input": task | {"mode": "sync"}}])
    machine.model.say("Nothing to report.", when="Look north")
    machine.model.say("It is clear.", when="Nothing to report")
    assert machine.ask(COPILOT, "Survey the north.").endswith("It is clear.")


def test_claude_code_runs_hooks_in_the_form_that_windows_gets(machine: Machine) -> None:
    machine.install(CLAUDE)
    path = machine.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    for (group,) in settings["hooks"].values():
        (hook,) = group["hooks"]
        hook["command"], *hook["args"] = hook["command"].split()
    path.write_text(json.dumps(settings))
    learn(machine, CLAUDE)
    assert complaints(machine, CLAUDE) == []


def test_a_session_from_before_the_installation_is_imported(machine: Machine, host: Host) -> None:
    machine.model.say(ANSWER).input_tokens = 4_321
    machine.ask(host, QUESTION)
    assert machine.afterwit("import")["problems"] == []
    (session,) = machine.afterwit("session", "list")
    history = machine.afterwit("session", "history", session["id"])
    assert (session["host"], [record["content"] for record in history]) == (host.name, [QUESTION, ANSWER])
    assert machine.afterwit("import")["sessions"] == 0
