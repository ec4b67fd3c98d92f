#!/usr/bin/env python3
"""Play a judged stretch of real coding sessions through afterwit's hooks, and grade what they inject.

The grades are model-labelled, and come with the data. The product runs with a throwaway home and a cleared
environment.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Labels = dict[tuple[int, str], int]

EVENTS = {"user-prompt-submit": "UserPromptSubmit", "post-tool-use": "PostToolUse", "stop": "Stop"}
GRADES = {2: "useful", 1: "on topic", 0: "noise", -1: "misleading", None: "unjudged"}
LEAST_USEFUL, MOST_NOISE, LEAST_REACH, MOST_CHARACTERS = 0.35, 0.2, 20, 60
NOTES = re.compile(r"<afterwit-notes>.*?</afterwit-notes>", re.DOTALL)
NOTE = re.compile(r"^\[([0-9a-z]{6,})\].*$", re.MULTILINE)


def jsonl(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


class Product:
    """The binary, in an empty home and a new git repository."""

    def __init__(self, binary: Path, home: Path) -> None:
        self.binary, self.cwd = binary, home / "app"
        self.env = {
            "HOME": str(home),
            "AFTERWIT_HOME": str(home / "data"),
            "PATH": "/usr/bin:/bin",
            "GIT_ALLOW_PROTOCOL": "file",
        }
        self.cwd.mkdir()
        (home / "data").mkdir()
        (home / "data/config.toml").write_text('[scoring]\nmode = "ask"\n')  # No stop is held.
        subprocess.run(["git", "init"], cwd=self.cwd, env=self.env, check=True, capture_output=True)

    def switch(self, branch: str) -> None:
        head = "1" * 40 if branch == "HEAD" else f"ref: refs/heads/{branch}"
        (self.cwd / ".git" / "HEAD").write_text(f"{head}\n", encoding="utf-8")

    def run(self, *args: str, stdin: Row | None = None) -> str:
        text = "" if stdin is None else json.dumps(stdin)
        done = subprocess.run(
            [str(self.binary), *args],
            input=text,
            cwd=self.cwd,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if done.returncode:
            sys.exit(f"`{args[0]}` exited {done.returncode}: {done.stderr.strip()[:200]}")
        return done.stdout

    def hook(self, command: str, session: str, **fields: Any) -> str:
        """What the hook tells the model."""
        common = {
            "session_id": session,
            "cwd": str(self.cwd),
            "transcript_path": str(self.cwd / "none.jsonl"),
        }
        out = self.run(command, stdin=common | {"hook_event_name": EVENTS[command]} | fields)
        return str(json.loads(out or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def finish(self, turn: Row) -> str | None:
        """Plays a turn's calls and its answer, and returns the id of the memory that it made."""
        session = turn["session"]
        for tool, paths in (("Read", turn["files"]["read"]), ("Edit", turn["files"]["edited"])):
            for n, path in enumerate(paths):
                call = {"tool_input": {"file_path": str(self.cwd / path)}, "tool_response": {}}
                self.hook(
                    "post-tool-use", session, tool_name=tool, tool_use_id=f"{turn['id']}{tool}{n}", **call
                )
        self.hook("stop", session, last_assistant_message=turn["answer"] or "Done.", stop_hook_active=False)
        last = json.loads(self.run("session", "history", session, "--limit", "1", "--json"))
        return last[-1].get("doc_id") if last else None

    def judge(self, session: str, verdict: Row) -> str | None:
        """Sends a verdict, and returns the id of its takeaway. No shown memory shares the outcome."""
        sent: Row = {"session_id": session, "outcome": verdict["outcome"], "related": []}
        if takeaway := verdict.get("key_takeaway"):
            sent["key_takeaway"] = takeaway
        stored = json.loads(self.run("record-response", stdin=sent))["stored"]
        return str(stored[0]) if stored else None


