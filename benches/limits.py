"""What each kind of input costs at one size and at ten times that, under caps on memory and time.

Usage: python3 benches/limits.py target/release/afterwit

Fails if a command fails, or if its processor time grows much faster than its input.
"""

import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MEMORY_BYTES = 1 << 30
PROCESSOR_SECONDS = 120
# Linear work grows ten times, and quadratic work a hundred.
MOST_GROWTH = 25
TURN = '{"type":"user","sessionId":"s","uuid":"u#","message":{"role":"user","content":"Explain zone #"}}\n'
CALL = '{"session_id":"s","tool_name":"Bash","error":"Exit code 1","tool_input":{"command":"@"}}'
RESPONSE = '{"session_id":"s","tool_name":"Other","tool_response":@}'
EDIT = '{"session_id":"s","tool_name":"Edit","tool_input":{"file_path":"@"}}'
PROMPT = '{"session_id":"s","prompt":"Explain @"}'


@dataclass
class Case:
    """The input is `frame` with `count` pieces in place of its `@`, each with its number in place of `#`."""

    name: str
    command: str
    frame: str
    piece: str
    count: int


CASES = [
    Case("usual prompt", "user-prompt-submit", PROMPT, "word# ", 100),
    Case("huge prompt", "user-prompt-submit", PROMPT, "word# ", 500_000),
    Case("prompt of secrets", "user-prompt-submit", PROMPT, "API_KEY=value# ", 100_000),
    Case("prompt of names", "user-prompt-submit", PROMPT, "key=", 500_000),
    Case("prompt of open tags", "user-prompt-submit", PROMPT, "<afterwit-notes><private>", 100_000),
    Case("prompt of URLs", "user-prompt-submit", PROMPT, "a://b:", 300_000),
    Case("prompt of variables", "user-prompt-submit", PROMPT, "KEY=$", 400_000),
    Case("prompt of templates", "user-prompt-submit", PROMPT, "password=...", 100_000),
    Case("prompt of quotes", "user-prompt-submit", PROMPT, "password: '$A ", 100_000),
    Case("prompt of options", "user-prompt-submit", PROMPT, "mysql -p curl -u a ", 100_000),
    Case("prompt of logins", "user-prompt-submit", PROMPT, "(a:b/c", 300_000),
    Case("prompt of cookies", "user-prompt-submit", PROMPT, "Cookie: a=b; ", 100_000),
    Case("prompt of elements", "user-prompt-submit", PROMPT, "<password></", 100_000),
    Case("prompt of sentences", "user-prompt-submit", PROMPT, "password 密码пароль ", 50_000),
    Case("prompt of prefixes", "user-prompt-submit", PROMPT, "sl.eyJhbGciOi_.", 100_000),
    Case("prompt of key blocks", "user-prompt-submit", PROMPT, "-----BEGIN PRIVATE KEY-----", 50_000),
    Case("prompt of manifests", "user-prompt-submit", PROMPT, "\\nkind: Secret\\ndata:\\n a: b#", 50_000),
    Case("half surrogates", "user-prompt-submit", PROMPT, "\\ud83d", 500_000),
    Case("unread nesting", "stop", '{"session_id":"s","a":[@0]}', "[[[[[[]]]]]],", 400_000),
    Case("working directory", "stop", '{"session_id":"s","cwd":"/absent@"}', "/a", 800),
    Case("command", "post-tool-use", CALL, "cat f#.rs && ", 20_000),
    Case("nested command", "post-tool-use", CALL, "$(sh -c '", 20_000),
    Case("error", "post-tool-use", CALL.replace("@", "make").replace("1", "1@"), "\\nError: a#", 300_000),
    Case("response of numbers", "post-tool-use", RESPONSE.replace("@", "[@0]"), "0,", 2_000_000),
    Case("response of rows", "post-tool-use", RESPONSE.replace("@", "[@0]"), '{"a":1},', 800_000),
    Case("response of keys", "post-tool-use", RESPONSE.replace("@", '{@"a":0}'), '"#":0,', 500_000),
    Case("response of text", "post-tool-use", RESPONSE.replace("@", '"@"'), "a line\\n", 800_000),
    Case("edited path", "post-tool-use", EDIT, "a/", 1_000_000),
    Case("one note", "remember --jsonl", '{"text":"@"}', "word# ", 900),
    Case("notes", "remember --jsonl", "@", '{"text":"Zone # has its own tariff","session":"s"}\n', 5_000),
    Case("one note repeated", "remember --jsonl", "@", '{"text":"The same","session":"s#"}\n', 5_000),
    Case("transcript to digest", "digest -", "@", TURN, 20_000),
    Case("transcript to compact", "compact -", "@", TURN, 20_000),
]


def cap() -> None:
    """Each child inherits these limits, and has its own count against them."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))


def measure(binary: Path, case: Case, count: int) -> tuple[float, float, float]:
    """Megabytes of input, milliseconds of processor time, and peak megabytes, in an empty store."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, tempfile.TemporaryFile() as source:
        before, after = case.frame.split("@")
        source.write(before.encode())
        source.writelines(case.piece.replace("#", str(number)).encode() for number in range(count))
        source.write(after.encode())
        size = source.tell()
        source.seek(0)
        child = subprocess.Popen(
            [binary, *case.command.split()],
            cwd=home,
            env={"HOME": home, "AFTERWIT_HOME": f"{home}/data", "TMPDIR": home},
            stdin=source,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{case.name}: ended with {os.waitstatus_to_exitcode(status)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return size / 1e6, (usage.ru_utime + usage.ru_stime) * 1e3, peak / 1e6


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    print(f"{'':22}{'input MB':>18}{'processor ms':>18}{'peak MB':>18}{'growth':>8}")
    cap()
    steep = []
    for case in CASES:
        small, large = (measure(binary, case, case.count * times) for times in (1, 10))
        growth = large[1] / small[1]
        cells = "".join(f"{a:10.1f}{b:8.1f}" for a, b in zip(small, large, strict=True))
        print(f"{case.name:22}{cells}{growth:8.1f}", flush=True)
        if growth > MOST_GROWTH:
            steep.append(case.name)
    if steep:
        sys.exit(f"faster than linear: {', '.join(steep)}")


if __name__ == "__main__":
    main()
