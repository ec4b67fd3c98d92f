"""A throwaway home directory with the hosts, afterwit and a project in it."""

import contextlib
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rig.apis import Json
from rig.hosts import CODEX, HOSTS, Host
from rig.model import Model
from rig.terminal import PATIENCE, Terminal


class Machine:
    def __init__(self, folder: Path, binary: Path) -> None:
        self.folder, self.binary = folder, binary
        self.home, self.data = folder / "home", folder / "data"
        self.project = self.home / "project"
        self.project.mkdir(parents=True)
        (folder / "tmp").mkdir()
        self.model = Model(folder / "requests.jsonl")
        self.launches = 0
        self.env = {
            "HOME": str(self.home),
            "AFTERWIT_HOME": str(self.data),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "GIT_ALLOW_PROTOCOL": "file",
        }
        for host in HOSTS:
            self.env |= host.environment(self.model.url)
            for name, content in host.files(self.model.url, self.project).items():
                self.write(name, content)

    def write(self, name: str, content: str | Json) -> Path:
        """Writes a file under the home directory."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return path

    def run(self, *argv: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            argv,
            env=self.env,
            cwd=self.project,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self._log(argv[0]).write_text(done.stdout + done.stderr)
        assert done.returncode == 0 or not check, done
        return done

    def afterwit(self, *args: str) -> Any:
        """What a command prints with `--json`."""
        return json.loads(self.run(self.binary, *args, "--json").stdout)

    def hook(self, command: str, payload: Json) -> None:
        """Plays an event of a session that no host is running."""
        self.run(self.binary, command, stdin=json.dumps(payload))

    def install(self, host: Host, *flags: str) -> None:
        """All that a person does: `afterwit install`, and the host's own trust step."""
        self.afterwit("install", "--host", host.name, *flags)
        if host is CODEX:
            config = Path(self.env.get("CODEX_HOME", self.home / ".codex")) / "config.toml"

            def trusted() -> list[str]:
                return re.findall("trusted_hash.*", config.read_text())

            before = trusted()
            with self._launch(host) as terminal:
                terminal.wait_for("Trust all")
                terminal.press(
                    "2", lambda: terminal.shows("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} 2.")
                )
                terminal.press("\r", lambda: trusted() != before)

    def ask(self, host: Host, prompt: str, *flags: str, resume: bool = False) -> str:
        """Runs one turn with no interface, and returns the answer that the host prints."""
        return self.run(host.executable, *host.print_args(prompt, resume), *flags).stdout.strip()

    def converse(self, host: Host, prompts: list[str], *flags: str) -> None:
        """Runs several turns in one Claude Code process, each once the one before has its result."""
        argv = [
            str(host.executable),
            "-p",
            "--verbose",
            "--input-format=stream-json",
            "--output-format=stream-json",
        ]
        pipe = subprocess.PIPE
        with (
            self._log(host.name).open("w") as log,
            subprocess.Popen(
                ["timeout", str(PATIENCE), *argv, *flags],
                env=self.env,
                cwd=self.project,
                stdin=pipe,
                stdout=pipe,
                stderr=log,
                text=True,
            ) as process,
        ):
            assert process.stdin and process.stdout
            for prompt in prompts:
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=process.stdin, flush=True)
                for line in process.stdout:
                    log.write(line)
                    if json.loads(line).get("type") == "result":
                        break
            process.stdin.close()
            log.writelines(process.stdout)
        assert process.returncode == 0, f"see {log.name}"

    @contextlib.contextmanager
    def terminal(self, host: Host, *flags: str, ready: str = "") -> Iterator[Terminal]:
        """An interactive session, left as a person leaves it."""
        with self._launch(host, *flags) as terminal:
            terminal.wait_for(ready or host.ready)
            yield terminal
            terminal.submit("/exit", terminal.has_exited)

    def _launch(self, host: Host, *flags: str) -> contextlib.closing[Terminal]:
        argv = [str(host.executable), *host.terminal_args, *flags]
        return contextlib.closing(Terminal(argv, self.env, self.project, self._log(host.name)))

    def _log(self, program: str | Path) -> Path:
        self.launches += 1
        return self.folder / f"{self.launches:03}-{Path(program).name}.log"
