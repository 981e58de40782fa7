// SPDX-License-Identifier: GPL-2.0-or-later
/* A live capture is blind while this runs, so the guess that holds costs as little as it can. */
#include "formats/recording/predictor.h"

/* Unknown members can hold anything, which is not for the file. */
HTMTAP_INLINE uint64_t known_ea(const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_EA ? at->ea : 0;
}

HTMTAP_INLINE uint64_t known_phys(const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_PHYS ? at->phys : 0;
}

static bool entry_is_at(const struct predictor *predictor, uint16_t number,
			const struct htmtap_address *ip)
{
	const struct htmtap_address *own = &predictor->entries[number].site.ip;

	return own->ea == ip->ea && own->phys == ip->phys;
}

/* Names the entry that was not guessed, and makes it the guess. */
static uint8_t *encode_entry(struct predictor *predictor, uint8_t *at,
			     const struct htmtap_address *ip)
{
	const struct htmtap_address *last = &predictor->entries[predictor->place.last].site.ip;
	uint16_t *hint =
		&predictor->index[htmtap_hash(0, ip->ea + 3 * ip->phys) >> (64 - ENTRY_INDEX_BITS)];

	if (*hint < predictor->count && entry_is_at(predictor, *hint, ip)) {
		*predictor->place.next = *hint;
		return wire_put(at, *hint + 1);
	}
	at = wire_put(at, 0);
	at = wire_put(at, zigzag(ip->ea - last->ea));
	at = wire_put(at, zigzag((ip->phys - ip->ea) - (last->phys - last->ea)));
	*hint = *predictor->place.next = predictor_add(predictor, ip->ea, ip->phys);
	return at;
}

/* Sets @place to @value, and is @change if that changed it. */
#define LEARN(place, value, change) ((place) != (value) ? ((place) = (value), (change)) : 0)

static unsigned int entry_learn_site(struct entry *entry, const struct batch *batch,
				     unsigned int index)
{
	const struct code_names *names = batch_code_names(batch, index);
	const struct htmtap_site *site = batch_site(batch, index);
	uint64_t insn = site->type == HTMTAP_MARK ? batch_payload(batch, index) : site->insn;
	uint16_t flags =
		(site->flags & STORED_FLAGS) | (batch->records.cycles ? HTMTAP_HAS_CYCLES : 0);
	struct htmtap_site *own = &entry->site;
	unsigned int changes =
		LEARN(own->type, site->type, CHANGE_SHAPE) |
		LEARN(own->mode, site->mode, CHANGE_SHAPE) |
		LEARN(own->flags, flags | (own->flags & HTMTAP_WALK_FLAGS), CHANGE_SHAPE) |
		LEARN(own->walk_reads, site->walk_reads, CHANGE_WALK) |
		LEARN(own->ip.known, site->ip.known & HTMTAP_TRACED, CHANGE_SHAPE) |
		LEARN(own->insn, insn, CHANGE_INSN) |
		LEARN(entry->names.srcline, names->srcline, CHANGE_SRCLINE) |
		LEARN(entry->names.sym, names->sym, CHANGE_SYM) |
		LEARN(entry->names.aliases, names->aliases, CHANGE_SYM) |
		LEARN(entry->names.dso, names->dso, CHANGE_DSO) |
		LEARN(entry->names.label, names->label, CHANGE_LABEL) |
		LEARN(entry->names.symoff, names->symoff, CHANGE_SYMOFF) |
		LEARN(entry->names.srcfile, names->srcfile, CHANGE_SRCFILE) |
		LEARN(entry->names.inlined, names->inlined, CHANGE_INLINED) |
		LEARN(entry->names.target_sym, names->target_sym, CHANGE_TARGET_SYM) |
		LEARN(entry->names.dso_ip_plus_one, names->dso_ip_plus_one, CHANGE_DSO_IP);

	changes |= LEARN(own->flags, flags | (site->flags & HTMTAP_WALK_FLAGS), CHANGE_WALK);
	if (site->type != HTMTAP_INSN &&
	    memcmp(&site->facts, &own->facts, sizeof(own->facts)) != 0) {
		changes |= CHANGE_FACTS;
		own->facts = site->facts;
	}
	return changes;
}

static unsigned int entry_learn_data(struct entry *entry, struct guess *guess,
				     const struct batch *batch, unsigned int index)
{
	const struct htmtap_address *addr = batch_addr(batch, index);
	const struct htmtap_address *addr2 = batch_addr2(batch, index);
	const struct data_names *names = batch_data_names(batch, index);
	unsigned int changes =
		LEARN(guess->addr_known, addr->known & HTMTAP_TRACED, CHANGE_SHAPE) |
		LEARN(guess->addr2_known, addr2->known & HTMTAP_TRACED, CHANGE_SHAPE) |
		LEARN(guess->addr_sym, names->sym, CHANGE_ADDR_SYM) |
		LEARN(guess->addr_type, names->type, CHANGE_ADDR_TYPE) |
		LEARN(guess->sym_start, names->sym_start, CHANGE_SYM_START);

	if (guess->addr2_known) {
		changes |= CHANGE_ADDR2;
		entry->addr2 = known_ea(addr2);
		entry->addr2_phys = known_phys(addr2);
	}
	return changes;
}

