# SPDX-License-Identifier: GPL-2.0-or-later
"""Hypervisor, module, BPF, ring, reader: the whole path. This runs on every kernel."""
import json
import os
import unittest

from guest import Guest
from lib.live import LiveTest
from lib.reader import parse


class MainJob(LiveTest):
    cpu = 1

    def test_without_htm(self):
        self.htmtap("tail -t n0.p0.c0", status=1)
        self.assertIn("module is not loaded", self.stderr)
        self.guest.check("modprobe htmtap")
        self.assertEqual(self.htmtap("tail -t n0.p0.c0", status=1), b"")
        self.assertIn("has no HTM (H_FUNCTION)", self.stderr)

    def test_addresses_are_those_of_the_page_tables(self):
        self.randomise_addresses()
        self.guest.check("hvmodel --live --buffer-size 1G; modprobe htmtap partition_id=3")
        records = parse(self.htmtap(
            f"tail -t n0.p0.c{self.cpu} -C {self.cpu} --json --mode user --op load,store "
            "-F ip,ip_logical,ip_lp,addr,addr_logical,addr_lp,addr2,addr2_logical -- selfmap"))
        self.assert_adds_up(records[-1])
        probes = [json.loads(line) for line in self.stderr.splitlines() if line.startswith("{")]
        self.assertEqual(len(probes), 7, self.stderr)
        for probe in probes:
            name = probe.pop("name")
            expected = {"type": "insn", "ip": probe.pop("function"), "ip_lp": 3, "addr_lp": 3,
                        "ip_logical": probe.pop("function_logical"), **probe}
            with self.subTest(name):
                self.assertEqual([record for record in records if record.get("ip") == expected["ip"]
                                  and record.get("addr") == expected["addr"]], [expected])
        self.assert_released()


@unittest.skipIf({"HTMTAP_KERNEL", "HTMTAP_MMU"} & set(os.environ), "one kernel was asked for")
class Linux61(MainJob):
    machine = {"kernel": "6.1"}

    @classmethod
    def setUpClass(cls):
        cls.own = cls.enterClassContext(Guest(**cls.machine))

    def shared_guest(self):
        return self.own


class SmallPages(Linux61):
    machine = {"kernel": "6.12-4k"}
    cpu = 0


class HashMmu(Linux61):
    machine = {"mmu": "hash"}
