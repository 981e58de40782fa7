# SPDX-License-Identifier: GPL-2.0-or-later
"""The facts of instructions, against what objdump's mnemonics and operands imply."""

import itertools
import random
import re
import struct
import subprocess
import unittest

from lib import objdump
from lib.reader import BUILD

OPS = [None, "other", "load", "store", "branch", "cache"]
BRANCHES = [None, "jump", "call", "return", "syscall", "sysret"]
WIDTHS = {"b": 1, "h": 2, "w": 4, "d": 8, "q": 16}

# What follows "l" or "st" in a mnemonic, and the size that it stands for. The first match holds.
SIZES = [(r"xvll?|swx", 0), (r"xvpx?", 32), (r"xvdsx|xsdx?|fdu?x?", 8),
         (r"xvwsx|xsspx?|fsu?x?|fiw.*", 4), (r"(?:xsi|xvr|ve)([bhwd]).*", None),
         (r"xv.*|vxl?", 16), (r"([bhwdq]).*", None)]
IRREGULAR = {"eciwx": ("load", 4), "ecowx": ("store", 4), "copy": ("load", 128),
             "paste.": ("store", 128), "hashchk": ("load", 8), "hashchkp": ("load", 8),
             "hashst": ("store", 8), "hashstp": ("store", 8)}
NO_ACCESS = {"li", "lis", "lnia", "lvsl", "lvsr", "lxvkq", "lwsync", "stop", "stsync", "stncisync",
             "stcisync", "pli", "pla"}


def number(operand):
    return int(operand.lstrip("rfvs"))


def access_of(mnemonic, operands):
    """(op, size), or None."""
    if mnemonic in IRREGULAR:
        return IRREGULAR[mnemonic]
    if re.match("dcb|icb", mnemonic):
        return "cache", 128 if mnemonic.startswith("dcbz") else 0
    match = re.fullmatch(r"p?(l|st)(.*)", mnemonic)
    if not match or mnemonic in NO_ACCESS:
        return None
    op, rest = "load" if match[1] == "l" else "store", match[2]
    if rest == "mw":
        return op, 4 * (32 - number(operands[0]))
    if rest == "swi":
        return op, int(operands[2])
    for pattern, size in SIZES:
        if match := re.fullmatch(pattern, rest):
            return op, WIDTHS[match[1]] if size is None else size
    raise AssertionError(f"what does {mnemonic} do?")


def branch_of(mnemonic, text):
    if mnemonic in ("sc", "scv"):
        return "syscall"
    if re.fullmatch(r"[hu]?rfid|rfscv|rfebb", mnemonic):
        return "sysret"
    match = re.fullmatch(r"b(?:c|dn?z[tf]?|lt|le|eq|ge|gt|ne|so|ns)?(lr|ctr|tar)?(l)?a?[+-]?",
                         mnemonic)
    if not match:
        return None
    if match[2]:
        return "jump" if text == "bcl 20,4*cr7+so,.+4" else "call"
    return "return" if match[1] == "lr" else "jump"


def expected(line):
    text = line.text.replace(f",{line.address + 4:#x}", ",.+4")
    mnemonic, _, rest = text.partition(" ")
    operands = rest.split(",")
    if branch := branch_of(mnemonic, text):
        return {"op": "branch", "branch": branch}
    access = access_of(mnemonic, operands)
    if not access:
        return {"op": "other"}
    facts = {"op": access[0], "size": access[1]}
    if mnemonic == "icbt":
        operands = operands[-2:]
    elif access[0] != "cache" and mnemonic not in ("copy", "paste."):
        facts["reg"] = number(operands.pop(0))
    if "(" in rest or re.match("pl|pst", mnemonic):
        match = re.fullmatch(r"(-?\d+)(?:\((\w+)\))?", operands[0])
        facts["offset"], operands = int(match[1]), [match[2] or "0"]
    facts["base"] = number(operands[0]) or None
    if operands[1:] and operands[1][0] == "r" and not re.search(r"xvll?$", mnemonic):
        facts["index"] = number(operands[1])
    facts["update"] = bool(re.search(r"ux?$", mnemonic))
    facts["atomic"] = bool(re.search(r"(arx|cx\.|at)$", mnemonic))
    facts["writes"] = access[0] == "store" or bool(re.match("l.at|dcbz", mnemonic))
    return known(facts)


