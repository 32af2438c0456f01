"""Reading a run's folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Key = tuple[str, str]


def shards(folder: Path) -> list[Path]:
    """The folders that hold a journal: those of a merged run, or else the run's own."""
    return sorted(folder.glob("shards/*")) or [folder]


def records(path: Path) -> Iterator[Any]:
    """The whole lines of a journal: a kill may have cut the last one short."""
    with path.open("rb") as lines:
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def checks(folder: Path) -> Iterator[tuple[Key, Record]]:
    """Every check in a run's journal, with its case's name and its algorithm."""
    for shard in shards(folder):
        for case in records(shard / "results.jsonl"):
            for check in case["checks"]:
                yield (case["name"], check["algo"]), check
