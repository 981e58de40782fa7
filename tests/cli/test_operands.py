# SPDX-License-Identifier: GPL-2.0-or-later
"""What instructions read, write and compute, against objdump's operands and QEMU's results."""

import functools
import itertools
import random
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from lib import objdump
from lib.reader import BUILD

TOOL = BUILD / "asan/tests/tools/execute"
SAMPLE = Path(__file__).resolve().parents[1] / "samples/run_insn.c"
MEMORY = 0x11000000
SPECIALS = ["lr", "ctr", "tar", "xer", "fpscr", "vscr", "system"]
RESERVED = {"r1", "r2", "r13", "r31"}
# Where each register is in a state, as the first bit and the number of bits
PLACES = {**{f"r{n}": (64 * n, 64) for n in range(32)},
          **{f"vs{n}": (2048 + 128 * n, 128) for n in range(64)},
          **{f"cr{n}": (10240 + 28 - 4 * n, 4) for n in range(8)},
          **{name: (10304 + 64 * n, 64)
             for n, name in enumerate(["lr", "ctr", "xer", "fpscr", "vscr"])}}
MASKS = {name: (1 << bits) - 1 << first for name, (first, bits) in PLACES.items()}
INSN_BIT, STATE_BYTES = 10624, 1592
# The bits of these that can be set, and enable no exception
SETTABLE = {"xer": 0xe00c0000, "fpscr": 0x1f000, "vscr": 0x10001}

# objdump knows these, but POWER10 lacks them.
ABSENT = re.compile(r"t(begin|end|sr|abort.*|reclaim|rechkpt|check)\.?|rfi|mtsrd.*|mtsle|tlbia|"
                    r"tlbl[di]|rmieg|pbt\.|icswx\.?|ec[io]wx")
# These also use the registers after one that they name.
GROUPS = re.compile(r"p?(l|st)(q|qarx|qcx\.|xvpx?|mw|sw[ix])|l[wd]at|.*ger.*|d[a-z]*q\.?")
# These can leave a part of their result undefined, and QEMU then keeps the old contents.
UNDEFINED = re.compile(r"bcd.*|vgnb|lxs\w+x|mtvsr(d|wa|wz)")


def sweep():
    """Every opcode and extended opcode, and every value of a field that extends them further."""
    for opcode, low in itertools.product(range(2, 64), range(2048)):
        if opcode not in (4, 19, 31, 59, 60, 63) and low >= 32:
            continue
        fields = [(8, 14, 20), (8, 0, 20), (8, 14, 0), (8, 0, 0), (0, 14, 20), (0, 0, 20),
                  (0, 0, 0), (9, 23, 5), (20, 6, 4), (1, 14, 20)]
        if (opcode, low >> 2) in EXTENDED:
            fields += itertools.product([8], range(32), [0, 20])
        yield from (opcode << 26 | t << 21 | a << 16 | b << 11 | low for t, a, b in fields)
    for kind, opcode, a in itertools.product((0, 0x10, 0x20, 0x21), range(2, 64), (0, 2, 5, 6, 14)):
        yield from ((0x40 | kind) << 52 | opcode << 26 | 8 << 21 | a << 16 | low
                    for low in (0, 16, 8, 20 << 11 | 24 << 6 | 16, 20 << 11 | 24 << 6 | 47))
    yield from (0x79 << 52 | 0x11 << 32 | 59 << 26 | 8 << 21 | 14 << 16 | 20 << 11 | xo << 3
                for xo in range(256))
    yield 0x7d120026  # mfocrf


EXTENDED = {(4, xo >> 2) for xo in (13, 1037, 1409, 1921, 1538, 1602)} | {
    (opcode, xo >> 1) for opcode, xo in ((31, 177), (31, 339), (31, 467), (60, 360), (60, 694),
                                         (60, 950), (63, 583), (63, 804), (63, 836), (63, 994))}


@functools.cache
def instructions():
    return [line for line in objdump.words(sweep(), "-Mraw")
            if not line.text.startswith(".long") and not ABSENT.fullmatch(mnemonic(line))]


