"""What a host adds to a prompt is not stored, by the hooks or by `import`."""

from rig import CLAUDE, CODEX, GEMINI, Machine, until
from story import answers


def assert_only_typed(machine: Machine, typed: str, added: str) -> None:
    """Checks the store that the hooks left, and then one made afresh from the host's transcript."""

    def check() -> None:
        (memory,) = machine.afterwit("list")
        assert typed in memory["text"]
        files = [path for path in machine.data.rglob("*.json*") if path.is_file()]
        assert [path for path in files if added in path.read_text()] == []

    check()
    machine.data = machine.folder / "imported"
    machine.env["AFTERWIT_HOME"] = str(machine.data)
    machine.afterwit("import")
    check()


def test_a_file_that_gemini_pastes_is_not_stored(machine: Machine) -> None:
    machine.install(GEMINI)
    machine.write("project/customers.csv", "name,phone\nZelda Quill,555-0142\n")
    reply = machine.model.say("The file has one row.")
    machine.ask(GEMINI, "How many rows are in @customers.csv ?")
    assert "Zelda Quill" in reply.sent.text
    assert_only_typed(machine, "How many rows are in @customers.csv", "Zelda Quill")


def test_a_skill_that_codex_loads_is_not_stored(machine: Machine) -> None:
    machine.install(CODEX)
    skill = "---\nname: ship\ndescription: Ships a service.\n---\nNever ship on Fridays.\n"
    machine.write(".codex/skills/ship/SKILL.md", skill)
    reply = machine.model.say("The pelican service is shipped.")
    machine.ask(CODEX, "$ship the pelican service")
    assert "Never ship on Fridays." in reply.sent.text
    assert_only_typed(machine, "$ship the pelican service", "Fridays")


def test_the_wrapper_of_a_long_paste_in_claude_is_not_stored(machine: Machine) -> None:
    machine.install(CLAUDE)
    log = "\n".join(f"pod billing-{number} was evicted for lack of memory" for number in range(40))
    reply = machine.model.say("The node is short of memory.", when="was evicted")
    with machine.terminal(CLAUDE) as terminal:
        terminal.submit(f"Explain this log: \x1b[200~{log}\x1b[201~", lambda: reply.request)
        until(lambda: answers(machine), "the exchange")
    assert "<pasted_content" in reply.sent.new
    assert_only_typed(machine, "Explain this log:", "pasted_content")
