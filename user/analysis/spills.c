// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/spills.h"

uint32_t spills_end_section(struct spills *spills)
{
	uint32_t changed = spills->changed;

	spills->changed = 0;
	spills->section++;
	return changed;
}

static uint64_t doubleword_number(const struct htmtap_address *at, uint64_t ea)
{
	return line_number(address_key(at), ea) * (LINE_BYTES / 8) + ea % LINE_BYTES / 8;
}

static size_t save_index(uint64_t doubleword)
{
	return (doubleword + (doubleword >> SAVE_BITS) * (SHADOW_PAGE / 8 + 1)) % (1 << SAVE_BITS);
}

HTMTAP_INLINE void spills_overwrite(struct spills *spills, struct write write,
				    const struct htmtap_address *addresses)
{
	uint64_t ea = addresses[write.data].ea & ~(uint64_t)write.low_bits;
	uint64_t doubleword = doubleword_number(&addresses[write.data], ea);

	for (int left = (int)(ea % 8) + write.size; left > 0; left -= 8, doubleword++) {
		uint64_t *known = &spills->doublewords[save_index(doubleword)];

		if (*known == doubleword)
			*known = 0;
	}
}

static void spills_save(struct spills *spills, unsigned int slot, uint64_t doubleword,
			const char *sym, uint64_t seq)
{
	size_t index = save_index(doubleword);

	if (!(spills->saved >> slot & 1))
		spills->save_seqs[slot] = seq;
	spills->saved |= 1U << slot;
	spills->doublewords[index] = doubleword;
	spills->saves[index] =
		(struct save){ sym,  spills->save_seqs[slot],	 spills->serial++, spills->section,
			       slot, spills->changed >> slot & 1 };
}

/* Returns the save, or NULL if the load is none that undoes one. */
static const struct save *spills_restore(struct spills *spills, unsigned int slot,
					 uint64_t doubleword, const char *sym)
{
	size_t index = save_index(doubleword);
	const struct save *save = &spills->saves[index];

	spills_write(spills, 1U << slot);
	if (spills->doublewords[index] != doubleword || save->slot != slot || save->sym != sym ||
	    save->serial < spills->known_since)
		return NULL;
	/* A later function may read the place before it writes it, and a way shows that. */
	spills->doublewords[index] = 0;
	spills->saved |= 1U << slot;
	spills->save_seqs[slot] = save->seq;
	if (save->section == spills->section && !save->is_changed)
		spills->changed &= ~(1U << slot);
	return save;
}

static void spills_take(struct spills *spills, const struct batch *batch, const struct visit *visit,
			const struct spill *spill, GArray *restores)
{
	const struct htmtap_address *at = &batch->addresses[visit->data + spill->data];
	uint64_t seq = visit_seq(batch, visit) + spill->site;
	uint64_t doubleword = doubleword_number(at, at->ea);
	const char *sym = visit->run->program->sym;
	const struct save *save;

	if (!address_key(at) || !(at->known & HTMTAP_HAS_EA) || at->ea % 8) {
		spills_write(spills, 1U << spill->slot);
	} else if (spill->is_store) {
		spills_save(spills, spill->slot, doubleword, sym, seq);
	} else {
		save = spills_restore(spills, spill->slot, doubleword, sym);
		if (save && save->section != spills->section)
			g_array_append_vals(
				restores,
				&(struct restore){ { batch->source, batch->window, seq },
						   save->seq },
				1);
	}
}

void spills_run(struct spills *spills, const struct batch *batch, const struct visit *visit,
		GArray *restores)
{
	const struct program *program = visit->run->program;
	const struct write *write = program->writes, *end = write + program->write_count;
	const struct htmtap_address *addresses = batch->addresses + visit->data;
	const struct spill *spill = program->spills;

	if (program->is_user && program->effects.unplaced)
		spills_forget(spills);
	for (unsigned int left = program->spill_count; left; left--, spill++) {
		for (; write < end && write->data <= spill->data; write++)
			spills_overwrite(spills, *write, addresses);
		spills_write(spills, spill->written_before);
		spills_take(spills, batch, visit, spill, restores);
	}
	for (; write < end; write++)
		spills_overwrite(spills, *write, addresses);
	spills_write(spills, program->written_last);
}
