# SPDX-License-Identifier: GPL-2.0-or-later
"""doctor, targets, setup and reset, against the hypervisor model."""

import io
import json
import re
import signal
import tarfile
import tempfile

from guest import GuestTestCase
from guest.cache import CROSS_COMPILE, TREE, tool
from lib.reader import parse
from lib.trace import FULL, NOP, PAUSE, Trace, map_blocks

GIB = 1 << 30
H_BUSY, H_NOT_AVAILABLE, H_AUTHORITY, H_P2 = 1, 3, -10, -55
CHANGING_CALLS = "setup", "configure", "start", "stop", "deconfigure"
IDLE_MARK = 1 << 32
TRACE = Trace().at(0x10000000, 0x1000, "user").insn(0x60000000).bytes()


class FirstUse(GuestTestCase):
    def load(self, options="--trace trace"):
        self.guest.put("trace", TRACE)
        self.guest.check(f"hvmodel {options}; modprobe htmtap partition_id=3")

    def model(self):
        return json.loads(self.guest.check("hvmodel --status"))

    def said(self, command, status=0):
        """Standard output and standard error."""
        done = self.guest.run(command)
        self.assertEqual(done.status, status, done)
        return done.stdout.decode(), done.stderr.decode()

    def doctor(self, command="htmtap doctor", failing=()):
        """Each topic's verdict, words and remedy, on one line. Exactly these topics must fail."""
        report, _ = self.said(command, 1 if failing else 0)
        lines = re.findall(r"^(ok|skip|warn|FAIL) +(.{11}) (.*)(?:\n +(-> .*))?", report, re.M)
        self.assertEqual([line[1].strip() for line in lines if line[0] == "FAIL"], list(failing),
                         report)
        return {topic.strip(): f"{verdict} {words} {remedy}".strip()
                for verdict, topic, words, remedy in lines}

    def follow(self, finding):
        self.guest.check(re.search(r"-> .*?run '(.*?)'", finding)[1])


