# SPDX-License-Identifier: GPL-2.0-or-later
"""With each option of Kconfig off, htmtap builds cleanly, and does without the feature."""
import re
import subprocess

from guest.cache import CROSS_COMPILE, JOBS, tool
from lib.live import LiveTest, loads
from lib.reader import BUILD, ROOT, parse


class Options(LiveTest):
    def build(self, option, *arguments, prefix=()):
        self.guest.pause()
        output = BUILD / f"without-{option}"
        tool(*prefix, "make", "-s", JOBS, "-C", ROOT, f"O={output}", "WERROR=1",
             f"CONFIG_HTMTAP_{option}=n", *arguments)
        return output

    def load_without(self, option):
        kernel = self.guest.kernel
        output = self.build(option, f"CROSS_COMPILE={CROSS_COMPILE}", f"KDIR={kernel.build}",
                            "module", prefix=kernel.build_prefix)
        self.guest.put("htmtap.ko", output / "kmod/htmtap.ko")
        self.guest.check("hvmodel --live; insmod htmtap.ko partition_id=3")

    def owners(self):
        rows = parse(self.htmtap("report -t n0.p0.c1 -C 1 --op store --sort addr_owner --json "
                                 "-- true"), "row")
        return {row.get("addr_owner") for row in rows}

    def test_none_is_forgotten(self):
        tested = [name.replace("test_without_", "htmtap_").upper()
                  for name in dir(self) if name.startswith("test_without_")]
        self.assertCountEqual(re.findall(r"^config (\w+)", (ROOT / "Kconfig").read_text(), re.M),
                              tested)

    def test_without_pages(self):
        self.load_without("PAGES")
        self.assertEqual(self.owners(), {None})

    def test_without_slab_names(self):
        self.need_kernel_traces()
        self.load_without("SLAB_NAMES")
        self.assertEqual({owner for owner in self.owners() if "slab" in str(owner)}, {"slab"})

    def test_without_asm(self):
        reader = self.build("ASM", "CFLAGS=-O0") / "htmtap"
        line = subprocess.run([reader, "tail", "-i", "-"], input=loads(1).bytes(),
                              capture_output=True).stdout
        self.assertIn(b" 0x81490000 load ", line)

    def test_without_intel_pt(self):
        """Every reader for POWER is built without it."""
        self.guest.put("pt", b"\x02\x82" * 8)
        self.htmtap("tail -i pt --input-format pt", status=1)
        self.assertIn("libipt", self.stderr)