def known(facts):
    return {key: value for key, value in facts.items()
            if value is not None and value is not False and (value or key != "size")}


def unpack(offset, size, op, branch, reg, base, index, flags):
    optional = {"reg": reg, "base": base, "index": index, "offset": offset,
                "update": True, "atomic": True, "writes": True}
    facts = {key: value for bit, (key, value) in enumerate(optional.items()) if flags >> bit & 1}
    return known({"op": OPS[op], "branch": BRANCHES[branch], "size": size, **facts})


def sweep():
    """Every opcode and extended opcode, with registers that are 0, equal, odd and anything."""
    rng = random.Random(1)
    fields = [(4, 8, 10), (9, 4, 20), (0, 0, 0), (1, 0, 3), (6, 6, 2), (6, 2, 6), (31, 31, 31)]
    for opcode, low in itertools.product(range(2, 64), range(2048)):
        if opcode in (4, 17, 19, 31, 59, 60, 63) or low < 128:
            yield opcode << 26 | rng.getrandbits(15) << 11 | low
        if opcode in (17, 19, 31) or low < 16:
            for rt, ra, rb in fields:
                yield opcode << 26 | rt << 21 | ra << 16 | rb << 11 | low
    for xo, rt in itertools.product(range(1024), range(32)):
        yield 31 << 26 | rt << 21 | 5 << 16 | 7 << 11 | xo << 1
    for kind, opcode, (rt, ra, _) in itertools.product(range(64), range(2, 64), fields):
        prefix = 1 << 26 | kind << 20 | rng.getrandbits(rng.choice((0, 18, 18, 20)))
        yield prefix << 32 | opcode << 26 | rt << 21 | ra << 16 | rng.getrandbits(16)
    yield from (0x429f0005, 0x429f0009, 0x4c000924, 0x7c201f0d)


class Facts(unittest.TestCase):
    def facts(self, insns):
        out = subprocess.check_output(BUILD / "asan/tests/tools/facts",
                                      input=struct.pack(f"{len(insns)}Q", *insns))
        return [unpack(*fields) for fields in struct.iter_unpack("qH6B", out)]

    def agree(self, lines):
        """Returns the mnemonics that access memory."""
        lines = list({line.insn: line for line in lines if line.insn}.values())
        wrong, seen = {}, set()
        for line, facts in zip(lines, self.facts([line.insn for line in lines]), strict=True):
            mnemonic = line.text.split()[0]
            # The core takes a branch with reserved bits set; objdump has no spelling for it.
            if mnemonic == ".long" and facts["op"] == "branch" and line.insn >> 28 == 4:
                continue
            if facts != expected(line):
                wrong[mnemonic, line.insn & 0xfc0007fe if line.insn >> 26 == 31 else 0] = \
                    f"{line.insn:#x} {line.text}: {facts}, not {expected(line)}"
            if facts["op"] in ("load", "store", "cache"):
                seen.add(mnemonic)
        self.assertFalse(wrong, "\n" + "\n".join(wrong.values()))
        return seen

    def test_opcode_space(self):
        self.assertGreater(len(self.agree(objdump.words(sweep()))), 190)

    def test_libc_and_libm(self):
        for name in "libc.so.6", "libm.so.6":
            with self.subTest(name):
                self.assertGreater(len(self.agree(objdump.file(objdump.LIBRARIES / name))), 30)

    def test_word_0_has_no_facts(self):
        self.assertEqual(self.facts([0]), [{}])
