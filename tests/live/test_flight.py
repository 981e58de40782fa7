# SPDX-License-Identifier: GPL-2.0-or-later
"""The flight recorder: a buffer of 16 MiB, and runs that are many times longer."""
import signal
import time

from lib.executed import ExecutedTest
from lib.live import DATA, MAP, TARGET, LiveTest, loads
from lib.reader import parse
from lib.staged import column
from lib.trace import COMPLETE, map_blocks

CORE = "-t n0.p0.c1 -C 1"
BUFFER = 16 << 20
ROUNDS = 700  # of about 130 KB each
FIELDS = "seq,comm,mode,ip,insn,op,addr,target,taken,sym,dso,payload"


def comparable(*runs):
    """Without seq, and without the outcome of a branch that an interrupt followed in any run."""
    for records in runs:
        for index, (record, after) in enumerate(zip(records, records[1:])):
            if record.get("op") == "branch" and after["seq"] != record["seq"] + 1:
                for same in (run[index] for run in runs):
                    same.update(target=None, taken=None)
    return [[{**record, "seq": None} for record in records] for records in runs]


class Flight(ExecutedTest):
    def setUp(self):
        super().setUp()
        self.guest.check("hvmodel --buffer-size 16M; echo 0 >/proc/sys/kernel/randomize_va_space")

    def live(self, arguments):
        return self.take(self.htmtap(arguments.replace(" -- ", f" {CORE} --json -- ")))

    def take(self, output):
        """The records or rows. The capture must add up, and leave the hardware free."""
        self.summary, = parse(output, "summary")
        self.window, = parse(output, "window") or [None]
        self.assert_adds_up(self.summary)
        self.assertEqual((self.summary["gaps"], self.summary["damaged"]), (0, 0))
        self.assertNotIn("early_end", self.summary)
        self.assert_released()
        return parse(output, "insn", "mark", "row")

    def start(self, arguments):
        """Returns once the hardware runs. The reader keeps off the traced CPU."""
        reader = self.guest.start(f"exec taskset 1 htmtap tail -t n0.p0.c1 --json {arguments}")
        while column(self.model()["targets"], "state") != ["running"]:
            self.assertIsNone(reader.status, reader.stderr)
            time.sleep(0.05)
        return reader

    def finish(self, reader):
        status, stdout, stderr = reader.wait()
        self.assertEqual(status, 0, stderr)
        self.assertNotIn(b"warning", stderr)
        return self.take(stdout)

    def assert_rounds(self, marks, count):
        first = int(marks[0]["payload"], 0)
        self.assertEqual([int(mark["payload"], 0) for mark in marks],
                         list(range(first, first + count)))