/* Whether what the guess holds of the record's data is right, but for the address itself */
HTMTAP_INLINE bool guess_fits_data(const struct guess *guess, const struct batch *batch,
				   const struct htmtap_step *step)
{
	const struct data_names *names = batch->data ? &batch->data[step->data] : NULL;

	return !step->data ||
	       ((batch->records.addresses[step->data].known & HTMTAP_TRACED) == guess->addr_known &&
		guess->addr_sym == (names ? names->sym : NULL) &&
		guess->addr_type == (names ? names->type : NULL) &&
		guess->sym_start == (names ? names->sym_start : 0));
}

HTMTAP_INLINE bool guess_fits(const struct guess *guess, const struct batch *batch,
			      const struct htmtap_step *step, uint64_t site)
{
	return (guess->sites[0] == site || guess->sites[1] == site) &&
	       guess->timed == !!batch->records.cycles && guess_fits_data(guess, batch, step);
}

/*
 * Writes what a record that does not fit the guess has before its position. Returns its head so
 * far; wire->at is behind the head.
 */
static G_GNUC_NO_INLINE unsigned int encode_surprises(struct predictor *predictor,
						      struct wire *wire, const struct batch *batch,
						      unsigned int index, uint64_t stamped)
{
	const struct htmtap_site *site = batch_site(batch, index);
	unsigned int head = site->flags & HTMTAP_TAKEN ? HEAD_TAKEN : 0, changes;
	struct entry *entry;
	struct guess *guess;

	if (!entry_is_at(predictor, *predictor->place.next, &site->ip)) {
		head |= HEAD_SITE;
		wire->at = encode_entry(predictor, wire->at, &site->ip);
	}
	entry = &predictor->entries[*predictor->place.next];
	guess = &predictor->guesses[*predictor->place.next];
	if (guess_fits(guess, batch, batch_step(batch, index), stamped))
		return head;

	changes = entry_learn_site(entry, batch, index) |
		  entry_learn_data(entry, guess, batch, index);
	if (changes) {
		head |= HEAD_CHANGES;
		predictor_changes(predictor, wire, *predictor->place.next, changes);
	}
	if (site->flags & HTMTAP_HAS_TARGET && site->target != entry->site.target) {
		head |= HEAD_TARGET;
		entry->site.target = site->target;
		guess_forget_sites(guess);
	}
	/* A mark's payload and a second address are looked at every time. */
	if (!guess->is_mark && guess->parts < 2)
		guess->sites[head & HEAD_TAKEN] = stamped;
	return head;
}

HTMTAP_INLINE unsigned int encode_position(uint8_t **at, struct predictor_place *place,
					   struct guess *guess, const struct batch *batch,
					   unsigned int index)
{
	uint64_t step = batch_seq(batch, index) - place->seq;
	unsigned int head = 0;

	place->seq += step;
	if (htmtap_unlikely(step != guess->step)) {
		head |= HEAD_STEP;
		guess->step = step;
		*at = wire_put(*at, zigzag(step));
	}
	if (batch->records.cycles && batch_cycles(batch, index) != place->cycles) {
		head |= HEAD_CYCLES;
		*at = wire_put(*at, zigzag(batch_cycles(batch, index) - place->cycles));
		place->cycles = batch_cycles(batch, index);
	}
	return head;
}

HTMTAP_INLINE unsigned int encode_access(struct predictor *predictor, uint8_t **at,
					 struct guess *guess, const struct htmtap_address *addr)
{
	uint64_t ea = known_ea(addr), shift = known_phys(addr) - ea, stride = ea - guess->addr;
	unsigned int head = 0;

	guess->addr = ea;
	if (stride != guess->stride) {
		head |= HEAD_STRIDE;
		*at = wire_put(*at, zigzag(stride));
		guess->stride = stride;
	}
	if (shift != guess->shift) {
		head |= HEAD_SHIFT;
		*at = wire_put(*at, zigzag(shift - *predictor_shift(predictor, ea)));
		guess->shift = *predictor_shift(predictor, ea) = shift;
	}
	return head;
}

void predictor_encode(struct predictor *predictor, struct wire *wire, const struct batch *batch,
		      uint32_t stamp)
{
	struct predictor_place place = predictor->place;
	const struct batch own = *batch; /* which the bytes written cannot alias */
	uint8_t *at = wire->at;

	for (unsigned int i = 0; i < own.records.count; i++) {
		const struct htmtap_step step = *batch_step(&own, i);
		struct guess *guess = &predictor->guesses[*place.next];
		uint64_t site = (uint64_t)stamp << 32 | step.site;
		unsigned int head = guess->sites[1] == site ? HEAD_TAKEN : 0;
		uint8_t *start = at++;

		if (htmtap_unlikely(!guess_fits(guess, &own, &step, site))) {
			predictor->place = place;
			wire->at = at;
			head = encode_surprises(predictor, wire, batch, i, site);
			at = wire->at;
			guess = &predictor->guesses[*place.next];
		}
		place.last = *place.next;
		head |= encode_position(&at, &place, guess, &own, i);
		if (htmtap_unlikely(head & HEAD_TARGET))
			at = wire_put(at, zigzag(own.sites[step.site].target -
						 own.sites[step.site].ip.ea));
		if (guess->addr_known)
			head |= encode_access(predictor, &at, guess,
					      &own.records.addresses[step.data]);
		place.next = &guess->next[head & HEAD_TAKEN];
		*start = head;
	}
	predictor->place = place;
	wire->at = at;
}
