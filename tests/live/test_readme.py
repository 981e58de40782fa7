# SPDX-License-Identifier: GPL-2.0-or-later
"""The README's examples run as they are written: those with sudo in the guest, the others here."""
import re
import subprocess
import tempfile
from pathlib import Path

from guest.cache import TREE
from lib.live import LiveTest, on_guest_cpu
from lib.reader import HTMTAP
from lib.trace import map_blocks

EXAMPLES = re.findall(r"^    ((?:sudo|htmtap) .*?)(?: +#.*)?$", (TREE / "README.md").read_text(),
                      re.M)
LPAR = """hvmodel --live; mkdir -p build/kmod; ln -s $(which htmtap) build; cp $(which demo) program
    cp $(find /lib/modules -name htmtap.ko) build/kmod"""
# QEMU's device tree does not have the number that an LPAR's has.
NUMBER = "echo 3 >/sys/module/htmtap/parameters/partition_id"


class Readme(LiveTest):
    def test_the_crash(self):
        self.need_kernel_traces()
        record, why, _, *shown = (TREE / "README.md").read_text().split("```")[1].splitlines()[1:]
        self.guest.check("hvmodel --live; modprobe htmtap partition_id=3")
        self.guest.check(on_guest_cpu(record.removeprefix("$ ")))
        printed = self.htmtap(why.removeprefix("$ htmtap ")).decode()
        self.assertNotIn("may be shared", self.stderr)
        rows = (".*".join(map(re.escape, re.split("  +", line))) for line in shown)
        self.assertRegex(printed, ".*\n".join(rows))

    def test_examples(self):
        self.need_kernel_traces()
        insmod, *live = (on_guest_cpu(line.removeprefix("sudo "))
                         for line in EXAMPLES if "sudo" in line)
        self.guest.check(f"{LPAR}; {insmod}; {NUMBER}")
        said = b"".join(self.guest.check(f"set -o pipefail; {line} | head -n 1000")
                        for line in live)
        self.assertRegex(said, rb"(?s)\(kernel\).*Ready to trace.*\nn0.p0.c1\n")

        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "run.htmtap").write_bytes(self.checked(self.guest.get("run.htmtap")))
        (folder / "htm.bin.n0.p2.c0.out").write_text("1A : CMD rd addr:0x5010\n")
        (folder / "translation.n0.p2.c0").write_bytes(map_blocks([(0x5000, 0x1000, 3, 0x1000)]))
        said = b"".join(subprocess.run([HTMTAP, *line.split()[1:]], cwd=folder, check=True,
                                       capture_output=True).stdout
                        for line in EXAMPLES if "sudo" not in line)
        self.assertRegex(said, rb'(?s)"op":"store".*count +struct counters.hits')
        for name, text in (("report.html", "<html"), ("trace.json", "do_sys_openat2"),
                           ("htm.bin.n0.p2.c0.out.l", "addr:0x1010")):
            self.assertIn(text, (folder / name).read_text())