class Command(Flight):
    def assert_same_end(self, *runs):
        """The debug kernel is interrupted so often that two runs can differ in libc."""
        if self.guest.kernel.traceable:
            self.assertEqual(*comparable(*runs))
            return
        self.assertEqual(*comparable(*(records[-1:] for records in runs)))
        own = [[record for record in records if "long_run" in record["dso"]] for records in runs]
        common = min(map(len, own))
        self.assertGreater(common, len(runs[0]) // 5)
        self.assertEqual(*comparable(*(records[-common:] for records in own)))

    def test_equals_the_end_of_a_whole_recording(self):
        self.guest.check("hvmodel --buffer-size 1G")
        self.record(f"{CORE} --mode user -- long_run {ROUNDS}")
        self.guest.check("hvmodel --buffer-size 16M")
        for selection in "--mode user --last 3000", "--sym step --op store --last 15000":
            with self.subTest(selection):
                tail = f"tail -F {FIELDS} {selection}"
                whole = self.read(f"{tail} --json")
                self.assertGreater(parse(whole, "window")[0]["bytes"], 5 * BUFFER)
                records = self.live(f"{tail} -- long_run {ROUNDS}")
                self.assertEqual(len(records), int(selection.split()[-1]))
                self.assert_same_end(records, parse(whole, "insn", "mark"))
                self.assertNotIn("warning", self.stderr)
                self.assertEqual((self.window["overwritten"], self.summary["overwritten"],
                                  self.summary["complete"]), (True, 1, False))
                self.assertEqual(self.summary["traced_ns"],
                                 self.window["stop_ns"] - self.window["from_ns"])

    def test_the_last_writer_before_a_crash(self):
        """It lies a third of the buffer before the end."""
        store, = self.live("tail --var account.balance --op store --last 1 -- long_run 400 40")
        self.assertIn("libc", store["dso"])
        self.assertEqual((self.summary["overwritten"], self.summary["command_signal"]), (1, 11))

    def test_its_stack(self):
        rows = self.live("report --tree --var account.balance --op store --last 1 "
                         "-- long_run 200 40")
        self.assertEqual(column(rows[-3:-1], "sym"), ["main", "rename_owner"])
        self.assertEqual((rows[-1]["self"], self.summary["overwritten"]), (1, 1))

    def test_a_crash_at_the_end_of_a_long_run(self):
        self.need_kernel_traces()
        self.randomise_addresses()
        crash, = self.live("report --crash -- long_run 400 40")
        self.assertEqual((crash["signal"], crash["fault"]), (11, True))
        self.assertEqual(column(crash["stack"][:2], "sym"), ["settle", "main"])
        self.assertEqual(self.summary["overwritten"], 1)

    def test_fewer_are_left(self):
        """Without stamps, only the context marks show the seam."""
        self.randomise_addresses()
        self.guest.check("hvmodel --habit no-stamps")
        marks = self.live("tail --marks --last 300 -- long_run 200")
        self.assertIn(f"only {len(marks)} such records were left", self.stderr)
        self.assert_rounds(marks, len(marks))
        self.assertEqual((int(marks[-1]["payload"], 0), marks[0]["comm"]), (199, "long_run"))
        self.assertGreater(self.window["bytes"], 0.49 * BUFFER)

    def test_a_short_run_does_not_wrap(self):
        self.guest.check("hvmodel --buffer-size 1G")
        self.assert_rounds(self.live("tail --marks --last 300 -- long_run 20"), 20)
        self.assertEqual((self.summary["complete"], self.summary["traced_share"]), (True, 1))
        self.assertNotIn("warning", self.stderr)


class Running(Flight):
    def setUp(self):
        super().setUp()
        self.workload = self.guest.start(["taskset", "2", "long_run", "0", "3"])

    def await_wrap(self):
        self.workload.wait_for(self.workload.stdout + b"...")

    def test_signals_end_the_window(self):
        self.randomise_addresses()
        for number, options in (signal.SIGUSR2, f"-p {self.workload.pid}"), (signal.SIGINT, ""):
            with self.subTest(number):
                reader = self.start(f"{options} -F seq,payload --marks --last 3")
                self.await_wrap()
                reader.signal(number)
                marks = self.finish(reader)
                self.assert_rounds(marks, 3)
                self.assertTrue(self.window["overwritten"])
                # On a slow host timer interrupts can push the marks far back. All of the buffer is
                # read only if they lie before its last sixteenth.
                if marks[0]["seq"] > self.summary["decoded"] * 15 / 16:
                    self.assertLess(self.window["bytes"], BUFFER / 4)
                self.assertIsNone(self.workload.status)

    def test_duration(self):
        records = self.take(self.htmtap("tail -t n0.p0.c1 --json -F ip --duration 200ms --last 10"))
        self.assertEqual((len(records), self.summary["windows"]), (10, 1))
        self.assertLess(self.window["bytes"], BUFFER / 8)

    def test_the_process_crashes(self):
        self.randomise_addresses()
        reader = self.start(f"-p {self.workload.pid} --mode user --last 1")
        self.await_wrap()
        self.workload.signal(signal.SIGUSR1)
        last, = self.finish(reader)
        self.assertEqual((last["sym"], last["pid"]), ("settle", self.workload.pid))

    def test_sigkill(self):
        reader = self.start(f"-p {self.workload.pid} -F ip --last 1")
        reader.signal(signal.SIGKILL)
        reader.wait()
        self.assert_released()
        self.assertIsNone(self.workload.status)
        self.guest.check("! ps | grep '[h]tmtap-map'; rmmod htmtap")


class Served(LiveTest):
    def test_a_target_without_marks(self):
        """Only a complete stamp can show its seam. The buffer's end cuts a record."""
        trace = loads(256).raw(COMPLETE).bytes()
        last = "-F addr --all-partitions --last 2 --duration 1ms"
        self.serve(trace[-1000:] + trace[-4096:-1000], options="--buffer-size 4K")
        self.assertEqual(column(self.tail(last, "insn"), "addr"), ["0x203f8", "0x203fc"])
        self.assertNotIn("warning", self.stderr)

        self.serve(trace[:4096], options="--buffer-size 4K")
        window, summary = self.tail(last, "window", "summary")
        self.assertEqual((window["unordered"], summary["complete"]), (True, False))
        self.assertIn("need not be the newest", self.stderr)

    def test_the_hypervisor_fails_during_the_search(self):
        self.serve(options="--fail dump:1:-1")
        self.assertEqual(self.tail("-F ip --last 1 --duration 1ms", status=1), [])
        self.assertIn("failed the dump call", self.stderr)

    def test_there_and_back_is_unstable(self):
        """The second and the third reading are the first two inside the window."""
        self.serve()
        self.guest.put("moved", map_blocks([MAP[0], (DATA, 0x300000, 3, 0x100000)]))
        self.guest.check("echo 10 >/sys/module/htmtap/parameters/map_period_ms")
        for raw in "", "--raw":
            self.guest.check("hvmodel --map moved --at map:2; hvmodel --map map --at map:3")
            self.htmtap(f"record {raw} -t {TARGET} --windows 2 --window 500ms -o run")
            records = parse(self.htmtap("tail -i run --json"), "insn")
            self.assertEqual([(record["ip_logical"], record.get("addr_logical"),
                               record.get("unstable")) for record in records[::4]],
                             [("0x100000", None, True), ("0x100000", "0x200000", None)])
