# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in gdb, and does for the server what the remote protocol cannot."""
import re

import gdb
import gdb.unwinder


def htmtap_hash(*words):
    """As in htmtap/types.h"""
    hashed = 0
    for word in words:
        hashed = ((hashed << 29 | hashed >> 35) ^ word) * 0x9e3779b97f4a7c15 % 2**64
    return hashed


def htmtap_number(frame, register):
    """None if it is unavailable"""
    try:
        return int(frame.read_register(register))
    except gdb.error:
        return None


class HtmtapFrameId:
    def __init__(self, sp, pc):
        self.sp, self.pc = sp, pc


class HtmtapUnwinder(gdb.unwinder.Unwinder):
    """See callers.h. gdb's own unwinders take the frames whose calls are not in the trace."""

    def __init__(self):
        super().__init__("htmtap")
        self.connection = gdb.selected_inferior().connection
        # gdb is slow to find a register by its name.
        architecture = gdb.selected_inferior().architecture()
        names = [f"{file}{number}" for file in "rf" for number in range(32)] + ["pc", "lr"]
        self.registers = [architecture.registers().find(name) for name in names]
        self.word = architecture.integer_type(64, False)

    def __call__(self, frame):
        inferior = gdb.selected_inferior()
        if inferior.connection is not self.connection:
            return None
        hashed = htmtap_hash(*(htmtap_number(frame, self.registers[i]) or 0 for i in (64, 1)))
        try:
            unwound = bytes(inferior.read_memory(0xa5 << 56 | hashed >> 9, 8 * 70))
        except gdb.error:
            return None

        def word(index):
            return gdb.Value(unwound[8 * index:8 * index + 8], self.word)

        info = frame.create_unwind_info(HtmtapFrameId(word(0), word(1)))
        known = int.from_bytes(unwound[16:32], "little")
        for index, register in enumerate(self.registers):
            if known >> index & 1:
                info.add_saved_register(register, word(4 + index))
        return info


def htmtap_place(expression):
    """As `monitor why` takes it. Only an error message tells which register a variable is in."""
    value = gdb.parse_and_eval(expression)
    if value.address is not None:
        return f"{int(value.address) % 2**64:#x},{value.type.sizeof}"
    try:
        gdb.parse_and_eval(f"&({expression})")
    except gdb.error as error:
        found = re.search(r"in register \$(\w+)", str(error))
        frame = gdb.newest_frame()
        while frame.type() == gdb.INLINE_FRAME and frame != gdb.selected_frame():
            frame = frame.older()
        if found and frame == gdb.selected_frame():
            return found[1]
        if found:
            raise gdb.GdbError(f"htmtap: monitor why: {expression} was in {found[1]} at that "
                               "frame's call; go back there with reverse-finish")
    raise gdb.GdbError(f"htmtap: monitor why: {expression} is in no register and not in memory")


class HtmtapErrand(gdb.Command):
    """Completes a monitor command of htmtap's."""

    def __init__(self):
        super().__init__("htmtap-errand", gdb.COMMAND_NONE)

    def invoke(self, *_):
        reply = gdb.selected_inferior().connection.send_packet("qhtmtap.Errand")
        errand, _, argument = bytes.fromhex(reply.decode()).decode().partition(" ")
        if errand == "why":
            try:
                gdb.execute(f"monitor why {htmtap_place(argument)}")
            except gdb.error as error:
                raise gdb.GdbError(str(error))
        elif errand == "trust":
            gdb.execute("set trust-readonly-sections on")
        elif errand != "none":
            for cache in "register-cache", "dcache":
                gdb.execute(f"maintenance flush {cache}", to_string=True)
        if errand == "thread":
            threads = gdb.selected_inferior().threads()
            next(thread for thread in threads if thread.ptid[1] == int(argument)).switch()
            gdb.execute("frame")


def htmtap_scalars(kind):
    kind = kind.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        return [scalar for field in kind.fields() if hasattr(field, "bitpos")
                for scalar in htmtap_scalars(field.type)]
    if kind.code in (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_COMPLEX):
        return htmtap_scalars(kind.target())
    return [kind]


def htmtap_result_registers(kind):
    """All that the ABI may return it in. Nothing larger than eight vectors is in any."""
    scalars = htmtap_scalars(kind) if kind.sizeof <= 128 else []
    if scalars and all(scalar.code == gdb.TYPE_CODE_FLT for scalar in scalars):
        count = kind.sizeof // min(scalars[0].sizeof, 8)
        if count <= 8:
            return [f"f{1 + i}" for i in range(count)] + ["vr2"] * (scalars[0].sizeof > 8)
    is_vector = kind.code == gdb.TYPE_CODE_ARRAY
    return ["r3", "r4"][:(kind.sizeof + 7) // 8] + ["vr2"] * is_vector


def htmtap_guard_finish():
    """`finish` takes a register that is unavailable for 0. By now its result is in the history."""
    try:
        for register in htmtap_result_registers(gdb.history(0).type.strip_typedefs()):
            value = gdb.newest_frame().read_register(register)
            bool(value["uint128"] if register == "vr2" else value)
        gdb.execute("set print finish on")
    except gdb.error:
        gdb.execute("set print finish off")


# gdb 12 is the first that lets Python send a packet.
if hasattr(gdb, "RemoteTargetConnection"):
    HtmtapErrand().invoke()
    gdb.execute("define hookpost-monitor\nhtmtap-errand\nend")
    gdb.execute("define hook-stop\npython htmtap_guard_finish()\nend")
    gdb.unwinder.register_unwinder(None, HtmtapUnwinder())
