"""Usage: reference.py RESULTS [WORD...]

Downloads the models whose names contain one of the words, or all, and records what the reference implementation gives.

A topic is three files in this folder:
  TOPIC.json  rows of {"name", "task", "cases": [{...}, ...]}, and optionally "tolerance" and "files" (more patterns)
  TOPIC.py    for each task, a function of that name from (folder, cases) to a list with each case's result
  TOPIC.lua   for each task, {open = function(source), run = function(task, case)}, which gives the same
A result is any JSON. Numbers must agree within the tolerance, and all else exactly; glnn's tables may have more keys.
"""

import hashlib
import importlib
import json
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

HERE = Path(__file__).parent
FILES = ["*.json", "*.txt", "model*.safetensors", "*_Dense/model.safetensors"]


def record(topic, row, results):
    """Gives the path of a row's results, which are made again only if the row or its topic's script has changed."""
    recipe = json.dumps(row).encode() + (HERE / f"{topic}.py").read_bytes()
    path = results / f"{row['name'].replace('/', '--')}-{hashlib.sha256(recipe).hexdigest()[:12]}.json"
    if not path.exists():
        print("recording", row["name"], flush=True)
        patterns = FILES + row.get("files", [])
        folder = snapshot_download(row["name"], allow_patterns=patterns, ignore_patterns=["openvino/*"])
        expected = getattr(importlib.import_module(topic), row["task"])(folder, row["cases"])
        path.write_text(json.dumps({**row, "topic": topic, "folder": folder, "expected": expected}))
    return str(path)


def main(results, *words):
    results = Path(results)
    results.mkdir(parents=True, exist_ok=True)
    chosen = [
        record(table.stem, row, results)
        for table in sorted(HERE.glob("*.json"))
        for row in json.loads(table.read_text(encoding="utf-8"))
        if not words or any(word in row["name"] for word in words)
    ]
    if not chosen:
        sys.exit(f"no model's name contains any of: {' '.join(words)}")
    (results / "chosen.json").write_text(json.dumps(chosen))


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main(*sys.argv[1:])
