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
        self.recording = self.checked(self.htmtap(f"record -o - {arguments}"))

    def read(self, arguments: str) -> bytes:
        return subprocess.run([HTMTAP, *arguments.split(), "-i", "-"], input=self.recording,
                              capture_output=True, check=True).stdout

    def rows(self, arguments: str) -> list[Record]:
        return parse(self.read(f"report --json {arguments}"), "row")
