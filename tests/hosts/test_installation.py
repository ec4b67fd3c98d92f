"""Each way of installing gives a working loop, and leaving is clean."""

import json
import shutil
from pathlib import Path

from rig import CLAUDE, CODEX, Host, Machine
from rig.hosts import Claude
from story import LESSON, answers, ask_afresh, learn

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
    for name in (".claude/settings.json", ".codex/hooks.json"):
        assert not (machine.home / name).exists()
    for name in (".claude.json", ".codex/config.toml", ".gemini/settings.json"):
        text = (machine.home / name).read_text()
        assert "afterwit" not in text
        assert "hooks" not in text


def test_deleting_the_binary_blocks_no_prompt(machine: Machine, host: Host) -> None:
    move_binary(machine, "doomed")
    machine.install(host)
    machine.binary.unlink()
    machine.model.say("Still here.")
    assert machine.ask(host, "Are you there?").endswith("Still here.")
