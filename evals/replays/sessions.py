#!/usr/bin/env python3
"""Play real sessions through a binary's hooks, and score its injections against labelled repeats.

    sessions.py play BINARY EVENTS LOG [--team]     one throwaway store for each user, or with --team one for all
    sessions.py score EVENTS LOG REPEATS [--each]   fails if the result misses its target

No recorded command is run: the hooks are only told about it. A repeat counts as shown `before` if one of
its keys reached that session or subagent, since its last compaction, ahead of the mistake.
"""

from __future__ import annotations

import argparse
import gzip
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HOOKS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PreToolUse": "pre-tool-use",
    "PostToolUse": "post-tool-use",
    "PostToolUseFailure": "post-tool-use",
    "Stop": "stop",
    "SubagentStart": "subagent-start",
    "PreCompact": "compact",
    "SessionEnd": "session-end",
}
LEAST_SHARE, MOST_CHARACTERS = 0.35, 2_000


def read(path: Path) -> list[Json]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.split(b"\n") if line]


class Home:
    """A throwaway home, store and repository."""

    def __init__(self, binary: Path, folder: Path, mode: str) -> None:
        self.binary, self.repo, self.branch = binary, folder / "repo", ""
        self.env = {
            "HOME": str(folder),
            "AFTERWIT_HOME": str(folder / "data"),
            "PATH": "/usr/bin:/bin",
            "GIT_ALLOW_PROTOCOL": "file",
        }
        (folder / "data").mkdir(parents=True)
        (folder / "data/config.toml").write_text(f'[scoring]\nmode = "{mode}"\n')
        subprocess.run(["git", "init", "-q", self.repo], env=self.env, check=True)

    def stage(self, event: Json) -> None:
        """Checks out the event's branch, and creates the file it used so that no memory is marked stale."""
        if event["branch"] not in ("", "HEAD", self.branch):
            self.branch = event["branch"]
            (self.repo / ".git/HEAD").write_text(f"ref: refs/heads/{self.branch}\n")
        name = event.get("input", {}).get("file_path")
        if (
            not name
            or event["failed"]
            or not (path := (self.repo / name).resolve()).is_relative_to(self.repo)
        ):
            return
        if ".git" not in path.parts and not any(parent.is_file() for parent in path.parents):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    def hook(self, name: str, session: str, fields: Json) -> str:
        """What the hook tells the model."""
        payload = {
            "session_id": session,
            "cwd": str(self.repo),
            "hook_event_name": name,
            "transcript_path": str(self.repo.parent / "none.jsonl"),
        } | fields
        done = subprocess.run(
            [self.binary, HOOKS[name], "--host", "claude"],
            input=json.dumps(payload),
            cwd=self.repo,
            env=self.env,
            capture_output=True,
            text=True,
            check=True,
        )
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        refusal = (
            reply.get("permissionDecisionReason", "") if reply.get("permissionDecision") == "deny" else ""
        )
        return f"{refusal}{reply.get('additionalContext', '')}"


def hooks(event: Json, repo: Path) -> Iterator[tuple[str, Json]]:
    """The hooks that Claude Code fires for an event."""
    if event["kind"] in ("prompt", "command"):
        yield "UserPromptSubmit", {"prompt": event["text"]}
    elif event["kind"] == "answer":
        yield "Stop", {"last_assistant_message": event["text"], "stop_hook_active": False}
    elif event["kind"] == "compaction":
        yield "PreCompact", {"trigger": "auto"}
        yield "SessionStart", {"source": "compact"}
    elif "tool" in event and not event["output"].startswith(
        "<tool_use_error>"
    ):  # Invalid input fires no hook.
        given = {
            key: str(repo / value) if key in ("file_path", "path") else value
            for key, value in event["input"].items()
        }
        call = {"tool_name": event["tool"], "tool_input": given, "tool_use_id": event["uuid"]}
        call |= {"agent_id": event["subagent"]} if "subagent" in event else {}
        yield "PreToolUse", call
        if not event["failed"]:
            yield (
                "PostToolUse",
                call | {"tool_response": {"stdout": event["output"], "stderr": "", "interrupted": False}},
            )
        elif event["kind"] == "tool":
            yield "PostToolUseFailure", call | {"error": event["output"], "is_interrupt": False}


