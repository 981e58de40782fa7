// SPDX-License-Identifier: GPL-2.0-or-later
/* A live capture is blind while this runs, so the guess that holds costs as little as it can. */
#include "recording/site.h"

/* Unknown members hold what an earlier record left there, which is not for the file. */
HTMTAP_INLINE uint64_t known_ea(const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_EA ? at->ea : 0;
}

HTMTAP_INLINE uint64_t known_phys(const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_PHYS ? at->phys : 0;
}

/* These return 0 for the same, so that several can be tested with one branch. */
HTMTAP_INLINE uint64_t shape_difference(const struct htmtap_record *a,
					const struct htmtap_record *b)
{
	static const struct htmtap_record stored = { .type = 0xff,
						     .mode = 0xff,
						     .flags = STORED_FLAGS };
	uint32_t known = (a->ip.known ^ b->ip.known) | (a->addr.known ^ b->addr.known) |
			 (a->addr2.known ^ b->addr2.known);
	uint32_t first_a, first_b, mask;

	memcpy(&first_a, a, sizeof(first_a));
	memcpy(&first_b, b, sizeof(first_b));
	memcpy(&mask, &stored, sizeof(mask));
	return ((first_a ^ first_b) & mask) | (known & STORED_KNOWN);
}

/* Padding can make equal names differ, which only costs time. */
HTMTAP_INLINE uint64_t names_difference(const struct names *a, const struct names *b)
{
	uint64_t difference = 0, word_a, word_b;

#pragma GCC unroll 16
	for (size_t offset = 0; offset < sizeof(*a); offset += sizeof(uint64_t)) {
		memcpy(&word_a, (const char *)a + offset, sizeof(word_a));
		memcpy(&word_b, (const char *)b + offset, sizeof(word_b));
		difference |= word_a ^ word_b;
	}
	return difference;
}

HTMTAP_INLINE bool site_is_at(const struct site *site, uint64_t ea, uint64_t phys)
{
	return site->rec.ip.ea == ea && site->rec.ip.phys == phys;
}

/* Names the site that was not guessed, and makes it the guess. */
static uint8_t *encode_site(struct sites *sites, uint8_t *at, uint64_t ea, uint64_t phys)
{
	uint16_t *hint =
		&sites->index[(ea + 3 * phys) * 0x9e3779b97f4a7c15 >> (64 - SITE_INDEX_BITS)];
	const struct htmtap_address *last = &sites->place.last->rec.ip;

	if (*hint < sites->count && site_is_at(&sites->all[*hint], ea, phys)) {
		*sites->place.next = &sites->all[*hint];
		return wire_put(at, *hint + 1);
	}
	at = wire_put(at, 0);
	at = wire_put(at, zigzag(ea - last->ea));
	at = wire_put(at, zigzag((phys - ea) - (last->phys - last->ea)));
	*hint = sites->count;
	*sites->place.next = sites_add(sites, ea, phys);
	return at;
}

static unsigned int site_learn_names(struct site *site, const struct names *names)
{
	unsigned int changes = 0;

	for (unsigned int i = 0; i < SITE_NAMES; i++)
		if (*names_at(names, i) != *names_at(&site->names, i))
			changes |= CHANGE_NAME(i);
	if (names->symoff != site->names.symoff)
		changes |= CHANGE_SYMOFF;
	if (names->has_node != site->names.has_node || names->addr_node != site->names.addr_node)
		changes |= CHANGE_NODE;
	memcpy(&site->names, names, sizeof(*names));
	return changes;
}

static unsigned int site_learn_record(struct site *site, const struct htmtap_record *rec)
{
	uint64_t insn =
		rec->type == HTMTAP_INSN || rec->type == HTMTAP_MARK || rec->flags & HTMTAP_HAS_INSN
			? rec->insn
			: 0;
	struct htmtap_record *own = &site->rec;
	unsigned int changes = 0;

	if (shape_difference(rec, own)) {
		changes |= CHANGE_SHAPE;
		own->type = rec->type;
		own->mode = rec->mode;
		own->flags = rec->flags;
		own->ip.known = rec->ip.known;
		own->addr.known = rec->addr.known;
		own->addr2.known = rec->addr2.known;
	}
	if (insn != own->insn) {
		changes |= CHANGE_INSN;
		own->insn = insn;
	}
	if (rec->addr2.known & STORED_KNOWN) {
		changes |= CHANGE_ADDR2;
		own->addr2.ea = known_ea(&rec->addr2);
		own->addr2.phys = known_phys(&rec->addr2);
	}
	if (rec->type != HTMTAP_INSN && memcmp(&rec->facts, &own->facts, sizeof(own->facts)) != 0) {
		changes |= CHANGE_FACTS;
		own->facts = rec->facts;
	}
	return changes;
}