@dataclass
class Seen:
    """What one prompt was given."""

    query: Row
    chars: int
    note_chars: int
    lines: dict[str, str] = field(
        default_factory=dict
    )  # By "e<id>" for an exchange, "t<id>" for its takeaway.


def with_branches(rows: list[Row], path: Path) -> list[Row]:
    """Gives each row the branch that its session was on, if the set says."""
    changes: dict[str, list[Row]] = defaultdict(list)
    for change in jsonl(path) if path.exists() else []:
        changes[change["session"]].append(change)

    def branch(row: Row) -> str:
        before = [
            change["branch"] for change in changes[row["session"]] if change["timestamp"] <= row["timestamp"]
        ]
        return str(before[-1] if before else row.get("branch", "main"))

    return [row | {"branch": branch(row)} for row in rows]


def stretch(coding: Path, verdicts: dict[str, Row]) -> list[Row]:
    """The judged turns, and every prompt from the first of them to the last, in time order."""
    turns = [turn for turn in jsonl(coding / "memories.jsonl") if turn["id"] in verdicts]
    queries = [query | {"line": n} for n, query in enumerate(jsonl(coding / "queries.jsonl"), 1)]
    first, last = turns[0], turns[-1]
    start = max(
        query["timestamp"]
        for query in queries
        if query["session"] == first["session"] and query["timestamp"] <= first["timestamp"]
    )
    asked = [query for query in queries if start <= query["timestamp"] <= last["timestamp"]]
    return sorted(asked + turns, key=lambda row: row["timestamp"])


def play(
    product: Product, rows: list[Row], verdicts: dict[str, Row], options: argparse.Namespace
) -> list[Seen]:
    for path in {path for row in rows if "files" in row for paths in row["files"].values() for path in paths}:
        if (target := (product.cwd / path).resolve()).is_relative_to(product.cwd) and not target.exists():
            try:  # A file that is missing would mark its memories as stale.
                target.parent.mkdir(parents=True, exist_ok=True)
                target.touch()
            except OSError:
                pass
    if options.model:
        product.run("model", "install", "--from", str(options.model.resolve()))

    sources: dict[str, str] = {}
    owed: dict[str, Row] = {}
    seen: list[Seen] = []
    for row in rows:
        session, made = row["session"], None
        product.switch(row.get("branch", "main"))
        if "query" in row:
            told = product.hook("user-prompt-submit", session, prompt=row["query"])
            notes = "".join(NOTES.findall(told))
            lines = {sources.get(note[1], f"?{note[1]}"): note[0] for note in NOTE.finditer(notes)}
            seen.append(Seen(row, len(told), len(notes), lines))
            verdict = owed.pop(session, None)
            if options.no_verdicts or "record_response" not in told:
                continue
            if verdict and verdict["outcome"] and (made := product.judge(session, verdict)):
                sources.setdefault(made, f"t{verdict['id']}")
        else:
            owed[session] = verdicts[row["id"]]
            if made := product.finish(row):
                sources.setdefault(made, f"e{row['id']}")
        if made and options.model:
            product.run("gc")  # The real turns were minutes apart, so each memory had its vector in time.
    return seen


def share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}% ({part}/{whole})" if whole else "none"


def interval(part: int, whole: int) -> str:
    """Wilson's, at 95%."""
    centre, spread = part + 1.92, 1.96 * math.sqrt(part * (whole - part) / whole + 0.96)
    return f"{100 * max(centre - spread, 0) / (whole + 3.84):.0f}% to {100 * (centre + spread) / (whole + 3.84):.0f}%"


