# SPDX-License-Identifier: GPL-2.0-or-later
"""The emulated machine: its QEMU process, memory and monitor."""

import json
import os
import socket
import subprocess
import weakref
from typing import Any

from .cache import GuestError

MEMORY = 2 << 30
DIMM_SIZE = 256 << 20
DIMM_SLOTS = 4
# Timer ticks come by the host's clock, so on a slow host they would be most of CPU 1's trace.
# With the hash MMU, nohz_full makes the kernel warn as it boots.
MMUS = {"radix": "nohz_full=1", "hash": "disable_radix"}
# Warnings and worse reach the console, where the host looks for them.
# On a busy host, an emulated CPU can stand still for longer than the NMI watchdog allows.
# The second line spares the emulator work that no test needs. So would mitigations=off, but with
# it, programs on Linux 7.2 now and then crash in the dynamic loader.
KERNEL_OPTIONS = ("console=hvc0 loglevel=5 panic=-1 oops=panic nmi_watchdog=0 "
                  "init_on_alloc=0 cryptomgr.notests")


class Qemu:
    def __init__(self, boot: list[str], cpus: int, nodes: int, memory: int) -> None:
        self._memory_size = memory
        self._inherited: list[int] = []
        self.port, port = self._channel("port")
        monitor_socket, monitor = self._channel("monitor")
        argv = [
            # The guest must not outlive a test run that is killed.
            "setpriv", "--pdeathsig=KILL", "qemu-system-ppc64",
            "-machine", "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
                        "cap-ccf-assist=off",
            "-cpu", "power10", "-accel", "tcg,thread=multi", "-smp", f"{cpus},sockets={cpus}",
            "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio",
            "-chardev", monitor, "-mon", "monitor,mode=control", "-chardev", port,
            "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=port",
            *self._memory(cpus, nodes), *boot,
        ]
        self._log = os.memfd_create("console")
        weakref.finalize(self, os.close, self._log)
        self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=self._log,
                                        stderr=self._log, pass_fds=self._inherited,
                                        start_new_session=True)
        for descriptor in self._inherited:
            os.close(descriptor)
        with monitor_socket:
            self._monitor = monitor_socket.makefile("rw")
        self._greeted = False

    def _channel(self, name: str) -> tuple[socket.socket, str]:
        ours, theirs = socket.socketpair()
        self._inherited.append(theirs.detach())
        return ours, f"socket,id={name},fd={self._inherited[-1]}"

    def _bank(self, name: str, address: int, size: int) -> list[str]:
        """The model's plugin finds each bank, and its guest address, by the file's name."""
        self._inherited.append(os.memfd_create(f"ram@{address:x}"))
        return ["-object", f"memory-backend-file,id={name},size={size},share=on,"
                           f"mem-path=/proc/self/fd/{self._inherited[-1]}"]

    def dimm_address(self, slot: int) -> int:
        return self._memory_size + slot * DIMM_SIZE

    def _memory(self, cpus: int, nodes: int) -> list[str]:
        size = self._memory_size
        options = ["-m", f"{size}B,slots={DIMM_SLOTS},maxmem={self.dimm_address(DIMM_SLOTS)}B"]
        for node in range(nodes):
            options += self._bank(f"node{node}", node * size // nodes, size // nodes)
            members = "".join(f",cpus={cpu}" for cpu in range(cpus) if cpu * nodes // cpus == node)
            options += ["-numa", f"node,memdev=node{node}{members}"]
        for slot in range(DIMM_SLOTS):
            options += self._bank(f"bank{slot}", self.dimm_address(slot), DIMM_SIZE)
        return options

    def console(self) -> str:
        raw = os.pread(self._log, os.fstat(self._log).st_size, 0)
        return raw.translate(None, b"\0\r").decode(errors="replace")

    def qmp(self, command: str, arguments: dict[str, Any]) -> Any:
        if not self._greeted:
            self._greeted = True
            self.qmp("qmp_capabilities", {})
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor,
              flush=True)
        for line in self._monitor:
            reply = json.loads(line)
            if "error" in reply:
                raise GuestError(f"QMP {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise GuestError(f"QMP {command}: QEMU has gone")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self._monitor.close()
        self.port.close()
