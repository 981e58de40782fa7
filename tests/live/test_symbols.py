# SPDX-License-Identifier: GPL-2.0-or-later
"""Names, marks and page owners in a live trace of what the guest really executes."""
from collections import defaultdict

from lib.executed import ExecutedTest, having, total
from lib.reader import parse
from lib.staged import column

CPU_1 = "-t n0.p0.c1 -C 1"
DEMO, KERNEL = "/usr/bin/demo", "[kernel.kallsyms]"
LIBC = "/lib/powerpc64le-linux-gnu/libc.so.6"


class Demo(ExecutedTest):
    def test_demo(self):
        self.record(f"{CPU_1} -- demo")
        user = parse(self.read("tail --json --mode user -F seq,sym,symoff,dso,srcline,ip,op,branch,"
                               "target,addr_sym,addr_type,addr_owner,payload,text"), "insn", "mark")
        self.check_program(user)
        self.check_branches(having(user, type="insn"))
        if self.guest.kernel.traceable:
            self.check_kernel(self.rows("--mode kernel --sort sym,dso,addr_sym,addr_owner"))

    def check_program(self, user):
        mark, = having(user, type="mark")
        self.assertEqual((mark["payload"], mark["text"], mark["sym"]),
                         ("0x6f6c6c6548", "Hello", "main"))
        stores = having(user, sym="count", op="store")
        self.assertEqual(len(having(stores, addr_sym="counters",
                                    addr_type="struct counters.hits")), 100)
        self.assertEqual([store["addr_owner"] for store in stores if "addr_sym" not in store],
                         ["anon"] * 100)
        self.assertRegex(stores[0]["srcline"], r"^demo\.c:\d+$")

        # A call from the same file skips the TOC's set-up; one through a pointer does not.
        self.assertEqual(having(user, sym="count")[0]["symoff"], "0x8")
        self.assertEqual(having(user, sym="main")[0]["symoff"], "0x0")
        self.assertTrue(having(user, sym="malloc@plt", dso=DEMO))
        self.assertTrue(having(user, sym="malloc", dso=LIBC))
        # libc and ld.so are stripped, and name only what they export.
        self.assertNotIn(None, column(having(user, dso=DEMO), "sym") + column(user, "dso"))

    def check_branches(self, user):
        """An interrupt after an indirect branch leaves it without a target."""
        targets = [(record["target"], after["ip"]) for record, after in zip(user, user[1:])
                   if record.get("branch") == "call" and "target" in record
                   and after["seq"] == record["seq"] + 1]
        self.assertGreater(len(targets), 100)
        self.assertEqual(*zip(*targets))
        self.assertEqual({record["op"] for record in user if "target" in record}, {"branch"})

    def check_kernel(self, rows):
        self.assertGreater(total([row for row in rows if "sym" in row]), 0.99 * total(rows))
        self.assertTrue(having(rows, sym="do_sys_openat2", dso=KERNEL))
        # Without CONFIG_KALLSYMS_ALL, as in Debian's 6.1, variables are not listed.
        self.assertEqual(bool(having(rows, addr_sym="rename_lock", addr_owner="kernel-data")),
                         self.guest.run("grep -qw rename_lock /proc/kallsyms").status == 0)
        self.assertTrue(having(rows, sym="strncpy_from_user", addr_owner=f"file:{DEMO}"))
        self.assertLessEqual({"slab:dentry", "slab:task_struct", "pagetable", "kernel-text"},
                             set(column(rows, "addr_owner")))


class Files(ExecutedTest):
    def test_programs_that_have_gone(self):
        hostile = '/tmp/other mount/\x1b[2J"\n'
        self.guest.check(f"""
            mkdir 'other mount' disk view
            mount -t tmpfs none 'other mount'; cp {DEMO} '{hostile}'
            mount -t tmpfs none disk; mkdir disk/bin; cp {DEMO} disk/bin
            mount --bind disk/bin view; umount disk
            cp {DEMO} old; cp {DEMO} new""")
        self.addCleanup(self.guest.check, "umount 'other mount' view")
        # A descriptor keeps the old file, while its name goes to another.
        self.guest.put("script", f"""exec 3<old; mv new old
            '{hostile}'; view/demo; /proc/self/fd/3; date""".encode())
        self.record(f"{CPU_1} --mode user -- sh script")

        rows = self.rows("--sort dso,sym,op")
        stores = having(rows, sym="count", op="store")
        self.assertEqual({row["dso"]: row["count"] for row in stores},
                         {hostile: 200, "/tmp/view/demo": 200})
        self.assertGreater(total([row for row in rows if row.keys().isdisjoint({"dso", "sym"})],
                                 op="store"), 200)
        self.assertRegex(" ".join(map(str, column(having(rows, dso="[vdso]"), "sym"))), "__kernel_")
        for command in "tail -F dso", "report --sort dso", "export --format folded -o -":
            self.assertNotIn(b"\x1b", self.read(command))
        self.assertIn(rb'/tmp/other mount/\x1b[2J"\x0a', self.read("report --sort dso"))


class Marks(ExecutedTest):
    def test_interrupted_after_each_instruction(self):
        records = parse(self.htmtap(f"report {CPU_1} --json --sort payload -- cut_marks"), "row")
        expected = {hex(0xfedcba9876543200 + before): 1 for before in range(1, 19)}
        self.assertEqual({row["payload"]: row["count"] for row in records if "payload" in row},
                         {hex(int.from_bytes(b"inner", "little")): 18, **expected})


class Owners(ExecutedTest):
    def owners(self, command):
        """By the kind of page that the program announces; None for an access without one."""
        self.guest.put("data", b"x")
        self.record(f"{CPU_1} --mode user -- {command}")
        owners, kind = defaultdict(set), None
        for record in parse(self.read("tail --json -F text,addr_owner,addr_node"), "insn", "mark"):
            if record["type"] == "mark":
                kind = record["text"]
            elif kind and "addr_node" in record:
                owners[kind].add(record.get("addr_owner"))
                self.assertIn(record["addr_node"], (0, 1))
                kind = None
        return owners

    def test_a_child_that_has_exited(self):
        owners = self.owners("sh -c 'owners data; true'")
        self.assertEqual(owners["file"], {"file:/tmp/data"})
        lost = owners["anon"] | owners["copied"] | owners["shared"] | owners["freed"]
        self.assertIn(None, lost)
        self.assertLessEqual({owner.split(":")[0] for owner in lost - {None}},
                             {"free", "anon", "file"})

    def test_a_program_s_pages(self):
        owners = self.owners("owners data")
        # By the time of the dump, some may be another process's.
        self.assertTrue(owners.pop("freed") - {"anon"})
        self.assertEqual(owners, {"anon": {"anon"}, "copied": {"anon"}, "zero": {"kernel-data"},
                                  "file": {"file:/tmp/data"}, "shared": {"file"}})
