# SPDX-License-Identifier: GPL-2.0-or-later
"""The dumps from real POWER10 hardware, and what IBM's decoder made of them."""
import csv
import unittest
from pathlib import Path

from .reader import DATA, Record


def hardware_dumps() -> list[Path]:
    dumps = sorted(DATA.glob("htm-p10/*.htm"))
    assert dumps
    return dumps


def assert_as_ibm_decodes(test: unittest.TestCase, dump: Path, records: list[Record]) -> None:
    with dump.with_suffix(".tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    test.assertEqual(len(records), len(rows))
    for record, row in zip(records, rows):
        # Where IBM's decoder prints no ip_phys, the trace still holds one.
        keys = [key for key in row if row[key] or key != "ip_phys"]
        test.assertEqual({key: record.get(key, "") for key in keys},
                         {key: row[key] and hex(int(row[key], 16)) for key in keys})
