// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/stored_site.h"

#include <htmtap/branch.h>

#include "formats/recording/wire_site.h"

/* A site's first number. The commonest bits come first, so that most take one byte. */
#define HEAD_PARTS 3U
#define HEAD_FLAGS_SHIFT 2
#define HEAD_STRING(string) (1U << ((string) < STRING_INLINED ? 5 + (string) : 9 + (string)))
#define HEAD_NUMBER (1U << 7)
#define HEAD_EA (1U << 8)
#define HEAD_PHYS (1U << 9)
#define HEAD_SYMOFF (1U << 10)
#define HEAD_DSO_IP (1U << 16)
#define HEAD_SHAPE (1U << 17)
#define HEAD_PREFIX (1U << 18)
#define HEAD_FACTS (1U << 19)
#define HEAD_RARE (~0xffULL)
#define HEAD_ALL ((1U << 20) - 1)

#define BRANCH_FLAGS (HTMTAP_HAS_TARGET | HTMTAP_HAS_TAKEN | HTMTAP_TAKEN)
G_STATIC_ASSERT(BRANCH_FLAGS == 7U << HEAD_FLAGS_SHIFT);

static const unsigned int shape_flags[] = { HTMTAP_HAS_INSN, HTMTAP_DIVERTED };

static uint64_t site_next_ea(const struct htmtap_site *site)
{
	return site->ip.ea + (site->insn >> 32 ? 8 : 4);
}

static uint64_t site_guess_target(const struct htmtap_site *site)
{
	bool is_direct = (site->insn >> 26 | 2) == 18;

	return is_direct ? htmtap_direct_target(site->insn, site->ip.ea) : site->ip.ea;
}

/* Offsets move with the address, where they are known. */
static inline uint64_t guess_symoff(const struct stored_site *last, const struct stored_site *site)
{
	return site->strings[STRING_SYM] && site->strings[STRING_SYM] == last->strings[STRING_SYM]
		       ? last->symoff + site->site.ip.ea - last->site.ip.ea
		       : 0;
}

static uint64_t guess_dso_ip(const struct stored_site *last, const struct stored_site *site)
{
	return last->dso_ip_plus_one ? last->dso_ip_plus_one + site->site.ip.ea - last->site.ip.ea
				     : 0;
}

static uint64_t guess_phys(const struct htmtap_site *last, const struct htmtap_site *site)
{
	return site->ip.ea + last->ip.phys - last->ip.ea;
}

static bool shapes_differ(const struct stored_site *last, const struct stored_site *site)
{
	const struct htmtap_site *a = &last->site, *b = &site->site;

	return a->type != b->type || a->mode != b->mode || (a->flags ^ b->flags) & ~BRANCH_FLAGS ||
	       a->ip.known != b->ip.known || a->walk_reads != b->walk_reads ||
	       last->named != site->named;
}

/* target_sym does not carry over, since few sites in a row have one. */
static uint32_t guess_string(const struct stored_site *last, enum site_string string)
{
	return string == STRING_TARGET_SYM ? 0 : last->strings[string];
}

static uint32_t site_head(const struct stored_site *last, const struct stored_site *own)
{
	const struct htmtap_site *site = &own->site;
	uint32_t head = site->parts | (site->flags & BRANCH_FLAGS);

	for (enum site_string string = 0; string < SITE_STRINGS; string++)
		head |= own->strings[string] != guess_string(last, string) ? HEAD_STRING(string)
									   : 0;
	return head | (own->number != last->number + 1 ? HEAD_NUMBER : 0) |
	       (site->ip.ea != site_next_ea(&last->site) ? HEAD_EA : 0) |
	       (site->ip.phys != guess_phys(&last->site, site) ? HEAD_PHYS : 0) |
	       (own->symoff != guess_symoff(last, own) ? HEAD_SYMOFF : 0) |
	       (own->dso_ip_plus_one != guess_dso_ip(last, own) ? HEAD_DSO_IP : 0) |
	       (shapes_differ(last, own) ? HEAD_SHAPE : 0) | (site->insn >> 32 ? HEAD_PREFIX : 0) |
	       (site->type != HTMTAP_INSN ? HEAD_FACTS : 0);
}

