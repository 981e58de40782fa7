/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes the text of files a string of the program. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n"
/* The symbol is global, since link-time optimization may put it into another object. */
#define EMBED(name, files)                                                                         \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": " files     \
		".byte 0\n.popsection");                                                           \
	extern const char(name)[] __attribute__((visibility("hidden")))

#endif
