# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes perf.data files, and the Arm SPE and Intel PT packets that go into them."""
import struct
from typing import Optional, Sequence

INTEL_PT, ARM_SPE, HTM = 1, 4, 8
PMU = 11
SAMPLE_CPU, SAMPLE_RAW, SAMPLE_IDENTIFIER, SAMPLE_AUX = 1 << 7, 1 << 10, 1 << 16, 1 << 20
PMU_MAPPINGS = 16

PSB, OVF = b"\x02\x82" * 8 + b"\x02\x23", b"\x02\xf3"


def tsc(time: int) -> bytes:
    return b"\x19" + time.to_bytes(7, "little")


def ptwrite(payload: int, ip: Optional[int] = None) -> bytes:
    if ip is None:
        return struct.pack("<2BQ", 0x02, 0x32, payload)
    return struct.pack("<2BQBQ", 0x02, 0xb2, payload, 0xdd, ip)


def spe(ip: int, op: bytes = b"\x49\0", target: Optional[int] = None,
        data: Optional[int] = None, phys: Optional[int] = None, events: int = 2) -> bytes:
    """One record. The default operation is a load."""
    addresses = enumerate((ip, target, data, phys))
    return b"".join(struct.pack("<BQ", 0xb0 | index, value) for index, value in addresses
                    if value is not None) + op + struct.pack("<BH", 0x52, events) + b"\1"


def htm_config(node: int, chip: int, core: int, kind: int = 2) -> int:
    return kind | node << 4 | chip << 12 | core << 20


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, 0, 8 + len(padded(body))) + padded(body)


class PerfData:
    """Each call appends a record. Event N has the id N + 1."""

    def __init__(self, kind: int, info: Sequence[int] = (), configs: Sequence[int] = (0,),
                 pmu: str = "other", fields: int = SAMPLE_RAW) -> None:
        fields |= SAMPLE_IDENTIFIER | SAMPLE_CPU
        self.attrs = [struct.pack("<IIQQQ", PMU, 128, config, 1, fields).ljust(128, b"\0")
                      for config in configs]
        self.pmus = struct.pack("<III8s", 1, PMU, 8, pmu.encode())
        self.records = record(70, struct.pack(f"<{len(info) + 2}Q", kind, PMU, *info))
        self.positions: dict[int, int] = {}

    @classmethod
    def htm(cls, configs: Sequence[int], kind: int = HTM) -> "PerfData":
        """Target N is traced from CPU N."""
        pairs = [word for pair in enumerate(configs) for word in pair]
        return cls(kind, [len(configs), *pairs], configs, "htm")

    def add(self, kind: int, body: bytes) -> "PerfData":
        self.records += record(kind, body)
        return self

    def buffer(self, data: bytes, cpu: int = 0, position: Optional[int] = None) -> "PerfData":
        position = self.positions.get(cpu, 0) if position is None else position
        self.positions[cpu] = position + len(data)
        self.add(71, struct.pack("<3Q4i", len(padded(data)), position, 0, cpu, -1, cpu, 0))
        self.records += padded(data)
        return self

    def map_block(self, block: bytes, event: int = 0) -> "PerfData":
        return self.add(9, struct.pack("<QQI", event + 1, event, len(block) + 4) + block)

    def aux_sample(self, data: bytes) -> "PerfData":
        return self.add(9, struct.pack("<3Q", 1, 0, len(padded(data))) + data)

    def overflow(self, position: int) -> "PerfData":
        return self.add(11, struct.pack("<5Q", 0, position, 1, 0, 1))

    def pipe(self) -> bytes:
        attrs = b"".join(record(64, attr + struct.pack("<Q", index + 1))
                         for index, attr in enumerate(self.attrs))
        pmus = record(80, struct.pack("<Q", PMU_MAPPINGS) + self.pmus)
        return b"PERFILE2" + struct.pack("<Q", 16) + attrs + pmus + self.records

    def file(self) -> bytes:
        ids = b"".join(struct.pack("<Q", index + 1) for index in range(len(self.attrs)))
        attrs = b"".join(attr + struct.pack("<QQ", 104 + 8 * index, 8)
                         for index, attr in enumerate(self.attrs))
        start = 104 + len(ids) + len(attrs)
        header = struct.pack("<8s12Q", b"PERFILE2", 104, 144, 104 + len(ids), len(attrs), start,
                             len(self.records), 0, 0, 1 << PMU_MAPPINGS, 0, 0, 0)
        table = struct.pack("<QQ", start + len(self.records) + 16, len(self.pmus))
        return header + ids + attrs + self.records + table + self.pmus
