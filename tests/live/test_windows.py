# SPDX-License-Identifier: GPL-2.0-or-later
"""Window after window: when a capture ends, several targets, commands, and a map that moves."""
import signal

from lib.live import CODE, DATA, MAP, TARGET, LiveTest, loads
from lib.reader import parse
from lib.trace import FULL, map_blocks


class Windows(LiveTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def test_windows_and_gaps_tile_the_time(self):
        *spans, summary = self.tail("-F seq --windows 3 --window 20ms", "window", "gap", "summary")
        self.assertEqual([span["type"] for span in spans], ["window", "gap"] * 2 + ["window"])
        for earlier, later in zip(spans, spans[1:]):
            self.assertEqual(earlier["stop_ns"], later["start_ns"])
        traced = sum(span["stop_ns"] - span["start_ns"] for span in spans[::2])
        self.assertAlmostEqual(summary["traced_share"],
                               traced / (spans[-1]["stop_ns"] - spans[0]["start_ns"]), places=5)
        self.assertEqual((summary["delivered"], summary["complete"]), (12, False))

    def test_count_and_duration(self):
        self.assertEqual([record["window"] for record in self.tail("-F window -n 6", "insn")],
                         [0, 0, 0, 0, 1, 1])
        self.assertEqual(len(self.tail("-F seq --delay 1ms --window 1000s --duration 50ms",
                                       "window")), 1)

    def test_sixteen_targets_in_step(self):
        self.guest.check("echo 60000 >/sys/module/htmtap/parameters/map_period_ms")
        others = [f"n1.p2.c{core}" for core in range(15)]
        records = self.tail("--windows 1 --all-partitions -F source -t " + " -t ".join(others))
        self.assertEqual([record["source"] for record in records if record["type"] == "insn"],
                         [name for name in [TARGET, *others] for _ in range(4)])
        calls = [call["op"] for call in self.model()["recent"]]
        self.assertEqual(calls, ["status"] * 16 + ["map"] + ["configure"] * 16 + ["start"] * 16 +
                         ["stop"] * 16 + ["map"] + ["dump"] * 32 + ["deconfigure"] * 16)

    def test_busy_target(self):
        first = self.guest.start(["htmtap", "tail", "-t", TARGET, "-F", "seq", "--window", "50ms"])
        self.assertTrue(first.wait_for(b"window 0"))
        self.htmtap(f"tail -F seq -t n0.p0.c1 -t {TARGET}", status=1)
        self.assertIn(f"{TARGET}: the target is busy", self.stderr)
        other = parse(self.htmtap("tail -F source -t n0.p0.c1 --windows 2 --json"), "insn")
        self.assertEqual(other, [{"type": "insn", "source": "n0.p0.c1"}] * 8)
        first.signal(signal.SIGINT)
        self.assertEqual(first.wait().status, 0)

    def test_target_of_another_tool_is_left_alone(self):
        self.guest.check("hvmodel --leave n0.p0.c1:running")
        self.htmtap(f"tail -F seq -t {TARGET} -t n0.p0.c1", status=1)
        self.assertIn("htmtap reset -t n0.p0.c1", self.stderr)
        self.assertEqual(self.model()["targets"],
                         [{"target": "n0.p0.c1", "type": "core", "state": "running"}])

    def test_command(self):
        summary, = self.tail("-F seq -C 1 -- sh -c 'grep Cpus /proc/$$/status; exit 7'", "summary")
        self.assertEqual((summary["windows"], summary["command_status"]), (1, 7))
        self.assertIn("Cpus_allowed_list:\t1\n", self.stderr)
        self.assertIn("sh never shows up in the trace", self.stderr)

    def test_command_in_windows(self):
        summary, = self.tail("-F seq --window 10ms -- sh -c 'sleep 0.1; kill -9 $$'", "summary")
        self.assertEqual(summary["command_signal"], 9)

    def test_a_sample_that_misses_the_command_blames_no_core(self):
        self.guest.put("trace", loads(0).at(0x1000, CODE, "kernel").insn(0x60000000).bytes())
        self.guest.check("hvmodel --trace trace")
        for options in "--window 1ms --windows 1", "--delay 1ms --duration 1ms":
            self.tail(f"-F seq -C 1 {options} -- sleep 1000")
            self.assertIn("no window caught sleep", self.stderr)
            self.assertNotIn("never shows up", self.stderr)

    def test_command_stops_and_continues(self):
        reader = self.guest.start(["htmtap", "tail", "-t", TARGET, "--json", "--", "sh", "-c",
                                   "echo $$ >pid; kill -STOP $$; test -e continued"])
        self.guest.check("""until test -s pid; do sleep 0.1; done
            sleep 1; touch continued; kill -CONT $(cat pid)""")
        self.assertEqual(parse(reader.wait().stdout)[-1]["command_status"], 0)

    def test_command_is_ended_with_its_children(self):
        self.guest.put("family", b"""
            sleep 1001 &
            (setsid sleep 1001 &)
            (trap '' TERM; sleep 1001) &
            sleep 1001 & kill -STOP $!
            touch ready; wait""")
        reader = self.guest.start(
            f"sleep 1002 >/dev/null 2>&1 & exec htmtap tail -t {TARGET} -- sh family")
        self.guest.check(f"until test -e ready; do sleep 0.1; done; kill {reader.pid}")
        self.assertEqual(reader.wait().status, 0)
        self.assertEqual(self.guest.check("ps | grep -o 'sleep 100[12]'"), b"sleep 1002\n")

    def test_command_that_cannot_run(self):
        self.tail("-F seq -- /absent", status=1)
        self.assertIn("/absent: cannot run it", self.stderr)

    def test_command_outruns_the_buffer(self):
        self.serve(loads(4).raw(FULL).bytes())
        self.tail("-F seq -- true", status=3)
        self.assertIn("outran the trace buffer", self.stderr)


class MovingMemory(LiveTest):
    BEFORE = ("0x100000", "0x200000", None)

    def windows(self, ranges, moment):
        """The first record of each of three windows, and their map generations."""
        self.serve()
        self.guest.put("later", map_blocks(ranges))
        self.guest.check(f"hvmodel --map later --at {moment}")
        records = self.tail("--windows 3 --all-partitions -F seq,ip_logical,addr_logical,unstable")
        return ([(record.get("ip_logical"), record.get("addr_logical"), record.get("unstable"))
                 for record in records if record.get("seq") == 0],
                [record["map_generation"] for record in records if record["type"] == "window"])

    def test_between_windows(self):
        self.assertEqual(self.windows([MAP[0], (DATA, 0x700000, 3, 4096)], "deconfigure:1"),
                         ([self.BEFORE] + [("0x100000", "0x700000", None)] * 2, [1, 2, 2]))

    def test_during_a_window(self):
        code = "0x100000"
        for name, ranges, during, after in [
                ("moved", [MAP[0], (DATA, 0x700000, 3, 4096)], (code, None, True),
                 (code, "0x700000")),
                ("given away", [MAP[0], (DATA, 0x200000, 4, 4096)], (code, None, True),
                 (code, "0x200000")),
                ("grown", [MAP[0], (DATA, 0x200000, 3, 1 << 30)], self.BEFORE, (code, "0x200000")),
                ("shrunk", [MAP[0], (DATA + 4096, 0x201000, 3, 4096)], (code, None, True),
                 (code, None)),
                ("migrated", [(DATA, 0, 3, 4096), (CODE, 4096, 3, 4096)], (None, None, True),
                 ("0x1000", "0x0"))]:
            with self.subTest(name):
                self.assertEqual(self.windows(ranges, "stop:2"),
                                 ([self.BEFORE, during, (*after, None)], [1, 2, 3]))

    def test_memory_comes_and_goes(self):
        """The served trace reads the block that is plugged in and out, and the map follows."""
        block = self.guest.add_memory(node=1)
        plugged = block[len(block) // 2:]  # the kernel soon hands out a new block's first pages
        self.guest.remove_memory()
        self.serve(ranges=MAP[:1])
        self.guest.put("with", map_blocks([MAP[0], (DATA, plugged.start, 3, len(plugged))]))
        reader = self.guest.start(["htmtap", "tail", "-t", TARGET, "--json", "-F",
                                   "addr_logical,addr_owner,addr_node,unstable"])
        first = b'{"type":"insn","addr_logical":"%#x"' % plugged.start
        for change, expected in [
                (lambda: None, b'{"type":"insn"}'),
                (lambda: self.guest.check("hvmodel --map with"), first + b"}"),
                (lambda: self.guest.add_memory(node=1), b'"addr_owner":"free","addr_node":1}'),
                (self.guest.remove_memory, first + b"}"),
                (lambda: self.guest.check("hvmodel --map map"), b'{"type":"insn"}')]:
            change()
            for record in parse(bytes(reader.stdout[:reader.stdout.rfind(b"\n") + 1]), "insn"):
                self.assertIn(int(record.get("addr_logical", hex(plugged.start)), 16), plugged)
            del reader.stdout[:reader.stdout.rfind(b"\n") + 1]
            self.assertTrue(reader.wait_for(expected), reader.stderr)
        reader.signal(signal.SIGINT)
        self.assert_adds_up(parse(reader.wait().stdout)[-1])
