# SPDX-License-Identifier: GPL-2.0-or-later
"""Takes recordings apart and writes them, from docs/recording.md alone.

    chunk(context(), begin(), records(b"..."), end(), item(FINISH))
"""
import io
import re
import struct
import subprocess
from typing import Optional, Sequence, Union

from lib.trace import NONCE, Trace

RAW_BYTES = 8 << 20
MAGIC = b"\x89HTMTAP\n"
HEADER_SIZE = 24
TABLE_SIZE = 8
(CONTEXT, TOTALS, FINISH, WRITER, RECORDS, MAP, READINGS, ORIGIN, PAGE, BEGIN, RAW, END, GAP,
 DAMAGE, COMMAND, SWITCH) = range(1, 17)
COLUMNS, SEGMENT, TASK = range(19, 22)
NEST, CORE = 1, 2
SOURCE = "n0.p2.c0"

Value = Union[int, str, bytes, None]


def split(recording: bytes) -> list[bytes]:
    """Its chunks, each with its header."""
    chunks = []
    while recording:
        assert recording.startswith(MAGIC)
        size = HEADER_SIZE + struct.unpack_from("<I", recording, 12)[0]
        chunks.append(recording[:size])
        recording = recording[size:]
    return chunks


def zstd(data: bytes, *options: str) -> bytes:
    return subprocess.check_output(["zstd", "-q", *options], input=data)


def version(packed: bytes) -> int:
    return int.from_bytes(packed[8:12], "little")


def frames(packed: bytes) -> tuple[bytes, bytes]:
    """Of a chunk: that of its items, and those of its parts."""
    if version(packed) < 3:
        return packed[HEADER_SIZE:], b""
    start = HEADER_SIZE + TABLE_SIZE
    end = start + struct.unpack_from("<I", packed, HEADER_SIZE)[0]
    return packed[start:end], packed[end:]


def content(packed: bytes) -> bytes:
    return zstd(frames(packed)[0], "-d")


def items_of(packed: bytes) -> list[tuple[int, bytes]]:
    """The kind and the body of each"""
    found, data = [], content(packed)
    while data:
        kind, size = struct.unpack_from("<BI", data)
        found.append((kind, data[5:5 + size]))
        data = data[5 + size:]
    return found


def kinds(recording: bytes) -> list[int]:
    """Of its items."""
    return [kind for packed in split(recording) for kind, _ in items_of(packed)]


def numbers(body: bytes) -> list[int]:
    return [sum((byte & 0x7f) << 7 * index for index, byte in enumerate(number))
            for number in re.findall(rb"[\x80-\xff]*[\0-\x7f]", body)]


def parts(packed: bytes) -> list[bytes]:
    """The content of each, if the chunk has any"""
    rest = io.BytesIO(frames(packed)[1])
    return [zstd(rest.read(size), "-d") if size else b""
            for size in numbers(dict(items_of(packed)).get(COLUMNS, b""))[2:]]


def chunk(*items: bytes, version: int = 1) -> bytes:
    frame = zstd(b"".join(items), "--check")
    return MAGIC + struct.pack("<4i", version, len(frame), ~version, ~len(frame)) + frame


def signed(value: int) -> int:
    return value << 1 if value >= 0 else ~value << 1 | 1


def encode(*values: Value) -> bytes:
    """Numbers, strings and counted bytes."""
    data = bytearray()
    for value in values:
        if isinstance(value, int):
            while value > 0x7f:
                data.append(value & 0x7f | 0x80)
                value >>= 7
            data.append(value)
        else:
            raw = value.encode() + b"\0" if isinstance(value, str) else value or b""
            data += encode(len(raw)) + raw
    return bytes(data)


def item(kind: int, body: bytes = b"") -> bytes:
    return struct.pack("<BI", kind, len(body)) + body


def records(body: bytes) -> bytes:
    return item(RECORDS, b"\1" + body)


def event(kind: int, *values: Value, window: int = 0, source: str = SOURCE) -> bytes:
    return item(kind, encode(source, window, *values))


def begin(window: int = 0, raw: Optional[int] = None, kind: int = BEGIN,
          source: str = SOURCE) -> bytes:
    """`raw` is the type of a window that is not decoded."""
    return event(kind, raw or CORE, int(bool(raw)), *[0] * 10, window=window, source=source)


