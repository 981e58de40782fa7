# SPDX-License-Identifier: GPL-2.0-or-later
"""Traces that are written in assembly. An access has its address after an @, and perhaps the
physical one after a colon:

    Assembled().code("li 9,5; std 9,8(3) @ 0x2008; ld 4,0(5) @ 0x7008:0x2008")
"""
import functools
import re
import struct
import subprocess
import tempfile

from .flow import Run


@functools.cache
def assemble(lines: tuple[str, ...]) -> tuple[int, ...]:
    """None of them may have a prefix."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["powerpc64le-linux-gnu-as", "-mpower10", "-o", f"{folder}/o"],
                       input="\n".join(lines) + "\n", text=True, check=True)
        code = subprocess.check_output(["powerpc64le-linux-gnu-objcopy", "-Obinary", f"{folder}/o",
                                        "/dev/stdout"])
    return struct.unpack(f"<{len(lines)}I", code)


class Assembled(Run):
    def code(self, text: str) -> "Assembled":
        lines = [line.partition("@") for line in re.split("[;\n]", text) if line.strip()]
        for word, (_, _, places) in zip(assemble(tuple(line[0] for line in lines)), lines):
            pairs = [[int(part, 16) for part in place.split(":")] for place in places.split()]
            self.insn(word, *((pair[0], pair[-1] & 0xffffffffff) for pair in pairs))
        return self

    @property
    def seq(self) -> int:
        """Of the next instruction"""
        return len(self.ends)
