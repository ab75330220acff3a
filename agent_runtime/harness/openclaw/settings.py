"""Pure functions that build OpenClaw's configuration, environment and shell."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from agent_runtime.harness import HarnessSetup, models
from agent_runtime.protocol import SANDBOX_TOKEN_VARIABLE, AgentConfig
from agent_runtime.shell import EXPENDABLE

PORT = 18789
PROVIDER = "mothership"
TOOLS = ["exec", "read", "write", "edit"]
MAX_INSTRUCTION_CHARS = 1_000_000
OFF = {"enabled": False}

# OpenClaw picks thinking settings from a list of ids, and sends newer models `disabled` or a
# budget, which they refuse. It is told that they are like this one, for which it sends neither.
ADAPTIVE_ONLY_MODEL = "claude-opus-5-5"

# Within the folder that OpenClaw is given.
CONFIG_FILE = "openclaw.json"
SHELL_FILE = "bin/bash"
INSTRUCTIONS_FILE = "agent/AGENTS.md"  # Its SOUL.md would be presented as a matter of tone.


def configuration(setup: HarnessSetup, folder: Path, password: str) -> dict[str, object]:
    config = setup.config
    return {
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": PORT,
            "auth": {"mode": "token", "token": password},
            "controlUi": OFF,
            "reload": {"mode": "off"},
        },
        "models": {
            "mode": "replace",
            "providers": {PROVIDER: _provider(config, setup.gateway_url)},
            "catalogRefresh": OFF,
        },
        "agents": {"defaults": _agent(config, folder, setup.shell.directory)},
        "tools": {
            "allow": TOOLS,
            "toolSearch": False,
            "exec": {"mode": "full", "timeoutSeconds": config.run_seconds, "notifyOnExit": False},
        },
        # With no sender allowed to give them, directives such as /model stay in the text.
        "commands": {"text": False, "restart": False, "allowFrom": {"*": []}},
        "session": {"reset": {"mode": "none"}},
        "logging": {"level": "warn", "consoleLevel": "warn", "file": str(folder / "log")},
        "memory": {"search": OFF},
        # Its review of finished work would call the model after the run.
        "skills": {"workshop": {"autonomous": {"mode": "off"}}},
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
        **dict.fromkeys(("browser", "cron", "plugins", "telemetry"), OFF),
    }


def _provider(config: AgentConfig, gateway_url: str) -> dict[str, object]:
    model: dict[str, object] = {
        "id": config.model,
        "name": config.model,
        "reasoning": config.thinking,
        "contextWindow": config.max_context_tokens,
        "maxTokens": config.max_response_tokens,
    }
    if models.binds_its_thinking(config.model):
        model |= {"reasoning": True, "params": {"canonicalModelId": ADAPTIVE_ONLY_MODEL}}
    return {
        "api": "anthropic-messages",
        "baseUrl": f"{gateway_url}/model",
        "apiKey": f"${{{SANDBOX_TOKEN_VARIABLE}}}",
        "models": [model],
    }


def _agent(config: AgentConfig, folder: Path, workspace: Path) -> dict[str, object]:
    return {
        "model": {"primary": f"{PROVIDER}/{config.model}"},
        "thinkingDefault": _thinking_level(config),
        "utilityModel": "",  # No titles or recaps, which it would write after the run.
        "timeoutSeconds": config.run_seconds,
        "cwd": str(workspace),
        "workspace": str((folder / INSTRUCTIONS_FILE).parent),
        "skipBootstrap": True,
        "bootstrapMaxChars": MAX_INSTRUCTION_CHARS,
        "bootstrapTotalMaxChars": MAX_INSTRUCTION_CHARS,
        "skills": [],  # Not those that it comes with. The instructions list the agent's.
        "heartbeat": {"every": "0m"},
        "startupContext": OFF,
        "compaction": {"memoryFlush": OFF},
    }


def _thinking_level(config: AgentConfig) -> str:
    if config.thinking:
        return "adaptive"
    return "low" if models.binds_its_thinking(config.model) else "off"


def variables(config: AgentConfig, folder: Path) -> dict[str, str]:
    return {
        "OPENCLAW_CONFIG_PATH": str(folder / CONFIG_FILE),
        "OPENCLAW_STATE_DIR": str(folder / "state"),
        "OPENCLAW_NO_RESPAWN": "1",
        "OPENCLAW_SKIP_CHANNELS": "1",
        "OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
        "OPENCLAW_BASH_MAX_OUTPUT_CHARS": str(config.max_output_bytes),
        "SHELL": str(folder / SHELL_FILE),
    }


def shell_script(environment: Mapping[str, str], seconds: int) -> str:
    """Build a shell that gives commands the same environment and time as the native harness.

    OpenClaw reorders PATH, drops pip's variables, and lets the model lift its own time limit.
    """
    restored = {**environment, "OPENCLAW_PREPEND_PATH": environment["PATH"]}
    variables = shlex.join(f"{name}={value}" for name, value in restored.items())
    limit = f"timeout --verbose --kill-after=1 {seconds}"
    return f'#!/bin/sh\n{EXPENDABLE}\nexec /usr/bin/env {variables} {limit} bash "$@"\n'
