// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/predictor.h"

#include "base/memory.h"

enum string_code {
	STRING_NONE,
	STRING_NEW,
	STRING_FIRST,
};

/* The order of these tables is in the files: only ever append. */
static const unsigned int types[] = { HTMTAP_INSN, HTMTAP_MARK, HTMTAP_BUS, HTMTAP_SAMPLE };
static const unsigned int modes[] = { HTMTAP_MODE_UNKNOWN, HTMTAP_MODE_USER, HTMTAP_MODE_KERNEL,
				      HTMTAP_MODE_HYPERVISOR };
static const unsigned int record_flags[] = { HTMTAP_HAS_INSN, HTMTAP_HAS_CYCLES, HTMTAP_HAS_TARGET,
					     HTMTAP_HAS_TAKEN, HTMTAP_DIVERTED };
static const unsigned int address_flags[] = { HTMTAP_HAS_EA, HTMTAP_HAS_PHYS };
static const unsigned int ops[] = { HTMTAP_OP_UNKNOWN, HTMTAP_OP_OTHER,	 HTMTAP_OP_LOAD,
				    HTMTAP_OP_STORE,   HTMTAP_OP_BRANCH, HTMTAP_OP_CACHE };
static const unsigned int branches[] = { HTMTAP_BRANCH_NONE,	HTMTAP_BRANCH_JUMP,
					 HTMTAP_BRANCH_CALL,	HTMTAP_BRANCH_RETURN,
					 HTMTAP_BRANCH_SYSCALL, HTMTAP_BRANCH_SYSRET };
static const unsigned int fact_flags[] = { HTMTAP_HAS_REG,    HTMTAP_HAS_BASE, HTMTAP_HAS_INDEX,
					   HTMTAP_HAS_OFFSET, HTMTAP_UPDATE,   HTMTAP_ATOMIC,
					   HTMTAP_WRITES };
static const unsigned int walk_flags[] = { HTMTAP_WALK_IP, HTMTAP_WALK_ADDR, HTMTAP_WALK_ADDR2 };
static const unsigned int walk_pages[] = { HTMTAP_PAGE_UNKNOWN, HTMTAP_PAGE_4K, HTMTAP_PAGE_64K,
					   HTMTAP_PAGE_2M, HTMTAP_PAGE_1G };

struct predictor *predictor_new(void)
{
	struct predictor *predictor = table_malloc0(sizeof(*predictor));

	predictor->strings = g_ptr_array_new();
	predictor->aliases = g_ptr_array_new();
	predictor->string_codes = g_hash_table_new(NULL, NULL);
	predictor_reset(predictor);
	return predictor;
}

void predictor_free(struct predictor *predictor)
{
	g_ptr_array_unref(predictor->strings);
	g_ptr_array_unref(predictor->aliases);
	g_hash_table_unref(predictor->string_codes);
	g_free(predictor);
}

void predictor_reset(struct predictor *predictor)
{
	predictor->guesses[0] = (struct guess){ .step = 1 };
	predictor->entries[0] = (struct entry){};
	predictor->place = (struct predictor_place){ 0, predictor->guesses[0].next };
	predictor->count = 1;
	g_ptr_array_set_size(predictor->strings, 0);
	g_ptr_array_set_size(predictor->aliases, 0);
	g_hash_table_remove_all(predictor->string_codes);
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
		entry->names.symoff += ea - entry->site.ip.ea;
	if (entry->names.dso_ip_plus_one)
		entry->names.dso_ip_plus_one += ea - entry->site.ip.ea;
	entry->site.ip.ea = ea;
	entry->site.ip.phys = phys;
	return predictor->count++;
}

/* The names follow each other, each with its 0, so an earlier release reads just the first. */
static void aliases_write(struct wire *wire, const char *aliases)
{
	g_autofree char *names = g_strdelimit(g_strdup(aliases), ALIAS_SEPARATOR, '\0');
	size_t size = strlen(aliases) + 1;
	const void *data = names;

	wire_bytes(wire, &data, &size);
}

/* From the @size bytes of a string that begins with @name. NULL if that is all. */
static const char *aliases_read(const char *name, const char *bytes, size_t size)
{
	g_autofree char *list = NULL;

	if (!name || strlen(name) + 1 == size)
		return NULL;
	list = g_memdup2(bytes, size);
	for (size_t i = 0; i < size - 1; i++)
		if (!list[i])
			list[i] = *ALIAS_SEPARATOR;
	return g_intern_string(list);
}

static void name_write(struct predictor *predictor, struct wire *wire, const char *name,
		       const char *aliases)
{
	void *key = (void *)(aliases ?: name);
	size_t code = GPOINTER_TO_SIZE(g_hash_table_lookup(predictor->string_codes, key));

	wire_value(wire, name ? code ?: STRING_NEW : STRING_NONE);
	if (!name || code)
		return;
	if (aliases)
		aliases_write(wire, aliases);
	else
		wire_string(wire, &name);
	code = STRING_FIRST + g_hash_table_size(predictor->string_codes);
	g_hash_table_insert(predictor->string_codes, key, GSIZE_TO_POINTER(code));
}

