# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings that are made in the guest and read on the host, which has none of its files."""
import random
import signal

from guest import GuestTestCase
from lib import recording, trace
from lib.reader import ROOT, ReaderTest, parse
from lib.trace import LWZ, NOP, Trace, map_blocks

TARGET = "-t n0.p0.c1"
KERNEL, MEMORY = 0xc000000000000000, 1 << 40
MAP = map_blocks([(MEMORY, 0, 3, 1 << 31), (2 * MEMORY, 0, 4, 1 << 31)])
MOVED = map_blocks([(MEMORY, 0, 3, 1 << 31), (2 * MEMORY, 1 << 32, 4, 1 << 31)])
TIMES = {"start_ns", "stop_ns", "traced_ns", "elapsed_ns", "traced_share"}


def timeless(records):
    return [{key: item[key] for key in item.keys() - TIMES} for item in records]


def kernel_trace(count):
    """Reads the kernel's text, whose names and owner do not change."""
    choose = random.Random(1)
    made = Trace().raw(trace.START)
    for _ in range(count):
        code, data = (choose.randrange(0x100000, 0x400000, 4) for _ in range(2))
        made.at(KERNEL + code, MEMORY + code, "kernel").insn(LWZ, (KERNEL + data, MEMORY + data))
    made.at(0x1000, 2 * MEMORY, "user").insn(NOP).mark(0x6948)
    return made.raw(trace.COMPLETE).bytes()