/* Returns @value, or what it reads. It is on the wire only if it @differs from @guess. */
HTMTAP_INLINE uint64_t wire_guessed(struct wire *wire, bool differs, uint64_t value, uint64_t guess)
{
	return differs ? guess + unzigzag(wire_value(wire, zigzag(value - guess))) : guess;
}

static void wire_shape(struct wire *wire, struct stored_site *own)
{
	struct htmtap_site *site = &own->site;
	uint16_t walk = site->flags & HTMTAP_WALK_FLAGS;

	wire_type(wire, &site->type);
	wire_mode(wire, &site->mode);
	wire_flags(wire, site->flags, shape_flags);
	site->flags |= walk;
	site->ip.known = wire_known(wire, site->ip.known);
	wire_walk(wire, site);
	wire_number(wire, own->named);
}

/* @head is known, and the rest of the site follows. */
HTMTAP_INLINE void wire_stored_site(struct wire *wire, uint64_t head,
				    const struct stored_site *last, struct stored_site *own)
{
	struct htmtap_site *site = &own->site;

	if (head & HEAD_SHAPE) {
		wire_shape(wire, own);
	} else {
		site->type = last->site.type;
		site->mode = last->site.mode;
		site->flags = last->site.flags;
		site->walk_reads = last->site.walk_reads;
		site->ip.known = last->site.ip.known;
		own->named = last->named;
	}
	site->parts = head & HEAD_PARTS;
	site->flags = (site->flags & ~BRANCH_FLAGS) | (head & BRANCH_FLAGS);
	if (head & HEAD_PREFIX)
		site->insn = wire_value(wire, site->insn >> 32) << 32 | (uint32_t)site->insn;
	if (head & HEAD_FACTS)
		wire_facts(wire, &site->facts);
	else
		site->facts = (struct htmtap_facts){};
	own->number = wire_guessed(wire, head & HEAD_NUMBER, own->number, last->number + 1ULL);
	site->ip.ea = wire_guessed(wire, head & HEAD_EA, site->ip.ea, site_next_ea(&last->site));
	site->ip.phys =
		wire_guessed(wire, head & HEAD_PHYS, site->ip.phys, guess_phys(&last->site, site));
	site->target = head & HTMTAP_HAS_TARGET
			       ? wire_guessed(wire, true, site->target, site_guess_target(site))
			       : 0;
#pragma GCC unroll 8
	for (enum site_string string = 0; string < SITE_STRINGS; string++)
		own->strings[string] =
			wire_guessed(wire, head & HEAD_STRING(string), own->strings[string],
				     guess_string(last, string));
	own->symoff = wire_guessed(wire, head & HEAD_SYMOFF, own->symoff, guess_symoff(last, own));
	own->dso_ip_plus_one = wire_guessed(wire, head & HEAD_DSO_IP, own->dso_ip_plus_one,
					    guess_dso_ip(last, own));
	wire->bad |= head > HEAD_ALL || site->parts > 2 ||
		     (site->type == HTMTAP_MARK && site->parts != 1);
}

void stored_site_write(struct wire *wire, const struct stored_site *last, struct stored_site *own)
{
	wire_stored_site(wire, wire_value(wire, site_head(last, own)), last, own);
}

/* Most heads have few bits. With the others known to be clear, little is left of the layout. */
void stored_sites_read(struct wire *wire, struct stored_site *last, const uint8_t *words,
		       unsigned int count)
{
	struct wire own = { wire->at, wire->end, .bad = wire->bad };

	for (; count--; last++, words += sizeof(uint32_t)) {
		uint64_t head = wire_get(&own);
		uint32_t word;

		memcpy(&word, words, sizeof(word));
		last[1].site.insn = le32toh(word);
		if (htmtap_likely(!(head & HEAD_RARE))) {
			wire_stored_site(&own, head & ~HEAD_RARE, last, last + 1);
		} else {
			*wire = own;
			wire_stored_site(wire, head, last, last + 1);
			own = (struct wire){ wire->at, wire->end, .bad = wire->bad };
		}
	}
	*wire = own;
}
