# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the tests and counts them.

    tests/run.py [unit | cli | live | FILE.py]... [-k PATTERN]

`make test` builds what they need first. HTMTAP names the reader under test.
"""
import argparse
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Iterator

TESTS = Path(__file__).resolve().parent
BUILD = TESTS.parent / os.environ.get("HTMTAP_BUILD", "build")


class UnitCase(unittest.TestCase):
    """One case of a C test program, built with the sanitizers."""

    def __init__(self, program: Path, case: str) -> None:
        super().__init__()
        self.command = [str(program), "-p", case]

    def __str__(self) -> str:
        return f"unit {self.command[-1]}"

    def runTest(self) -> None:
        done = subprocess.run(self.command, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        if "# SKIP" in done.stdout:
            self.skipTest(done.stdout.split("# SKIP")[1].splitlines()[0])


class TimedResult(unittest.TextTestResult):
    """Says how long the slow tests take, to keep CI short."""

    def startTest(self, test: unittest.TestCase) -> None:
        self.began = time.monotonic()
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        if (seconds := time.monotonic() - self.began) > 2:
            print(f"    took {seconds:.0f} s")
        super().stopTest(test)


def unit_cases() -> Iterator[UnitCase]:
    for source in sorted(TESTS.glob("unit/test_*.c")):
        program = BUILD / "asan/tests/unit" / source.stem
        listing = subprocess.check_output([program, "-l"], text=True)
        yield from (UnitCase(program, line) for line in listing.splitlines() if line[:1] == "/")


def load(name: str, loader: unittest.TestLoader) -> unittest.TestSuite:
    if name == "unit":
        return unittest.TestSuite(unit_cases())
    files = [Path(name)] if name.endswith(".py") else sorted(TESTS.glob(f"{name}/test_*.py"))
    return loader.loadTestsFromNames([f"{file.parent.name}.{file.stem}" for file in files])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["unit", "cli", "live"])
    parser.add_argument("-k", dest="pattern")
    args = parser.parse_args()

    loader = unittest.TestLoader()
    if args.pattern:
        loader.testNamePatterns = [f"*{args.pattern}*"]
    suite = unittest.TestSuite(load(name, loader) for name in args.names)
    result = unittest.TextTestRunner(stream=sys.stdout, verbosity=2, descriptions=False,
                                     resultclass=TimedResult).run(suite)

    failed = len({getattr(test, "test_case", test) for test, _ in result.failures + result.errors})
    skipped = len(result.skipped)
    print(f"{max(result.testsRun - failed - skipped, 0)} passed, {failed} failed, "
          f"{skipped} skipped")
    return 0 if result.wasSuccessful() and result.testsRun else 1


if __name__ == "__main__":
    sys.exit(main())
