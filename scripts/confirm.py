#!/usr/bin/env python3
"""Shows the failures of runs and the faults of hunts without convspec, by their reproducers.

It needs nvcc, and the GPU and the cuDNN of each folder. Of a run it takes the smallest cases of
each kind: a direction, a type, an engine and a status. OUT keeps each program's source and output.
The exit code is 1 unless there is a failure, and every C++ reproducer shows a fault.
"""

import argparse
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from journal import checks, shards

NOT_FAILURES = ("pass", "unsupported", "no_memory")
CONFIRMED = "confirmed"
FAULT = 1
NOT_STARTED = 127
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
# What cuDNN prints before it aborts for want of one of its libraries.
NOT_LOADED = re.compile("Unable to load|Cannot load symbol|Could not load library")
# A reproducer stops by itself within a minute.
PATIENCE_SECONDS = 90

# A large case takes much of the host's memory and the GPU's.
large_turns = threading.Semaphore(2)


class OutOfTimeError(Exception):
    """The time that --max-time gives is spent."""


@dataclass(frozen=True)
class Failure:
    """A failing check or, without an algorithm, a fault that a hunt has triaged."""

    folder: Path
    name: str
    algo: str | None
    statuses: tuple[str, ...]


def size(case: str) -> int:
    """The elements of a case's input and filter."""
    shapes = re.findall(r" (?:input|filter)=([0-9x]+)", case)
    return sum(math.prod(map(int, shape.split("x"))) for shape in shapes)


def of_run(run: Path, per_kind: int) -> list[Failure]:
    """Every engine's first comes before any second, so that a time limit cuts only repeats."""
    kinds: dict[tuple[str, ...], dict[str, Failure]] = defaultdict(dict)
    for (name, algo), check in checks(run):
        status = check["status"]
        if status not in NOT_FAILURES and " probe=" not in name:
            direction, data_type = name.split()[:2]
            kind = (direction, algo.split(",")[0].rstrip(")"), status, data_type)
            kinds[kind].setdefault(name, Failure(run, name, algo, (status,)))
    taken: Counter[tuple[str, ...]] = Counter()
    turns = []
    for key, cases in kinds.items():
        for name in sorted(cases, key=size)[:per_kind]:
            taken[key[:3]] += 1
            turns.append((taken[key[:3]], cases[name]))
    return [failure for _, failure in sorted(turns, key=lambda turn: turn[0])]


def of_hunt(hunt: Path) -> list[Failure]:
    """The faults that have a folder, and the example of each new failure that has none."""
    summary = hunt / "faults.json"
    # A hunt that was killed has its faults, but no reports.
    listed = json.loads(summary.read_text())["faults"] if summary.exists() else []
    statuses = {fault["name"]: tuple(fault["statuses"]) for fault in listed}
    names = sorted(path.name for path in hunt.glob("faults/*") if path.is_dir())
    failures = [Failure(hunt, name, None, statuses.get(name, ())) for name in names]
    for fault in listed:
        if not fault["known"] and fault["name"] not in names:
            case, _, algo = fault["example"].rpartition(" algo=")
            failures.append(Failure(hunt, case, algo, tuple(fault["statuses"])))
    return failures


