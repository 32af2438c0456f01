#!/usr/bin/env python3
"""Times a run of any spec, and its floor: the same cuDNN executions on one stream, unchecked.

usage: benchmark.py CONVSPEC OUT [--passes exact both] -- SPEC [ARGUMENT OF `run`]...

The floor run times one execution of each check with events. A checked run executes some checks
several times, so its floor counts each time as often as the journal says. Finished runs in OUT are
used again.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from journal import Key, checks


def run(convspec: str, folder: Path, arguments: list[str]) -> float:
    """The wall time of one run, with start-up and reports."""
    wall = folder / "wall_seconds"
    if not wall.exists():
        start = time.monotonic()
        command = [convspec, "run", *arguments, "--allow-no-memory", "--out", str(folder)]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        if ended.returncode not in (0, 1, 4):
            sys.exit(ended.stderr)
        wall.write_text(f"{time.monotonic() - start}")
    return float(wall.read_text())


def report(folder: Path, wall: float, once: dict[Key, float]) -> None:
    """Prints one checked run beside its floor."""
    record = json.loads((folder / "run.json").read_text())
    ran = {key: check for key, check in checks(folder) if check.get("executions")}
    executions = sum(check["executions"] for check in ran.values())
    floor = sum(once.get(key, 0.0) * check["executions"] for key, check in ran.items())
    untimed = sum(key not in once for key in ran)
    device = record["devices"][0]["info"]
    print(f"--passes {record['passes']} on {device['model']}: {record['ending']}")
    print(f"  wall      {wall:8.1f} s for {len(ran)} checks, {len(ran) / wall:.0f} a second")
    print(f"  floor     {floor:8.1f} s for {executions} executions ({untimed} checks not timed)")
    print(f"  ratio     {wall / floor if floor else float('nan'):8.2f}")
    phases = ", ".join(f"{phase} {seconds:.1f}" for phase, seconds in record["timings"].items())
    print(f"  thread-seconds: {phases}")


def main() -> None:
    """Runs the floor, and then each choice of passes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convspec")
    parser.add_argument("out", type=Path)
    parser.add_argument("--passes", nargs="+", default=["both"])
    parser.add_argument("arguments", nargs="+")
    args = parser.parse_args()

    floor = args.out / "floor"
    wall = run(args.convspec, floor, [*args.arguments, "--floor"])
    once = {key: c["timing"]["median_us"] / 1e6 for key, c in checks(floor) if "timing" in c}
    print(
        f"one execution of each of {len(once)} checks: {sum(once.values()):.1f} s "
        f"on the device, {wall:.1f} s of wall time"
    )
    for passes in args.passes:
        folder = args.out / passes
        report(folder, run(args.convspec, folder, [*args.arguments, "--passes", passes]), once)


if __name__ == "__main__":
    main()
