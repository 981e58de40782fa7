# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the reader in the guest, against the hypervisor model."""
import json
import subprocess
from typing import Any

from guest import GuestTestCase

from .reader import HTMTAP, Record, parse
from .trace import LWZ, Trace, map_blocks

TARGET = "n0.p0.c0"
CODE, DATA = 0x5000000, 0x9000000
MAP = [(CODE, 0x100000, 3, 0x100000), (DATA, 0x200000, 3, 0x100000)]


def loads(count: int) -> Trace:
    """A loop that reads 256 words of DATA, again and again."""
    trace = Trace().at(0x10000, CODE)
    for index in range(min(count, 256)):
        trace.insn(LWZ, (0x20000 + 4 * index, DATA))
    trace.words *= max(count // 256, 1)
    return trace


def on_guest_cpu(example: str) -> str:
    """The docs use CPU 8, an LPAR's second with SMT off. The guest's second is CPU 1."""
    return example.replace("-C 8", "-C 1")


class LiveTest(GuestTestCase):
    def assertListEqual(self, list1: list[Any], list2: list[Any], msg: Any = None) -> None:
        """Shows only where they first differ: the diff of two long traces would take hours."""
        first = next((index for index, (one, other) in enumerate(zip(list1, list2))
                      if one != other), min(len(list1), len(list2)))
        super().assertListEqual(list1[first:first + 5], list2[first:first + 5],
                                msg or f"from element {first}, of {len(list1)} and {len(list2)}")

    def serve(self, trace: bytes = loads(4).bytes(), ranges: Any = MAP, options: str = "") -> None:
        """Has the model serve these, and loads the module for partition 3."""
        self.guest.put("trace", trace)
        self.guest.put("map", ranges if isinstance(ranges, bytes) else map_blocks(ranges))
        self.guest.check(f"hvmodel --trace trace --map map {options}; "
                         "modprobe htmtap partition_id=3")

    def htmtap(self, arguments: str, status: int = 0) -> bytes:
        """Standard output. Standard error goes to self.stderr."""
        done = self.guest.run(f"htmtap {arguments}")
        self.stderr = done.stderr.decode()
        self.assertEqual(done.status, status, self.stderr)
        return done.stdout

    def tail(self, arguments: str, *types: str, status: int = 0) -> list[Record]:
        """Of TARGET. Every such capture must add up, and leave the hardware free."""
        records = parse(self.htmtap(f"tail -t {TARGET} --json {arguments}", status))
        if records:
            self.assert_adds_up(records[-1])
        self.assert_released()
        return [record for record in records if not types or record["type"] in types]

    def checked(self, recording: bytes) -> bytes:
        """Returns a recording of what the guest has executed, which must pass `htmtap check`."""
        done = subprocess.run([HTMTAP, "check", "--json", "-i", "-"], input=recording,
                              capture_output=True)
        # A trace with gaps has exit status 3 too, so only the rows tell.
        rows = parse(done.stdout, "row")
        failed = [row for row in rows if row["failed"]]
        if not self.guest.kernel.traceable:
            # The model leaves out the kernel's instructions, so the trace does have holes.
            failed = [row for row in failed if row["check"] not in ("flow", "addresses")]
        if failed and "probed_calls" in parse(done.stdout)[-1] and self.has_large_pages():
            # There QEMU really runs the old code of a probed page: see docs/contributing.md.
            failed = [row for row in failed if row["check"] != "pages"]
        self.assertEqual((len(rows), failed), (4, []), done.stderr)
        return recording

    def has_large_pages(self) -> bool:
        return b" 64 kB" in self.guest.check("grep -m1 KernelPageSize /proc/self/smaps")

    def model(self) -> Record:
        status: Record = json.loads(self.guest.check(["hvmodel", "--status"]))
        return status

    def assert_adds_up(self, summary: Record) -> None:
        self.assertEqual((summary["type"], summary["lost"]), ("summary", 0))
        self.assertEqual(summary["decoded"], summary["delivered"] + summary["filtered"])

    def assert_released(self) -> None:
        self.assertEqual(self.model()["targets"], [])
