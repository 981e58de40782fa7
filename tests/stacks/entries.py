# SPDX-License-Identifier: GPL-2.0-or-later
"""How often each function was called, from the counts of its instructions and with no stacks."""
from collections import Counter
from collections.abc import Iterator

from lib.reader import Record

KEYS = "ip,dso,dso_ip,sym,name,symoff,insn,branch,taken,target"
LOCAL_ENTRY = 8
SETS_TOC = 0x3c4c, 0x3c40  # addis r2,r12 and lis r2

Function = tuple[str, str]


def function_of(row: Record) -> Function:
    """Of a row of --calls; or of an instruction that has a name, or begins a function"""
    return row.get("dso", ""), row.get("name") or row.get("dso_ip") or row["ip"]


def ends_preemption(row: Record) -> bool:
    """It jumps to the instruction that a signal has interrupted."""
    return row.get("sym") == "runtime.asyncPreempt.abi0" and row["branch"] == "jump"


class Entries:
    def __init__(self, rows: list[Record]) -> None:
        """`rows` are those of report --sort KEYS."""
        self.ran = Counter[int]()
        self.fell = Counter[int]()
        self.rows: dict[int, Record] = {}
        self.branches: dict[int, list[Record]] = {}
        for row in rows:
            ip = int(row["ip"], 16)
            self.rows[ip] = row
            self.ran[ip] += row["count"]
            if row.get("taken") and "target" in row and not ends_preemption(row):
                self.branches.setdefault(int(row["target"], 16), []).append(row)
            elif row.get("taken") is False or "branch" not in row:
                self.fell[ip + len(row["insn"]) // 8 * 4] += row["count"]

    def bounds(self, start: int, entry: int) -> tuple[int, int]:
        """A jump from inside is a loop. An interrupt can hide where a branch went."""
        here = self.rows[entry]
        calls = loops = 0
        for row in (row for ip in {start, entry} for row in self.branches.get(ip, [])):
            inside = all(row.get(key) == here.get(key) for key in ("dso", "name"))
            if row["branch"] == "call" or (row["branch"] == "jump" and not inside):
                calls += row["count"]
            else:
                loops += row["count"]
        most = self.ran[entry] - self.fell[start] - loops
        return calls if loops or self.fell[start] else most, most

    def starts(self, nameless: set[Function]) -> Iterator[tuple[int, int]]:
        """Where each function begins, and its first instruction that every call runs"""
        for ip, row in self.rows.items():
            if "symoff" not in row:
                targeted = any(other["branch"] == "call" for other in self.branches.get(ip, [])
                               if int(other["ip"], 16) != ip - 4)
                if targeted or function_of(row) in nameless:
                    yield ip, ip
            elif int(row["symoff"], 16) == 0:
                yield ip, ip + LOCAL_ENTRY * (int(row["insn"], 16) >> 16 in SETS_TOC)
            elif int(row["symoff"], 16) == LOCAL_ENTRY and ip - LOCAL_ENTRY not in self.rows:
                yield ip - LOCAL_ENTRY, ip

    def calls(self, nameless: set[Function]) -> dict[Function, range]:
        """Nameless code has a function wherever a call goes, and at each of `nameless`."""
        least, most = Counter[Function](), Counter[Function]()
        for start, entry in self.starts(nameless):
            low, high = self.bounds(start, entry)
            least[function_of(self.rows[entry])] += low
            most[function_of(self.rows[entry])] += high
        return {function: range(least[function], most[function] + 1) for function in most}
