"""The pinned hosts: how each is pointed at the scripted model, run, and made to call a tool."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from rig.apis import Json

CACHE = Path(os.environ.get("HOST_RIG_CACHE") or Path.home() / ".cache" / "host-rig")
KEY = "dummy-key-for-the-mock-model"


class Host(ABC):
    name: str
    package: str
    version: str
    ready: str
    """What its interface shows once it takes a prompt."""
    terminal_args: tuple[str, ...] = ()
    allow_shell: tuple[str, ...] = ()
    """The flags that let the model run commands in the project."""

    @property
    def executable(self) -> Path:
        return CACHE / self.name / "node_modules" / ".bin" / self.name

    def download(self) -> None:
        manifest = CACHE / self.name / "node_modules" / self.package / "package.json"
        if not manifest.exists() or json.loads(manifest.read_text())["version"] != self.version:
            npm = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(CACHE / self.name)]
            subprocess.run([*npm, f"{self.package}@{self.version}"], check=True)

    @abstractmethod
    def environment(self, url: str) -> dict[str, str]: ...

    @abstractmethod
    def files(self, url: str, project: Path) -> dict[str, str | Json]:
        """Settings that skip the first-run dialogs, and grant no permission."""

    @abstractmethod
    def print_args(self, prompt: str, resume: bool) -> list[str]:
        """The arguments of a run with no interface."""

    @abstractmethod
    def afterwit(self, tool: str, **arguments: object) -> Json:
        """The model's call of one of afterwit's MCP tools."""

    @abstractmethod
    def shell(self, command: str) -> Json: ...


class Claude(Host):
    name, package, version = "claude", "@anthropic-ai/claude-code", "2.1.358"
    ready = "manual mode on"
    # The interactive default, auto mode, needs a check on the server that the scripted model lacks.
    terminal_args = ("--permission-mode", "default")
    allow_shell = ("--allowedTools=Bash",)

    def __init__(self, server: str = "afterwit") -> None:
        self.server = server

    def environment(self, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def files(self, url: str, project: Path) -> dict[str, str | Json]:
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        }
        return {".claude.json": state}

    def print_args(self, prompt: str, resume: bool) -> list[str]:
        return ["-p", prompt, *(["--continue"] if resume else [])]

    def afterwit(self, tool: str, **arguments: object) -> Json:
        return {"name": f"mcp__{self.server}__{tool}", "input": arguments}

    def shell(self, command: str) -> Json:
        return {"name": "Bash", "input": {"command": command}}


class Codex(Host):
    name, package, version = "codex", "@openai/codex", "0.177.3"
    ready = "for shortcuts"
    terminal_args: tuple[str, ...] = ("--no-daemon",)
    allow_shell = ("--sandbox=workspace-write",)

    def environment(self, url: str) -> dict[str, str]:
        return {"MOCK_API_KEY": KEY}

    def files(self, url: str, project: Path) -> dict[str, str | Json]:
        config = (
            'model_provider = "mock"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nenv_key = "MOCK_API_KEY"\n'
            'wire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
            f'[projects."{project}"]\ntrust_level = "trusted"\n'
        )
        return {".codex/config.toml": config}

    def print_args(self, prompt: str, resume: bool) -> list[str]:
        return ["exec", "--skip-git-repo-check", *(["resume", "--last"] if resume else []), prompt]

    def afterwit(self, tool: str, **arguments: object) -> Json:
        return self._script(f"mcp__afterwit__{tool}", arguments)

    def shell(self, command: str) -> Json:
        return self._script("exec_command", {"cmd": command})

    def _script(self, tool: str, arguments: Json) -> Json:
        """Its default model calls every tool from JavaScript."""
        return {
            "name": "exec",
            "namespace": "functions",
            "input": f"text(await tools.{tool}({json.dumps(arguments)}))",
        }


class Gemini(Host):
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"
    ready = "Type your message"
    allow_shell = ("--allowed-tools=run_shell_command",)

    def environment(self, url: str) -> dict[str, str]:
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}

    def files(self, url: str, project: Path) -> dict[str, str | Json]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "model": {"name": "gemini-2.5-pro"},  # a fixed model skips the routing request
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        return {
            ".gemini/settings.json": settings,
            ".gemini/trustedFolders.json": {str(project): "TRUST_FOLDER"},
        }

    def print_args(self, prompt: str, resume: bool) -> list[str]:
        return ["-p", prompt, *(["--resume", "latest"] if resume else [])]

    def afterwit(self, tool: str, **arguments: object) -> Json:
        return {"name": f"mcp_afterwit_{tool}", "input": arguments}

    def shell(self, command: str) -> Json:
        return {"name": "run_shell_command", "input": {"command": command}}


class Copilot(Host):
    name, package, version = "copilot", "@github/copilot", "1.0.102"
    ready = "Manual Approval"
    allow_shell = ("--allow-tool=shell",)

    def environment(self, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def files(self, url: str, project: Path) -> dict[str, str | Json]:
        return {".copilot/config.json": {"trustedFolders": [str(project)]}}

    def print_args(self, prompt: str, resume: bool) -> list[str]:
        return ["--silent", "-p", prompt, *(["--continue"] if resume else [])]

    def afterwit(self, tool: str, **arguments: object) -> Json:
        return {"name": f"afterwit-{tool}", "input": arguments}

    def shell(self, command: str) -> Json:
        return {"name": "bash", "input": {"command": command, "description": command}}


class OpenCode(Host):
    # The package `opencode-ai` would run this binary as it is installed.
    name, package, version = "opencode", "opencode-linux-x64", "1.19.5"
    ready = "Ask anything"

    @property
    def executable(self) -> Path:
        return CACHE / self.name / "node_modules" / self.package / "bin" / self.name

    def environment(self, url: str) -> dict[str, str]:
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in switches} | {"npm_config_offline": "true"}

    def files(self, url: str, project: Path) -> dict[str, str | Json]:
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"mock": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        settings = {"model": "mock/mock", "enabled_providers": ["mock"], "provider": {"mock": provider}}
        return {".config/opencode/opencode.json": settings | {"share": "disabled"}}

    def print_args(self, prompt: str, resume: bool) -> list[str]:
        return ["run", *(["--continue"] if resume else []), prompt]

    def afterwit(self, tool: str, **arguments: object) -> Json:
        return {"name": f"afterwit_{tool}", "input": arguments}

    def shell(self, command: str) -> Json:
        return {"name": "bash", "input": {"command": command, "description": command}}


CLAUDE, CODEX, GEMINI, COPILOT, OPENCODE = HOSTS = Claude(), Codex(), Gemini(), Copilot(), OpenCode()
