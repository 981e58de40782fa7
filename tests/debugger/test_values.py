# SPDX-License-Identifier: GPL-2.0-or-later
"""What the server has of memory and registers in Debian's Lua is what QEMU has."""
import random

from lib import packaged, true_values
from lib.debugger import Remote
from lib.reader import ReaderTest, parse

LUA = "t = {} for i = 1, 30 do t[i] = i * 7919 .. ('x'):rep(i) end table.sort(t) pcall(error, t)"
LOADS = 4000
LONGEST_STORE = 128


class Values(ReaderTest):
    def loads(self):
        """Each with QEMU's value, and the seq since which nothing has written there."""
        truth = dict(map(str.split, (self.folder / "truth").read_text().splitlines()))
        written, syscall = {}, 0
        listing = self.htmtap("tail", "-i", "dump", "--op", "load,store,cache,branch", "--json",
                              "-F", "type,seq,op,addr,size,reg,branch")
        for record in parse(listing.stdout, "insn"):
            seq, first = record["seq"], int(record.get("addr", "0"), 16)
            size = record.get("size", LONGEST_STORE)
            if record.get("branch") == "syscall":
                syscall = seq
            elif record["op"] == "load" and str(seq) in truth:
                since = max(syscall, *(written.get(first + byte, 0) for byte in range(size)))
                yield record, int(truth[str(seq)], 16), since + 1
            elif record["op"] in ("store", "cache"):
                first -= first % size if record["op"] == "cache" else 0
                written |= dict.fromkeys(range(first, first + size), seq)

    def test_lua(self):
        root = packaged.unpacked(packaged.Selection(["lua5.4"], ["lua5.4"]))
        true_values.trace_in_qemu(self.folder, root, root / "usr/bin/lua5.4", "-e", LUA)
        remote, rand = Remote("-i", self.folder / "dump"), random.Random(28)
        self.addCleanup(remote.close)
        remote.monitor("assume on")
        in_memory = in_registers = 0
        for load, true, since in rand.sample(list(self.loads()), LOADS):
            seq, size = rand.randint(since, load["seq"]), load["size"]
            remote.monitor(f"goto {seq}")
            reply = remote.ask(f"m{load['addr'][2:]},{size:x}")
            if reply != "E01":
                in_memory += 1
                self.assertEqual(reply, true.to_bytes(size, "little").hex()[:len(reply)],
                                 f"at {seq}, for {load}")
            remote.monitor(f"goto {load['seq'] + 1}")
            if (value := remote.register(load["reg"])) is not None:
                in_registers += 1
                self.assertEqual(value % 256**size, true, load)
        print(f"of {LOADS} loads, {in_memory} were known before, and {in_registers} after")
        self.assertGreater(min(in_memory, in_registers), LOADS // 3)
