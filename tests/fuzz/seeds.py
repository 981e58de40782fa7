# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the first inputs of each fuzz target: python3 -m fuzz.seeds READER FOLDER"""
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from lib import perf_data as perf
from lib import recording, trace, walks
from lib.reader import ROOT

GDB_SESSIONS = [
    b"qSupported:multiprocess+\nQStartNoAckMode\n?\nqC\nHgp1.1\ng\np40\nm20000,40\nTp1.1\n"
    b"qXfer:features:read:target.xml:0,fff\nqXfer:threads:read::0,fff\nqXfer:auxv:read::0,10\n"
    b"qXfer:libraries-svr4:read::0,fff\nqXfer:exec-file:read:1:0,ff\nqOffsets\nD;1",
    b"Z0,6000,4\nZ2,20000,8\nZ4,0,100000\nHc0\nbc\nbs\nvCont;s:1\nvCont;r0,ffffffff:1;c\n"
    b"z2,20000,8\nC0b\nM0,1:00\nqGetTLSAddr:1,0,1\nqhtmtap.Errand\nma500000000000000,230\n$g#67-",
    b"\n".join(b"qRcmd," + command.hex().encode() for command in (
        b"at", b"goto 3", b"assume on", b"why r3", b"why 0x20000,4", b"why a.b", b"why", b"help")),
]


def chunks(data: bytes) -> list[bytes]:
    """A recording, and each of its chunks as fuzz_recording.c takes them."""
    return [data, *(recording.content(packed) + b"".join(
        recording.item(kind, part) for kind, part in enumerate(recording.parts(packed), 128))
        for packed in recording.split(data))]


def recordings(reader: str, inputs: list[Path], map_file: Path) -> Iterator[bytes]:
    for path in inputs:
        yield from chunks(subprocess.check_output(
            [reader, "record", "-i", path, "--map", map_file, "-o", "-"],
            stderr=subprocess.DEVNULL))


def walked() -> trace.Trace:
    """A partition's walks, of which one agrees with fuzz_map, and a bare machine's."""
    made = walks.nested_loads([(0x50000, 0), (0x60000, 0x10000)], (0x51000, 0x1000))
    made.raw(*walks.bare_walk(0x4000, 1 << 12, reads=3, data=False)).at(0x2000, 0x4000)
    return made.insn(trace.NOP).raw(*walks.bare_walk(0x20000)).insn(trace.STW, (0, 0x20000))


def marked(last: str, nonce: tuple[int, ...] = trace.NONCE) -> trace.Trace:
    """Two tasks that call, mark and walk. Some context marks are cut; the last has `nonce`."""
    made = walked().at(0x1000, mode="kernel").context(1, cause="start")
    for task in 2, 1:
        made.at(0x1000, mode="kernel").context(3, loads=range(4 * task)).context(task, cause="exec")
        made.insn(trace.RFID).at(0x5000, mode="user").insn(trace.BCTRL).at(0x6000).mark(task)
        made.raw(trace.cycles(7), *walks.bare_walk(0x20000)).insn(trace.STW, (0, 0x20000))
        made.insn(trace.BLR).at(0x5004).insn(trace.SC)
    return made.at(0x1000, mode="kernel").context(1, cause=last, nonce=nonce).insn(trace.NOP)


def main(reader: str, folder: Path) -> None:
    def save(target: str, *seeds: bytes) -> list[Path]:
        (folder / target).mkdir(parents=True, exist_ok=True)
        paths = [folder / target / f"seed{index}" for index in range(len(seeds))]
        for path, seed in zip(paths, seeds):
            path.write_bytes(seed)
        return paths

    core = (trace.Trace().raw(trace.START).at(0x10000000, phys=0x5000)
            .insn(trace.LWZ, (0x2ffe, 0x9ffe), (0x3000, 0x4000)).raw(trace.cycles(9)).mark(0x4142)
            .insn(trace.branch(64, link=True)).at(0x10000400).insn(0x04000000 << 32 | trace.LWZ)
            .insn(trace.BLR).raw(trace.PAUSE).insn(trace.SC).raw(trace.COMPLETE).bytes())
    blocks = trace.map_blocks([(0, 0x8000, 3, 0x6000), (0x5000, 0, 4, 0x8000),
                               (0x20000, trace.UNOWNED, 0, 0x100)], per_block=2)
    spe = perf.spe(0x400, data=0x1000, phys=0x5000) + perf.spe(0x404, b"\x4a\1", target=0x800)
    pt = perf.PSB + perf.tsc(1) + perf.ptwrite(0x41, 0x400) + perf.ptwrite(2)
    files = [
        perf.PerfData.htm([2, perf.htm_config(0, 1, 1)]).buffer(core[:64]).buffer(core[:96], 1)
        .buffer(core[64:]).map_block(blocks[:96]).map_block(blocks[96:], 1),
        perf.PerfData(perf.ARM_SPE).buffer(spe).buffer(spe, 1),
        perf.PerfData(perf.INTEL_PT).buffer(pt).overflow(8).buffer(pt + perf.OVF, position=0),
        perf.PerfData(perf.INTEL_PT, fields=perf.SAMPLE_AUX).aux_sample(pt).aux_sample(pt + pt),
    ]
    inputs = save("core_trace", core, walked().bytes())
    inputs += save("text", b"title\r\n 1A : RCMD RD addr:0x5000 x addr:0X20000,y\n2 : A B\n")
    layouts = (data for file in files for data in (file.file(), file.pipe()))
    inputs += save("perf_data", *layouts)[:3]
    save("spe", spe)
    save("gdb", *(text + padding for text in GDB_SESSIONS for padding in (b"", b"\n")))
    windows = [marked("stop"), marked("schedule"), marked("tick", (trace.NONCE[0], 5))]
    save("joins", *(window.bytes() + padding for window in windows for padding in (b"", bytes(8))))
    raw = b"".join([recording.context(), recording.marked_window(windows[0]),
                    recording.item(recording.FINISH)])
    inputs += save("recording", recording.chunk(raw))
    (folder / "gdb.htmtap").write_bytes(recording.chunk(raw))
    kept = (path.read_bytes() for path in sorted((ROOT / "tests/data").glob("*.htmtap")))
    save("recording", recording.chunk(raw), raw, *(seed for data in kept for seed in chunks(data)),
         *recordings(reader, inputs, save("map", blocks)[0]))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
