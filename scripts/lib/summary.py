"""Says how many test cases ran, how many were skipped, and why.

usage: summary.py <folder>...

A folder holds ctest's JUnit report, ctest.xml, and a GoogleTest report <entry>.json for each entry
that is made of cases. Any other entry counts as one case.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Optional
from xml.etree import ElementTree

NO_REASON = "the reason is in the test's output"

# For each case, the reason why it was skipped, or None if it ran.
Outcomes = Iterator[Optional[str]]


def cases_in(report: Path, output: str) -> Outcomes:
    suites = json.loads(report.read_text(encoding="utf-8"))["testsuites"]
    cases = [case for suite in suites for case in suite["testsuite"]]
    # GoogleTest before 1.15 prints the reasons, in the order of the cases, but does not store them.
    printed = re.findall(r": Skipped\n(.*)", output)
    if len(printed) != sum(case["result"] == "SKIPPED" for case in cases):
        printed = []
    for case in cases:
        if case["result"] == "SUPPRESSED":
            yield "disabled"
        elif case["result"] != "SKIPPED":
            yield None
        elif "skipped" in case:
            yield re.sub(r"\A\S.*:\d+\n", "", case["skipped"][0]["message"]).strip() or NO_REASON
        else:
            yield (printed.pop(0) if printed else "") or NO_REASON


def outcomes_in(folder: Path) -> Outcomes:
    reports = {path.stem: path for path in sorted(folder.glob("*.json"))}
    junit = folder / "ctest.xml"
    for entry in ElementTree.parse(junit).iter("testcase") if junit.exists() else []:
        output = entry.findtext("system-out", "")
        if report := reports.pop(entry.attrib["name"], None):
            yield from cases_in(report, output)
        elif entry.get("status") in ("notrun", "disabled"):
            yield output.strip().rpartition("\n")[2] or NO_REASON
        else:
            yield None
    for report in reports.values():
        yield from cases_in(report, "")


def main(folders: list[str]) -> int:
    counts = Counter(outcome for folder in folders for outcome in outcomes_in(Path(folder)))
    ran = counts.pop(None, 0)
    print(f"\nTest cases: {ran} ran, {sum(counts.values())} skipped")
    for reason, count in counts.most_common():
        print(f"{count:6}  {reason}")
    return 0 if ran else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
