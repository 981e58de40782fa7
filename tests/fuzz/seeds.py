# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the first inputs of each fuzz target: python3 -m fuzz.seeds READER FOLDER"""
import struct
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from lib import perf_data as perf
from lib import trace


def recordings(reader: str, inputs: list[Path], map_file: Path) -> Iterator[bytes]:
    """Each recording, and the content of each of its chunks."""
    for path in inputs:
        data = subprocess.check_output([reader, "record", "-i", path, "--map", map_file, "-o", "-"],
                                       stderr=subprocess.DEVNULL)
        yield data
        while data:
            end = 24 + struct.unpack_from("<I", data, 12)[0]
            yield subprocess.check_output(["zstd", "-dc"], input=data[24:end])
            data = data[end:]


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
    inputs = save("core_trace", core)
    inputs += save("text", b"title\r\n 1A : RCMD RD addr:0x5000 x addr:0X20000,y\n2 : A B\n")
    layouts = (data for file in files for data in (file.file(), file.pipe()))
    inputs += save("perf_data", *layouts)[:3]
    save("spe", spe)
    save("recording", *recordings(reader, inputs, save("map", blocks)[0]))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
