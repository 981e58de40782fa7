# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands that follow values, each with its target against IBM's decoder."""

VALUE_RACES: list[tuple[str, int | None]] = [
    ("report --sort assumed", 5),
    ("report --heap", 4),
    ("check", None),
    ("why --at 1000000 --reg r3", None),
]