class Doctor(FirstUse):
    def test_from_nothing_to_a_trace(self):
        self.follow(self.doctor(failing=["module"])["module"])
        self.assertIn("H_FUNCTION", self.doctor(failing=["HTM"])["HTM"])
        self.guest.check("hvmodel --live --scramble")
        self.follow(self.doctor(failing=["partition"])["partition"])
        found = self.doctor()
        self.assertEqual(found["partition"], "ok number 3")
        self.assertRegex(found["memory"], "^ok .* all of the kernel's 2048 MiB")
        self.assertRegex(found["buffers"], "^ok 256 MiB on 8 cores")
        self.assertEqual([self.model()["calls"][call] for call in CHANGING_CALLS], [0] * 5)

        target, _ = self.said("htmtap targets --probe -C 1")
        self.assertEqual(target, "n0.p0.c3\n")
        trace = self.guest.check(
            f"htmtap tail -t {target.strip()} -C 1 --mode user --json -F text -- demo | grep mark")
        self.assertEqual([mark["text"] for mark in parse(trace, "mark")], ["Hello"])
        self.assertEqual(self.model()["targets"], [])

    def test_a_sleep_inside_a_window(self):
        self.need_kernel_traces()
        self.load("--live --buffer-size 1G")
        self.assertRegex(self.doctor("htmtap doctor -t n0.p0.c1 -C 1")["idle"],
                         "^ok CPU 1 slept for 20 ms.* the trace went on")

    def test_a_trace_that_ends_in_the_sleep(self):
        """The marks' payload is the pid, which is 1 in a new namespace."""
        before, after = (Trace().at(0x10000000, 0x1000, "user").mark(IDLE_MARK + step).insn(NOP)
                         for step in (0, 1))
        self.load()
        for trace, pattern in [
                (before.bytes(), "^warn .*nothing after it.*-> .*cpuidle"),
                (before.bytes() + Trace().raw(PAUSE).bytes() + after.bytes(), "^warn .*1 gap"),
                (before.bytes() + Trace().raw(FULL).bytes(), "^skip .*buffer filled"),
                (after.bytes(), "^skip .*not CPU 1's")]:
            with self.subTest(pattern):
                self.guest.put("trace", trace)
                found = self.doctor("hvmodel --trace trace; "
                                    "unshare -pf htmtap doctor -t n0.p0.c1 -C 1")
                self.assertRegex(found["idle"], pattern)

    def test_sles_needs_an_option_to_load_the_module(self):
        self.guest.put("sles", b"""
            mkdir -p /etc; mount -t tmpfs none /etc; echo 'ID="sles"' >/etc/os-release
            htmtap targets || htmtap doctor""")
        said = "".join(self.said("unshare -m sh sles", 1))
        self.assertEqual(said.count("'modprobe --allow-unsupported-modules htmtap'"), 2, said)

    def test_user_without_privileges(self):
        self.load()
        found = self.doctor("su user -c 'htmtap doctor'", failing=["privileges"])
        self.assertIn("as root", found["privileges"])
        for command in "targets", "setup --size 8G --yes", "reset -t n0.p0.c0":
            self.assertIn("needs root", self.said(f"su user -c 'htmtap {command}'", 1)[1])
        self.assertEqual(self.model()["calls"]["total"], 0)

    def test_every_fault_is_found_at_once(self):
        # The kernel's files are stand-ins: QEMU has no SMT, and lockdown cannot be undone.
        self.guest.put("faults", b"""
            fake() { echo "$2" >"$(basename "$1")"; mount --bind "$(basename "$1")" "$1"; }
            fake /sys/kernel/security/lockdown 'none integrity [confidentiality]'
            fake /sys/devices/system/cpu/cpu1/topology/thread_siblings_list 0-7
            fake /proc/sys/net/core/bpf_jit_enable 0
            mount -t tmpfs none /lib/modules
            mount -t tmpfs none /proc/powerpc
            echo shared_processor_mode=1 >/proc/powerpc/lparcfg
            htmtap doctor""")
        found = self.doctor("unshare -m sh -e faults", ["lockdown", "module", "BPF JIT", "SMT"])
        for topic, pattern in [("signing", "^warn .*-> sign"), ("module", "not installed.*DKMS"),
                               ("BPF JIT", "bpf_jit_enable=1"), ("SMT", "0-7.*--smt=off"),
                               ("processors", "^warn shared.*-> .*dedicated")]:
            self.assertRegex(found[topic], pattern)

    def test_bare_metal_is_left_alone(self):
        self.load()
        found = self.doctor("""sed s/pSeries/PowerNV/ /proc/cpuinfo >cpuinfo
            unshare -m sh -c 'mount --bind cpuinfo /proc/cpuinfo
                              htmtap doctor -t n0.p0.c0 --bundle b.tar'""", ["machine"])
        self.assertEqual(list(found), ["machine"])
        self.assertEqual(self.model()["calls"]["total"], 0)

    def test_module_of_another_abi(self):
        self.load()
        with tempfile.NamedTemporaryFile() as library:
            tool(f"{CROSS_COMPILE}gcc", "-shared", "-fPIC", "-I", TREE / "include",
                 TREE / "tests/samples/other_abi.c", "-o", library.name)
            with open(library.name, "rb") as built:
                self.guest.put("abi.so", built.read())
        found = self.doctor("LD_PRELOAD=./abi.so htmtap doctor", ["module"])
        module, reader = re.search(r"version (\d+), and this reader (\d+) -> install both",
                                   found["module"]).groups()
        self.assertEqual(int(module), int(reader) + 1)
        self.assertEqual(self.model()["calls"]["total"], 0)

    def test_no_activation_code(self):
        self.load(f"--trace trace --fail status:1:{H_AUTHORITY}:always")
        found = self.doctor("htmtap doctor --bundle b.tar", ["HTM"])
        self.assertRegex(found["HTM"], "H_AUTHORITY.*-> .*activation")
        self.assertIn(b"status.core.n0.p0.c0: code -10\n",
                      self.guest.check("tar xOf b.tar htmtap-bundle/refusals.txt"))

    def test_no_buffers_and_a_map_without_end(self):
        self.load("--trace trace --lie buffer-size --lie cursor-loop")
        found = self.doctor(failing=["buffers", "memory"])
        self.assertIn("htmtap setup", found["buffers"])
        self.assertIn("does not end", found["memory"])

    def test_wrong_partition_number(self):
        # 1 is too small although it has an address twice, 2 too large, and 9 absent.
        self.guest.put("map", map_blocks([
            (16 * GIB, 0, 1, GIB), (17 * GIB, 0, 1, GIB), (20 * GIB, 0, 2, 8 * GIB),
            (32 * GIB, GIB, 5, GIB), (40 * GIB, 0, 5, GIB)]))
        self.load("--trace trace --map map")
        for number, topic, pattern in [(1, "memory", "FAIL .*lacks 1024 MiB"),
                                       (2, "memory", "warn .*6144 MiB more"),
                                       (9, "partition", "FAIL .*no range")]:
            with self.subTest(number):
                self.guest.check(f"echo {number} >/sys/module/htmtap/parameters/partition_id")
                found = self.doctor(failing=[topic] if "FAIL" in pattern else [])
                self.assertRegex(found[topic], f"^{pattern}.*-> partition 5 fits best")

    def test_bundle(self):
        self.load("--trace trace --buffer-size 1M --save-map map")
        said, _ = self.said("umask 0; htmtap doctor --bundle b.tar -t n1.p2.c3")
        self.assertEqual(self.guest.check("stat -c %a b.tar"), b"600\n")
        with tarfile.open(fileobj=io.BytesIO(self.guest.get("b.tar"))) as bundle:
            files = {member.name.removeprefix("htmtap-bundle/"): bundle.extractfile(member).read()
                     for member in bundle}
        self.assertEqual(files["htm.bin.n1.p2.c3"], TRACE)
        self.assertEqual({files["map"], files["translation.n1.p2.c3"]}, {self.guest.get("map")})
        self.assertEqual(files["details.core.n0.p0.c0"][8:16], b"\xff" * 8)
        self.assertEqual(self.model()["calls"]["details"], 2)
        self.assertEqual(files["status.nest.n1.p3.c15"][1], 20)
        self.assertEqual({re.sub(r"^(status\.\w+)\..*", r"\1.*", name) for name in files},
                         set(re.findall(r"^  (\S+)  ", said, re.M)))
        self.assertIn("reveals what ran on n1.p2.c3", said)
        self.assertEqual(self.model()["targets"], [])

    def test_dump_is_cut_at_its_limit(self):
        self.load("--trace trace --lie endless-dump")
        found = self.doctor("htmtap doctor --bundle b.tar -t n0.p0.c0 --type nest")
        self.assertIn("first 16 MiB", found["trace"])
        self.assertRegex(self.guest.check("tar tvf b.tar"), rb" 16777216 .*htm.bin.n0.p0.c0.t1\n")
        self.assertEqual(self.model()["targets"], [])

    def test_interrupt_leaves_no_bundle(self):
        self.load(f"--trace trace --fail status:1:{H_BUSY}:always")
        doctor = self.guest.start(["htmtap", "doctor", "--bundle", "b.tar"])
        doctor.wait_for(b"load and attach")
        doctor.signal(signal.SIGINT)
        status, stdout, stderr = doctor.wait()
        self.assertEqual(status, 1)
        self.assertIn(b"b.tar: not written", stderr)
        self.assertNotRegex(stdout, b"FAIL|Ready")
        self.assertEqual(self.guest.check("ls"), b"trace\n")