def mnemonic(line):
    return line.text.split()[0]


def register_names(vsr, gpr, cr, special):
    return {name for bits, names in ((gpr, "r{}"), (vsr, "vs{}"), (cr, "cr{}"))
            for n in range(bits.bit_length()) if bits >> n & 1 for name in [names.format(n)]} | {
        name for n, name in enumerate(SPECIALS) if special >> n & 1}


def operands(lines):
    """What each reads and writes, or None."""
    out = subprocess.check_output([TOOL, "operands"],
                                  input=struct.pack(f"{len(lines)}Q", *(x.insn for x in lines)))
    return [(register_names(*row[1:5]), register_names(*row[5:])) if row[0] else None
            for row in struct.iter_unpack("QQIHHQIHH", out)]


def named(line):
    """The registers among objdump's operands."""
    names = set()
    for kind, digits in re.findall(r"\b(r|f|v|vs|a|cr)(\d+)\b", line.text.partition(" ")[2]):
        number = int(digits)
        if kind == "a":
            names |= {f"vs{4 * number + i}" for i in range(4)}
        else:
            names.add({"f": f"vs{number}", "v": f"vs{32 + number}"}.get(kind, kind + digits))
    return names


def by_mnemonic(faults):
    return "\n" + "\n".join({mnemonic(line): f"{line.insn:#x} {line.text}: {fault}"
                             for line, fault in faults}.values())


class Objdump(unittest.TestCase):
    def agree(self, lines):
        faults = []
        for line, found in zip(lines, operands(lines), strict=True):
            if not found:
                faults.append((line, "unknown"))
                continue
            ours, theirs = found[0] | found[1], named(line)
            # A branch that ignores its bit of CR still names one, and mcrfs one of FPSCR.
            lacking = {name for name in theirs - ours
                       if name[0] != "c" or not re.match("bc|mcrfs", line.text)}
            extra = {name for name in ours - theirs if re.match(r"r\d|vs\d", name)}
            if lacking or (extra and not GROUPS.fullmatch(mnemonic(line))):
                faults.append((line, f"lacks {lacking}, and has {extra} too"))
        self.assertFalse(len(faults), by_mnemonic(faults))
        return {mnemonic(line) for line in lines}

    def test_opcode_space(self):
        self.assertGreater(len(self.agree(instructions())), 1300)

    def test_libm(self):
        lines = objdump.file(objdump.LIBRARIES / "libm.so.6", "-Mraw")
        self.assertGreater(len(self.agree(list({
            line.insn: line for line in lines
            if line.text[0] != "." and line.insn >> 26 and not ABSENT.fullmatch(mnemonic(line))
        }.values()))), 200)


def with_register(state, name, value):
    return state & ~MASKS[name] | value << PLACES[name][0] & MASKS[name]


def differing(one, other):
    changed = one ^ other
    return {name for name, mask in MASKS.items() if changed & mask} | (
        {"memory"} if changed >> INSN_BIT + 64 else set())


