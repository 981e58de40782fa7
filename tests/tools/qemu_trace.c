// SPDX-License-Identifier: GPL-2.0-or-later
/*
 *	qemu-ppc64le -singlestep -d in_asm,cpu,nochain ... | qemu_trace DUMP TRUTH
 *
 * Makes a core trace of QEMU's log. TRUTH gets a line "SEQ VALUE" for each load and store of one
 * general register, with what QEMU has in that register.
 */
#include <err.h>
#include <stdio.h>

#include <htmtap/operands.h>

#include "lib/encode.h"
#include "stream/known.h"

#define PAGE_BYTES 4096
#define PREFIX_OPCODE 1

struct converter {
	FILE *dump;
	FILE *truth;
	GHashTable *words; /* by address */
	struct encoder encoder;
	uint64_t seq;
	uint64_t ip;
	uint64_t gpr[32];
	struct htmtap_facts load; /* the last instruction, if its result is still to be written */
	bool is_reversed;
};

static uint32_t word_at(const struct converter *converter, uint64_t ip)
{
	void *word = g_hash_table_lookup(converter->words, GSIZE_TO_POINTER(ip));

	if (!word)
		errx(1, "the log lacks the instruction at %" PRIx64, ip);
	return GPOINTER_TO_UINT(word);
}

static void write_truth(struct converter *converter, uint64_t seq, const struct htmtap_facts *facts)
{
	uint64_t value = converter->gpr[facts->reg] & low_bytes(facts->size);

	if (converter->is_reversed)
		value = __builtin_bswap64(value) >> (64 - 8 * facts->size);
	fprintf(converter->truth, "%" PRIu64 " 0x%" PRIx64 "\n", seq, value);
}

static void add_accesses(const struct converter *converter, const struct htmtap_facts *facts,
			 struct encode_insn *insn)
{
	uint64_t ea = facts->flags & HTMTAP_HAS_BASE ? converter->gpr[facts->base] : 0, last;

	ea += insn->prefix & HTMTAP_PREFIX_RELATIVE ? insn->ip : 0;
	ea += facts->flags & HTMTAP_HAS_INDEX ? converter->gpr[facts->index] : 0;
	ea += facts->flags & HTMTAP_HAS_OFFSET ? facts->offset : 0;
	insn->access[insn->accesses++] = (struct encode_access){ ea, ea };
	last = (ea + MAX(facts->size, 1) - 1) & -PAGE_BYTES;
	if (last > ea && !(facts->flags & HTMTAP_ALIGNS) && facts->op != HTMTAP_OP_CACHE)
		insn->access[insn->accesses++] = (struct encode_access){ last, last };
}

/* The registers are those before the instruction at `ip`. */
static void convert(struct converter *converter)
{
	struct encode_insn insn = { converter->ip, converter->ip, ENCODE_USER,
				    word_at(converter, converter->ip) };
	uint64_t words[ENCODE_MAX_WORDS], whole;
	struct htmtap_facts facts;

	if (converter->load.op)
		write_truth(converter, converter->seq - 1, &converter->load);
	converter->load.op = 0;
	if (insn.word >> 26 == PREFIX_OPCODE) {
		insn.prefix = insn.word;
		insn.word = word_at(converter, insn.ip + 4);
	}
	whole = (uint64_t)insn.prefix << 32 | insn.word;
	htmtap_facts_find(&facts, whole);
	if (facts.op != HTMTAP_OP_OTHER && facts.op != HTMTAP_OP_BRANCH)
		add_accesses(converter, &facts, &insn);
	if (facts.flags & HTMTAP_HAS_REG && htmtap_access_file(whole) == HTMTAP_FILE_GPR &&
	    facts.size <= 8) {
		unsigned int xo = insn.word >> 26 == 31 ? htmtap_bits32(insn.word, 21, 30) : 0;

		converter->is_reversed = (xo & ~128U) == 532 || (xo & ~384U) == 534;
		if (facts.op == HTMTAP_OP_LOAD)
			converter->load = facts;
		else
			write_truth(converter, converter->seq, &facts);
	}
	converter->encoder.next = words;
	encode_insn(&converter->encoder, &insn);
	fwrite(words, sizeof(*words), converter->encoder.next - words, converter->dump);
	converter->seq++;
}

static void take_line(struct converter *converter, char *line)
{
	char *rest;

	if (g_str_has_prefix(line, "0x")) {
		uint64_t ip = strtoull(line, &rest, 16);

		g_hash_table_insert(converter->words, GSIZE_TO_POINTER(ip),
				    GSIZE_TO_POINTER(strtoul(rest + 1, NULL, 16)));
	} else if (g_str_has_prefix(line, "NIP ")) {
		converter->ip = strtoull(line + 4, NULL, 16);
	} else if (g_str_has_prefix(line, "GPR")) {
		unsigned int first = strtoul(line + 3, &rest, 10) % 32 / 4 * 4;

		for (unsigned int i = first; i < first + 4; i++)
			converter->gpr[i] = strtoull(rest, &rest, 16);
		if (first == 28)
			convert(converter);
	}
}

int main(int argc, char **argv)
{
	struct converter converter = { fopen(argv[1], "w"), fopen(argv[2], "w"),
				       g_hash_table_new(NULL, NULL) };
	char line[256];

	if (!converter.dump || !converter.truth)
		err(1, "cannot write");
	while (fgets(line, sizeof(line), stdin))
		take_line(&converter, line);
	g_hash_table_unref(converter.words);
	return fclose(converter.dump) | fclose(converter.truth);
}