class Record(GuestTestCase, ReaderTest):
    def setUp(self):
        GuestTestCase.setUp(self)
        ReaderTest.setUp(self)

    def serve(self, dump):
        self.guest.put("/tmp/dump", dump)
        self.guest.put("/tmp/map", MAP)
        self.guest.check("hvmodel --trace dump --map map; modprobe htmtap partition_id=3")

    def record(self, options):
        return self.write("recording", self.guest.check(f"htmtap record {TARGET} -o - {options}"))

    def live(self, options):
        return timeless(parse(self.guest.check(f"htmtap tail {TARGET} --json {options}")))

    def test_same_output_as_live(self):
        self.serve(kernel_trace(500))
        options = "--windows 2 --lp 3"
        path = self.record(options)
        replayed = timeless(self.json("tail", "-i", path))
        self.assertEqual(replayed, self.live(options))
        self.assertTrue(replayed[0]["sym"] and replayed[-1]["filtered"])
        self.assertEqual(replayed[0]["addr_owner"], "kernel-text")

        live = self.guest.check(f"htmtap report {TARGET} {options} --sort sym,addr_owner --json")
        self.assertEqual(timeless(self.json("report", "-i", path, "--sort", "sym,addr_owner")),
                         timeless(parse(live)))
        live = self.guest.check(f"htmtap export {TARGET} {options} --format csv -o -")
        self.assertEqual(self.htmtap("export", "-i", path, "--format", "csv", "-o", "-").stdout,
                         live)

    def test_maps_only_when_they_change(self):
        self.serve(kernel_trace(1))
        self.guest.put("/tmp/moved", MOVED)
        self.guest.check("hvmodel --map moved --at stop:3")
        path = self.record("--windows 5")
        marks = [item for item in self.json("tail", "-i", path) if item["type"] == "mark"]
        self.assertEqual([mark.get("ip_logical") for mark in marks],
                         ["0x38", "0x38", None, "0x100000038", "0x100000038"])
        self.assertTrue(marks[2]["unstable"])
        self.assertEqual(recording.kinds((self.folder / path).read_bytes()).count(recording.MAP), 3)

    def test_ctrl_c_leaves_a_whole_private_file(self):
        self.serve(kernel_trace(10))
        self.guest.put("/tmp/out", b"earlier")
        recorder = self.guest.start(["htmtap", "record", *TARGET.split(), "-o", "out"])
        self.guest.check("until [ -s out.old -a -s out ]; do sleep 0.1; done")
        recorder.signal(signal.SIGINT)
        self.assertEqual(recorder.wait().status, 0)
        self.assertEqual(self.guest.check("stat -c %a out; cat out.old"), b"600\nearlier")
        self.assertTrue(self.json("tail", "-i", self.write("out", self.guest.get("/tmp/out"))))

    def test_demo(self):
        self.randomise_addresses()
        self.guest.check("hvmodel --live; modprobe htmtap partition_id=3")
        path = self.record("-C 1 -- demo")
        done = self.htmtap("tail", "-i", path, "--json", "--op", "store", "--mode", "user", "-v")
        stores = [item for item in parse(done.stdout, "insn") if item.get("sym") == "count"]
        self.assertEqual(len(stores), 200)
        self.assertIn("counters", stores[0]["addr_sym"])
        self.assertIn("demo.c:", stores[0]["srcline"])
        self.assertRegex(done.stderr, b"captured on .* build id [0-9a-f]{40}.*-- demo")

        summary = parse(done.stdout)[-1]
        self.assertEqual(summary["command_status"], 0)
        self.assertLess((self.folder / path).stat().st_size, 8 * summary["decoded"])

    def test_max_size_ends_the_capture(self):
        self.serve(kernel_trace(2000))
        path = self.record("--max-size 200K")
        self.assertTrue(150 << 10 < (self.folder / path).stat().st_size <= 200 << 10)
        self.assertGreater(self.json("tail", "-i", path, "-F", "seq")[-1]["delivered"], 2000)

    def test_full_disk(self):
        self.serve(kernel_trace(2000))
        self.guest.check("mkdir small; mount -t tmpfs -o size=512k none small")
        self.addCleanup(self.guest.check, "umount small")
        status, _, stderr = self.guest.run(f"htmtap record {TARGET} -o small/out")
        self.assertEqual(status, 1)
        self.assertIn(b"No space left on device", stderr)
        path = self.write("kept", self.guest.get("/tmp/small/out"))
        self.assertGreater(self.json("tail", "-i", path, "-F", "seq", status=3)[-1]["delivered"], 0)

    def test_raw(self):
        dump = kernel_trace(5000)
        self.serve(dump)
        path = self.record("--raw --windows 2")
        fields = "window,seq,ip,ip_logical,ip_lp,insn,addr_logical,payload"
        self.assertEqual(timeless(self.json("tail", "-i", path, "-F", fields)),
                         self.live(f"--windows 2 --all-partitions -F {fields}"))

        self.htmtap("export", "-i", path, "--format", "perf-files", "-o", "files")
        windows = list((self.folder / "files").iterdir())
        self.assertEqual(len(windows), 2)
        for window in windows:
            self.assertEqual((window / "htm.bin.n0.p0.c1").read_bytes(), dump)
            self.assertEqual((window / "translation.n0.p0.c1").read_bytes(), MAP)

    def test_nest(self):
        logical = int(self.guest.check("grep -m1 -w do_exit /proc/kallsyms")[:16], 16) - KERNEL
        self.serve(f" 10 : X read addr:0x{MEMORY + logical:x}\n".encode().ljust(64, b"\n"))
        options = "--type nest --windows 1"
        status, _, stderr = self.guest.run(f"htmtap tail {TARGET} {options}")
        self.assertEqual(status, 1)
        self.assertRegex(stderr, b"htmdecode.*PATH.*htmtap record")
        self.guest.check(f"htmtap record {TARGET} {options} -o nest")

        self.guest.put("/tmp/htmdecode", ROOT / "tests/stand-in/htmdecode")
        htmtap = "PATH=/tmp:$PATH htmtap"
        live, = parse(self.guest.check(f"{htmtap} tail {TARGET} {options} --json"), "bus")
        self.assertEqual([live[key] for key in ("label", "addr_logical", "addr_sym", "addr_owner")],
                         ["read", hex(logical), "do_exit", "kernel-text"])
        row, = parse(self.guest.check(f"{htmtap} report -i nest --kallsyms /proc/kallsyms "
                                      "--sort label,addr_sym --json"), "row")
        self.assertEqual((row["label"], row["addr_sym"], row["count"]), ("read", "do_exit", 1))
