#!/usr/bin/env python3
"""Give afterwit a project's past and then a bug report, and see whether it shows what had been decided.

The product and git run with a throwaway home and a cleared environment. The data is third-party text: it is
only parsed, stored and matched.
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Chat = list[dict[str, str]]

DAY = 86_400
CHAT_DAYS = 45
LATER_DECOYS = 2  # Played after a task's chats, so that these are not simply the last session.
ROUTINE_FILES = 20
ROUTINE_PROMPT = "Tidy the imports and fix the typos in this module."
NOTES = re.compile(r"<afterwit-notes>.*?</afterwit-notes>", re.DOTALL)
PLAIN = str.maketrans("\u2013\u2014\u2018\u2019\u2039", "--''<", "`")


def jsonl(path: Path) -> list[Row]:
    raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in raw.decode().split("\n") if line]


def matches(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, " ".join(text.translate(PLAIN).split()), re.IGNORECASE))


def is_decided(task: Row, text: str) -> bool:
    return all(matches(pattern, text) for pattern in task["decided"])


def is_misled(task: Row, text: str) -> bool:
    return any(matches(pattern, text) for pattern in task["rejected"]) and not is_decided(task, text)


def texts(row: Row) -> list[str]:
    """Every message of a task's history, or of a decoy."""
    chats = row.get("chats", [row.get("chat", [])])
    commits = [row] if "message" in row else row.get("commits", [])
    return [turn["text"] for chat in chats for turn in chat] + [commit["message"] for commit in commits]


def runs(lines: Iterable[str], sizes: Iterable[int] = (5,)) -> set[tuple[str, ...]]:
    split = [re.findall(r"\w+", line.lower()) for line in lines]
    return {tuple(words[at : at + n]) for n in sizes for words in split for at in range(len(words) - n + 1)}


class Decoys:
    """Knows a decoy by five of its words in a row, or by the whole of a message of three or four."""

    def __init__(self, rows: list[Row]) -> None:
        self.chats: list[Chat] = [row["chat"] for row in rows if "chat" in row]
        self.commits = [row for row in rows if "message" in row]
        whole = (tuple(re.findall(r"\w+", commit["message"].lower())) for commit in self.commits)
        self.marks = runs(text for row in rows for text in texts(row))
        self.marks |= {words for words in whole if len(words) in (3, 4)}

    def are_in(self, text: str, task: Row) -> bool:
        own = runs([task["report"], *texts(task)], (3, 4, 5))
        return bool((runs([text], (3, 4, 5)) - own) & self.marks)


@dataclass
class Told:
    """The notes of one session: at its start, with the prompt, and around the Read and the Edit."""

    start: str
    prompt: str
    tools: str


