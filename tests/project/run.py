"""Runs unittest cases, and reports them in GoogleTest's JSON format, so that skips are counted.

usage: run.py <module>[.<class>] <report.json>
"""

import json
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

SKIPPED = 77


def names_in(suite: unittest.TestSuite) -> Iterator[str]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from names_in(test)
        else:
            yield test.id()


def main(tests: str, report: Path) -> int:
    suite = unittest.defaultTestLoader.loadTestsFromName(tests)
    names = list(names_in(suite))
    result = unittest.TextTestRunner(verbosity=2).run(suite)

    skips = {test.id(): reason for test, reason in result.skipped}
    cases = [{"name": name, "result": "COMPLETED"} for name in names if name not in skips]
    skipped = [
        {"name": name, "result": "SKIPPED", "skipped": [{"message": reason}]}
        for name, reason in skips.items()
    ]
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text(
        json.dumps({"testsuites": [{"name": tests, "testsuite": [*cases, *skipped]}]})
    )

    if not names or not result.wasSuccessful():
        return 1
    return 0 if cases else SKIPPED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
