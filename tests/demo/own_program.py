# SPDX-License-Identifier: GPL-2.0-or-later
"""Records all of a program in the guest, and reports on it here.

    make try PROGRAM='FILE [ARGUMENT...]'

FILE is C or C++ source, or a ppc64le program that needs no library but glibc.
"""

import shutil
import subprocess
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from guest import Guest, GuestError  # noqa: E402
from guest.cache import CROSS_COMPILE, TREE  # noqa: E402
from lib.reader import BUILD, HTMTAP  # noqa: E402

CXX = ["g++", "-static-libstdc++", "-static-libgcc"]
COMPILERS = {".c": ["gcc"], ".cc": CXX, ".cpp": CXX}
TIMEOUT = 3600


def build(source: Path) -> Path:
    program = BUILD / "try" / source.stem
    program.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix not in COMPILERS:
        return Path(shutil.copy(source, program))
    compiler, *flags = COMPILERS[source.suffix]
    if subprocess.call([CROSS_COMPILE + compiler, *flags, "-O2", "-g", "-pthread",
                        f"-I{TREE}/include", source.resolve(), "-o", program, "-lm"]):
        sys.exit(f"try: {source} does not compile")
    return program


def record(program: Path, arguments: list[str], recording: Path) -> bool:
    """True if a signal killed it. It has the same path in the guest, so the reader finds it."""
    with Guest() as guest:
        guest.check("hvmodel --live --buffer-size 1G; modprobe htmtap partition_id=3")
        guest.check(["mkdir", "-p", str(program.parent)])
        guest.put(str(program), program)
        guest.check(["chmod", "+x", str(program)])
        done = guest.run(["htmtap", "record", "-t", "n0.p0.c1", "-C", "1", "--freeze", "-o", "run",
                          "--", str(program), *arguments], timeout=TIMEOUT)
        sys.stdout.buffer.write(done.stdout)
        sys.stderr.buffer.write(done.stderr)
        if done.status not in (0, 3):
            sys.exit(done.status)
        recording.write_bytes(guest.get("run"))
    return b"killed by signal" in done.stderr


def main() -> int:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    program = build(Path(sys.argv[1]))
    recording = program.with_name(f"{program.name}.htmtap")
    crashed = record(program, sys.argv[2:], recording)
    command = [HTMTAP, "report", "-i", str(recording), *(["--crash"] if crashed else [])]
    print(f"\n$ {' '.join(command)}", flush=True)
    return subprocess.call(command)


try:
    sys.exit(main())
except GuestError as error:
    sys.exit(f"try: {error}")
