# SPDX-License-Identifier: GPL-2.0-or-later
"""Most functions here run a program in the guest, and return the recording."""
import os
import subprocess
import tempfile
from pathlib import Path

from guest import Guest
from guest.cache import cached
from guest.debian import archive
from lib import packaged
from lib.reader import ROOT
from lib.staged import tool

SAMPLES = ROOT / "tests/samples"
CPU_1 = "-t n0.p0.c1 -C 1"
RECORD = f"htmtap record {CPU_1} -o run --"
REDIS = "redis-server --port 0 --unixsocket socket --save '' --hz 1 --activerehashing no"
KEYS = 50
TABLE = 65536
REQUESTS = 5
ERRORS = 100
PATTERNS = ["[a-z]+@[a-z]+", "(unclosed", "^foo|ba{2,5}r$", "[z-a]", "[[:alpha:]]*?"]

NGINX = """daemon off; pid nginx.pid; error_log stderr; user root root; events {}
http { access_log access.log; gzip on; server { listen 127.0.0.1:8080; root /tmp; } }"""

LUA = f"""
local function descend(depth)
  if depth == 0 then error({{}}) end
  return (string.gsub("a", ".", function() return descend(depth - 1) end))
end
local next = coroutine.wrap(function()
  while true do coroutine.yield(pcall(descend, 3)) end
end)
for round = 1, {ERRORS // 2} do
  assert(not pcall(descend, round % 5))
  assert(not next())
end"""

PYTHON = "import sys; print(sorted(str(n * n) for n in range(300))[-1])"


def run(guest: Guest, script: str) -> bytes:
    guest.check(f"rm -f run; {script}", timeout=1800)
    return guest.get("run")


def libraries(*packages: str) -> Path:
    def fill(root: Path) -> None:
        with archive("ppc64el") as debian:
            debian.unpack(list(packages), root)

    return cached(f"libraries-{packages[0]}", fill)


def set_keys(prefix: str, *then: str) -> str:
    return "\n".join([*(f"set {prefix}{number} value" for number in range(KEYS)), *then, ""])


def redis(guest: Guest) -> bytes:
    packaged.install(guest)
    guest.put("requests", set_keys("key", "shutdown").encode())
    return run(guest, f"""
        {RECORD} {REDIS} &
        until [ -S socket ]; do kill -0 $!; sleep 1; done
        taskset 1 redis-cli -s socket <requests; wait $!""")


def redis_rehashing(guest: Guest) -> bytes:
    """The last request finds the table of keys full.

    A timer interrupt, or a refill of jemalloc's cache, would cost as much as that, so the recording
    has neither.
    """
    packaged.install(guest)
    guest.put("before", set_keys("old").encode())
    guest.put("requests", set_keys("new").encode())
    return run(guest, f"""
        MALLOC_CONF=tcache:false taskset 2 {REDIS} --enable-debug-command yes &
        until [ -S socket ]; do kill -0 $!; sleep 1; done
        redis-cli -s socket debug populate {TABLE + 1 - 2 * KEYS}
        redis-cli -s socket <before
        htmtap record {CPU_1} -o run --mode user -- taskset 1 redis-cli -s socket <requests
        redis-cli -s socket shutdown; wait $!""")


def nginx(guest: Guest) -> bytes:
    """Its master forks a worker, and signals end both."""
    packaged.install(guest, packaged.Selection(["nginx"], ["nginx"]))
    guest.put("nginx.conf", NGINX.encode())
    return run(guest, f"""
        ifconfig lo up; mkdir -p /var/lib/nginx; seq 1000 >page.html
        grep -qs ^root: /etc/passwd || echo root:x:0:0::/:/bin/sh >>/etc/passwd
        grep -qs ^root: /etc/group || echo root:x:0: >>/etc/group
        {RECORD} nginx -p /tmp -c nginx.conf &
        until [ -s nginx.pid ]; do kill -0 $!; sleep 1; done
        for _ in $(seq {REQUESTS}); do
            taskset 1 wget -qO- --header 'Accept-Encoding: gzip' http://127.0.0.1:8080/page.html |
                gunzip | cmp - page.html
        done
        kill -QUIT $(cat nginx.pid); wait $!""")


def lua(guest: Guest) -> bytes:
    packaged.install(guest, packaged.Selection(["lua5.4"], ["lua5.4"]))
    guest.put("errors.lua", LUA.encode())
    return run(guest, f"{RECORD} lua5.4 errors.lua")


def python(guest: Guest) -> bytes:
    packaged.install(guest, packaged.Selection(["python3.11-minimal"], ["python3.11"],
                                               ["usr/lib/python3.11"]))
    return run(guest, f"python3.11 -S -c pass; {RECORD} python3.11 -S -c '{PYTHON}'")


def put_go(guest: Guest, source: str | Path) -> None:
    with tempfile.NamedTemporaryFile() as program:
        subprocess.run(["go", "build", "-o", program.name, source], check=True,
                       env=os.environ | {"GOOS": "linux", "GOARCH": "ppc64le", "CGO_ENABLED": "0"})
        guest.put("program", Path(program.name))


def gofmt(guest: Guest) -> bytes:
    """It parses in goroutines whose stacks grow, and collects garbage early."""
    put_go(guest, "cmd/gofmt")
    guest.put("sample.go", SAMPLES / "preempted.go")
    return run(guest, f"GOGC=10 {RECORD} ./program -l sample.go sample.go sample.go")


def preempted(guest: Guest) -> bytes:
    put_go(guest, SAMPLES / "preempted.go")
    return run(guest, f"{RECORD} ./program")


def rust(guest: Guest) -> bytes:
    """Debian's compiler is the one that matches Debian's standard library."""
    root = libraries("libstd-rust-dev", "librust-regex-syntax-dev")
    crate = next(root.glob("usr/share/cargo/registry/regex-syntax-*/src/lib.rs"))
    with tempfile.TemporaryDirectory() as folder:
        rustc = ["/usr/bin/rustc", "--target=powerpc64le-unknown-linux-gnu", "-Copt-level=1",
                 "-Clinker=powerpc64le-linux-gnu-gcc", f"--sysroot={root}/usr", "--edition=2018",
                 "--cap-lints=allow", f"--out-dir={folder}", f"-L{folder}"]
        subprocess.run([*rustc, "--crate-type=lib", "--crate-name=regex_syntax", crate], check=True)
        subprocess.run([*rustc, "--extern=regex_syntax", SAMPLES / "patterns.rs"], check=True)
        guest.put("program", Path(folder) / "patterns")
    guest.put("patterns", "\n".join(PATTERNS).encode())
    return run(guest, f"{RECORD} ./program <patterns")


def cxx(guest: Guest, sample: str, *flags: str | Path) -> bytes:
    with tempfile.NamedTemporaryFile() as program:
        tool("g++", "-O2", SAMPLES / sample, *flags, "-o", program.name)
        guest.put("program", Path(program.name))
    return run(guest, f"{RECORD} ./program")


def unwinds(guest: Guest) -> bytes:
    return cxx(guest, "unwinds.cc", "-static")


def unwinds_stripped(guest: Guest) -> bytes:
    return cxx(guest, "unwinds.cc", "-static", "-s")


def fibers(guest: Guest) -> bytes:
    root = libraries("libboost-context1.74-dev", "libboost1.74-dev")
    return cxx(guest, "fibers.cc", "-static", f"-I{root}/usr/include",
               next(root.rglob("libboost_context.a")))