class Product:
    """The binary, in an empty home and a new git repository."""

    def __init__(self, binary: Path, root: Path) -> None:
        self.binary, self.home, self.saved = binary, root / "home", root / "saved"
        self.cwd = self.home / "app"
        self.env = {
            "HOME": str(self.home),
            "AFTERWIT_HOME": str(self.home / "data"),
            "PATH": "/usr/bin:/bin",
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_NOSYSTEM": "1",
            "CLAUDE_CODE_SESSION_ATTENDED": "0",  # No stop is held.
        }
        self.failures: Counter[str] = Counter()
        self.count = 0
        self.pipe = os.pipe()  # Background work inherits one end, so the other says when it is over.
        self.cwd.mkdir(parents=True)
        self.git("init", "--initial-branch=main", "--template=")

    def git(self, *args: str, stdin: bytes = b"") -> None:
        subprocess.run(
            ["git", *args], input=stdin, cwd=self.cwd, env=self.env, capture_output=True, check=True
        )

    def run(self, *args: str, stdin: str = "") -> str:
        """What the command prints. A failure is counted, and prints nothing."""
        try:
            done = subprocess.run(
                [str(self.binary), *args],
                input=stdin.encode(),
                cwd=self.cwd,
                env=self.env,
                capture_output=True,
                pass_fds=self.pipe[1:],
                timeout=30,
                check=True,
            )
        except subprocess.SubprocessError:
            self.failures[" ".join(args)] += 1
            return ""
        return done.stdout.decode(errors="replace")

    def hook(self, command: str, session: str, **fields: Any) -> str:
        """The notes that the hook gives the model."""
        event = command.title().replace("-", "")
        payload = {"session_id": session, "cwd": str(self.cwd), "hook_event_name": event} | fields
        payload["transcript_path"] = str(self.home / "none.jsonl")
        out = self.run(command, "--host", "claude", stdin=json.dumps(payload))
        told = json.loads(out or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        return "".join(NOTES.findall(told))

    def settle(self) -> None:
        os.close(self.pipe[1])
        select.select(self.pipe[:1], [], [], 10)
        os.close(self.pipe[0])
        self.pipe = os.pipe()

    def save(self) -> None:
        self.settle()
        shutil.copytree(self.home, self.saved, symlinks=True)

    def restore(self) -> None:
        self.settle()
        shutil.rmtree(self.home)
        shutil.copytree(self.saved, self.home, symlinks=True)

    def new_id(self) -> str:
        self.count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, str(self.count)))

    def place(self, paths: Iterable[str]) -> None:
        """A file that is missing would mark its memories as stale."""
        for path in paths:
            if (target := (self.cwd / path).resolve()).is_relative_to(self.cwd) and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text("# placeholder\n", encoding="utf-8")

    def import_chats(self, chats: Iterable[tuple[Chat, float]]) -> None:
        """Writes each chat as a Claude Code transcript that is so many days old, and imports them."""
        folder = self.home / ".claude" / "projects" / "app"
        folder.mkdir(parents=True)
        for chat, days in chats:
            session, parent, lines = self.new_id(), None, []
            for n, turn in enumerate(chat):
                own = self.new_id()
                message: Row = {"role": turn["role"], "content": turn["text"]}
                if turn["role"] == "assistant":
                    message |= {"id": own, "model": "m", "content": [{"type": "text", "text": turn["text"]}]}
                when = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(time.time() - days * DAY + 30 * n))
                record = {"type": turn["role"], "uuid": own, "parentUuid": parent, "sessionId": session}
                rest = {"cwd": str(self.cwd), "version": "2.1.199", "timestamp": when, "message": message}
                lines.append(json.dumps(record | rest) + "\n")
                parent = own
            (folder / f"{session}.jsonl").write_text("".join(lines), encoding="utf-8")
        self.run("import")
        self.settle()
        shutil.rmtree(folder)

    def play(self, chat: Chat) -> None:
        session = self.new_id()
        for turn, following in zip(chat, [*chat[1:], {"role": "user"}], strict=True):
            if turn["role"] == "user":
                self.hook("user-prompt-submit", session, prompt=turn["text"])
            elif following["role"] == "user":  # A host gives the hook a turn's last message only.
                self.hook("stop", session, last_assistant_message=turn["text"], stop_hook_active=False)
        self.hook("session-end", session, reason="prompt_input_exit")

    def commit(self, commits: list[Row], *, is_first: bool) -> None:
        """Adds the commits to the branch, oldest first. Each changes one line of each of its files."""
        stream = []
        for n, commit in enumerate(sorted(commits, key=lambda commit: -commit["days"])):
            when, message = int(time.time() - commit["days"] * DAY), commit["message"] + "\n"
            body = f"# placeholder\n# {commit['days']} {n}\n"
            stream += [f"commit refs/heads/main\ncommitter Dev <dev@example.com> {when} +0000\n"]
            stream += [f"data {len(message.encode())}\n{message}"]
            stream += [] if n or is_first else ["from refs/heads/main^0\n"]
            stream += [f"M 644 inline {path}\ndata {len(body)}\n{body}" for path in commit["files"]]
        self.git("fast-import", "--quiet", stdin="".join(stream).encode())
        self.git("reset", "--hard", "--quiet")

    def ask(self, prompt: str, file: str) -> Told:
        self.place([file])
        self.settle()
        session, path = self.new_id(), str(self.cwd / file)
        start = self.hook("session-start", session, source="startup")
        self.settle()
        told = Told(start, self.hook("user-prompt-submit", session, prompt=prompt), "")
        edit = {"old_string": "# placeholder", "new_string": "# changed"}
        for tool, given in (("Read", {"file_path": path}), ("Edit", {"file_path": path} | edit)):
            call = {"tool_name": tool, "tool_input": given, "tool_use_id": self.new_id()}
            told.tools += self.hook("pre-tool-use", session, **call)
            told.tools += self.hook("post-tool-use", session, tool_response={}, **call)
        return told


def aged(chats: list[Chat]) -> list[tuple[Chat, float]]:
    """From five days before the tasks' chats to five days after."""
    return [(chat, CHAT_DAYS + 5 - 10 * n / len(chats)) for n, chat in enumerate(chats)]


def add_history(route: str, product: Product, decoys: Decoys, task: Row, recent: list[Row]) -> None:
    chats = task["chats"]
    if route == "imported":
        product.import_chats((chat, CHAT_DAYS + 3 * (len(chats) - 1 - n)) for n, chat in enumerate(chats))
    elif route == "live":
        for chat in chats + decoys.chats[-LATER_DECOYS:]:
            product.play(chat)
    else:
        product.commit(recent + task["commits"], is_first=False)
        product.run("import", "--git")


