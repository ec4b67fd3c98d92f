"""Writes .cargo/hot-code.ld, which has the linker put the functions that hooks run next to each other.

    python3 benches/hot_code.py

Hooks run about a seventh of the binary's code. Strewn among the rest, it costs a tool call some fifty more page
faults, which is a fifth of its time. So this builds the static binary with its symbols, plays the benchmark
under valgrind, and lists the functions that ran. A list that has grown stale only saves less: run this before a
release, and after a change of compiler. It needs Linux, valgrind and nm.
"""

import argparse
import bisect
import json
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The most frequent first, so that each touches a short start of the list.
HOOKS = ["post-tool-use", "stop", "user-prompt-submit", "session-start", "session-end"]
RUST = ("_R", "_ZN")
# The parts of a name that change from one build to the next: crates' hashes, offsets, and the linker's suffixes.
UNSTABLE = re.compile(r"(?<=Cs)[0-9a-zA-Z]{8,11}_|(?<=B)[0-9a-zA-Z]{1,2}_|17h[0-9a-f]{16}E|\.(llvm\.)?\d+$")
# A shorter start might match the wrong code after a small change.
LEAST_CHARS = 48

WRAPPER = """#!/bin/sh
case "$1" in
    {hooks})
        # With settings and without, since their parser is large.
        rm -f "$AFTERWIT_HOME/config.toml"
        [ $(($$ % 4)) = 0 ] && echo 'display.receipt = true' > "$AFTERWIT_HOME/config.toml"
        exec valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --separate-recs=1 \\
            --callgrind-out-file="{folder}/$1.%p" {binary} "$@"
esac
exec {binary} "$@"
"""


def build() -> Path:
    command = (
        "cargo rustc --release --locked --config .cargo/static.toml --bin afterwit --message-format json"
    )
    output = subprocess.check_output([*command.split(), "--", "-C", "strip=none"], cwd=ROOT, text=True)
    messages = [json.loads(line) for line in output.splitlines()]
    return Path([message["executable"] for message in messages if message.get("executable")][-1])


def functions_run(binary: Path) -> list[str]:
    """In the order of HOOKS."""
    with tempfile.TemporaryDirectory() as folder:
        wrapper = Path(folder, "afterwit")
        wrapper.write_text(WRAPPER.format(hooks="|".join(HOOKS), folder=folder, binary=binary))
        wrapper.chmod(0o700)
        benchmark = f"cargo test --locked --bench hooks -- 5000 --turns 20 --short --binary {wrapper}"
        subprocess.run(benchmark.split(), cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        names: list[str] = []
        for hook in HOOKS:
            traces = "".join(trace.read_text() for trace in Path(folder).glob(f"{hook}.*"))
            names += sorted(set(re.findall(r"^fn=(\w\S+)$", traces, re.MULTILINE)))
        return names


def stable(name: str) -> str:
    return UNSTABLE.sub("*", name)


def shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (left, right) in pairs if left != right), min(len(one), len(other)))


def patterns(hot: list[str], every: list[str]) -> list[str]:
    """For each function that ran, the shortest start of its name that none of the others has."""
    hot = [stable(name) for name in hot]
    cold = sorted({stable(name) for name in every} - set(hot))
    found: dict[str, None] = {}
    for name in hot:
        at = bisect.bisect(cold, name)
        shared = [shared_start(name, other) for other in cold[max(at - 1, 0) : at + 1]]
        found[name[: max(LEAST_CHARS, *shared) + 1].rstrip("*") + "*"] = None
    return list(found)


def c_objects(hot: list[str]) -> list[str]:
    """The C library has one section for each file, and none for each function."""
    library = subprocess.check_output(["cc", "-print-file-name=libc.a"], text=True).strip()
    symbols = subprocess.check_output(
        ["nm", "--quiet", "--print-file-name", "--defined-only", library], text=True
    )
    owners = {name: owner for owner, name in re.findall(r":(\S+\.o):\w+ [TtiW] (\S+)", symbols)}
    return list(dict.fromkeys(owners[name] for name in hot if name in owners))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary", type=Path, help="a static build with symbols, to use instead of a new one"
    )
    binary = (parser.parse_args().binary or build()).resolve()
    every = subprocess.check_output(["nm", "--just-symbols", binary], text=True).split()
    hot = functions_run(binary)
    lines = ["*crt1.o(.text)", *(f"*libc.a:{name}(.text*)" for name in c_objects(hot))]
    lines += [
        f"*(.text*.{name})" for name in patterns([name for name in hot if name.startswith(RUST)], every)
    ]
    script = [
        "/* Written by benches/hot_code.py. */",
        "SECTIONS { .text.hooks : {",
        *lines,
        "} } INSERT BEFORE .text;",
    ]
    (ROOT / ".cargo/hot-code.ld").write_text("\n".join(script) + "\n")
    print(f"{len(lines)} patterns")


if __name__ == "__main__":
    main()
