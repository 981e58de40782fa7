// SPDX-License-Identifier: GPL-2.0-or-later
/* resolved LIBRARY NAME...: prints where in LIBRARY the loader finds each, or 0 if elsewhere. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);

	for (int i = 2; library && i < argc; i++) {
		char *address = dlsym(library, argv[i]);
		Dl_info info;

		if (dladdr(address, &info) && strstr(info.dli_fname, strrchr(argv[1], '/')))
			printf("%td\n", address - (char *)info.dli_fbase);
		else
			puts("0");
	}
	return !library;
}