def report(seen: list[Seen], labels: Labels) -> bool:
    """Whether the targets are met. A pair with no grade counts as noise."""
    injected = [(one.query["line"], memory) for one in seen for memory in one.lines]
    openings = set({one.query["session"]: one.query["line"] for one in reversed(seen)}.values())
    print(f"prompts that got a memory: {share(sum(bool(one.lines) for one in seen), len(seen))}")
    for name, pairs in {
        "memories": injected,
        "  exchanges": [pair for pair in injected if pair[1].startswith("e")],
        "  takeaways": [pair for pair in injected if pair[1].startswith("t")],
        "  at a session's first prompt": [pair for pair in injected if pair[0] in openings],
        "  later": [pair for pair in injected if pair[0] not in openings],
    }.items():
        if counts := Counter(map(labels.get, pairs)):
            shares = (f"{word} {share(counts[grade], len(pairs))}" for grade, word in GRADES.items())
            print(f"{name}: {', '.join(shares)}")
    if injected:
        print(
            f"useful, 95% interval: {interval(sum(labels.get(pair) == 2 for pair in injected), len(injected))}"
        )

    useful: dict[int, set[str]] = defaultdict(set)
    for (line, memory), grade in labels.items():
        if grade == 2:
            useful[line].add(memory)
    context: dict[str, set[str]] = defaultdict(set)
    now = held = 0
    for one in seen:
        context[one.query["session"]] |= one.lines.keys()
        now += bool(useful[one.query["line"]] & one.lines.keys())
        held += bool(useful[one.query["line"]] & context[one.query["session"]])
    available = sum(bool(useful[one.query["line"]]) for one in seen)
    print(f"prompts with a useful memory available: {share(available, len(seen))}")
    print(
        f"  got one with that prompt: {share(now, available)}; then or earlier in the session: {share(held, available)}"
    )
    total_chars, note_chars = sum(one.chars for one in seen), sum(one.note_chars for one in seen)
    print(
        f"characters a prompt, mean: {total_chars / len(seen):.0f}, of which notes {note_chars / len(seen):.0f}"
    )
    grades = Counter(map(labels.get, injected))
    return (
        grades[2] >= LEAST_USEFUL * len(injected)
        and len(injected) - grades[2] - grades[1] <= MOST_NOISE * len(injected)
        and now >= LEAST_REACH
        and note_chars <= MOST_CHARACTERS * len(seen)
    )


def write(path: Path, seen: list[Seen], labels: Labels, only_unjudged: bool) -> None:
    with path.open("w", encoding="utf-8") as out:
        for one in seen:
            for memory, shown in one.lines.items():
                grade = labels.get((one.query["line"], memory))
                if grade is None or not only_unjudged:
                    row = {"query": one.query["line"], "memory": memory, "grade": grade}
                    out.write(json.dumps(row | {"prompt": one.query["query"], "shown": shown}) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("coding", type=Path, help="the folder with memories.jsonl and queries.jsonl")
    parser.add_argument(
        "judged", type=Path, help="the folder with verdicts.jsonl, labels.jsonl and branches.jsonl"
    )
    parser.add_argument("model", type=Path, nargs="?", help="a folder for `afterwit model install --from`")
    parser.add_argument(
        "--no-verdicts", action="store_true", help="send no verdicts, so that there are no takeaways"
    )
    parser.add_argument("--unjudged", type=Path, default=Path("unjudged.jsonl"), help="default: %(default)s")
    parser.add_argument("--injections", type=Path, help="write every injection here, with its grade")
    options = parser.parse_args()

    verdicts = {verdict["id"]: verdict for verdict in jsonl(options.judged / "verdicts.jsonl")}
    graded = options.judged / "labels.jsonl"
    labels = {
        (row["query"], row["memory"]): row["grade"] for row in (jsonl(graded) if graded.exists() else [])
    }
    with tempfile.TemporaryDirectory(prefix="judged-", ignore_cleanup_errors=True) as home:
        product = Product(options.binary.resolve(), Path(home).resolve())
        rows = with_branches(stretch(options.coding, verdicts), options.judged / "branches.jsonl")
        seen = play(product, rows, verdicts, options)
    is_met = report(seen, labels)
    write(options.unjudged, seen, labels, only_unjudged=True)
    if options.injections:
        write(options.injections, seen, labels, only_unjudged=False)
    if not is_met:
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
