# SPDX-License-Identifier: GPL-2.0-or-later
"""Compares the reader's values with the registers that QEMU has when it runs the same program."""
import subprocess
from collections import Counter
from pathlib import Path

from .reader import BUILD, HTMTAP


def trace_in_qemu(folder: Path, root: Path, *command: str | Path) -> None:
    """Writes `dump` and `truth`. QEMU logs about 80,000 instructions a second."""
    with subprocess.Popen([BUILD / "asan/tests/tools/qemu_trace", folder / "dump",
                           folder / "truth"], stdin=subprocess.PIPE) as converter:
        assert converter.stdin
        log = converter.stdin.fileno()
        subprocess.run(["qemu-ppc64le", "-cpu", "power10", "-L", root, "-singlestep", "-d",
                        "in_asm,cpu,nochain", "-D", f"/dev/fd/{log}", *command], pass_fds=[log],
                       stdout=subprocess.DEVNULL, check=True)
    assert not converter.returncode


def compare(dump: Path, truth: Path) -> tuple[Counter[str], list[str]]:
    """Counts the accesses by what is known of them, and lists those whose value is wrong."""
    counts: Counter[str] = Counter()
    wrong = []
    with subprocess.Popen([HTMTAP, "tail", "-i", dump, "--op", "load,store", "-F",
                           "seq,op,size,value,assumed"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as reader, truth.open() as lines:
        assert reader.stdout
        ours = (line.split() for line in reader.stdout)
        for seq, true in (line.split() for line in lines):
            _, op, size, value, *assumed = next(row for row in ours if row[0] == seq)
            state = "unknown" if value == "-" else "assumed" if "true" in assumed else "sure"
            counts[state] += 1
            counts["8-byte loads"] += (op, size) == ("load", "8")
            counts["known 8-byte loads"] += (op, size) == ("load", "8") and value != "-"
            if value not in ("-", true):
                wrong.append(f"{seq}: {state} {value}, not {true}")
        reader.stdout.read()
    return counts, wrong