def play(binary: Path, events: list[Json], log: Path, team: bool, mode: str) -> None:
    subagents = {event.get("subagent"): event for event in reversed(events)}
    first = {event["session"]: event for event in reversed(events)}
    last = {event["session"]: event for event in events}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, log.open("w") as out:
        homes: dict[str, Home] = {}
        for event in events:
            session, owner = event["session"], "team" if team else event["user"]
            if owner not in homes:
                homes[owner] = Home(binary, Path(folder).resolve() / owner, mode)
            (home := homes[owner]).stage(event)
            start = [("SessionStart", {"source": "startup"})] * (event is first[session])
            if "subagent" in event and event is subagents[event["subagent"]]:
                start.append(("SubagentStart", {"agent_id": event["subagent"]}))
            end = [("SessionEnd", {"reason": "other"})] * (event is last[session])
            for name, fields in [*start, *hooks(event, home.repo), *end]:
                if text := home.hook(name, session, fields):
                    print(json.dumps({"uuid": event["uuid"], "hook": name, "text": text}), file=out)


def outcomes(events: list[Json], log: list[Json], repeats: list[Json]) -> list[str]:
    """For each repeat: its lesson was in the context `before` the deadline, only `after` it, or was `missed`."""
    place = {event["uuid"]: number for number, event in enumerate(events)}
    told: dict[tuple[str, str | None], list[tuple[int, str]]] = defaultdict(list)
    wiped: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for entry in log:
        event = events[number := place[entry["uuid"]]]
        when = number - 1 if entry["hook"].endswith("Start") and event["kind"] != "compaction" else number
        lines = entry["text"].lower().split("\n")  # The parts of a key must lie within two adjacent lines.
        told[event["session"], event.get("subagent")] += [
            (when, " ".join(lines[n : n + 2])) for n in range(len(lines))
        ]
    for number, event in enumerate(events):
        if event["kind"] == "compaction":
            wiped[event["session"], event.get("subagent")].append(number)

    def delivered(repeat: Json, by: int) -> bool:
        later = events[place[repeat["later"]]]
        reader = later["session"], later.get("subagent")
        since = max((number for number in wiped[reader] if number <= by), default=-1)
        return any(
            since <= when <= by and all(part in text for part in key.lower().split(" && "))
            for when, text in told[reader]
            for key in repeat["keys"]
        )

    results = []
    for repeat in repeats:
        if delivered(repeat, place[repeat["deadline"]] - 1):
            results.append("before")
        else:
            results.append("after" if delivered(repeat, place[repeat["later"]]) else "missed")
    return results


def score(events: list[Json], log: list[Json], repeats: list[Json], each: bool) -> bool:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    results = outcomes(events, log, repeats)
    for repeat, result in zip(repeats, results, strict=True):
        for group in (repeat["kind"], "~ same user" if repeat["same_user"] else "~ other user", "~~ all"):
            counts[group][result] += 1
        if each:
            print(repeat["id"], repeat["topic"], result)
    for group, count in sorted(counts.items()):
        shares = (
            f"{result} {count[result]:3} ({count[result] / count.total():4.0%})"
            for result in ("before", "after")
        )
        print(f"{group.strip('~ '):12} {count.total():4}", *shares, sep="   ")
    for cost in ("calls", "turns"):
        covered = sum(
            repeat[cost] for repeat, result in zip(repeats, results, strict=True) if result == "before"
        )
        print(
            f"wasted {cost} with the lesson shown before: {covered:.0f} of {sum(repeat[cost] for repeat in repeats):.0f}"
        )
    session = {event["uuid"]: event["session"] for event in events}
    sizes, by_hook = dict.fromkeys(session.values(), 0), Counter[str]()
    for entry in log:
        sizes[session[entry["uuid"]]] += len(entry["text"])
        by_hook[entry["hook"]] += len(entry["text"])
    turns = sum(event["kind"] in ("prompt", "command") for event in events)
    print(
        f"characters a session: mean {by_hook.total() / len(sizes):.0f}, median {statistics.median(sizes.values()):.0f};",
        f"a turn: {by_hook.total() / turns:.0f}; a session by hook:",
        {hook: n // len(sizes) for hook, n in by_hook.items()},
    )
    asked = sum("<afterwit-verdict>" in entry["text"] for entry in log)
    print(f"prompts with a request for a verdict: {asked} of {turns} ({asked / turns:.0%})")
    return results.count("before") >= LEAST_SHARE * len(results) and by_hook.total() <= MOST_CHARACTERS * len(
        sizes
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["play", "score"])
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--team", action="store_true")
    parser.add_argument("--scoring", default="observe", help="the mode to play in")
    parser.add_argument("--each", action="store_true")
    args = parser.parse_args()
    if args.action == "play":
        play(args.paths[0].resolve(), read(args.paths[1]), args.paths[2], args.team, args.scoring)
    else:
        events, log, repeats = map(read, args.paths)
        if not score(events, log, repeats, args.each):
            sys.exit(f"the target is {LEAST_SHARE:.0%} before, at {MOST_CHARACTERS} characters a session")


if __name__ == "__main__":
    main()
