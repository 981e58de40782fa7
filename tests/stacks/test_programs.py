# SPDX-License-Identifier: GPL-2.0-or-later
"""The stacks of real programs, against the counts of their instructions and their sources."""
import re
from collections import Counter

from lib.executed import ExecutedTest, having
from lib.reader import parse
from stacks import programs
from stacks.entries import KEYS, Entries, function_of

# Threads begin in the middle of these, so their roots have no call.
CLONE = re.compile(r"(__)?clone3?|runtime\.clone\.abi0")
NO_FUNCTION = re.compile(r"^\[(signal|detour)\]$|@plt$|\.(plt|long)_branch\.|^__glink")
LOADER = "/lib/powerpc64le-linux-gnu/ld64.so.2"
STUB_LOAD = "0xe98b0020"  # ld r12,32(r11)


class Programs(ExecutedTest):
    def setUp(self):
        super().setUp()
        self.guest.check("hvmodel --buffer-size 4G")

    def trace(self, program, comm="program"):
        self.recording = self.checked(program(self.guest))
        self.own = f"--mode user --comm {comm}"
        self.first = function_of(parse(self.read(
            f"tail {self.own} -n 1 --json -F ip,dso,dso_ip,sym,name,symoff"), "insn")[0])

    def own_rows(self, arguments):
        return self.rows(f"{self.own} {arguments}")

    def assert_calls_are_entries(self):
        """No call leads to the first function. Stubs count as their callees."""
        ours = Counter()
        for row in self.own_rows("--calls"):
            ours[function_of(row)] += row["calls"]
        wanted = Entries(self.own_rows(f"--sort {KEYS}")).calls(set(ours))
        wanted[self.first] = range(1)
        self.assertGreater(len(wanted), 100)
        self.assertLess(sum(len(calls) > 1 for calls in wanted.values()), len(wanted) / 100)
        self.assertEqual([(function, ours[function], wanted.get(function))
                          for function in ours.keys() | wanted.keys()
                          if ours[function] not in wanted.get(function, [0])
                          and not NO_FUNCTION.search(function[1])], [])

    def assert_roots_are_whole(self, forks=0):
        roots = [row for row in self.own_rows("--tree --depth 0") if row.get("dso") != LOADER]
        broken = [row for row in roots if function_of(row) != self.first
                  and not CLONE.fullmatch(row.get("sym", ""))
                  and (not row["calls"] or row.get("partial", 0) > row["calls"] + forks)]
        self.assertLess(sum(row["total"] for row in broken),
                        sum(row["total"] for row in roots) / 1000, broken)

    def check(self, program, comm="program", forks=0):
        self.trace(program, comm)
        self.assert_calls_are_entries()
        self.assert_roots_are_whole(forks)

    def calls(self, function):
        row, = self.own_rows(f"--calls={function}")
        return row

    def depths(self, function):
        """How many calls of descend() the stacks of `function` have"""
        return {row["stack"].split(";").count("descend")
                for row in self.own_rows(f"--sym {function} --sort stack")}

    def test_redis(self):
        self.check(programs.redis, "redis-server")
        self.assertEqual(self.calls("setCommand")["calls"], programs.KEYS)

    def test_the_set_that_rehashed(self):
        self.trace(programs.redis_rehashing, "redis-server")
        sets = self.own_rows("--each setCommand")
        self.assertEqual((len(sets), self.calls("setCommand")["max_at"]),
                         (programs.KEYS, sets[-1]["at"]))
        rows = self.own_rows("--outlier setCommand")
        expand, = having(rows, sym="_dictExpand")
        self.assertEqual((expand["typical"], expand["delta"] > 0), (0, True))
        self.assertEqual(sum(row["outlier"] for row in rows), sets[-1]["total"])

    def test_the_stubs_of_a_module_have_no_name(self):
        """htmtap's own calls the kernel as it writes its marks."""
        self.trace(programs.lua, "lua5.4")
        stubs = having(self.rows("--mode kernel --sort insn,sym"), insn=STUB_LOAD)
        self.assertEqual([row.get("sym") for row in stubs], [None])

    def test_nginx(self):
        self.check(programs.nginx, "nginx", forks=1)
        self.assertEqual(self.calls("ngx_http_process_request")["calls"], programs.REQUESTS)

    def test_lua_with_errors(self):
        self.check(programs.lua, "lua5.4")
        row = self.calls("lua_error")
        self.assertEqual((row["calls"], row.get("partial")), (programs.ERRORS, None))

    def test_python(self):
        self.check(programs.python, "python3.11")

    def test_gofmt(self):
        self.check(programs.gofmt)
        row = self.calls("main.processFile")
        self.assertEqual((row["calls"], row.get("partial")), (3, None))

    def test_go_preempts_by_signal(self):
        self.check(programs.preempted)
        self.assertGreaterEqual(self.calls("runtime.asyncPreempt.abi0")["calls"], 4)
        self.assertEqual([row["name"] for row in self.own_rows("--callers runtime.asyncPreempt.*")],
                         ["[detour]"])
        for step, most in ("main.light", 100), ("main.heavy", 10 ** 6):
            self.assertEqual((self.calls(step)["calls"], self.calls(step).get("partial")),
                             (3, None))
            works = having(self.own_rows("--each main.work"), caller=step)
            self.assertEqual([row["self"] < most for row in works], [True] * 3)

    def test_rust_panics(self):
        self.check(programs.rust)
        self.assertEqual((self.depths("landed"), self.depths("*Guard*drop*")), ({0}, {2}))
        self.assertEqual(self.calls("landed")["calls"], 2)
        self.assertNotIn("partial", self.calls("descend"))

    def test_exceptions_in_recursion(self):
        def own_costs():
            """For each function: its calls and self at each of its places in the tree"""
            costs = {}
            for row in self.own_rows("--tree"):
                costs.setdefault(function_of(row)[1], []).append((row["calls"], row["self"]))
            return costs

        self.check(programs.unwinds)
        self.assertEqual((self.depths("landed"), self.depths("Guard::~Guard")), ({1}, {2}))
        descend = own_costs()["descend"]
        self.assertEqual([calls for calls, _ in descend], [3] * 6)

        self.check(programs.unwinds_stripped)
        self.assertIn(descend, own_costs().values())

    def test_boost_context(self):
        self.check(programs.fibers)
        light, heavy = self.calls("light"), self.calls("heavy")
        self.assertEqual([(row["calls"], row.get("partial")) for row in (light, heavy)],
                         [(10, None)] * 2)
        self.assertLess(max(light["max"], self.calls("resume")["max"]), 1000)
        self.assertGreater(heavy["min"], 20000)
