"""Exchanges are stored, judged and recalled."""

import re

import pytest

from rig import CLAUDE, CODEX, COPILOT, GEMINI, HOSTS, OPENCODE, Host, Machine, Request, until
from rig.apis import Json
from story import ANSWER, LESSON, QUESTION, THANKS, VERDICT_REQUEST, answers, ask_afresh, learn, outcome_of

ATTENDED = pytest.mark.parametrize("host", [CLAUDE, CODEX], ids=lambda host: host.name)


def test_a_lesson_learned_in_one_host_is_sent_to_new_sessions_of_others(machine: Machine, host: Host) -> None:
    others = HOSTS if host is CLAUDE else (host, CLAUDE)
    for each in others:
        machine.install(each)
    learn(machine, host)
    for each in others:
        assert LESSON in ask_afresh(machine, each), each.name


def test_the_briefing_reaches_the_model_and_is_not_stored_as_a_prompt(machine: Machine, host: Host) -> None:
    machine.install(host)
    machine.afterwit("remember", "--profile", "Prefers answers in Portuguese.")
    assert "Prefers answers in Portuguese." in ask_afresh(machine, host, QUESTION)
    (session,) = machine.afterwit("session", "list")
    history = machine.afterwit("session", "history", session["id"])
    assert [record["content"] for record in history] == [QUESTION, "I see."]


def test_an_unattended_run_is_asked_for_nothing_and_prints_its_real_answer(
    machine: Machine, host: Host
) -> None:
    machine.install(host)
    machine.model.say(ANSWER)
    machine.ask(host, QUESTION)
    resumed = machine.model.say("The export runs at midnight.")
    assert machine.ask(host, "When does the export run?", resume=True) == "The export runs at midnight."
    assert VERDICT_REQUEST not in resumed.sent.new


@ATTENDED
@pytest.mark.parametrize("gives_in", [False, True], ids=["ignored", "answered"])
def test_a_missing_verdict_holds_the_stop_once(machine: Machine, host: Host, gives_in: bool) -> None:
    machine.install(host)
    first = machine.model.say(ANSWER, when="invoice tests")
    second = machine.model.say("The export runs at midnight.", when="the export")
    if gives_in:
        machine.model.call([host.afterwit("record_response", outcome="worked")], when="record_response")
    machine.model.say("Only a follow-up.")
    # A second hold would reach the model before the third prompt does, as a request that is not scripted.
    third = machine.model.call(
        [host.afterwit("record_response", outcome="partial")], when="Where does it write"
    )
    machine.model.say("It writes to the archive bucket.", when="partial|[Ss]cored|[Rr]ecorded")
    with machine.terminal(host) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        until(lambda: answers(machine), "the first exchange")
        terminal.submit("When does the export run?", lambda: second.request)
        terminal.wait_for("Only a follow-up.")
        terminal.submit("Where does it write to?", lambda: third.request)
        until(lambda: len(answers(machine)) == 3, "the third exchange")
    assert VERDICT_REQUEST in second.sent.new
    assert outcome_of(machine, ANSWER) == ("worked" if gives_in else None)
    assert outcome_of(machine, "The export runs at midnight.") == "partial"


@pytest.mark.parametrize("host", [GEMINI, COPILOT, OPENCODE], ids=lambda host: host.name)
def test_the_other_hosts_are_asked_and_never_held(machine: Machine, host: Host) -> None:
    machine.install(host)
    first, second = machine.model.say(ANSWER), machine.model.say("The export runs at midnight.")
    with machine.terminal(host) as terminal:
        terminal.submit(QUESTION, lambda: first.request)
        until(lambda: len(answers(machine)) == 1, "the first exchange")
        terminal.submit("When does the export run?", lambda: second.request)
        until(lambda: len(answers(machine)) == 2, "the second exchange")
    assert VERDICT_REQUEST in second.sent.new


def test_after_clear_a_verdict_reaches_the_new_session(machine: Machine) -> None:
    machine.install(CLAUDE)
    machine.model.say("The export runs at midnight.")
    machine.model.say(ANSWER)
    machine.model.call([CLAUDE.afterwit("record_response", outcome="worked")], when=THANKS)
    machine.model.say("Glad to hear it.")
    machine.converse(CLAUDE, ["When does the export run?", "/clear", QUESTION, THANKS])
    assert len(machine.afterwit("session", "list")) == 2
    assert outcome_of(machine, ANSWER) == "worked"
    assert outcome_of(machine, "The export runs at midnight.") is None


def test_a_verdict_reaches_its_own_session_when_another_was_asked_later(machine: Machine, host: Host) -> None:
    def verdict_after_another_session(_: Request) -> list[Json]:
        for command, fields in [
            ("user-prompt-submit", {"prompt": "When does the export run?"}),
            ("stop", {"last_assistant_message": "The export runs at midnight."}),
            ("user-prompt-submit", {"prompt": "Where does it write to?"}),
        ]:
            machine.hook(command, {"session_id": "another", "cwd": str(machine.project)} | fields)
        return [host.afterwit("record_response", outcome="failed")]

    machine.install(host)
    machine.model.say(ANSWER)
    machine.ask(host, QUESTION)
    machine.model.call(verdict_after_another_session)
    machine.model.say("Sorry about that.")
    machine.ask(host, "No, they still hang.", resume=True)
    assert outcome_of(machine, ANSWER) == "failed"
    assert outcome_of(machine, "The export runs at midnight.") is None


def test_the_agent_replaces_a_wrong_memory_and_only_the_correction_is_sent(machine: Machine) -> None:
    wrong, right = "The staging database listens on port 5432.", "The staging database listens on port 6543."

    def replace_what_was_found(request: Request) -> list[Json]:
        (found,) = re.findall(r"\[(\w{12})\]", request.new)
        return [CLAUDE.afterwit("remember", text=right, replaces=found)]

    machine.install(CLAUDE)
    machine.afterwit("remember", wrong)
    machine.model.call([CLAUDE.afterwit("search", query="staging database port")])
    machine.model.call(replace_what_was_found, when="5432")
    machine.model.say("Corrected.")
    machine.ask(CLAUDE, "One of your notes is out of date. Please correct it.")
    sent = ask_afresh(machine, CLAUDE, "Which port does the staging database listen on?")
    assert right in sent
    assert "5432" not in sent


def test_claude_code_loads_the_verdict_tool_up_front(machine: Machine) -> None:
    machine.install(CLAUDE)
    tools = learn(machine, CLAUDE).sent.body["tools"]
    (tool,) = (tool for tool in tools if tool["name"] == "mcp__afterwit__record_response")
    assert not tool.get("defer_loading")