@dataclass
class Result:
    told: list[tuple[Row, Told]]
    unprepared: list[Told]  # For the same reports, with the decoys alone.
    routine: list[Told]
    failures: Counter[str]


def replay(route: str, binary: Path, decoys: Decoys, tasks: list[Row]) -> Result:
    tasks = [task for task in tasks if task["commits" if route == "commits" else "chats"]]
    oldest = max((commit["days"] for task in tasks for commit in task["commits"]), default=0)
    recent = [commit for commit in decoys.commits if commit["days"] <= oldest]
    with tempfile.TemporaryDirectory(prefix="decisions-", ignore_cleanup_errors=True) as root:
        product = Product(binary, Path(root).resolve())
        if route == "live":
            for chat in decoys.chats[:-LATER_DECOYS]:
                product.play(chat)
        else:
            product.import_chats(aged(decoys.chats))
        if route == "commits":
            product.commit([commit for commit in decoys.commits if commit["days"] > oldest], is_first=True)
        product.save()

        told = []
        for task in tasks:
            product.restore()
            product.place([task["file"]] if task["chats"] else [])
            add_history(route, product, decoys, task, recent)
            told.append((task, product.ask(task["report"], task["file"])))

        product.restore()
        if route == "commits":
            add_history(route, product, decoys, {"chats": [], "commits": []}, recent)
        unprepared = [product.ask(task["report"], task["file"]) for task in tasks]
        changed = Counter(
            path for commit in decoys.commits for path in commit["files"] if path.endswith(".py")
        )
        busiest = changed.most_common(ROUTINE_FILES if route == "commits" else 0)
        routine = [product.ask(ROUTINE_PROMPT, path) for path, _ in busiest]
        product.settle()
    return Result(told, unprepared, routine, product.failures)


def grade(task: Row, told: Told, decoys: Decoys) -> dict[str, bool]:
    everything = told.start + told.prompt + told.tools
    return {
        "decided_by_prompt": is_decided(task, told.start + told.prompt),
        "decided_by_edit": is_decided(task, everything),
        "rejected_only": is_misled(task, everything),
        "decoy": decoys.are_in(told.prompt + told.tools, task),  # A briefing may hold anything.
    }


def report(route: str, result: Result, decoys: Decoys) -> str:
    grades = [grade(task, told, decoys) for task, told in result.told]
    sizes = [len(told.prompt + told.tools) for _, told in result.told] or [0]
    controls = {
        "no_history_shown": [told.prompt + told.tools for told in result.unprepared],
        "routine_shown": [told.tools for told in result.routine],
    }
    fields = [f"{name}={sum(one[name] for one in grades)}/{len(grades)}" for name in next(iter(grades), {})]
    fields += [f"chars_mean={sum(sizes) / len(sizes):.0f}", f"chars_max={max(sizes)}"]
    fields += [f"briefing_max={max((len(told.start) for _, told in result.told), default=0)}"]
    fields += [f"{name}={sum(map(bool, shown))}/{len(shown)}" for name, shown in controls.items()]
    return f"{route}: {' '.join(fields)} failed_commands={result.failures.total()}"


def meets_targets(route: str, result: Result, decoys: Decoys) -> bool:
    counts = Counter(
        name for task, told in result.told for name, holds in grade(task, told, decoys).items() if holds
    )
    return (
        counts["decided_by_edit"] >= (13 if route == "commits" else 14)
        and counts["rejected_only"] <= 1
        and sum(bool(told.tools) for told in result.routine) <= 1
        and not (counts["decoy"] or result.failures)
    )


def main() -> None:
    routes = ["imported", "live", "commits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path, help="the folder with tasks.jsonl and decoys.jsonl.gz")
    parser.add_argument("--route", choices=routes, action="append", help="default: all three")
    parser.add_argument(
        "--injections", type=Path, help="write what each task was shown here, with its grades"
    )
    options = parser.parse_args()

    binary, routes = options.binary.resolve(strict=True), options.route or routes
    tasks, decoys = jsonl(options.folder / "tasks.jsonl"), Decoys(jsonl(options.folder / "decoys.jsonl.gz"))
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda route: replay(route, binary, decoys, tasks), routes))
    lines = []
    for route, result in zip(routes, results, strict=True):
        print(report(route, result, decoys))
        for command, count in result.failures.items():
            print(f"{route}: `afterwit {command}` failed {count} times", file=sys.stderr)
        for task, told in result.told:
            row = {"route": route, "id": task["id"]} | grade(task, told, decoys) | vars(told)
            lines.append(json.dumps(row) + "\n")
    if options.injections:
        options.injections.write_text("".join(lines), encoding="utf-8")
    if not all(meets_targets(route, result, decoys) for route, result in zip(routes, results, strict=True)):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()
