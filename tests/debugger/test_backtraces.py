# SPDX-License-Identifier: GPL-2.0-or-later
"""gdb's backtraces at a thousand seeded positions of Debian's CPython are the reader's stacks."""
import random
import subprocess
import tempfile
from pathlib import Path

from lib import packaged
from lib.debugger import converse, link_libraries
from lib.executed import ExecutedTest
from lib.reader import BUILD

POSITIONS = 1000
INSTRUCTIONS = 20_000_000
PYTHON = "python3.11d -S -c 'sorted(map(hex, range(300)), key=lambda text: text[::-1])'"
# The frames that gdb adds for inlined functions and tail calls have no return address.
PRINT_PCS = """
def print_pcs():
    pcs = []
    try:
        frame = gdb.newest_frame()
        while frame:
            pcs += [frame.pc()] * (frame.type() == gdb.NORMAL_FRAME)
            frame = frame.older()
    except gdb.error:
        pcs = pcs or [int(gdb.parse_and_eval('$pc'))]
    print(*pcs)
"""


def own_stacks(recording, count):
    """By seq: the instruction's address, and the return addresses"""
    seqs = sorted(random.Random(28).sample(range(count), POSITIONS + POSITIONS // 10))
    # gdb has no tables for the vDSO, which is in no file.
    done = subprocess.run([BUILD / "asan/tests/tools/return_addresses", "-i", recording, "--dso",
                           "/*", "--mode", "user", "--comm", "python3.11d"],
                          input="\n".join(map(str, seqs)), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (3, ""), done.stderr
    rows = random.Random(28).sample([list(map(int, line.split()))
                                     for line in done.stdout.splitlines()], POSITIONS)
    return {seq: pcs for seq, *pcs in rows}


def differences(options, stacks, by_tables):
    """With `by_tables` gdb unwinds by itself, from DWARF and the memory that it is served."""
    commands = ["set backtrace past-main on", "set backtrace past-entry on",
                f"python exec({PRINT_PCS!r})",
                f"{'disable' if by_tables else 'enable'} unwinder global htmtap"]
    for seq in stacks:
        commands += [f"monitor goto {seq}", "python print_pcs()"]
    theirs = (list(map(int, text.split())) for text, _ in converse(options, commands)[6::2])
    return [(seq, [hex(pc) for pc in ours], [hex(pc) for pc in pcs])
            for (seq, ours), pcs in zip(stacks.items(), theirs, strict=True)
            if pcs[:len(ours)] != ours]


class Backtraces(ExecutedTest):
    def test_cpython(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        link_libraries(folder)
        root = packaged.unpacked(packaged.PYTHON)
        (folder / "usr").symlink_to(root / "usr")
        packaged.install(self.guest, packaged.PYTHON)
        self.guest.check("hvmodel --buffer-size 512M")
        # The trace does not prove what is in a page that an untraced CPU has moved.
        self.guest.check("echo 0 >/proc/sys/vm/compaction_proactiveness")
        # It outruns the buffer, after more than INSTRUCTIONS.
        (folder / "run").write_bytes(
            self.checked(self.htmtap(f"record -o - -t n0.p0.c1 -C 1 -- {PYTHON}", 3)))
        stacks = own_stacks(folder / "run", INSTRUCTIONS)
        self.assertGreater(sum(map(len, stacks.values())), 10 * POSITIONS)
        for by_tables in True, False:
            with self.subTest(by_tables=by_tables):
                self.assertEqual(differences(["-i", folder / "run", "--symfs", folder], stacks,
                                             by_tables)[:3], [])
