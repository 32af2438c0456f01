#!/usr/bin/env python3
"""Checks a run's JUnit against a schema, two independent parsers and the run's journal.

Needs lxml and junitparser from PyPI, and junit2json from npm on the PATH.
Reports that were written with --roll-up have other counts, and fail. So does a hunt's.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import junitparser
from lxml import etree

from journal import records, shards

# Worst first, as a case takes the worst status of its devices.
MARKS = {
    "crash": "error",
    "timeout": "error",
    "out_of_bounds": "failure",
    "wrong": "failure",
    "rejected": "failure",
    "nondeterministic": "failure",
    "flaky": "failure",
    "imprecise": "failure",
    "pass": "pass",
    "no_memory": "skipped",
    "unsupported": "skipped",
}
RUN_CLASS = "convspec.(run)"
MOST_TESTS = 5000
MOST_BYTES = 30_000_000

# A test's class, name and mark.
Test = tuple[str, str, str]


class Mismatch(Exception):
    """The reports are not what they should be."""


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Mismatch(otherwise)


def journal_marks(folder: Path) -> list[tuple[str, str | None]]:
    """Each case's name and mark, in order; no mark where its raw status does not decide it."""
    cases: dict[int, tuple[str, str | None]] = {}
    for shard in shards(folder):
        run = json.loads((shard / "run.json").read_bytes())
        devices = run["devices"]
        owed = {
            "any": 1,
            "each-model": len({device["info"]["model"] for device in devices}),
            "each-device": len(devices),
        }[run["on"]]
        copies = (folder / "baseline-used.txt", folder / "known-used.json")
        excused = any(copy.exists() for copy in copies) or run["work"] == "floor"
        statuses: dict[int, list[str]] = {}
        for result in records(shard / "results.jsonl"):
            statuses.setdefault(result["entry"], []).append(result["status"])
        for case in records(shard / "selected.jsonl"):
            found = statuses.get(case["entry"], [])
            mark = MARKS[min(found, key=list(MARKS).index, default="unsupported")]
            if mark == "pass" and len(found) < owed:
                mark = "skipped"
            decided = not excused and not case.get("expect")
            cases[case["entry"]] = (case["name"], mark if decided else None)
    return [cases[entry] for entry in sorted(cases)]


def read_with_junitparser(path: Path) -> list[Test]:
    tests = []
    for suite in junitparser.JUnitXml.fromfile(str(path)):
        for case in suite:
            mark = type(case.result[0]).__name__.lower() if case.result else "pass"
            tests.append((str(case.classname), str(case.name), mark))
    return tests


def read_with_npm(path: Path) -> list[Test]:
    """Also checks the counts that the suites and the root state."""
    printed = subprocess.run(["junit2json", path], check=True, capture_output=True)
    root = json.loads(printed.stdout)
    tests: list[Test] = []
    for suite in root.get("testsuite", []):
        first = len(tests)
        for case in suite["testcase"]:
            mark = next((m for m in ("error", "failure", "skipped") if m in case), "pass")
            tests.append((str(case["classname"]), case["name"], mark))
        check_counts(path, suite, tests[first:])
    check_counts(path, root, tests)
    return tests


def check_counts(path: Path, element: dict[str, Any], tests: list[Test]) -> None:
    marks = Counter(mark for _, _, mark in tests)
    found = {"tests": len(tests), "failures": marks["failure"], "errors": marks["error"]}
    if "testcase" in element:
        found["skipped"] = marks["skipped"]
    stated = {name: element.get(name) for name in found}
    require(stated == found, f"{path.name} states {stated} and holds {found}")


def check_folder(folder: Path, schema: etree.XMLSchema | None) -> Counter[str]:
    files = sorted(folder.glob("junit*.xml"), key=lambda path: (len(path.name), path.name))
    require(bool(files), "there is no JUnit file")
    tests: list[Test] = []
    for path in files:
        document = etree.parse(str(path))
        if schema is not None:
            schema.assertValid(document)
        in_file = read_with_junitparser(path)
        require(in_file == read_with_npm(path), f"the parsers disagree on {path.name}")
        require(len(in_file) <= MOST_TESTS, f"{path.name} has {len(in_file)} tests")
        require(path.stat().st_size < MOST_BYTES, f"{path.name} is too large")
        tests += in_file
    require(len({test[:2] for test in tests}) == len(tests), "two tests share a class and name")

    cases = [test for test in tests if test[0] != RUN_CLASS]
    expected = journal_marks(folder)
    require(len(cases) == len(expected), f"{len(cases)} tests for {len(expected)} cases")
    for (_, name, mark), (due_name, due_mark) in zip(cases, expected, strict=True):
        require(name == due_name, f"`{name}` stands where the journal has `{due_name}`")
        require(due_mark in (None, mark), f"`{name}` is {mark}, and {due_mark} in the journal")
    return Counter(mark for _, _, mark in tests)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="a run's folder")
    parser.add_argument("--xsd", type=Path, help="a schema, such as Jenkins' junit-10.xsd")
    arguments = parser.parse_args()
    schema = etree.XMLSchema(etree.parse(str(arguments.xsd))) if arguments.xsd else None
    failed = False
    for folder in arguments.folders:
        try:
            marks = check_folder(folder, schema)
        except (Mismatch, OSError, etree.LxmlError, subprocess.CalledProcessError) as error:
            print(f"{folder}: {error}", file=sys.stderr)
            failed = True
        else:
            counts = ", ".join(f"{count} {mark}" for mark, count in sorted(marks.items()))
            print(f"{folder}: {counts}; {'valid' if schema else 'no schema was given'}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
