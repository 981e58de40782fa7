# SPDX-License-Identifier: GPL-2.0-or-later
"""A capture that saw only a part says so, live and in its recording."""
import signal

from lib.live import TARGET, LiveTest, loads
from lib.reader import parse
from lib.trace import COMPLETE, FULL, dropped


class Partial(LiveTest):
    def recorded(self, options, status):
        self.htmtap(f"record -t {TARGET} -o out {options}", status)
        return parse(self.htmtap("report -i out --json", 3 if status else 0))[-1]

    def test_full_buffer_has_no_share(self):
        self.serve(loads(1024).bytes(), options="--buffer-size 16K")
        summary, = self.tail("-F seq --windows 1", "summary")
        self.assertEqual((summary["complete"], "traced_share" in summary), (False, False))

    def raw(self, trace, options, command, status):
        """What record --raw says of a trace, and the gaps in its recording."""
        self.serve(trace, options=options)
        self.htmtap(f"record --raw -t {TARGET} -o out {command}", status)
        said = self.stderr
        return said, parse(self.htmtap("tail -i out --json -F seq", status), "gap")

    def test_raw_with_a_full_buffer(self):
        for trace in loads(4).raw(FULL, COMPLETE).bytes(), loads(256).bytes()[:4096]:
            said, gaps = self.raw(trace, "--buffer-size 4K", "-- true", 3)
            self.assertIn("outran the trace buffer", said)
            self.assertNotIn("100.0%", said)
            self.assertEqual([gap["cause"] for gap in gaps], ["buffer-full"])

    def test_raw_with_a_stall(self):
        said, gaps = self.raw(loads(4).raw(FULL).bytes() + loads(4).bytes(), "", "-- true", 0)
        self.assertEqual(("100.0%" in said, gaps), (True, []))

    def test_raw_with_drops(self):
        trace = loads(4).raw(dropped(7)).bytes() + loads(4).bytes()
        said, gaps = self.raw(trace, "", "--windows 1", 3)
        self.assertIn("dropped", said)
        self.assertEqual([(gap["cause"], gap["seq"]) for gap in gaps], [("dropped", 4)])

    def test_last_dump_is_time_not_traced(self):
        """The model answers the first dump with "busy for a second" twice."""
        self.serve(options="--fail dump:1:9903:2")
        summary = self.recorded("--window 1ms --duration 2s", 0)
        self.assertEqual(summary["windows"], 1)
        self.assertGreaterEqual(summary["elapsed_ns"], 2e9)

    def test_recording_of_a_failed_dump(self):
        self.serve(options="--fail dump:1:-1")
        summary = self.recorded("--windows 1", 1)
        self.assertEqual((summary["complete"], summary["early_end"]), (False, "failed"))

    def test_report_stopped_by_sigterm(self):
        self.serve()
        report = self.guest.start(["htmtap", "report", "-t", TARGET, "--json", "--window", "1000s",
                                   "--windows", "1"])
        self.guest.check("until hvmodel --status | grep -q running; do sleep 0.1; done")
        report.signal(signal.SIGTERM)
        status, stdout, _ = report.wait()
        self.assertEqual((status, parse(stdout)[-1]["early_end"]), (3, "interrupted"))
