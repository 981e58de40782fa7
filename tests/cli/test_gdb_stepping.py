# SPDX-License-Identifier: GPL-2.0-or-later
"""The real gdb steps through a program that QEMU has run, alone and among other threads."""
import random
import re
import subprocess

from lib import objdump
from lib.debugger import converse
from lib.flow import TIMER
from lib.recorded_program import QEMU_BIAS, ProgramTest
from lib.staged import PHYS, Loaded, compile_to
from lib.trace import NOP, RFID, Trace

THREADS = 10, 11, 12
STACK = 0x7000_0000


class Stepping(ProgramTest):
    def setUp(self):
        super().setUp()
        path = compile_to(self.folder / "rounds", "samples/rounds.c", "-O0")
        self.program = Loaded(path, QEMU_BIAS)
        log = self.folder / "executed"
        subprocess.run(["qemu-ppc64le", "-L", objdump.LIBRARIES.parent, "-singlestep", "-d",
                        "cpu,nochain", "-dfilter", f"{QEMU_BIAS:#x}+0x100000", "-D", log, path],
                       check=True)
        code = {line.address + QEMU_BIAS: line for line in objdump.file(path)}
        self.ran = []
        for state in log.read_text().split("NIP ")[1:]:
            line = code[int(state[:16], 16)]
            registers = " ".join(re.findall(r"GPR\d+ (.*)", state)).split()
            self.ran.append((line, [int(registers[int(base)], 16) + int(offset) for offset, base
                                    in re.findall(r"(-?\d+)\(r(\d+)\)", line.text)]))
        mains = [i for i, (line, _) in enumerate(self.ran) if line.label == "main"]
        self.ran = self.ran[mains[0]:mains[-1]]

    def run_in(self, trace, thread, index):
        line, places = self.ran[index]
        file = PHYS + self.program.logical - QEMU_BIAS
        accesses = []
        for place in places:
            own = STACK + (thread << 20) + place % (1 << 20)
            is_global = place - QEMU_BIAS < 1 << 20
            accesses.append((place, file + place) if is_global else (own, PHYS + own))
        trace.at(QEMU_BIAS + line.address, file + QEMU_BIAS + line.address, "user")
        trace.insn(line.insn, *accesses)

    def record(self, threads=THREADS[:1], longest_turn=1, seed=0):
        """Each thread runs all of main. Returns the first one's seqs."""
        trace, seqs, turns = Trace(), [], random.Random(seed)
        done, last = dict.fromkeys(threads, 0), None
        while done:
            thread = turns.choice(list(done))
            if last not in (None, thread):
                trace.at(TIMER, PHYS, "kernel").insn(NOP)
            if last != thread:
                trace.switch(threads[0], thread).at(TIMER + 4, PHYS, "kernel").insn(RFID)
            last = thread
            end = min(done[thread] + turns.randint(1, longest_turn), len(self.ran))
            for index in range(done[thread], end):
                seqs += [len(trace.ends)] * (thread == threads[0])
                self.run_in(trace, thread, index)
            done[thread] = end
            if end == len(self.ran):
                del done[thread]
        self.save(trace)
        # This kernel restores no registers.
        self.write("run", self.htmtap("record", "-i", "run", "--mode", "user", "-o", "-").stdout)
        self.htmtap("check", "-i", "run")
        return seqs

    def index(self, function, nth=0):
        return [i for i, (line, _) in enumerate(self.ran) if line.label == function][nth]

    def stops(self, seqs, commands):
        """A number stands for going to that instruction. Each stop is by the same count."""
        script = []
        for command in commands:
            script += [f"monitor goto {seqs[command]}" if isinstance(command, int) else command,
                       "monitor at"]
        said = [text for text, _ in converse(["-i", self.folder / "run"], script)[1:]]
        self.assertNotIn("SIGTRAP", "\n".join(said), "\n".join(map(str, zip(script, said))))
        return [(command, seqs.index(int(at)) if int(at) in seqs else f"not in its thread: {at}")
                for command, at in zip(commands, said[1::2], strict=True)]

    def test_other_threads_do_not_change_where_a_step_ends(self):
        """They hit the breakpoints that gdb sets for a step, and those that do not stop."""
        start, end = self.index("work", 8), self.index("work", -6)
        steps = [start, *["next"] * 9, end, *["reverse-next"] * 9, start, *["step"] * 20,
                 *["reverse-step"] * 18, self.index("with_toc", -4), "reverse-finish",
                 self.index("leaf", 10), "finish"]
        passed = [f"break *{QEMU_BIAS + self.ran[index][0].address} if $_thread == 0"
                  for index in (self.index("leaf", 14), self.index("unbound", 2), start + 4)]
        commands = [*steps, *passed, *steps]
        alone = self.stops(self.record(), commands)
        self.assertGreater(len({at for _, at in alone}), 20)
        for seed, longest_turn in enumerate((1, 3, 10, 30, 100)):
            with self.subTest(longest_turn=longest_turn):
                among = self.stops(self.record(THREADS, longest_turn, seed), commands)
                self.assertEqual([pair for pair in enumerate(zip(among, alone))
                                  if pair[1][0] != pair[1][1]][:2], [])

    def test_finish_prints_no_result_that_is_unknown(self):
        seqs = self.record()
        functions = "known", "unknown", "half", "pair", "nothing"
        commands = [command for function in functions for command in (
            f"monitor goto {seqs[self.index(function, 3)]}", "maintenance flush register-cache",
            "finish", "monitor at")]
        for bare in False, True:
            said = [text for text, _ in converse(["-i", self.folder / "run"], commands, bare)[1:]]
            self.assertEqual([int(at) for at in said[3::4]],
                             [seqs[self.index(function, -1) + 1] for function in functions])
            for function, text in zip(functions, said[2::4]):
                with self.subTest(function, bare=bare):
                    self.assertEqual(re.findall(r"Value returned.* = ([^<].*)", text),
                                     ["7"] * (function == "known"), text)
                    self.assertEqual("cannot be shown" in text,
                                     bare and function not in ("known", "nothing"), text)

    def test_only_a_finish_is_stopped_for_an_unknown_result(self):
        seqs, back = self.record(), self.ran[self.index("unknown", -1) + 1][0]
        options = ["-i", self.folder / "run", "--at", str(seqs[self.index("unknown") - 1])]
        for commands, expected in (
                (["next"], r"^\d+\s+half"),
                ([f"break *{QEMU_BIAS + back.address}", "continue"], "Breakpoint 1, ")):
            self.assertRegex(converse(options, commands, bare=True)[-1].text, expected)