class Qemu(unittest.TestCase):
    """Each instruction runs twice. The second state has only what it reads from the first."""

    @staticmethod
    def random_state(rng, line):
        state = rng.getrandbits(8 * STATE_BYTES)
        for name in MASKS:
            if name in SETTABLE:
                state = with_register(state, name, rng.getrandbits(32) & SETTABLE[name])
            elif name[0] == "r" and rng.random() < 0.4:
                state = with_register(state, name, rng.choice((0, -1, rng.randrange(-130, 130))))
        state &= ~((1 << 64) - 1 << INSN_BIT | 0xffffffff << 10272)
        return state | line.insn << INSN_BIT

    @staticmethod
    def aimed(rng, line, state):
        """Makes an access go to the state's memory."""
        base, index = f"r{line.insn >> 16 & 31}", f"r{line.insn >> 11 & 31}"
        aligned = re.match(r"\w+(q|arx|cx\.|at) ", line.text)
        address = MEMORY + 64 + (0 if aligned else rng.choice((0, 16, rng.randrange(32))))
        if offset := re.search(r"(-?\d+)\(r", line.text):
            return with_register(state, base, address - int(offset[1]))
        if not re.match(r"l(?!vs|xvkq)|st|dcbz", line.text):
            return state
        if re.match(r"\w+xvll? ", line.text):
            length = rng.randrange(20) << 56
            return with_register(with_register(state, base, address), index, length)
        part = 0 if base == "r0" else address if re.match(r"\w+at ", line.text) else 32
        return with_register(with_register(state, base, part), index, address - part)

    @classmethod
    def choose(cls, rng):
        """A few forms of each instruction that a little-endian program can run in a line."""
        forms = {}
        for line, (reads, writes) in zip(instructions(), operands(instructions())):
            if not (reads | writes) & (RESERVED | {"system", "tar"}) and not re.match(
                    r"b(?!cd|r|perm)|wait|(l|st)(mw|sw)", line.text):
                forms.setdefault(mnemonic(line), []).append((line, reads, writes))
        return [form for each in forms.values() for form in rng.choices(each, k=8)]

    @classmethod
    def setUpClass(cls):
        rng = random.Random(1)
        forms, states = cls.choose(rng), []
        for line, reads, _ in forms:
            first = cls.aimed(rng, line, cls.random_state(rng, line))
            kept = sum(MASKS[name] for name in reads) | -1 << INSN_BIT
            states += [first, first & kept | cls.random_state(rng, line) & ~kept]
        packed = [state.to_bytes(STATE_BYTES, "little") for state in states]
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["powerpc64le-linux-gnu-gcc", "-O1", "-static", "-mcpu=power10", "-o",
                            f"{folder}/run", SAMPLE], check=True)
            theirs = cls.states(subprocess.check_output(
                ["qemu-ppc64le", "-cpu", "power10", f"{folder}/run"], input=b"".join(packed)))
        out = subprocess.check_output(TOOL, input=b"".join(packed[::2]))
        ours = [cls.states(row[40:])
                for row, in struct.iter_unpack(f"{40 + 2 * STATE_BYTES}s", out)]
        cls.runs = [(*form, states[2 * i], theirs[2 * i], theirs[2 * i + 1], *ours[i])
                    for i, form in enumerate(forms) if theirs[2 * i] >> INSN_BIT & (1 << 64) - 1]

    @staticmethod
    def states(data):
        return [int.from_bytes(row, "little")
                for row, in struct.iter_unpack(f"{STATE_BYTES}s", data)]

    def assert_none(self, faults):
        faults = [(line, fault) for line, fault in faults if fault]
        self.assertFalse(len(faults), by_mnemonic(faults))

    def test_most_instructions_ran(self):
        self.assertGreater(len({mnemonic(run[0]) for run in self.runs}), 1150)

    def test_nothing_else_is_written(self):
        self.assert_none((line, differing(before, after) - writes - {"memory"})
                         for line, _, writes, before, after, *_ in self.runs)

    def test_nothing_else_is_read(self):
        self.assert_none((line, differing(after, other) & (writes | {"memory"}))
                         for line, _, writes, _, after, other, *_ in self.runs
                         if not UNDEFINED.fullmatch(mnemonic(line)))

    def test_every_known_result_is_right(self):
        self.assert_none((line, differing(ours & known, after & known))
                         for line, *_, after, _, ours, known in self.runs)

    def test_moves_and_integer_arithmetic_are_known(self):
        known = {mnemonic(line) for line, _, writes, *_, mask in self.runs
                 if writes and all(mask & MASKS[name] for name in writes - {"xer"})}
        self.assertFalse({"add.", "rldimi", "sraw", "isel", "cmpl", "divd", "lwa", "ldbrx",
                          "pld", "lxvd2x", "lxvp", "lxvl", "lvx", "lvsl", "vperm", "xxpermdi"}
                         - known)
        self.assertGreater(len(known), 170)