def end(window: int = 0, raw: Optional[int] = None) -> bytes:
    return begin(window, raw, END)


def context(chunks: int = 0, records: int = 0, maps: int = 0, readings: int = 0, pages: int = 0,
            windows: int = 0, inside: Optional[bytes] = None) -> bytes:
    """`inside` is the BEGIN item of the open window."""
    counts = encode(7, chunks, records, maps, readings, pages, windows, int(bool(inside)))
    return item(CONTEXT, counts + (inside or b"")[5:])


def flat_map(ranges: Sequence[tuple[int, Optional[int], int, int]]) -> bytes:
    """Each range is (physical, logical, partition, size); without logical it is unstable."""
    body, last = encode(0, len(ranges)), 0
    for phys, logical, lp, size in ranges:
        body += encode(phys - last, size, 2 if logical is None else 1, logical or 0, lp, 0, 0)
        last = phys + size
    return item(MAP, body)


def readings(before: bytes, after: bytes) -> bytes:
    return item(READINGS, encode(0, len(before + after), len(before), before + after))


def raw_window(window: int, kind: int, *pieces: tuple[int, bytes]) -> bytes:
    """Each piece is (offset, bytes)."""
    return b"".join([begin(window, kind), *(event(RAW, *piece, window=window) for piece in pieces),
                     end(window, kind)])


def origin(lp: int) -> bytes:
    """Of a capture by partition `lp`."""
    return event(ORIGIN, None, None, None, None, None, 0, lp, 0xffffffff)


def window_edge(kind: int, window: int, source: str, sources_after: int = 0, freeze: int = 0,
                marked: bool = False, pinned_pid: int = 0, left_out: int = 0) -> bytes:
    """The begin or end item of a raw core window."""
    return event(kind, CORE, 1, *[0] * 11, *(NONCE if marked else [0] * 3), *[0] * 4,
                 left_out, 0, sources_after, freeze, *filter(None, [pinned_pid]), window=window,
                 source=source)


def switched_window(trace: Trace, window: int = 0, source: str = SOURCE, sources_after: int = 0,
                    freeze: int = 0, pinned_pid: int = 0, left_out: int = 0) -> bytes:
    """The items of a window that holds `trace`, with its switches."""
    def pieces(start: int, stop: int) -> list[bytes]:
        return [event(RAW, at, data[at:min(at + RAW_BYTES, stop)], window=window, source=source)
                for at in range(start, stop, RAW_BYTES)]

    first, last = (window_edge(kind, window, source, sources_after, freeze, pinned_pid=pinned_pid,
                               left_out=left_out)
                   for kind in (BEGIN, END))
    data, items, done = trace.bytes(), [first], 0
    for switch in trace.switches:
        # The decoder holds its last instruction back, so the task's first goes in beforehand.
        stop = trace.ends[min(switch.seq, len(trace.ends) - 1)]
        items += [*pieces(done, stop), event(SWITCH, *switch, window=window, source=source)]
        done = stop
    return b"".join([*items, *pieces(done, len(data)), last])


def marked_window(trace: Trace, window: int = 0, source: str = SOURCE,
                  times: tuple[int, int] = (1500, 9000), nonce: Sequence[int] = NONCE) -> bytes:
    """The items of a raw window whose trace holds context marks."""
    def edge(kind: int) -> bytes:
        return event(kind, CORE, 1, *times, *[0] * 9, *nonce, window=window, source=source)

    return edge(BEGIN) + event(RAW, 0, trace.bytes(), window=window, source=source) + edge(END)


def of_trace(trace: Trace, *before: bytes) -> bytes:
    """A whole recording of `trace`, with its switches. `before` are items such as pages.

    of_trace(Trace().switch(10).insn(NOP).switch(20, 21, "worker").insn(NOP), flat_map(...))
    """
    return chunk(context(), *before, switched_window(trace), item(FINISH))


def of_long_trace(trace: Trace) -> bytes:
    """The same with a chunk for each item, since one holds only 16 MiB."""
    first, *rest, last = (item(*each) for each in items_of(chunk(switched_window(trace))))
    return chunk(context(), first) + b"".join(
        chunk(context(number, windows=1, inside=first), one)
        for number, one in enumerate([*rest, last + item(FINISH)], 1))
