# SPDX-License-Identifier: GPL-2.0-or-later
"""The real gdb, on what the guest's own kernel and libraries execute."""
import re
import tempfile
from pathlib import Path

from guest import KERNEL
from guest.build import BUILD, build
from lib.debugger import converse, functions, link_libraries
from lib.executed import ExecutedTest, having
from lib.reader import ROOT, parse
from lib.staged import tool

CPU_1 = "-t n0.p0.c1 -C 1"


class GdbTest(ExecutedTest):
    def setUp(self):
        super().setUp()
        self.need_kernel_traces()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        link_libraries(self.folder)
        (self.folder / "tmp").mkdir()
        (self.folder / "usr").mkdir()
        (self.folder / "usr/bin").symlink_to(BUILD / "programs")

    def gdb(self, options, *steps, bare=False):
        """A step is a command, or one and a pattern for its answer, or the functions in that."""
        (self.folder / "run").write_bytes(self.recording)
        steps = [(step, "") if isinstance(step, str) else step for step in steps]
        said = [text for text, _ in converse(["-i", self.folder / "run", "--symfs", self.folder,
                                              *options.split()], (step[0] for step in steps), bare)]
        self.assertNotRegex(said[0], "gets no symbols" if bare else "gets no symbols|warning: [^S]")
        for index, (text, (_, expected)) in enumerate(zip(said[1:], steps, strict=True)):
            so_far = "".join(f"\n(gdb) {step[0]}\n{answer}"
                             for step, answer in zip(steps[:index + 1], said[1:]))
            if isinstance(expected, list):
                ours = [name for name in functions(text) if name != "??"]
                self.assertEqual(ours[:len(expected)], expected, so_far)
            else:
                self.assertTrue(re.search(expected, text, re.S), f"{so_far}\nlacks {expected}")
        return said[1:]


class Crashes(GdbTest):
    def test_watch_and_reverse_continue_find_the_culprit(self):
        self.record(f"{CPU_1} -- sh -c 'for way in fork register reuse overrun; do "
                    "bad_pointers $way; done'")
        child, signalled, pid, _ = (crash["pid"] for crash in self.rows("--crash"))
        use, *_ = parse(self.read(f"why --crash --pid {pid} --symfs {self.folder} --json"), "row")
        with self.subTest("a block that is used after it was freed"):
            self.gdb(f"--pid {pid}", ("bt", ["task_run", "by_reused_block", "run", "main"]),
                     ("monitor at", f"^{use['at'].split(':')[-1]}$"),
                     ("monitor why queued.counter", "task_prepare.*freed by session_expire"),
                     "watch -l queued.counter", "reverse-continue",
                     ("bt", ["task_queue", "by_reused_block"]), "delete",
                     "frame function by_reused_block", "watch -l task.counter",
                     ("reverse-continue", "task->counter = task->session->counter"), "delete",
                     ("p task->session->counter", "0x" + b"expired,"[::-1].hex()),
                     "watch -l sessions[2]->counter",
                     ("reverse-continue", f"Old value = .* 0x{b'expired,'[::-1].hex()}"),
                     ("bt", ["log_text", "by_reused_block"]), ("x/s message", '"session two has'),
                     "delete", ("continue", "reuse crashed at"))
        overrun = ["watch -l *(long *)($sp + 16)", ("reverse-continue", r"text\[i\] = '@'")]
        with self.subTest("a return address that is overwritten"):
            callers = ["format", "by_overrun", "run", "main"]
            self.gdb("", ("bt", callers), ("p/x $lr", "0x" + "40" * 8), *overrun,
                     ("bt", ["pad", *callers]), ("p text[0]", "64 '@'"),
                     ("monitor why $r9", "constant.*pad"), "delete",
                     ("reverse-finish", r"pad\(text, length\)"))
        with self.subTest("a child has the frames of its parent"):
            self.gdb(f"--pid {child}", ("bt", ["consume", "by_fork", "run", "main"]),
                     "set backtrace past-main on", ("bt", "__libc_start_main"))
        with self.subTest("a signal's handler"):
            self.gdb(f"--pid {signalled}", "break on_signal", "reverse-continue",
                     ("bt", "#0 .*on_signal.* raise .* by_register .* main "),
                     "finish", ("x/i $pc", "addi +r1,r1,"))
        with self.subTest("the same with target remote"):
            self.gdb("", *overrun, ("bt", ["pad", "format"]), "delete",
                     ("monitor why queued.counter", "constant.*clear_user.*(load_elf|elf_load)"),
                     bare=True)