static void name_read_new(struct predictor *predictor, struct wire *wire)
{
	const char *name = NULL;
	struct wire again = *wire;
	const void *bytes = NULL;
	size_t size = 0;

	wire_string(wire, &name);
	wire_bytes(&again, &bytes, &size);
	g_ptr_array_add(predictor->strings, (void *)name);
	g_ptr_array_add(predictor->aliases, (void *)aliases_read(name, bytes, size));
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
	wire_enum(wire, site->type, types);
	wire_enum(wire, site->mode, modes);
	wire_flags(wire, site->flags, record_flags);
	site->flags |= walk;
	wire_flags(wire, site->ip.known, address_flags);
	wire_flags(wire, guess->addr_known, address_flags);
	wire_flags(wire, guess->addr2_known, address_flags);
	guess->timed = site->flags & HTMTAP_HAS_CYCLES;
	guess->is_mark = site->type == HTMTAP_MARK;
	guess->parts = guess->is_mark || guess->addr_known;
	if (!guess->is_mark && guess->addr2_known)
		guess->parts = 2;
}

static void entry_walk(struct wire *wire, struct htmtap_site *site)
{
	unsigned int walked = site->flags & HTMTAP_WALKED;
	unsigned int page = (site->flags & HTMTAP_WALK_PAGE) >> HTMTAP_WALK_PAGE_SHIFT;

	wire_flags(wire, walked, walk_flags);
	wire_enum(wire, page, walk_pages);
	wire_number(wire, site->walk_reads);
	site->flags = (site->flags & ~HTMTAP_WALK_FLAGS) | walked | page << HTMTAP_WALK_PAGE_SHIFT;
}

static void entry_facts(struct wire *wire, struct htmtap_facts *facts)
{
	wire_enum(wire, facts->op, ops);
	wire_enum(wire, facts->branch, branches);
	wire_flags(wire, facts->flags, fact_flags);
	wire_number(wire, facts->size);
	wire_number(wire, facts->reg);
	wire_number(wire, facts->base);
	wire_number(wire, facts->index);
	wire_signed(wire, facts->offset);
}

/* @changes has a bit for each of the @count @names, from the lowest up. */
static void entry_strings(struct predictor *predictor, struct wire *wire, struct code_names *code,
			  const char **names[], unsigned int count, unsigned int changes)
{
	for (unsigned int i = 0; i < count; i++) {
		const char *none = NULL,
			   **aliases = names[i] == &code->sym ? &code->aliases : &none;

		if (!(changes >> i & 1))
			continue;
		if (wire->writing)
			name_write(predictor, wire, *names[i], *aliases);
		else
			*names[i] = name_read(predictor, wire, aliases);
	}
}

static void entry_names(struct predictor *predictor, struct wire *wire, struct code_names *code,
			struct guess *guess, unsigned int changes)
{
	const char **names[] = { &code->srcline,    &guess->addr_sym, &code->sym,
				 &guess->addr_type, &code->dso,	      &code->label };

	entry_strings(predictor, wire, code, names, G_N_ELEMENTS(names), changes / CHANGE_SRCLINE);
	if (changes & CHANGE_SYMOFF)
		wire_number(wire, code->symoff);
}

static void entry_later_names(struct predictor *predictor, struct wire *wire,
			      struct code_names *code, struct guess *guess, unsigned int changes)
{
	const char **names[] = { &code->srcfile, &code->inlined, &code->target_sym };

	entry_strings(predictor, wire, code, names, G_N_ELEMENTS(names), changes / CHANGE_SRCFILE);
	if (changes & CHANGE_DSO_IP)
		wire_number(wire, code->dso_ip_plus_one);
	if (changes & CHANGE_SYM_START)
		wire_number(wire, guess->sym_start);
}

void predictor_changes(struct predictor *predictor, struct wire *wire, uint16_t number,
		       unsigned int changes)
{
	struct guess *guess = &predictor->guesses[number];
	struct entry *entry = &predictor->entries[number];

	wire_number(wire, changes);
	wire->bad |= changes > CHANGE_ALL;
	if (changes & ~CHANGE_DATA)
		guess_forget_sites(guess);
	if (changes & CHANGE_SHAPE)
		entry_shape(wire, &entry->site, guess);
	if (changes & CHANGE_INSN)
		wire_number(wire, entry->site.insn);
	entry_names(predictor, wire, &entry->names, guess, changes);
	if (changes & CHANGE_ADDR2) {
		wire_number(wire, entry->addr2);
		wire_number(wire, entry->addr2_phys);
	}
	if (changes & CHANGE_FACTS)
		entry_facts(wire, &entry->site.facts);
	entry_later_names(predictor, wire, &entry->names, guess, changes);
	if (changes & CHANGE_WALK)
		entry_walk(wire, &entry->site);
}
