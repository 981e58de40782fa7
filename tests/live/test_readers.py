# SPDX-License-Identifier: GPL-2.0-or-later
"""Readers that stall, leave, die, ask nonsense or may not ask."""
import re
import signal

from guest import Guest
from lib.live import TARGET, LiveTest, loads
from lib.reader import parse

TAIL = f"htmtap tail -t {TARGET} -F seq"
FLOOD = "--lie endless-dump --buffer-size 1T"
UNTIL_DUMPING = "until hvmodel --status | grep -q '\"state\": *\"stopped\"'; do sleep 0.1; done"


class Readers(LiveTest):
    def flood(self, redirection=">/dev/null"):
        self.serve(loads(256).bytes(), options=FLOOD)
        reader = self.guest.start(f"mkfifo stuck; exec {TAIL} {redirection}")
        self.guest.check(UNTIL_DUMPING)
        return reader

    def test_stalled(self):
        self.serve(loads(400 * 256).bytes())
        lines = self.htmtap(f"tail -t {TARGET} -F seq --windows 1 | (sleep 10; cat)").split()
        self.assertEqual(list(map(int, lines)), list(range(400 * 256)))
        self.assertIn("102400 decoded, 102400 delivered, 0 filtered, 0 lost", self.stderr)

    def test_head(self):
        self.serve(loads(256).bytes(), options=FLOOD)
        self.assertEqual(self.guest.run(f"set -o pipefail; {TAIL} | head -2"), (0, b"0\n1\n", b""))
        self.assert_released()

    def test_a_pipe_gets_each_window_at_once(self):
        self.serve(options="--fail configure:2:9905:always")
        self.assertTrue(self.guest.start(TAIL).wait_for(b"0\n1\n2\n3\n", timeout=60))

    def test_interrupt_under_flood(self):
        reader = self.flood()
        reader.signal(signal.SIGINT)
        status, _, stderr = reader.wait(timeout=60)
        counts = re.search(rb"(\d+) decoded, (\d+) delivered, (\d+) filtered, 0 lost", stderr)
        self.assertEqual((status, int(counts[1])), (0, int(counts[2]) + int(counts[3])))
        self.assert_released()

    def test_second_interrupt_kills(self):
        reader = self.flood("1<>stuck")
        self.guest.check(
            f"until grep -q pipe_write /proc/{reader.pid}/task/*/wchan; do sleep 0.1; done")
        reader.signal(signal.SIGINT)
        self.guest.check(f"while grep -q SigCgt.*2$ /proc/{reader.pid}/status; do sleep 0.1; done")
        reader.signal(signal.SIGINT)
        self.assertEqual(reader.wait().status, 128 + signal.SIGINT)
        self.assert_released()

    def test_killed_and_no_rmmod(self):
        reader = self.flood("1<>stuck")
        self.assertNotEqual(self.guest.run("rmmod htmtap").status, 0)
        reader.signal(signal.SIGKILL)
        reader.wait()
        self.assert_released()
        self.guest.check("hvmodel --heal")
        self.assertEqual(len(self.tail("--windows 1 -F seq", "insn")), 256)

    def test_a_hundred_rounds_leak_nothing(self):
        self.serve()
        script = f"""
            rounds() {{
                for round in $(seq $1); do
                    rmmod htmtap
                    insmod /lib/modules/*/htmtap.ko partition_id=3
                    {TAIL} --windows 1 --window 1ms >>lines 2>/dev/null
                done
                while grep -q bpf_ringbuf /proc/vmallocinfo; do sleep 0.1; done
                echo 3 >/proc/sys/vm/drop_caches
                # MemFree leaves out the CPUs' lists of free pages, which can hold 100 MiB.
                pages=$(awk '/pages free| count:/ {{ n += $NF }} END {{ print n }}' /proc/zoneinfo)
                echo $((pages * $(awk '/KernelPageSize/ {{ print $2; exit }}' /proc/self/smaps)))
                grep SUnreclaim /proc/meminfo
                grep -c htmtap /proc/vmallocinfo || true
            }}
            rounds 10; rounds 90; wc -l <lines"""
        free, slab, areas, free_later, slab_later, areas_later, lines = map(
            int, re.findall(rb"\d+", self.guest.check(script, timeout=1800)))
        self.assertEqual((lines, areas_later), (400, areas))
        # Caches blur these, by less than a reply buffer a round. kmemleak sees smaller leaks.
        if not self.guest.kernel.finds_leaks:
            self.assertLess(slab_later - slab, 90 * 64)
            self.assertLess(free - free_later, 90 * 256)

    def test_wrong_requests(self):
        self.serve()
        answers = dict(re.findall("(.*): (.*)", self.guest.check("requests").decode()))
        self.assertEqual({answer: [what for what in answers if answers[what] == answer]
                          for answer in answers.values()}, {
            "ENOTTY": ["unknown request", "other size"],
            "EFAULT": ["no argument", "no room for the answer", "no buffer"],
            "ESRCH": ["aim at no process", "hold no process"], "ENXIO": ["aim at no CPU"],
            "EBADFD": ["arm without an aim", "probe without an aim", "aim without a claim",
                       "thaw without a workload", "start without a claim", "dump before start",
                       "dump while running"],
            "EPROTONOSUPPORT": ["other version"],
            "EINVAL": ["unknown aim", "slow calls without wrapping", "hold our own exit",
                       "unknown flag", "reserved member", "too many workers", "no target",
                       "too many targets", "same target twice", "decoded nest",
                       "query that changes things", "huge trace buffer"],
            "ENOSPC": ["small buffer"], "EALREADY": ["second claim"],
            "EBUSY": ["reset of a claimed target"], "ENOLINK": ["dump without BPF"],
            "EPERM": ["without the capability"],
            "ok": ["claim with marks", "discard no window", "page beyond memory", "claim", "start",
                   "stop", "start again"]})
        self.assert_released()

    def test_without_the_capability(self):
        self.serve()
        status, stdout, stderr = self.guest.run(f"chmod 666 /dev/htmtap; su user -c '{TAIL}'")
        self.assertEqual((status, stdout, self.model()["calls"]["total"]), (1, b"", 0))
        self.assertIn(b"CAP_SYS_ADMIN", stderr)


class OwnKernel(LiveTest):
    """Poison needs options at boot, and lockdown cannot be undone."""

    def setUp(self):
        self.guest = self.enterContext(
            Guest(append="mem=512M init_on_alloc=0 page_poison=1 slub_debug=P"))

    def test_no_poison_in_the_ring_and_nothing_under_lockdown(self):
        self.serve(loads(256).raw(1, 2, 3).bytes() + loads(9).bytes()[:-8])
        for command in ("tail --json", "record --raw -o -"):
            reader = self.guest.start(f"exec htmtap {command} -t {TARGET} --window 100ms")
            self.guest.check("until hvmodel --status | grep -q deconfigure.,; do sleep 0.1; done")
            ring = self.guest.check(f"""
                set -- $(grep 'r--s.*bpf-map' /proc/{reader.pid}/maps | tr - ' ')
                dd if=/proc/{reader.pid}/mem bs=4096 skip=$((0x$1 / 4096)) count=1024""")
            self.assertIn((0x200000).to_bytes(8, "little"), ring)
            self.assertIsNone(re.search(rb"\xaa{4}|\x6b{4}|\x5a{4}", ring))
            reader.signal(signal.SIGINT)
            reader.wait()
            self.guest.check("hvmodel --off --trace trace --map map")

        self.guest.lock_down()
        self.assertEqual(parse(self.htmtap(f"tail -t {TARGET} --json", status=1)), [])
        self.assertIn("lockdown", self.stderr)