HTMTAP_INLINE unsigned int encode_access(struct sites *sites, uint8_t **at, struct site *site,
					 const struct htmtap_address *addr)
{
	uint64_t ea = known_ea(addr), shift = known_phys(addr) - ea;
	uint64_t stride = ea - site->rec.addr.ea;
	unsigned int head = 0;

	site->rec.addr.ea = ea;
	if (stride != site->stride) {
		head |= HEAD_STRIDE;
		*at = wire_put(*at, zigzag(stride));
		site->stride = stride;
	}
	if (shift != site->shift) {
		head |= HEAD_SHIFT;
		*at = wire_put(*at, zigzag(shift - *sites_shift(sites, ea)));
		site->shift = *sites_shift(sites, ea) = shift;
	}
	return head;
}

/* The part of a record up to its target. Returns its head so far; wire->at is behind the head. */
static __attribute__((noinline)) unsigned int encode_surprises(struct sites *sites,
							       struct wire *wire,
							       const struct htmtap_record *rec,
							       const struct names *names)
{
	uint64_t ea = known_ea(&rec->ip), phys = known_phys(&rec->ip);
	unsigned int head = 0, changes;
	struct site *site;

	if (!site_is_at(*sites->place.next, ea, phys)) {
		head |= HEAD_SITE;
		wire->at = encode_site(sites, wire->at, ea, phys);
	}
	site = *sites->place.next;
	changes = site_learn_record(site, rec);
	if (names_difference(names, &site->names))
		changes |= site_learn_names(site, names);
	if (changes) {
		head |= HEAD_CHANGES;
		site_changes(sites, wire, site, changes);
	}
	if (rec->seq - sites->place.seq != site->step) {
		head |= HEAD_STEP;
		site->step = rec->seq - sites->place.seq;
		wire_value(wire, zigzag(site->step));
	}
	if (rec->flags & HTMTAP_HAS_CYCLES && rec->cycles != sites->cycles) {
		head |= HEAD_CYCLES;
		wire_value(wire, zigzag(rec->cycles - sites->cycles));
		sites->cycles = rec->cycles;
	}
	return head;
}

/* False only if encode_surprises() would find none. @seq is the last record's. */
HTMTAP_INLINE bool site_may_surprise(const struct sites *sites, const struct site *site,
				     uint64_t seq, const struct htmtap_record *rec,
				     const struct names *names)
{
	const struct htmtap_record *own = &site->rec;

	return (rec->type != HTMTAP_INSN) | rec->addr2.known | shape_difference(rec, own) |
	       (rec->ip.ea ^ own->ip.ea) | (rec->ip.phys ^ own->ip.phys) | (rec->insn ^ own->insn) |
	       ((rec->seq - seq) ^ site->step) | (rec->cycles ^ sites->cycles) |
	       names_difference(names, &site->names);
}

/* Where the record led, and what it touched */
HTMTAP_INLINE unsigned int encode_outcome(struct sites *sites, uint8_t **at, struct site *site,
					  const struct htmtap_record *rec)
{
	unsigned int head = rec->flags & HTMTAP_TAKEN ? HEAD_TAKEN : 0;

	if (rec->flags & HTMTAP_HAS_TARGET && rec->target != site->rec.target) {
		head |= HEAD_TARGET;
		*at = wire_put(*at, zigzag(rec->target - site->rec.ip.ea));
		site->rec.target = rec->target;
	}
	if (rec->addr.known & STORED_KNOWN)
		head |= encode_access(sites, at, site, &rec->addr);
	return head;
}

void sites_encode(struct sites *sites, struct wire *wire, const struct batch *batch)
{
	static const struct names nameless[HTMTAP_BATCH];
	const struct htmtap_record *rec = batch->records, *end = rec + batch->count;
	const struct names *names = batch->names ?: nameless;
	struct sites_place place = sites->place;
	uint8_t *at = wire->at;

	for (; rec < end; rec++, names++) {
		uint8_t *start = at++;
		unsigned int head = 0;

		if (htmtap_unlikely(site_may_surprise(sites, *place.next, place.seq, rec, names))) {
			sites->place = place;
			wire->at = at;
			head = encode_surprises(sites, wire, rec, names);
			at = wire->at;
		}
		place.last = *place.next;
		head |= encode_outcome(sites, &at, place.last, rec);
		place.next = &place.last->next[head & HEAD_TAKEN];
		place.seq = rec->seq;
		*start = head;
	}
	sites->place = place;
	wire->at = at;
}
