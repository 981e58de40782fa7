# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks that each of the reader's folders includes only itself and the layers below it, and that
only cmd exits or prints."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

USER = Path(__file__).resolve().parents[1] / "user"
LAYERS = ["base", "stream", "symbols", "values", "formats", "device", "live", "pipeline",
          "analysis", "render", "gdb", "cmd"]
COMMENT_OR_LITERAL = r"""(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
# _exit() is for a forked child, and g_assert() for a bug.
EXITS_OR_PRINTS = (r"(?<![\w.])(?<!->)(?:std(?:out|err)\b|(?:exit|quick_exit|abort|"
                   r"v?(?:err|warn)x?|error|perror|v?d?printf|puts|putchar|g_print(?:err)?|"
                   r"g_(?:error|critical|warning|message))(?=\())")


def exits_and_prints(text: str) -> Iterator[tuple[int, str]]:
    code = re.sub(COMMENT_OR_LITERAL, lambda found: "\n" * found[0].count("\n"), text)
    for number, line in enumerate(code.splitlines(), 1):
        yield from ((number, name) for name in re.findall(EXITS_OR_PRINTS, line))


def faults(source: Path) -> Iterator[str]:
    layer = "cmd" if source.parent == USER else source.relative_to(USER).parts[0]
    if layer not in LAYERS:
        yield f"{source}: {layer} is no layer; see docs/architecture.md"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        included = re.match(r'#\s*include\s*["<]([\w.]+)/', line)
        if included and included[1] in [*LAYERS[LAYERS.index(layer) + 1:], ".."]:
            yield f"{source}:{number}: {layer} may not include {included[1]}"
    for number, name in exits_and_prints(source.read_text()) if layer != "cmd" else ():
        yield f"{source}:{number}: {layer} may not use {name}; use base/message.h, and return"


if __name__ == "__main__":
    sys.exit("\n".join(fault for source in sorted(USER.rglob("*.[ch]"))
                       for fault in faults(source)) or 0)
