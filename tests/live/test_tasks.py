# SPDX-License-Identifier: GPL-2.0-or-later
"""Context marks, against what the traced programs say of themselves."""
import re
from collections import Counter
from itertools import groupby

from guest import Guest
from lib.live import LiveTest
from lib.reader import parse

BOTH = "-t n0.p0.c0 -t n0.p0.c1"
STORES = "--mode user --op store --json -F pid,tid,comm,cpu,addr"
KEYS = "pid", "tid", "comm", "cpu", "addr"


class Marked(LiveTest):
    def start(self, options=""):
        self.guest.check(f"hvmodel --live {options}; modprobe htmtap partition_id=3")

    def printed(self):
        """The stores of each task on each CPU, by KEYS."""
        lines = re.findall(r"^(\d+) (\d+) (\S+) (\d) (0x\w+) (\d+)$", self.stderr, re.M)
        self.assertEqual(len(lines), 8, self.stderr)
        return {(int(pid), int(tid), comm, int(cpu), addr): int(count)
                for pid, tid, comm, cpu, addr, count in lines}

    def assert_stores(self, output, printed):
        counters = {key[-1] for key in printed}
        self.assertEqual(Counter(tuple(map(record.get, KEYS)) for record in parse(output, "insn")
                                 if record.get("addr") in counters), printed)


class Turns(Marked):
    def test_each_task_gets_its_own_instructions(self):
        self.start("--buffer-size 1G")
        output = self.htmtap(f"tail {BOTH} {STORES} -- turns")
        self.assert_stores(output, self.printed())
        self.assertEqual({key[2] for key in self.printed()}, {"turns", "renamed", "exe"})
        for window in parse(output, "window"):
            switches = [switch for switch in parse(output, "switch")
                        if switch["source"] == window["source"]]
            times = [window["start_ns"], *(switch["time_ns"] for switch in switches),
                     window["stop_ns"]]
            self.assertEqual(times, sorted(times))
            self.assertEqual({switch["cpu"] for switch in switches}, {int(window["source"][-1])})
            self.assertEqual((switches[-1]["cause"], window["stop_mark"]), ("stop", True))
        self.assertIn("exec", [switch["cause"] for switch in parse(output, "switch")])
        self.assert_each_move_wakes_the_stopper(parse(output, "switch"))

    def assert_each_move_wakes_the_stopper(self, switches):
        """A task that leaves its CPU has the kernel's thread there move it."""
        stopper, = {switch["tid"] for switch in switches if switch["comm"] == "migration/1"}
        wakes = [switch for switch in switches if switch.get("woken_tid") == stopper]
        self.assertEqual({wake["cause"] for wake in wakes}, {"wake"})
        self.assertLessEqual({key[1] for key in self.printed()}, {wake["tid"] for wake in wakes})

    def test_no_tick_takes_a_new_name_back(self):
        """Some of the ticks come after the rename's tracepoint, and before the name is stored."""
        self.start("--buffer-size 1G")
        self.htmtap("record -t n0.p0.c1 -C 1 --freeze -o renames.htmtap -- renames 10000")
        output = self.htmtap("tail -i renames.htmtap --json --marks")
        names = [switch["comm"] for switch in parse(output, "switch") if switch["comm"].isdigit()]
        self.assertEqual([name for name, _ in groupby(names)], list(map(str, range(10000))))


class Linux61(Turns):
    @classmethod
    def setUpClass(cls):
        cls.own = cls.enterClassContext(Guest(kernel="6.1", mmu="radix"))

    def shared_guest(self):
        return self.own


class Tasks(Marked):
    def test_raw_recording(self):
        self.start("--buffer-size 1G")
        self.htmtap(f"record {BOTH} --raw -o raw -- turns")
        printed = self.printed()
        self.assert_stores(self.htmtap(f"tail -i raw {STORES}"), printed)

    def test_pid_filters_in_bpf(self):
        """Two processes take turns on CPU 1, and the filter wants one."""
        self.start()
        loop = ["taskset", "2", "sh", "-c", "while :; do usleep 1000; done"]
        wanted, _ = self.guest.start(loop), self.guest.start(loop)
        for option in "--pid", "--tid":
            output = self.htmtap(f"tail -t n0.p0.c1 --window 300ms {option} {wanted.pid} -n 2000 "
                                 "--json -F pid,tid")
            self.assertEqual(Counter((record["pid"], record["tid"])
                                     for record in parse(output, "insn")),
                             {(wanted.pid, wanted.pid): 2000})
            self.assert_adds_up(parse(output)[-1])

    def test_target_that_is_another_cpu(self):
        self.start()
        self.htmtap("tail -t n0.p0.c0 -C 1 --mode user -F ip -- true >/dev/null")
        self.assertIn("n0.p0.c0 is CPU 0, and not CPU 1", self.stderr)


class Proof(LiveTest):
    """The hardware writes no stamps, and leaves old traces in its buffer."""

    def setUp(self):
        super().setUp()
        self.guest.check("hvmodel --live --habit no-stamps --habit old-trace; "
                         "modprobe htmtap partition_id=3")

    def captures(self, command, status=0):
        """The objects of a capture that the module decodes, then those of a raw one."""
        options = "--ip 0 --json"
        yield parse(self.htmtap(f"tail -t n0.p0.c1 -C 1 {options} -- {command}", status))
        self.htmtap(f"record -t n0.p0.c1 -C 1 --raw -o raw -- {command}", status)
        yield parse(self.htmtap(f"tail -i raw {options}", status))

    def test_old_trace_is_not_taken_for_new(self):
        self.htmtap("record -t n0.p0.c1 -C 1 --raw -o old -- sh -c 'demo; demo; demo'")
        old, = parse(self.htmtap("tail -i old --json --ip 0"), "window")
        for records in self.captures("true"):
            window, summary = records[-2:]
            self.assertEqual((window["end"], window["stop_mark"], summary["complete"]),
                             ("complete", True, True))
            self.assertLess(window["bytes"], old["bytes"])
            self.assertNotIn("demo", [record.get("comm") for record in records])

        self.guest.check("hvmodel --habit silent")
        for records in self.captures("true", status=3):
            self.assertEqual(records[-2]["end"], "stale")
            self.assertNotIn("switch", [record["type"] for record in records])

    def test_full_buffer_has_a_share(self):
        """On a loaded host, an idle CPU's timer ticks take megabytes before the first switch.

        The command makes no marks, which count as decoded but have no seq of their own.
        """
        self.guest.check("hvmodel --buffer-size 32M")
        for records in self.captures("sh -c 'seq 10000 >/dev/null'", status=3):
            gap, window, summary = records[-3:]
            self.assertEqual(gap["seq"], summary["decoded"])
            switch = [record for record in records if record["type"] == "switch"][-1]
            self.assertEqual((gap["cause"], summary["traced_at_least"]), ("buffer-full", True))
            self.assertGreaterEqual(summary["traced_ns"], switch["time_ns"] - window["start_ns"])
            self.assertLess(summary["traced_share"], 1)
