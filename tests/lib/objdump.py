# SPDX-License-Identifier: GPL-2.0-or-later
"""What objdump makes of POWER10 code: the reference for facts, asm and symbols."""

import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Iterable, NamedTuple

LIBRARIES = Path("/usr/powerpc64le-linux-gnu/lib")


class Line(NamedTuple):
    address: int
    insn: int  # a prefix is in the high half
    text: str  # with one blank after the mnemonic, and no comment
    label: str


def file(path: Path | str, *options: str) -> list[Line]:
    out = subprocess.check_output(["powerpc64le-linux-gnu-objdump", "-d", "-Mpower10", "-w", "-z",
                                   "--insn-width=8", *options, path], text=True)
    lines, label = [], ""
    for row in out.splitlines():
        cells = row.split("\t", 2)
        if row.endswith(">:"):
            label = row[row.index("<") + 1:-2]
        elif len(cells) == 3:
            raw, insn = bytes.fromhex(cells[1]), 0
            for word, in struct.iter_unpack("<I", raw):
                insn = insn << 32 | word
            text = cells[2].split("#")[0].split("<")[0]
            if "<" in cells[2] and "#" not in cells[2]:
                text = text.replace(target := text.replace(",", " ").split()[-1] + " ",
                                    "0x" + target)
            lines.append(Line(int(cells[0].strip(" :"), 16), insn, " ".join(text.split()), label))
    return lines


def words(insns: Iterable[int], *options: str) -> list[Line]:
    """One line for each instruction, laid out from address 0."""
    places, code = {}, bytearray()
    for insn in insns:
        places[len(code)] = insn
        code += struct.pack("<I", insn >> 32) if insn >> 32 else b""
        code += struct.pack("<I", insn & 0xffffffff)
    with tempfile.NamedTemporaryFile() as raw:
        raw.write(code)
        raw.flush()
        lines = file(raw.name, "-D", "-bbinary", "-mpowerpc:common64", "-EL", *options)
    return [line._replace(insn=places[line.address]) for line in lines if line.address in places]
