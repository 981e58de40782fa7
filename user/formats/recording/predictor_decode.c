// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/predictor.h"

/* Makes the entry that the wire names the guess. */
static void decode_entry(struct predictor *predictor, struct wire *wire)
{
	const struct htmtap_address *last = &predictor->entries[predictor->place.last].site.ip;
	uint64_t number = wire_get(wire), ea, shift;

	if (number > predictor->count || (!number && predictor->count == MAX_ENTRIES)) {
		wire->bad = true;
	} else if (number) {
		*predictor->place.next = number - 1;
	} else {
		ea = last->ea + unzigzag(wire_get(wire));
		shift = last->phys - last->ea + unzigzag(wire_get(wire));
		*predictor->place.next = predictor_add(predictor, ea, ea + shift);
	}
}

/* All that the head's other bits announce */
HTMTAP_INLINE void decode_surprises(struct predictor *predictor, struct wire *wire, uint16_t number,
				    unsigned int head)
{
	struct htmtap_site *site = &predictor->entries[number].site;
	struct guess *guess = &predictor->guesses[number];

	if (head & HEAD_CHANGES)
		predictor_changes(predictor, wire, number);
	if (head & HEAD_STEP)
		guess->step = unzigzag(wire_get(wire));
	if (head & HEAD_CYCLES)
		predictor->place.cycles += unzigzag(wire_get(wire));
	if (head & HEAD_TARGET) {
		site->target = site->ip.ea + unzigzag(wire_get(wire));
		guess_forget_sites(guess);
	}
	if (head & HEAD_STRIDE)
		guess->stride = unzigzag(wire_get(wire));
	if (head & HEAD_SHIFT) {
		uint64_t *shift = predictor_shift(predictor, guess->addr + guess->stride);

		guess->shift = *shift += unzigzag(wire_get(wire));
	}
}

static G_GNUC_NO_INLINE uint32_t entry_site(const struct predictor *predictor, uint16_t number,
					    bool taken, const struct builder *builder)
{
	const struct entry *entry = &predictor->entries[number];
	struct htmtap_record rec = htmtap_site_record(&entry->site);
	struct code_names names = entry->names;
	struct htmtap_site site;

	rec.flags |= taken ? HTMTAP_TAKEN : 0;
	site = site_of_record(&rec);
	site.parts = predictor->guesses[number].parts;
	names_set_symoff(&names, site.ip.ea, entry->symoff);
	names_set_dso_ip(&names, site.ip.ea, entry->dso_ip_plus_one);
	names.in_no_file = site.mode == HTMTAP_MODE_USER && !names.dso;
	return worker_site(builder->worker, &site, builder->named ? &names : NULL);
}

HTMTAP_INLINE void decode_data(const struct predictor *predictor, uint16_t number,
			       struct htmtap_address *data)
{
	const struct guess *guess = &predictor->guesses[number];
	const struct entry *entry = &predictor->entries[number];

	data[0] = (struct htmtap_address){ guess->addr, guess->addr + guess->shift,
					   .known = guess->addr_known };
	if (htmtap_likely(guess->parts == 1 && !guess->is_mark))
		return;
	if (guess->is_mark)
		data[0] = (struct htmtap_address){ .ea = entry->site.insn };
	data[1] = (struct htmtap_address){ entry->addr2, entry->addr2_phys,
					   .known = guess->addr2_known };
}

HTMTAP_INLINE void decode_deliver(struct predictor *predictor, uint16_t number, bool taken,
				  struct builder *builder)
{
	struct guess *guess = &predictor->guesses[number];
	const struct predictor_place *place = &predictor->place;
	struct worker *worker = builder->worker;
	unsigned int data;
	uint64_t stamp;

	builder_prepare(builder, place->seq, guess->timed);
	stamp = 2 * worker->table.generation + builder->named + 1;
	if (htmtap_unlikely(guess->sites[taken] >> 32 != stamp))
		guess->sites[taken] = stamp << 32 | entry_site(predictor, number, taken, builder);
	data = htmtap_folder_add(&builder->folder, guess->sites[taken], place->seq, place->cycles);
	if (!guess->parts)
		return;
	if (guess->addr_known)
		guess->addr += guess->stride;
	decode_data(predictor, number, &builder->folder.visits.addresses[data]);
	if (builder->data)
		builder->data[data] = (struct data_names){ guess->addr_sym, guess->addr_type,
							   .sym_start = guess->sym_start };
}

uint64_t predictor_decode(struct predictor *predictor, struct wire *wire, struct builder *builder)
{
	struct predictor_place *place = &predictor->place;
	uint64_t count = 0;

	for (; wire->at < wire->end && !builder->status; count++) {
		unsigned int head = *wire->at++;
		uint16_t number;

		if (head & HEAD_SITE)
			decode_entry(predictor, wire);
		number = *place->next;
		if (head & ~(HEAD_TAKEN | HEAD_SITE))
			decode_surprises(predictor, wire, number, head);
		if (htmtap_unlikely(wire->bad))
			break;
		place->seq += predictor->guesses[number].step;
		place->last = number;
		place->next = &predictor->guesses[number].next[head & HEAD_TAKEN];
		decode_deliver(predictor, number, head & HEAD_TAKEN, builder);
	}
	return count;
}
