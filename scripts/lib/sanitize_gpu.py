"""Runs the ctest entries labelled `gpu` under compute-sanitizer's memcheck and racecheck.

usage: sanitize_gpu.py <build folder> <regular expression for the entries' names>
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

TOOLS = {
    # Some tests make CUDA calls fail on purpose, and the library checks every status itself.
    "memcheck": ["--report-api-errors", "no"],
    "racecheck": [],
}


def passes(entry: dict[str, Any], tool: str) -> bool:
    properties = {item["name"]: item["value"] for item in entry["properties"]}
    variables = dict(item.split("=", 1) for item in properties.get("ENVIRONMENT", []) if item)
    command = [word.replace(".json", f".{tool}.json") for word in entry["command"]]
    print(f"==> {tool}: {entry['name']}", flush=True)
    done = subprocess.run(
        ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *TOOLS[tool], *command],
        cwd=properties["WORKING_DIRECTORY"],
        env={**os.environ, **variables},
        check=False,
    )
    return done.returncode == 0


def main(build: Path, only: str) -> int:
    listing = ["ctest", "--show-only=json-v1", "-L", "^gpu$", "-R", only]
    entries = json.loads(subprocess.check_output(listing, cwd=build))["tests"]
    if not entries:
        sys.exit(f"No entry with the label gpu matches {only}")
    failed = [f"{e['name']} ({tool})" for tool in TOOLS for e in entries if not passes(e, tool)]
    if failed:
        sys.exit(f"Failed under compute-sanitizer: {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
