// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/predictor.h"

#include "base/memory.h"
#include "formats/recording/wire_site.h"

enum string_code {
	STRING_NONE,
	STRING_NEW,
	STRING_FIRST,
};

static const unsigned int record_flags[] = { HTMTAP_HAS_INSN, HTMTAP_HAS_CYCLES, HTMTAP_HAS_TARGET,
					     HTMTAP_HAS_TAKEN, HTMTAP_DIVERTED };

struct predictor *predictor_new(void)
{
	struct predictor *predictor = array_new(sizeof(*predictor));

	predictor->strings = g_ptr_array_new();
	predictor->aliases = g_ptr_array_new();
	predictor_reset(predictor);
	return predictor;
}

void predictor_free(struct predictor *predictor)
{
	g_ptr_array_unref(predictor->strings);
	g_ptr_array_unref(predictor->aliases);
	array_free(predictor);
}

void predictor_reset(struct predictor *predictor)
{
	predictor->guesses[0] = (struct guess){ .step = 1 };
	predictor->entries[0] = (struct entry){};
	predictor->place = (struct predictor_place){ 0, predictor->guesses[0].next };
	predictor->count = 1;
	g_ptr_array_set_size(predictor->strings, 0);
	g_ptr_array_set_size(predictor->aliases, 0);
	memset(predictor->shifts, 0, sizeof(predictor->shifts));
}

/* It begins as a copy of the last entry, which is most likely in the same function. */
uint16_t predictor_add(struct predictor *predictor, uint64_t ea, uint64_t phys)
{
	struct guess *guess = &predictor->guesses[predictor->count];
	struct entry *entry = &predictor->entries[predictor->count];

	*guess = predictor->guesses[predictor->place.last];
	guess->next[0] = guess->next[1] = 0;
	guess->step = 1;
	guess->stride = 0;
	guess_forget_sites(guess);

	*entry = predictor->entries[predictor->place.last];
	if (entry->names.sym)
		entry->symoff += ea - entry->site.ip.ea;
	if (entry->dso_ip_plus_one)
		entry->dso_ip_plus_one += ea - entry->site.ip.ea;
	entry->site.ip.ea = ea;
	entry->site.ip.phys = phys;
	return predictor->count++;
}

static void name_read_new(struct predictor *predictor, struct wire *wire)
{
	const char *name = NULL, *aliases = NULL;

	wire_symbol(wire, &name, &aliases);
	g_ptr_array_add(predictor->strings, (void *)name);
	g_ptr_array_add(predictor->aliases, (void *)aliases);
}

static const char *name_read(struct predictor *predictor, struct wire *wire, const char **aliases)
{
	uint64_t code = wire_get(wire), index = code - STRING_FIRST;

	if (code == STRING_NEW) {
		index = predictor->strings->len;
		name_read_new(predictor, wire);
	}
	*aliases = NULL;
	if (index >= predictor->strings->len) {
		wire->bad |= code != STRING_NONE;
		return NULL;
	}
	*aliases = predictor->aliases->pdata[index];
	return predictor->strings->pdata[index];
}

static void entry_shape(struct wire *wire, struct htmtap_site *site, struct guess *guess)
{
	uint16_t walk = site->flags & HTMTAP_WALK_FLAGS;

	site->flags -= walk;
	wire_type(wire, &site->type);
	wire_mode(wire, &site->mode);
	wire_flags(wire, site->flags, record_flags);
	site->flags |= walk;
	site->ip.known = wire_known(wire, 0);
	guess->addr_known = wire_known(wire, 0);
	guess->addr2_known = wire_known(wire, 0);
	guess->timed = site->flags & HTMTAP_HAS_CYCLES;
	guess->is_mark = site->type == HTMTAP_MARK;
	guess->parts = guess->is_mark || guess->addr_known;
	if (!guess->is_mark && guess->addr2_known)
		guess->parts = 2;
}

/* @changes has a bit for each of the @count @names, from the lowest up. */
static void entry_strings(struct predictor *predictor, struct wire *wire, struct code_names *code,
			  const char **names[], unsigned int count, unsigned int changes)
{
	for (unsigned int i = 0; i < count; i++) {
		const char *none = NULL,
			   **aliases = names[i] == &code->sym ? &code->aliases : &none;

		if (changes >> i & 1)
			*names[i] = name_read(predictor, wire, aliases);
	}
}

static void entry_names(struct predictor *predictor, struct wire *wire, struct entry *entry,
			struct guess *guess, unsigned int changes)
{
	struct code_names *code = &entry->names;
	const char **names[] = { &code->srcline,    &guess->addr_sym, &code->sym,
				 &guess->addr_type, &code->dso,	      &code->label };

	entry_strings(predictor, wire, code, names, G_N_ELEMENTS(names), changes / CHANGE_SRCLINE);
	if (changes & CHANGE_SYMOFF)
		wire_number(wire, entry->symoff);
}

static void entry_later_names(struct predictor *predictor, struct wire *wire, struct entry *entry,
			      struct guess *guess, unsigned int changes)
{
	struct code_names *code = &entry->names;
	const char **names[] = { &code->srcfile, &code->inlined, &code->target_sym };

	entry_strings(predictor, wire, code, names, G_N_ELEMENTS(names), changes / CHANGE_SRCFILE);
	if (changes & CHANGE_DSO_IP)
		wire_number(wire, entry->dso_ip_plus_one);
	if (changes & CHANGE_SYM_START)
		wire_number(wire, guess->sym_start);
}

void predictor_changes(struct predictor *predictor, struct wire *wire, uint16_t number)
{
	struct guess *guess = &predictor->guesses[number];
	struct entry *entry = &predictor->entries[number];
	unsigned int changes = 0;

	wire_number(wire, changes);
	wire->bad |= changes > CHANGE_ALL;
	if (changes & ~CHANGE_DATA)
		guess_forget_sites(guess);
	if (changes & CHANGE_SHAPE)
		entry_shape(wire, &entry->site, guess);
	if (changes & CHANGE_INSN)
		wire_number(wire, entry->site.insn);
	entry_names(predictor, wire, entry, guess, changes);
	if (changes & CHANGE_ADDR2) {
		wire_number(wire, entry->addr2);
		wire_number(wire, entry->addr2_phys);
	}
	if (changes & CHANGE_FACTS)
		wire_facts(wire, &entry->site.facts);
	entry_later_names(predictor, wire, entry, guess, changes);
	if (changes & CHANGE_WALK)
		wire_walk(wire, &entry->site);
}
