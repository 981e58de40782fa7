// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The instruction trace that IBM's simulators read. It is big-endian and unaligned.
 *
 *	header	0 | flags | flags2 | header flags | version | first address | page number, shift
 *	record	word | flags | flags2 | node, termination | data address, page number |
 *		next address, page number | page shifts
 *
 * A record has no address of its own, but says where the next one is. So each instruction is held
 * until the next one comes. Where instructions are missing, another header gives the new address.
 */
#include <htmtap/branch.h>

#include "base/message.h"
#include "render/export.h"

#define QTRACE_VERSION 0x07010000

#define FLAG_LEAVES_SEQUENCE 0x8000
#define FLAG_NODE_AND_TERMINATION 0x6000
#define FLAG_DATA_ADDRESS 0x0800
#define FLAG_DATA_PAGE 0x0200
#define FLAG_NEXT_ADDRESS 0x0040
#define FLAG_NEXT_PAGE 0x0010
#define FLAG_HAS_FLAGS2 0x0001

#define FLAG2_NEXT_SHIFT 0x0200
#define FLAG2_DATA_SHIFT 0x0100
#define FLAG2_HEADER 0x0002

#define HEADER_VERSION 0x4000
#define HEADER_ADDRESS 0x2000
#define HEADER_PAGE 0x0800
#define HEADER_SHIFT 0x0040

#define TERMINATION_CONDITIONAL 0x80
#define TERMINATION_EXCEPTION 0x10
#define TERMINATION_UNCONDITIONAL 0x08

#define SMALL_SHIFT 12
#define LARGE_SHIFT 16

/* An address as the format has it */
struct qtrace_address {
	uint64_t ea;
	uint32_t page;
	uint8_t shift; /* 0 if the page is unknown */
	bool known;
};

/* An instruction word, which may be a prefix or a suffix */
struct qtrace_word {
	struct qtrace_address ip;
	struct qtrace_address data;
	uint32_t word;
	uint8_t termination; /* 0 unless it is a branch */
};

struct qtrace {
	struct exporter exporter;
	struct consumer consumer;
	struct out *out;

	struct qtrace_word held; /* if its ip is known */
	struct qtrace_address target;
	uint64_t next_seq;

	uint64_t headers;
	uint64_t left_out;
	uint64_t second_accesses;
	uint64_t high_pages;
};

static struct qtrace *qtrace_of(struct sink *sink)
{
	return container_of(sink, struct qtrace, exporter.sink);
}

/* It may write 8 bytes, whatever the size. */
static inline char *put_big_endian(char *at, uint64_t value, unsigned int size)
{
	value = htobe64(value << (64 - 8 * size));
	memcpy(at, &value, sizeof(value));
	return at + size;
}

/* Linux uses 64 KiB pages, so an address gets a small one only where it must. */
static inline struct qtrace_address qtrace_address(struct qtrace *qtrace,
						   const struct htmtap_address *at)
{
	unsigned int shift = (uint16_t)(at->ea ^ at->phys) ? SMALL_SHIFT : LARGE_SHIFT;
	bool has_page = at->known & HTMTAP_HAS_PHYS, fits = at->phys >> shift <= UINT32_MAX;

	qtrace->high_pages += has_page && !fits;
	return (struct qtrace_address){ at->ea, at->phys >> shift, has_page && fits ? shift : 0,
					at->known & HTMTAP_HAS_EA };
}

static void qtrace_header(struct qtrace *qtrace, const struct qtrace_address *ip)
{
	char *at = put_big_endian(out_room(qtrace->out), FLAG_HAS_FLAGS2 << 16 | FLAG2_HEADER, 8);

	at = put_big_endian(
		at, HEADER_VERSION | HEADER_ADDRESS | (ip->shift ? HEADER_PAGE | HEADER_SHIFT : 0),
		2);
	at = put_big_endian(at, QTRACE_VERSION, 4);
	at = put_big_endian(at, ip->ea, 8);
	if (ip->shift)
		at = put_big_endian(at, (uint64_t)ip->page << 8 | ip->shift, 5);
	out_commit(qtrace->out, at);
	qtrace->headers++;
}

static inline void qtrace_record(struct out *out, const struct qtrace_word *word,
				 const struct qtrace_address *next)
{
	const struct qtrace_address *data = &word->data;
	bool jumps = next->known && next->ea != word->ip.ea + 4;
	bool new_page = next->shift &&
			(jumps || next->page != word->ip.page || next->shift != word->ip.shift);
	uint64_t flags = FLAG_HAS_FLAGS2, flags2 = 0;
	char *const start = out_room(out), *at = start + 8;

	if (jumps || word->termination) {
		flags |= FLAG_NODE_AND_TERMINATION;
		at = put_big_endian(at, word->termination ?: TERMINATION_EXCEPTION, 3);
	}
	if (data->known) {
		flags |= FLAG_DATA_ADDRESS;
		at = put_big_endian(at, data->ea, 8);
	}
	if (data->shift) {
		flags |= FLAG_DATA_PAGE;
		flags2 |= FLAG2_DATA_SHIFT;
		at = put_big_endian(at, data->page, 4);
	}
	if (jumps) {
		flags |= FLAG_LEAVES_SEQUENCE | FLAG_NEXT_ADDRESS;
		at = put_big_endian(at, next->ea, 8);
	}
	if (new_page) {
		flags |= FLAG_NEXT_PAGE;
		flags2 |= FLAG2_NEXT_SHIFT;
		at = put_big_endian(at, (uint64_t)next->page << 8 | next->shift, 5);
	}
	if (data->shift)
		at = put_big_endian(at, data->shift, 1);
	put_big_endian(start, (uint64_t)word->word << 32 | flags << 16 | flags2, 8);
	out_commit(out, at);
}

