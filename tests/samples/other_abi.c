// SPDX-License-Identifier: GPL-2.0-or-later
/* Preloaded into the reader, this makes the module seem to be of the next ABI version. */
#include <sys/syscall.h>
#include <unistd.h>

#include <htmtap/abi.h>

int ioctl(int fd, unsigned long request, void *argument);

int ioctl(int fd, unsigned long request, void *argument)
{
	int result = syscall(SYS_ioctl, fd, request, argument);

	if (!result && request == HTMTAP_IOC_INFO)
		((struct htmtap_info *)argument)->abi_version++;
	return result;
}
