"""Runs libraries/record.py in its own environment. As a program, it rewrites the recordings."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PYTHON = Path(sys.prefix) / "tracing" / "bin" / "python"
RECORDINGS = HERE / "recordings"
SPANS = (
    "otel-chat",
    "otel-responses",
    "pydantic-ai",
    "openinference-chat",
    "openinference-responses",
    "langsmith-langchain",
    "langsmith-openai",
    "langfuse-langchain",
    "langfuse-openai",
    "langfuse-api",
)
NAMES = (*SPANS, "openai-chat", "openai-responses", "anthropic")


def record(name, folder):
    """The library gets no settings, and a guard that refuses any address but loopback."""
    environment = {"PYTHONPATH": str(HERE.parent / "support" / "offline")}
    subprocess.run([PYTHON, HERE / "libraries" / "record.py", folder, name], env=environment, check=True)
    return Path(folder, f"{name}.jsonl")


if __name__ == "__main__":
    for each in NAMES:
        record(each, RECORDINGS)