/* What comes next did not follow the held instruction. A taken branch keeps its own target. */
static void qtrace_break(struct qtrace *qtrace)
{
	if (qtrace->held.ip.known)
		qtrace_record(qtrace->out, &qtrace->held, &qtrace->target);
	qtrace->held.ip.known = false;
}

static uint8_t site_termination(const struct htmtap_site *site)
{
	enum htmtap_flow flow;

	if (site->facts.op != HTMTAP_OP_BRANCH)
		return 0;
	flow = htmtap_branch_flow(site->insn);
	return flow == HTMTAP_FLOW_DIRECT_IF || flow == HTMTAP_FLOW_INDIRECT_IF
		       ? TERMINATION_CONDITIONAL
		       : TERMINATION_UNCONDITIONAL;
}

static void qtrace_add(struct qtrace *qtrace, const struct htmtap_site *site,
		       const struct htmtap_address *data)
{
	struct qtrace_address ip = qtrace_address(qtrace, &site->ip);
	struct qtrace_word *held = &qtrace->held;

	if (held->ip.known)
		qtrace_record(qtrace->out, held, &ip);
	else
		qtrace_header(qtrace, &ip);
	*held = (struct qtrace_word){ ip, {}, site->insn, site_termination(site) };
	if (data->known & HTMTAP_HAS_EA)
		held->data = qtrace_address(qtrace, data);
	if (site->insn >> 32) {
		ip.ea += 4;
		held->word = site->insn >> 32;
		qtrace_record(qtrace->out, held, &ip);
		*held = (struct qtrace_word){ ip, {}, site->insn };
	}
	qtrace->target.ea = site->target;
	qtrace->target.known = site->flags & HTMTAP_TAKEN && site->flags & HTMTAP_HAS_TARGET;
	qtrace->second_accesses += site->parts == 2;
}

/* A word of 0 would read as a header. */
static bool site_is_writable(const struct htmtap_site *site)
{
	return site->type == HTMTAP_INSN && site->flags & HTMTAP_HAS_INSN && site->insn &&
	       site->ip.known & HTMTAP_HAS_EA;
}

static int qtrace_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct qtrace *qtrace = container_of(consumer, struct qtrace, consumer);

	batch_for_each(rec, batch) {
		const struct htmtap_site *site = rec.site;

		if (!site_is_writable(site)) {
			qtrace->left_out++;
			continue;
		}
		if (rec.seq != qtrace->next_seq)
			qtrace_break(qtrace);
		qtrace->next_seq = rec.seq + 1;
		qtrace_add(qtrace, site, rec.addr);
	}
	return qtrace->out->status;
}

static void qtrace_cut(struct consumer *consumer)
{
	qtrace_break(container_of(consumer, struct qtrace, consumer));
}

static void note_count(uint64_t count, const char *what)
{
	if (count)
		note("qtrace cannot hold %s: %" PRIu64 " left out", what, count);
}

static int qtrace_finish(struct sink *sink, const struct summary *summary)
{
	struct qtrace *qtrace = qtrace_of(sink);

	qtrace_break(qtrace);
	if (!qtrace->headers)
		return fail(
			"no instruction with an address is left to write as qtrace; it takes a core trace, and filters that keep some of it");
	if (qtrace->headers > 1)
		note("the qtrace has %" PRIu64
		     " parts, each after a header: filters, gaps or other cores lie between them",
		     qtrace->headers);
	note_count(qtrace->left_out, "marks, or other records without a word and an address");
	note_count(qtrace->second_accesses, "the second part of an access");
	note_count(qtrace->high_pages, "page numbers above 32 bits");
	return out_flush(qtrace->out);
}

static void qtrace_free(struct exporter *exporter)
{
	g_free(qtrace_of(&exporter->sink));
}

struct exporter *qtrace_new(struct out *out)
{
	struct qtrace *qtrace = g_new0(struct qtrace, 1);

	qtrace->exporter =
		(struct exporter){ { .by_core = true, .finish = qtrace_finish }, qtrace_free };
	qtrace->consumer =
		(struct consumer){ .ordered = true, .batch = qtrace_batch, .cut = qtrace_cut };
	sink_add(&qtrace->exporter.sink, &qtrace->consumer);
	qtrace->out = out;
	return &qtrace->exporter;
}
