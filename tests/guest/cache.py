# SPDX-License-Identifier: GPL-2.0-or-later
"""The cache of downloads that all checkouts share, and the commands that fill it."""

import contextlib
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

TREE = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("HTMTAP_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "htmtap"
             ).resolve()
CROSS_COMPILE = "powerpc64le-linux-gnu-"
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class GuestError(Exception):
    """The guest could not be built or booted, or its kernel misbehaved."""


def tool(*argv: str | Path, cwd: Path | None = None, stdin: str = "") -> str:
    """Run a host command and return its output; what it said is shown only if it fails."""
    words = [str(word) for word in argv]
    # An outer make's options and jobserver are not meant for the builds started here.
    env = {name: value for name, value in os.environ.items()
           if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    env.update(PATH=env["PATH"] + ":/usr/sbin:/sbin", LC_ALL="C")
    try:
        done = subprocess.run(words, cwd=cwd, env=env, input=stdin, capture_output=True,
                              text=True, errors="replace")
    except FileNotFoundError:
        raise GuestError(f"{words[0]} is not installed; run 'make deps'") from None
    if done.returncode:
        raise GuestError(f"{shlex.join(words)} failed:\n{done.stdout[-4000:]}{done.stderr[-8000:]}")
    return done.stdout


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Keep other processes from changing a directory."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return a directory of the cache, which fill() makes if no one has finished doing so."""
    directory = CACHE / name
    done = directory / ".done"
    with locked(directory):
        if not done.exists():
            print(f"guest: preparing {directory}", file=sys.stderr)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            fill(directory)
            done.touch()
    return directory
