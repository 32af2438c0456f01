"""Reading a run's folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Key = tuple[str, str]


def checks(folder: Path) -> Iterator[tuple[Key, Record]]:
    """Every check in a run's journal, with its case's name and its algorithm."""
    with (folder / "results.jsonl").open() as journal:
        for line in journal:
            case = json.loads(line)
            for check in case["checks"]:
                yield (case["name"], check["algo"]), check
