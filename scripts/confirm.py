#!/usr/bin/env python3
"""Shows a run's failures without convspec: writes their reproducers, builds and runs them.

usage: confirm.py CONVSPEC OUT RUN... [--per-kind N]

It needs nvcc, and the GPU and the cuDNN of each run. A kind of failure is a direction, a type, an
engine and a status. OUT keeps each program's source and output. The exit code is 1 unless there
is a failure, and every reproducer shows a fault.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from journal import checks

NOT_FAILURES = ("pass", "unsupported", "no_memory")
FAULT = 1
NOT_STARTED = 127
PATIENCE_SECONDS = 300

# Building takes a core, but running takes the GPU and its memory.
gpu_turns = threading.Semaphore(4)


@dataclass(frozen=True)
class Failure:
    """One failing check."""

    run: Path
    name: str
    algo: str
    status: str


def failures(run: Path, per_kind: int) -> Iterator[Failure]:
    """Up to so many cases of each kind. Probes have no reproducer."""
    kinds: dict[tuple[str, ...], dict[str, Failure]] = defaultdict(dict)
    for (name, algo), check in checks(run):
        status = check["status"]
        if status not in NOT_FAILURES and " probe=" not in name:
            kind = (*name.split()[:2], algo.split(",")[0].rstrip(")"), status)
            kinds[kind].setdefault(name, Failure(run, name, algo, status))
    for cases in kinds.values():
        yield from list(cases.values())[:per_kind]


def execute(command: list[str], log: Path, library_folder: Path | None = None) -> int | None:
    """The exit code of a command whose output is added to a log; None if it hangs."""
    environment = dict(os.environ)
    if library_folder:
        folders = [str(library_folder), environment.get("LD_LIBRARY_PATH", "")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    with log.open("a") as out:
        try:
            return subprocess.call(
                command, stdout=out, stderr=out, env=environment, timeout=PATIENCE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return None
        except OSError as error:
            print(error, file=out)
            return NOT_STARTED


def doubt(convspec: str, failure: Failure, program: Path) -> str | None:
    """Why the failure is not confirmed, if it is not."""
    record = json.loads((failure.run / "run.json").read_text())
    source, log = program.with_suffix(".cu"), program.with_suffix(".log")
    log.write_text("")
    libraries = record["devices"][0]["info"].get("libraries")
    if not libraries:
        return "the run did not use cuDNN"
    cudnn = Path(libraries["cudnn"]["path"])
    major, minor, patch = map(int, libraries["cudnn"]["version"].split("."))

    write = [convspec, "repro", str(failure.run), "--filter", failure.name, "--algo", failure.algo]
    build = ["nvcc", "-O2", str(source), f"-L{cudnn.parent}", f"-l:{cudnn.name}"]
    if (cudnn.parent.parent / "include" / "cudnn.h").exists():
        build.append(f"-I{cudnn.parent.parent / 'include'}")
    if execute([*write, "-o", str(source)], log) != 0:
        return "it has no reproducer"
    if execute([*build, "-o", str(program)], log) != 0:
        return "the reproducer does not build"
    with gpu_turns:
        code = execute([str(program.absolute())], log, cudnn.parent)
    program.unlink()

    if f"cuDNN {major * 10_000 + minor * 100 + patch} on " not in log.read_text(errors="replace"):
        return "the reproducer did not start with the run's cuDNN"
    if code is None:
        return None if failure.status == "timeout" else "the reproducer hangs"
    shown = code == FAULT or (code < 0 and failure.status == "crash")
    return None if shown else f"the reproducer exits with {code}"


def main() -> None:
    """Prints a line for each failure, and a count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convspec")
    parser.add_argument("out", type=Path)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--per-kind", type=int, default=1)
    args = parser.parse_args()

    try:
        chosen = [failure for run in args.runs for failure in failures(run, args.per_kind)]
        args.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError) as error:
        parser.error(f"a run's results.jsonl is damaged: {error}")
    confirmed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        doubts = [
            pool.submit(doubt, args.convspec, failure, args.out / str(number))
            for number, failure in enumerate(chosen)
        ]
        for number, failure in enumerate(chosen):
            why = doubts[number].result()
            confirmed += why is None
            verdict = f"NOT CONFIRMED, as {why} (see {number}.log)" if why else "confirmed"
            what = f"{failure.run.name}: {failure.status} {failure.name} algo={failure.algo}"
            print(f"{number}: {verdict}: {what}", flush=True)
    print(f"{confirmed} of {len(chosen)} failures were shown without convspec")
    sys.exit(0 if 0 < confirmed == len(chosen) else 1)


if __name__ == "__main__":
    main()
