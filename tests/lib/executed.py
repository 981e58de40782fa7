# SPDX-License-Identifier: GPL-2.0-or-later
"""Records what the guest really executes, and asks the host's reader, which is far quicker."""
import subprocess

from .live import LiveTest
from .reader import HTMTAP, Record, parse


def having(records: list[Record], **values: object) -> list[Record]:
    return [record for record in records if values.items() <= record.items()]


def total(rows: list[Record], **values: object) -> int:
    return sum(row["count"] for row in having(rows, **values))


class ExecutedTest(LiveTest):
    def setUp(self) -> None:
        super().setUp()
        self.randomise_addresses()
        self.guest.check("hvmodel --live --buffer-size 1G; modprobe htmtap partition_id=3")

    def record(self, arguments: str) -> None:
        self.recording = self.htmtap(f"record -o - {arguments}")
        self.assert_sound(self.recording)

    def assert_sound(self, recording: bytes) -> None:
        """A trace with gaps has exit status 3 too, so only the rows tell."""
        done = subprocess.run([HTMTAP, "check", "--json", "-i", "-"], input=recording,
                              capture_output=True)
        rows = parse(done.stdout, "row")
        failed = [row for row in rows if row["failed"]]
        if "probed_calls" in parse(done.stdout)[-1] and self.has_large_pages():
            # There QEMU really runs the old code of a probed page: see docs/contributing.md.
            failed = [row for row in failed if row["check"] != "pages"]
        self.assertEqual((len(rows), failed), (4, []), done.stderr)

    def has_large_pages(self) -> bool:
        return b" 64 kB" in self.guest.check("grep -m1 KernelPageSize /proc/self/smaps")

    def read(self, arguments: str) -> bytes:
        return subprocess.run([HTMTAP, *arguments.split(), "-i", "-"], input=self.recording,
                              capture_output=True, check=True).stdout

    def rows(self, arguments: str) -> list[Record]:
        return parse(self.read(f"report --json {arguments}"), "row")
