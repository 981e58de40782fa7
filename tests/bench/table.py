# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows of the benchmark's table."""


def row(*cells: str) -> None:
    print("| {:56} | {:>10} | {:>10} | {:>6} | {:14} | {:>9} |".format(*cells), flush=True)


def faster(what: str, ours: float, theirs: float | None, target: float | None,
           release: float | None = None) -> None:
    """The three are rates."""
    ratio = ours / theirs if theirs else None
    verdict = "" if not ratio or not target else " met" if ratio >= target else " MISSED"
    row(what, f"{ours / 1e6:.2f} M/s", f"{theirs / 1e6:.3f} M/s" if theirs else "-",
        f"{ratio:.{1 + (ratio < 3)}f}" if ratio else "-", f">= {target}{verdict}" if target else "",
        f"{ours / release:.1f}" if release else "-")


def bounded(what: str, value: float, limit: float) -> None:
    row(what, "", "", f"{value:.2f}", f"<= {limit} {'met' if value <= limit else 'MISSED'}", "")