@dataclass(frozen=True)
class Attempt:
    """One failure's reproducers. Their files are `stem` with a suffix."""

    convspec: str
    failure: Failure
    stem: Path
    deadline: float

    def execute(self, command: list[str], log: Path, **variables: str) -> int | None:
        """The exit code of a command whose output is added to a log; None if it hangs."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTimeError
        environment, patience = os.environ | variables, min(left, PATIENCE_SECONDS)
        with log.open("a") as out:
            try:
                return subprocess.call(
                    command, stdout=out, stderr=out, env=environment, timeout=patience
                )
            except subprocess.TimeoutExpired:
                if left < PATIENCE_SECONDS:
                    raise OutOfTimeError from None
                return None
            except OSError as error:
                print(error, file=out)
                return NOT_STARTED

    def write(self, framework: str, source: Path, log: Path) -> bool:
        """Whether there is such a reproducer."""
        folder, name, algo = self.failure.folder, self.failure.name, self.failure.algo
        log.write_text("")
        if algo is None:
            kept = folder / "faults" / name / f"repro{source.suffix}"
            return kept.exists() and bool(shutil.copyfile(kept, source))
        command = [self.convspec, "repro", str(folder), "--filter", name, "--algo", algo]
        return self.execute([*command, "--framework", framework, "-o", str(source)], log) == 0

    def verdict(self, code: int | None, output: str) -> str:
        """An exit code of 1 alone is not enough, as Python gives it for any error."""
        if code is None:
            return CONFIRMED if "timeout" in self.failure.statuses else "hangs"
        crashed = -code in CRASHES and not NOT_LOADED.search(output)
        said = re.findall("^(FAULT|RIGHT|DECLINED|INCOMPLETE|CANNOT RUN):", output, re.MULTILINE)
        if (code == FAULT and "FAULT" in said) or (crashed and "crash" in self.failure.statuses):
            return CONFIRMED
        return str(said[-1]).lower() if said else f"exits with {code}"

    def with_cudnn(self) -> str:
        """What the C++ reproducer shows, with the cuDNN of the folder."""
        record = json.loads((shards(self.failure.folder)[0] / "run.json").read_text())
        source, log = self.stem.with_suffix(".cu"), self.stem.with_suffix(".log")
        libraries = record["devices"][0]["info"].get("libraries")
        if not libraries:
            return "not run on cuDNN"
        cudnn = Path(libraries["cudnn"]["path"])
        major, minor, patch = map(int, libraries["cudnn"]["version"].split("."))
        if not self.write("cudnn", source, log):
            return "no reproducer"

        is_large = "__global__" in source.read_text()
        # Without a kernel the host's compiler will do, in a fraction of the time.
        language = ["-O2"] if is_large else ["-O1", "-x", "c++"]
        build = ["nvcc", *language, str(source), f"-L{cudnn.parent}", f"-l:{cudnn.name}"]
        if (cudnn.parent.parent / "include" / "cudnn.h").exists():
            build.append(f"-I{cudnn.parent.parent / 'include'}")
        if self.execute([*build, "-o", str(self.stem)], log) != 0:
            return "does not build"
        path = os.pathsep.join(filter(None, [str(cudnn.parent), os.getenv("LD_LIBRARY_PATH")]))
        with large_turns if is_large else nullcontext():
            code = self.execute([str(self.stem.absolute())], log, LD_LIBRARY_PATH=path)
        self.stem.unlink()

        output = log.read_text(errors="replace")
        if f"cuDNN {major * 10_000 + minor * 100 + patch} on " not in output:
            return "not the same cuDNN" if " on " in output else "cannot run"
        return self.verdict(code, output)

    def with_pytorch(self, python: str) -> str:
        """What the script shows, with the cuDNN that PyTorch brings."""
        source, log = self.stem.with_suffix(".py"), self.stem.with_suffix(".py.log")
        if not self.write("pytorch", source, log):
            return "no reproducer"
        # Many run at once, and threads that spin would starve the others.
        code = self.execute([python, str(source)], log, OMP_WAIT_POLICY="PASSIVE")
        return self.verdict(code, log.read_text(errors="replace"))

    def shown(self, python: str | None = None) -> str:
        """A cell of the table."""
        try:
            return self.with_pytorch(python) if python else self.with_cudnn()
        except OutOfTimeError:
            return "out of time"


def main() -> None:
    """Prints a line for each failure, and a count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convspec")
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--per-kind", type=int, default=1, metavar="N")
    parser.add_argument("--python", help="a Python with PyTorch, to try each failure there too")
    parser.add_argument("--max-time", type=float, default=math.inf, metavar="SECONDS")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    args = parser.parse_args()
    if min(args.per_kind, args.jobs, args.max_time) <= 0:
        parser.error("--per-kind, --jobs and --max-time must be more than 0")
    deadline = time.monotonic() + args.max_time

    chosen: list[Failure] = []
    try:
        for folder in args.folders:
            is_hunt = (folder / "hunt.json").exists() or (folder / "faults").is_dir()
            chosen += of_hunt(folder) if is_hunt else of_run(folder, args.per_kind)
        args.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError) as error:
        parser.error(f"a folder's results.jsonl or faults.json is damaged: {error}")

    attempts = [
        Attempt(args.convspec, failure, args.out / str(number), deadline)
        for number, failure in enumerate(chosen)
    ]
    confirmed = 0
    print(f"{'file':<5} {'cuDNN':<18} {'PyTorch':<14} failure")
    with ThreadPoolExecutor(args.jobs) as pool:
        alone = [pool.submit(attempt.shown) for attempt in attempts]
        stock = [pool.submit(attempt.shown, args.python) for attempt in attempts if args.python]
        for number, failure in enumerate(chosen):
            cudnn, pytorch = alone[number].result(), stock[number].result() if stock else "-"
            confirmed += cudnn == CONFIRMED
            algo = f" algo={failure.algo}" if failure.algo else ""
            what = f"{failure.folder.name}: {'|'.join(failure.statuses)} {failure.name}{algo}"
            print(f"{number:<5} {cudnn:<18} {pytorch:<14} {what}", flush=True)
    print(f"{confirmed} of {len(chosen)} failures were shown without convspec")
    sys.exit(0 if 0 < confirmed == len(chosen) else 1)


if __name__ == "__main__":
    main()
