# SPDX-License-Identifier: GPL-2.0-or-later
"""Solves the two mysteries of the README live in the guest: a crash, and a slow request."""

import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from guest import Guest, GuestError  # noqa: E402

SETUP = "hvmodel --live; modprobe htmtap partition_id=3"
STORIES = {
    "tests/programs/relay.c crashes after 90,000 messages. Where did the bad pointer come from?": [
        "htmtap record -t n0.p0.c1 -C 1 --last 1000000 -o crash.htmtap -- relay",
        "htmtap why --crash -i crash.htmtap",
    ],
    "tests/programs/sessions.c serves 10,000 requests. Which one is slow, and why?": [
        "htmtap record -t n0.p0.c1 -C 1 --inside handle --slower-than 30ms -o slow.htmtap "
        "-- sessions",
        "htmtap tail -i slow.htmtap --marks -F sym,payload",
        "htmtap report -i slow.htmtap --mode user --tree=handle --rows 5",
    ],
}


def main() -> None:
    print("demo: building and booting an emulated POWER10; the first time takes a few minutes",
          file=sys.stderr)
    with Guest() as guest:
        guest.check(SETUP)
        print("# The machine is emulated, and a model stands in for the hypervisor's HTM.")
        for question, commands in STORIES.items():
            print(f"\n# {question}")
            for command in commands:
                print(f"\n$ {command}", flush=True)
                print(guest.check(command).decode(), end="")
    print("\n# For a program of your own: make try PROGRAM=mine.c")


try:
    main()
except GuestError as error:
    sys.exit(f"demo: {error}")