class Threads(GdbTest):
    def record_till(self):
        for name, flags in (("libtill.so", ["-shared", "-fPIC", "-DLIBRARY"]),
                            ("till", [f"-L{self.folder}/tmp", "-ltill", "-Wl,-rpath,/tmp"])):
            tool("g++", "-g", "-pthread", ROOT / "tests/samples/till.cc", *flags, "-o",
                 self.folder / "tmp" / name)
            self.guest.put(name, self.folder / "tmp" / name)
        self.guest.check("chmod +x till")
        self.record(f"{CPU_1} -- ./till")

    def test_threads_libraries_and_a_system_call(self):
        self.record_till()
        with self.subTest("threads"):
            said = self.gdb(
                "", ("info sharedlibrary", r"Yes +\S*/libtill.so"), "tbreak main",
                "reverse-continue", "tbreak shop::sell", ("continue", 'Thread . "till" hit'),
                ("next", "// first"), ("step", "with_tax"), ("finish", "= <not displayed>"),
                ("reverse-step", "till.cc"), "monitor assume on", ("reverse-finish", "// first"),
                ("step", "with_tax"), ("finish", "= (125|2500)$"), ("next", "// second"),
                ("info locals", "due = (125|2500)\nround = 0"), ("next", "// third"),
                ("reverse-next", "// second"), ("step", "shop::Till::take"),
                ("bt", ["shop::Till::take", "shop::sell"]),
                "watch -l total", *[("continue", "New value")] * 6, ("p total", "= 7875$"),
                ("info threads", r"\n  1 +Thread"), "thread 1", ("bt", r" main \(\)"),
                ("reverse-continue", "Old value = 7875.*// adds"), "delete", "monitor at",
                "break shop::with_tax if price == 100", *[("reverse-continue", "price=100")] * 2,
                "delete", "awatch shop::till.sales", ("continue", "Value = "), "delete",
                "watch receipt[0]", ("continue", "the kernel's \\S*copy.*New value = 116 't'"),
                ("bt", ["read", "main"]))
            self.assertEqual(len({re.findall(r"price=(\d+)", text)[0] for text in said[20:26]}), 2)
        with self.subTest("from a report, by gdb's own unwinder"):
            *_, store = parse(self.read("tail --sym shop::with_tax --op store --last 1 --json"),
                              "insn")
            self.gdb(f"--at {store['seq']}", ("bt", ["shop::with_tax", "shop::sell"]),
                     ("bt", r"_M_run.* clone \("), ("p/x $pc", f"{store['ip']}$"), bare=True)
        with self.subTest("a trace that begins deep in a stack"):
            whole, self.recording = self.recording, self.read(
                f"record -o - --seq {store['seq']}-{2**32}")
            for bare in False, True:
                self.gdb(f"--at {store['seq']}", ("bt", ["shop::with_tax", "shop::sell"]),
                         ("bt", "_M_run"), bare=bare)
            self.recording = whole
        with self.subTest("the kernel"):
            call = having(parse(self.read("tail --sym read --mode user --json")),
                          branch="syscall")[-1]
            # Its name depends on the kernel's version.
            reads, = self.guest.check(
                "grep -Ewo '(anon_)?pipe_read' /proc/kallsyms").decode().split()
            self.gdb(f"--kernel --vmlinux {build(KERNEL).kernel.image} --at {call['seq']}",
                     ("info threads", '"n0.p0.c1" \\(till\\)'), ("x/i $pc", r"\bscv?\b"),
                     ("p $r0", "= 3$"), "stepi", ("p (long)$pc < 0x20000", "= 1$"),
                     f"break *{reads}", "continue", "stepi 20",
                     ("bt", f"#0 .* {reads}.* ksys_read.* system_call_exception"),
                     ("finish", "vfs_read"), ("p $r3", "= 8$|unavailable"),
                     ("reverse-continue", reads), "delete",
                     f"break *{call['ip']} + 4", "continue", "reverse-stepi",
                     ("x/i $pc", r"\brf(id|scv)\b"))