class Targets(FirstUse):
    def test_list_goes_on_past_holes(self):
        self.load(f"--trace trace --buffer-size 8G --fail status:1:{H_P2}:32 "
                  f"--fail status:34:{H_NOT_AVAILABLE}")
        listing, warning = self.said("htmtap targets --type nest --json")
        names = [f"n{node}.p{chip}.c{core}" for node in range(2) for chip in range(4)
                 for core in range(16)]
        names.remove("n0.p1.c1")
        self.assertEqual(parse(listing), [
            {"type": "target", "target": name, "trace_type": "nest", "buffer_size": 8 * GIB}
            for name in names[16:]])
        self.assertRegex(warning, "left out 1 .*n0.p1.c1.*H_NOT_AVAILABLE")

    def test_refusals(self):
        self.load()
        for code, cause in (H_AUTHORITY, "activation code"), (H_P2, "no target up to"):
            listing, error = self.said(
                f"hvmodel --heal --fail status:1:{code}:always; htmtap targets", 1)
            self.assertEqual(listing, "")
            self.assertIn(cause, error)

    def test_probe_skips_cores_with_smt(self):
        self.load(f"--live --scramble --smt n0.p0.c0:-1 --smt n0.p0.c1:{H_AUTHORITY} "
                  f"--smt n0.p0.c2:{H_P2}")
        target, warning = self.said("htmtap targets --probe -C 1")
        self.assertEqual(target, "n0.p0.c3\n")
        self.assertRegex(warning, "other partitions.*slows a core.*error recovery")

    def test_status_that_shows_no_targets(self):
        self.load("--live --scramble")
        for options, cause in [("--habit status-for-all", "answers for every target"),
                               ("--fail status:1:-1:always", "fails with code -1")]:
            with self.subTest(cause):
                listing, error = self.said(f"hvmodel --heal {options}; htmtap targets", 1)
                self.assertEqual(listing, "")
                self.assertIn(cause, error)
                self.assertRegex(self.doctor()["HTM"], f"^warn .*{cause}.*--probe")
                self.assertEqual(self.said("htmtap targets --probe -C 0")[0], "n0.p1.c2\n")

    def test_probe_spares_a_target_in_use(self):
        self.load("--live --leave n0.p0.c0:stopped")
        self.assertRegex(self.said("htmtap targets")[0], r"\An0.p0.c0 +core +buffer 256 MiB\n")
        target, error = self.said("htmtap targets --probe -C 0", 1)
        self.assertEqual(target, "")
        self.assertRegex(error, "left out n0.p0.c0.*htmtap reset.*\n.*none of the 1 cores")
        self.assertEqual([left["state"] for left in self.model()["targets"]], ["stopped"])

        target, warning = self.said("""htmtap reset -t n0.p0.c0
            echo 7 >/sys/module/htmtap/parameters/partition_id
            htmtap targets --probe -C 0""")
        self.assertEqual(target, "n0.p0.c0\n")
        self.assertIn("this is partition 3", warning)

    def test_a_wrong_cpu_lists_those_that_would_do(self):
        self.load()
        for command in "targets --probe", "doctor -t n0.p0.c0", "tail -t n0.p0.c0":
            self.assertRegex(self.said(f"taskset 1 htmtap {command} -C 8", 1)[1],
                             "-C 8: .*does not exist.*; choose one of 0-1\n")


