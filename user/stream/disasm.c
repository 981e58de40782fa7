// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/disasm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* bfd.h insists on being included from an autoconf package. */
#define PACKAGE "htmtap"
#include <dis-asm.h>

#include "base/counts.h"
#include "base/message.h"

#define MAX_SPELLING 46

enum {
	KEY_INSN,
	KEY_IP, /* of a relative branch, else 0 */
	KEY_WORDS
};

struct disasm {
	struct disassemble_info info;
	disassembler_ftype print; /* or NULL */
	struct counts known;	  /* the counter is the spelling */
	GStringChunk *spellings;
};

static void G_GNUC_PRINTF(2, 0) disasm_append(GString *text, const char *format, va_list args)
{
	char piece[MAX_SPELLING + 1];

	vsnprintf(piece, sizeof(piece), format, args);
	g_string_append(text, piece);
}

static int G_GNUC_PRINTF(2, 3) disasm_print(void *stream, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	disasm_append(stream, format, args);
	va_end(args);
	return 0;
}

#ifndef LIBOPCODES_HAS_NO_STYLES
static int G_GNUC_PRINTF(3, 4)
	disasm_print_styled(void *stream, enum disassembler_style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	disasm_append(stream, format, args);
	va_end(args);
	return 0;
}
#endif

static void disasm_print_address(bfd_vma address, struct disassemble_info *info)
{
	disasm_print(info->stream, "0x%" PRIx64, (uint64_t)address);
}

static disassembler_ftype disasm_start(struct disassemble_info *info)
{
	disassembler_ftype print = disassembler(bfd_arch_powerpc, true, bfd_mach_ppc64, NULL);

	if (!print)
		return NULL;
#ifdef LIBOPCODES_HAS_NO_STYLES
	init_disassemble_info(info, g_string_new(NULL), disasm_print);
#else
	init_disassemble_info(info, g_string_new(NULL), disasm_print, disasm_print_styled);
#endif
	info->arch = bfd_arch_powerpc;
	info->mach = bfd_mach_ppc64;
	info->endian = BFD_ENDIAN_BIG;
	info->disassembler_options = "power10";
	info->print_address_func = disasm_print_address;
	disassemble_init_for_target(info);
	return print;
}

/* libopcodes fills its own tables when the first disassembler starts. */
struct disasm *disasm_new(void)
{
	struct disasm *disasm = g_new0(struct disasm, 1);
	static GMutex starting;
	static bool warned;

	g_mutex_lock(&starting);
	disasm->print = disasm_start(&disasm->info);
	if (!disasm->print && !warned)
		complain(
			"asm: the libopcodes that htmtap was built with does not know PowerPC; build it with one that does (Debian: binutils-multiarch-dev)");
	warned = true;
	g_mutex_unlock(&starting);
	counts_init(&disasm->known, KEY_WORDS, 1);
	disasm->spellings = g_string_chunk_new(65536);
	return disasm;
}

void disasm_free(struct disasm *disasm)
{
	if (!disasm)
		return;
	if (disasm->print) {
		disassemble_free_target(&disasm->info);
		g_string_free(disasm->info.stream, TRUE);
	}
	counts_release(&disasm->known);
	g_string_chunk_free(disasm->spellings);
	g_free(disasm);
}

/* Without the padding after the mnemonic, and the comment after a PC-relative operand. */
static const char *disasm_tidy(struct disasm *disasm, char *text)
{
	char *operands;

	text[strcspn(text, "#")] = '\0';
	operands = g_strchomp(text) + strcspn(text, " \t");
	if (*operands) {
		*operands++ = ' ';
		g_strchug(operands);
	}
	if (!*text)
		return NULL;
	return g_string_chunk_insert_len(disasm->spellings, text, strnlen(text, MAX_SPELLING));
}

static const char *disasm_run(struct disasm *disasm, uint64_t insn, uint64_t ip)
{
	struct disassemble_info *info = &disasm->info;
	uint64_t bytes = GUINT64_TO_BE(insn >> 32 ? insn : insn << 32);
	int size = insn >> 32 ? 8 : 4, taken;

	info->buffer = (bfd_byte *)&bytes;
	info->buffer_length = size;
	info->buffer_vma = ip;
	g_string_truncate(info->stream, 0);
	taken = disasm->print(ip, info);
	info->buffer = NULL;
	return taken == size ? disasm_tidy(disasm, ((GString *)info->stream)->str) : NULL;
}

/* b and bc, which are opcodes 18 and 16, without AA */
static bool is_relative(uint64_t insn)
{
	return (insn & ~0x0bfffffdULL) == 0x40000000;
}

const char *disasm_spell(struct disasm *disasm, const struct htmtap_site *site)
{
	uint64_t key[KEY_WORDS] = { site->insn, is_relative(site->insn) ? site->ip.ea : 0 };
	size_t known = disasm->known.count;
	uint64_t *spelling;

	if (!disasm->print || !(site->flags & HTMTAP_HAS_INSN) ||
	    (is_relative(site->insn) && !(site->ip.known & HTMTAP_HAS_EA)))
		return NULL;
	spelling = counts_at(&disasm->known, key, KEY_WORDS);
	if (disasm->known.count > known)
		*spelling = (uintptr_t)disasm_run(disasm, key[KEY_INSN], key[KEY_IP]);
	return (const char *)(uintptr_t)*spelling;
}
