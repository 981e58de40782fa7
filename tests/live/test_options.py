# SPDX-License-Identifier: GPL-2.0-or-later
"""With each option of Kconfig off, htmtap builds cleanly, and does without the feature."""
import re
import subprocess
from pathlib import Path

from guest.cache import CROSS_COMPILE
from lib.live import LiveTest, loads
from lib.reader import BUILD, ROOT, parse

# The module's options and the reader's are independent, so one build tries one of each.
BUILDS = [("HTMTAP_PAGES", "HTMTAP_ASM"), ("HTMTAP_SLAB_NAMES", "HTMTAP_INTEL_PT")]


class Options(LiveTest):
    def build(self, options):
        """Loads the module, and returns the reader for this machine."""
        output = BUILD / f"without-{options[0]}"
        make = [*self.guest.kernel.build_prefix, "make", "-s", "-C", ROOT, f"O={output}",
                "WERROR=1", *(f"CONFIG_{option}=n" for option in options)]
        for command in ([*make, f"CROSS_COMPILE={CROSS_COMPILE}", f"KDIR={self.guest.kernel.build}",
                         "module"],
                        [*make[make.index("make"):], "CFLAGS=-O0", output / "htmtap"]):
            done = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)
        self.guest.put("htmtap.ko", Path(output / "kmod/htmtap.ko"))
        self.guest.check("hvmodel --live; insmod htmtap.ko partition_id=3")
        return output / "htmtap"

    def owners(self):
        rows = parse(self.htmtap("report -t n0.p0.c1 -C 1 --op store --sort addr_owner --json "
                                 "-- true"), "row")
        return {row.get("addr_owner") for row in rows}

    def test_none_is_forgotten(self):
        self.assertCountEqual(re.findall(r"^config (\w+)", (ROOT / "Kconfig").read_text(), re.M),
                              sum(BUILDS, ()))

    def test_without_pages_and_asm(self):
        reader = self.build(BUILDS[0])
        self.assertEqual(self.owners(), {None})
        line = subprocess.run([reader, "tail", "-i", "-"], input=loads(1).bytes(),
                              capture_output=True).stdout
        self.assertIn(b" 0x81490000 load ", line)

    def test_without_slab_names_and_intel_pt(self):
        self.need_kernel_traces()
        reader = self.build(BUILDS[1])
        self.assertEqual({owner for owner in self.owners() if "slab" in str(owner)}, {"slab"})
        done = subprocess.run([reader, "tail", "-i", "-", "--input-format", "pt"],
                              input=b"\x02\x82" * 8, capture_output=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"libipt", done.stderr)