class StoredTarget(FirstUse):
    def test_a_stale_one_is_refused_before_the_command_runs(self):
        self.load("--live")
        self.assertEqual(self.said("htmtap targets --probe -C 1")[0], "n0.p0.c1\n")
        for options, cause in [("--live --scramble", "no longer shows the CPU"),
                               ("--smt n0.p0.c1:-1", "cannot be traced now")]:
            report, error = self.said(f"hvmodel {options}; htmtap report -C 1 -- touch ran", 1)
            self.assertRegex(error, f"n0.p0.c1 was that CPU's core.*{cause}.*--probe -C 1")
            self.assertEqual((report, self.guest.check("ls")), ("", b"trace\n"))
        self.assertEqual(self.model()["targets"], [])


class Setup(FirstUse):
    def test_only_a_yes_changes_the_size(self):
        self.load()
        self.assertIn("--yes", self.said("echo yes | htmtap setup --size 8G", 1)[1])
        for typed in "\n", "no\n", "yesterday\n", "\x04":
            _, asked = self.said(["on_terminal", typed, "htmtap", "setup", "--size", "8G"], 1)
            self.assertRegex(asked, r"(?s)8 GiB.*whole machine.*restart.*\[y/N\].*nothing was")
        self.assertEqual(self.model()["calls"]["setup"], 0)
        self.said(["on_terminal", " Yes\n", "htmtap", "setup", "--size", "8G"])
        self.assertEqual(self.model()["setup_log2"], 33)

    def test_script(self):
        self.load()
        _, said = self.said("htmtap setup --type nest --size 256M -t n1.p2.c0 --yes")
        self.assertIn("whole machine", said)
        model = self.model()
        self.assertEqual((model["setup_log2"], model["recent"]), (
            28, [{"op": "setup", "code": 0, "target": "n1.p2.c0", "type": "nest"}]))
        self.guest.check(f"hvmodel --fail setup:1:{H_P2}")
        self.assertIn("refused the size 256 GiB", self.said("htmtap setup --size 256G -y", 1)[1])


class Reset(FirstUse):
    def test_what_another_tool_left(self):
        self.load("--trace trace --leave n0.p0.c0:running --leave n0.p0.c1:configured "
                  "--leave n0.p0.c0:stopped:nest")
        found = self.doctor("htmtap doctor -t n0.p0.c0", ["trace"])
        self.guest.check(re.search("'(htmtap reset.*)'", found["trace"])[1])
        self.assertEqual(len(self.model()["targets"]), 2)
        self.assertIn("nothing to free", self.said("htmtap reset -t n0.p0.c0")[1])
        self.said("htmtap reset -t n0.p0.c1 && htmtap reset -t n0.p0.c0 --type nest")
        self.assertEqual(self.model()["targets"], [])
        self.assertIn("htmtap targets", self.said("htmtap reset -t n9.p0.c0", 1)[1])

    def test_a_capture_keeps_its_target(self):
        self.load()
        reader = self.guest.start("exec htmtap tail -t n0.p0.c0 --all-partitions --window 1h -F ip")
        self.guest.check("until hvmodel --status | grep -q running; do sleep 0.1; done")
        self.assertIn("another htmtap is capturing", self.said("htmtap reset -t n0.p0.c0", 1)[1])
        self.assertEqual(self.model()["calls"]["stop"], 0)
        reader.signal(signal.SIGINT)
        self.assertEqual(reader.wait().status, 0)
