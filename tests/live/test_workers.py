# SPDX-License-Identifier: GPL-2.0-or-later
"""The pieces of a buffer, and several targets, drain at the same time with the same result."""
import re
import signal
import subprocess

from lib.live import CODE, MAP, TARGET, LiveTest, loads
from lib.reader import HTMTAP, parse
from lib.stages import RECORD_STAGES, TRACING, read_log, read_stages
from lib.trace import COMPLETE, LWZ, NOP, START, STW, Trace, branch, cycles, dropped

CHUNK = 64 << 10
KERNEL_TEXT = (0x7000000, 0, 3, 4 << 20)
TARGETS = f"-t {TARGET} -t n0.p0.c1 -t n0.p0.c2"


def varied(rounds):
    """Times, marks, drops and new pages all along, and a loop in which no piece can begin."""
    trace = Trace()
    for index in range(rounds):
        trace.at(0x10000 + index % 7 * 0x400, CODE + index % 7 * 0x400).raw(cycles(index))
        for word in range(120):
            trace.insn(LWZ, (0x20000 + 4 * word, 0x7000000 + (index % 64 << 16)))
        trace.insn(STW, (0x30000 + index, 0x7000000 + (index % 64 << 16))).mark(index)
        if index % 50 == 49:
            trace.raw(dropped(3)).forget()
        if index == rounds // 2:
            trace.at(0x40000, CODE)
            for _ in range(CHUNK // 16):
                trace.insn(NOP).insn(branch(-4)).at(0x40000, CODE)
    return trace.bytes()


def timeless(lines):
    return re.sub(rb'"(\w+_ns|traced_share)":[\d.]+', b"", lines)


class Workers(LiveTest):
    def serve(self, *arguments, **options):
        super().serve(*arguments, **options)
        self.guest.check(f"echo {CHUNK >> 10} >/sys/module/htmtap/parameters/chunk_kb")

    def stages(self, arguments, status=0):
        """Of the module's workers, with standard output in self.stdout."""
        self.guest.check(RECORD_STAGES)
        self.stdout = self.htmtap(arguments, status)
        return read_stages(self.guest)

    def test_output_does_not_depend_on_them(self):
        self.serve(varied(240), MAP + [KERNEL_TEXT])
        options = "--op store --json -F seq,cycles,ip,addr,addr_logical,addr_owner"
        from_file = parse(self.htmtap(f"tail -i trace --map map --input-format htm {options}", 3),
                          "insn")
        command = f"tail {TARGETS} --windows 2 --window 1ms {options} --threads"
        alone = self.stages(f"{command} 1", 3)
        self.assertEqual({stage.worker for stage in alone}, {0})
        expected = self.stdout

        stages = self.stages(f"{command} 4", 3)
        self.assertEqual(timeless(self.stdout), timeless(expected))
        self.assertLessEqual({stage.worker for stage in stages}, {0, 1, 2, 3})
        self.assertGreater(len({stage.worker for stage in stages if stage.name == "guess"}), 1)
        records = parse(self.stdout, "insn")
        self.assertTrue(all(record.pop("addr_owner") for record in records))
        self.assertEqual((len(from_file), records), (240, from_file * 6))
        self.assert_adds_up(parse(self.stdout)[-1])

    def test_helpers_write_the_same_recording(self):
        self.serve(varied(2400), MAP + [KERNEL_TEXT])
        listed = []
        for threads in 1, 3:
            self.guest.check(f"cd {TRACING}; echo >trace; echo task_rename >set_event")
            recording = self.htmtap(f"record -o - {TARGETS} --windows 1 --threads {threads}", 3)
            self.assertEqual("newcomm=htmtap:chunks" in read_log(self.guest), threads > 1)
            listed.append(parse(subprocess.run(
                [HTMTAP, "tail", "-i", "-", "--json", "--op", "store", "-F", "source,seq,addr"],
                input=recording, capture_output=True).stdout, "insn"))
        self.assertEqual((len(listed[0]), listed[1]), (3 * 2400, listed[0]))

    def test_a_busy_target_holds_up_no_other(self):
        self.serve(loads(64 * 256).bytes(), options="--fail dump:1:9903")
        stages = self.stages(f"tail -t {TARGET} -t n0.p0.c1 --windows 1 --threads 2 --json -F seq "
                             "--addr 20000")
        joined = [stage.target for stage in stages if stage.name == "join"]
        self.assertEqual(joined[:8], [1 - joined[-1]] * 8)
        self.assertEqual([record.get("seq", record.get("source"))
                          for record in parse(self.stdout, "insn", "window")],
                         [*range(0, 64 * 256, 256), TARGET, *range(0, 64 * 256, 256), "n0.p0.c1"])

    def test_what_is_read_beyond_the_end_does_not_count(self):
        loop = loads(60 * 256).bytes()
        trace = loads(0).raw(START).bytes() + loop + Trace().raw(COMPLETE).bytes()
        self.serve(trace + loop)
        for code in -1, 9905:
            self.guest.check(f"hvmodel --heal --fail dump:{len(trace) // CHUNK + 2}:{code}:always")
            window, summary = self.tail("--windows 1 --threads 4 --op store", "window", "summary")
            self.assertEqual((window["end"], summary["decoded"]), ("complete", 60 * 256))

    def test_more_sites_than_a_worker_can_number(self):
        trace, count = Trace().at(0x10000000, 0x10000000), (1 << 18) + 9000
        for _ in range(count):
            trace.insn(NOP)
        self.serve(trace.bytes() + loads(512).bytes())
        *records, summary = self.tail("--windows 1 --threads 1 --addr 20004 -F seq,ip_logical",
                                      "insn", "summary")
        self.assertEqual([(record["seq"], record["ip_logical"]) for record in records],
                         [(count + 1, "0x100004"), (count + 257, "0x100004")])
        self.assertEqual(summary["decoded"], count + 512)

    def test_they_leave_the_traced_cpu_and_end_with_the_reader(self):
        self.guest.check("hvmodel --live --buffer-size 16M; modprobe htmtap partition_id=3")
        reader = self.guest.start("exec taskset 3 htmtap tail -t n0.p0.c1 --threads 3 --json "
                                  "--ip 4 -F seq --window 1ms")
        reader.wait_for(b'"between-windows"')
        self.guest.check("hvmodel --fail configure:1:9905:always")
        threads = "$(grep -lE 'Name:.htmtap-(dump|map)' /proc/[0-9]*/status)"
        allowed = self.guest.check(
            f"grep -h Cpus_allowed_list $(grep -l 'Name:.htmtap$' /proc/{reader.pid}/task/*/status)"
            f" {threads}").split()[1::2]
        self.assertGreater(len(allowed), 4)
        self.assertEqual(set(allowed), {b"0"})
        reader.signal(signal.SIGKILL)
        reader.wait()
        self.assertEqual(self.guest.check(f"echo {threads}").strip(), b"")
        self.assert_released()
