# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands of docs/recipes.md print what it shows. They record in the guest, and read here."""
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from guest.cache import TREE
from lib import qtrace
from lib.live import LiveTest, on_guest_cpu
from lib.reader import HTMTAP, parse

EXAMPLES = re.findall(r"^    \$ htmtap (.*)\n((?:    .*\n)*)",
                      (TREE / "docs/recipes.md").read_text(), re.M)
# The figures of these depend on the kernel's build, on which pages it hands out, or on the clock.
VARYING = "--syscalls|sys_write|scatter|--waits"
FIGURE = r"-?[\d,.]+%?"
ADDRESS = r"0x[0-9a-f]{9,}"


def figure(word):
    return float(re.sub("[,%]", "", word))


def same_word(shown, printed):
    """An interrupt can hide the way of a branch. A long number without commas is a seq."""
    if re.fullmatch(ADDRESS, shown):
        return re.fullmatch(ADDRESS, printed)
    if not (re.fullmatch(FIGURE, shown) and re.fullmatch(FIGURE, printed)):
        return shown == printed
    slack = 0 if "%" in shown or abs(figure(shown)) < 5 else 2
    return re.fullmatch(r"\d{5,}", shown) or abs(figure(shown) - figure(printed)) <= slack


def same_line(shown, printed):
    return len(shown) == len(printed) and all(map(same_word, shown, printed))


def same_names(shown, printed):
    return {word for word in shown if not re.fullmatch(FIGURE + "[:)]?", word)} <= set(printed)


def is_preempted(recording):
    """Between its first mark and its last. gdb then withholds what the program had on its stack."""
    events = parse(subprocess.check_output([HTMTAP, "tail", "--json", "--marks", "-i", recording]))
    marks = [index for index, event in enumerate(events) if event["type"] == "mark"]
    return any(event.get("cause") == "schedule" for event in events[marks[0]:marks[-1]])


class Recipes(LiveTest):
    def record(self, arguments, tries=5):
        scatter = self.guest.start(["taskset", "2", "scatter"]) if "scatter" in arguments else None
        if scatter:
            self.assertTrue(scatter.wait_for(b"ready"))
        self.htmtap(on_guest_cpu(arguments))
        if scatter:
            self.guest.check(f"kill {scatter.pid}")
        name = re.search(r"-o (\S+)", arguments)[1]
        (self.folder / name).write_bytes(self.checked(self.guest.get(name)))
        if name == "shop.htmtap" and tries > 1 and is_preempted(self.folder / name):
            self.record(arguments, tries - 1)

    def read(self, arguments, shown):
        """Each line that is shown must be printed, in that order."""
        command, *options = shlex.split(arguments)
        done = subprocess.run([HTMTAP, command, "--symfs", ".", *options], cwd=self.folder,
                              capture_output=True, text=True)
        printed = done.stdout
        self.assertEqual(done.returncode, 0, f"htmtap {arguments}\n{printed}{done.stderr}")
        same = same_names if re.search(VARYING, arguments) else same_line
        rest = map(str.split, printed.splitlines())
        for words in map(str.split, shown.splitlines()):
            self.assertTrue(words == ["..."] or any(same(words, line) for line in rest),
                            f"htmtap {arguments} lacks {' '.join(words)}:\n{printed}")
        return printed

    def test_examples(self):
        self.need_kernel_traces()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "usr/bin").mkdir(parents=True)
        for program in "usr/bin/shop", "usr/bin/relay":
            (self.folder / program).write_bytes(self.guest.get(f"/{program}"))
        self.guest.check("hvmodel --live; modprobe htmtap partition_id=3")
        self.assertEqual(len(EXAMPLES), 22)
        said = ""
        for arguments, shown in EXAMPLES:
            if arguments.startswith("record"):
                self.record(arguments)
            else:
                said += self.read(arguments, shown)

        # What the text concludes from the figures that vary, and from the export
        # A call that is preempted adds a column to the text.
        write, = (row for row in parse(self.read("report -i shop.htmtap --inside serve --syscalls "
                                                 "--json", ""), "row")
                  if row["sym"] == "sys_write")
        self.assertEqual(write["calls"], 200)
        total, = re.findall(r"^ +200 +[\d,]+ +([\d,]+) +sys_write", said, re.M)
        self.assertGreater(write["median"], figure(total) / 200)
        small, huge = map(figure, re.findall(r"^50,000 .* ([\d,]+) +\d+ +look_up", said, re.M))
        self.assertAlmostEqual(small, 26613, delta=500)
        self.assertAlmostEqual(huge, 256, delta=1)
        self.assertIn("$1 = 58\n", said)
        parts = qtrace.read((self.folder / "stock.qt").read_bytes())
        self.assertEqual(sum(map(len, parts)), 38276)
