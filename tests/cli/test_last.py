# SPDX-License-Identifier: GPL-2.0-or-later
"""--last chooses by time, whatever the order of the cores in the input."""
import itertools
import random

from lib.reader import ReaderTest, parse
from lib.recording import FINISH, chunk, context, item, switched_window
from lib.trace import NOP, STW, Trace

CODE, DATA = 0x10000000, 0x20000000


def core(*steps):
    """A step is a mark's time, or a list of instructions: a store's number, or None for a nop."""
    trace = Trace().at(CODE, 0x50000, "user")
    for step in steps:
        if isinstance(step, int):
            trace.switch(1, cause="tick", time_ns=step).insn(NOP)
            continue
        for number in step:
            trace.insn(*([NOP] if number is None else [STW, (DATA + 4 * number, 0x90000)]))
    return trace.insn(NOP)


def window(cores, order, number=0):
    return b"".join(switched_window(cores[index], number, f"n0.p0.c{index}", len(order) - 1 - at)
                    for at, index in enumerate(order))


class Last(ReaderTest):
    def last(self, count, *windows):
        """The numbers of the stores, and whether their choice is proven"""
        self.write("in", chunk(context(), *windows, item(FINISH)))
        done = self.htmtap("tail", "--json", "-i", "in", "--op", "store", "--last", str(count))
        self.messages, summary = done.stderr.decode(), parse(done.stdout)[-1]
        self.assertEqual(summary["decoded"], summary["delivered"] + summary["filtered"])
        self.assertEqual("is an estimate" in self.messages, not summary["order_proven"])
        addresses = [int(store["addr"], 16) for store in parse(done.stdout, "insn")]
        return sorted((address - DATA) // 4 for address in addresses), summary["order_proven"]

    def test_marks_prove_the_last_writer(self):
        cores = core(10, [1], 20, 90), core(10, 20, [2], 30, 90)
        for order in (0, 1), (1, 0):
            self.assertEqual(self.last(1, window(cores, order)), ([2], True))

    def test_an_estimate_names_its_rival(self):
        cores = core(10, [1, *[None] * 20], 90), core(10, [*[None] * 20, 2], 90)
        for order in (0, 1), (1, 0):
            self.assertEqual(self.last(1, window(cores, order)), ([2], False))
            self.assertIn("that n0.p0.c0:1, which is left out, ran before n0.p0.c1:21",
                          self.messages)
            self.assertEqual(self.last(2, window(cores, order)), ([1, 2], True))

    def test_without_times_the_input_decides(self):
        cores = core([1]), core([2])
        self.assertEqual(self.last(1, window(cores, (0, 1))), ([2], False))
        self.assertEqual(self.last(1, window(cores, (1,)), window(cores, (0,), 1)), ([1], True))

    def test_any_interleaving_between_marks(self):
        chance = random.Random(23)
        for _ in range(5):
            steps, count = [[], [], []], chance.randrange(1, 40)
            for number in range(0, 60, 3):
                steps[chance.randrange(3)] += [10 * number + 1, [number, number + 1, number + 2],
                                               10 * number + 9]
            cores = [core(*own) for own in steps]
            for order in itertools.islice(itertools.permutations(range(3)), 0, None, 2):
                self.assertEqual(self.last(count, window(cores, order)),
                                 (list(range(60 - count, 60)), True))
