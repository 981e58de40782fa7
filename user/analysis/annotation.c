// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/annotation.h"

#include "stream/disasm.h"
#include "symbols/demangle.h"
#include "symbols/match.h"

#define FUNCTION_WORDS 4

struct counted_site {
	struct annotated_function *function;
	const struct site *site;
	uint64_t count;
};

/* An element of annotation.waiting */
struct counted_sites {
	struct run_table *table; /* a reference */
	GArray *all;
};

struct annotation_state {
	struct hits hits;
	struct annotation *annotation;
	/* The last site's, and its function; that is NULL if it is not asked for. */
	struct code_names names;
	struct annotated_function *function;
	struct counts functions;      /* the same for all that it has met */
	struct counted_sites counted; /* all NULL if there are none */
};

static int offset_compare(const void *a, const void *b, void *unused)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void function_free(void *data)
{
	struct annotated_function *function = data;

	g_clear_pointer(&function->instructions, g_tree_unref);
	g_free(function);
}

static struct annotated_function *annotation_function(struct annotation *annotation,
						      const struct code_names *names)
{
	uint64_t key[] = { (uintptr_t)names->sym, names->function };
	size_t index = counts_find(&annotation->index, key, 2);
	struct annotated_function *function;

	if (index < annotation->functions->len)
		return annotation->functions->pdata[index];
	function = g_new(struct annotated_function, 1);
	*function = (struct annotated_function){
		*names, .instructions = g_tree_new_full(offset_compare, NULL, NULL, g_free)
	};
	g_ptr_array_add(annotation->functions, function);
	return function;
}

static struct annotated *function_at(struct annotated_function *function,
				     const struct listed *listed)
{
	void *key = GSIZE_TO_POINTER(listed_symoff(listed));
	struct annotated *annotated = g_tree_lookup(function->instructions, key);

	if (!annotated) {
		annotated = g_new(struct annotated, 1);
		*annotated = (struct annotated){ *listed };
		g_tree_insert(function->instructions, key, annotated);
	}
	return annotated;
}

/* NULL if it is not asked for */
static struct annotated_function *annotation_find(struct annotation *annotation,
						  const struct code_names *names)
{
	bool is_asked = !annotation->pattern || function_matches(annotation->pattern, names);
	const char *other = is_asked ? NULL : demangle_bare(names->sym);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&annotation->lock);

	if (is_asked)
		return annotation_function(annotation, names);
	g_hash_table_add(annotation->others, (void *)other);
	return NULL;
}

static void state_enter_function(struct annotation_state *state, const struct code_names *names)
{
	uint64_t key[FUNCTION_WORDS] = { (uintptr_t)names->sym, names->function,
					 (uintptr_t)names->dso, (uintptr_t)names->aliases };
	size_t fresh = state->functions.count;
	size_t index = counts_find(&state->functions, key, FUNCTION_WORDS);
	uint64_t *function = counts_values(&state->functions, index);

	if (index == fresh)
		*function = (uintptr_t)annotation_find(state->annotation, names);
	state->function = GSIZE_TO_POINTER(*function);
	state->names = *names;
}

static void function_add_site(struct annotated_function *function, const struct site *own,
			      uint64_t count)
{
	const struct htmtap_site *site = &own->traced;
	struct listed listed = listed_of_site(site, own->names, NULL);
	struct annotated *annotated = function_at(function, &listed);

	/* A branch reads differently in each process, and the workers' order must not choose. */
	if (site->flags & HTMTAP_HAS_INSN &&
	    (!annotated->has_word ||
	     (COMPARE(listed.ip, annotated->listed.ip)
		      ?: COMPARE(listed.insn, annotated->listed.insn)) > 0)) {
		annotated->listed = listed;
		annotated->has_word = true;
		annotated->has_ip = site->ip.known & HTMTAP_HAS_EA;
	}
	annotated->count += count;
	if (site->flags & HTMTAP_TAKEN)
		annotated->taken += count;
	else if (site->facts.op == HTMTAP_OP_BRANCH && !(site->flags & HTMTAP_HAS_TAKEN))
		annotated->undecided += count;
}

static void state_hand_over(struct annotation_state *state)
{
	struct annotation *annotation = state->annotation;
	const GArray *all = state->counted.all;

	if (!all)
		return;
	g_mutex_lock(&annotation->lock);
	for (unsigned int i = 0; i < all->len; i++) {
		const struct counted_site *each = &g_array_index(all, struct counted_site, i);

		each->function->count += each->count;
		each->function->has_lines = each->function->has_lines || each->site->names->srcline;
	}
	g_array_append_val(annotation->waiting, state->counted);
	g_mutex_unlock(&annotation->lock);
	state->counted = (struct counted_sites){};
}

static void annotation_take_site(struct hits *hits, struct run_table *table,
				 const struct site *site, uint64_t count)
{
	struct annotation_state *state = container_of(hits, struct annotation_state, hits);
	const struct code_names *names = site->names, *last = &state->names;
	bool same = names->sym == last->sym && names->function == last->function &&
		    names->dso == last->dso && names->aliases == last->aliases;

	if (!names->sym || site->traced.type == HTMTAP_MARK)
		return;
	if (!same)
		state_enter_function(state, names);
	if (!state->function)
		return;
	if (state->counted.table != table) {
		state_hand_over(state);
		state->counted = (struct counted_sites){
			run_table_ref(table), g_array_new(false, false, sizeof(struct counted_site))
		};
	}
	g_array_append_vals(state->counted.all,
			    &(struct counted_site){ state->function, site, count }, 1);
}

static void counted_sites_release(void *data)
{
	struct counted_sites *sites = data;

	run_table_unref(sites->table);
	g_array_unref(sites->all);
}

/* Gives what is waiting to the instructions of those functions that are kept. */
static void annotation_settle(struct annotation *annotation)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&annotation->lock);

	for (unsigned int i = 0; i < annotation->waiting->len; i++) {
		const GArray *all = g_array_index(annotation->waiting, struct counted_sites, i).all;
		const struct counted_site *each = (const struct counted_site *)all->data;

		for (unsigned int left = all->len; left--; each++)
			if (each->function->instructions)
				function_add_site(each->function, each->site, each->count);
	}
	g_array_set_size(annotation->waiting, 0);
}

static void *annotation_state_new(struct consumer *consumer)
{
	struct annotation_state *state = g_new0(struct annotation_state, 1);

	state->annotation = container_of(consumer, struct annotation, consumer);
	state->hits = (struct hits){ annotation_take_site, &state->annotation->pool };
	counts_init(&state->functions, FUNCTION_WORDS, 1);
	return state;
}

static void annotation_state_free(void *data)
{
	struct annotation_state *state = data;

	hits_release(&state->hits);
	counts_release(&state->functions);
	g_free(state);
}

static void annotation_gather(struct consumer *consumer, void *state)
{
	hits_gather(&((struct annotation_state *)state)->hits);
}

static void annotation_merge(struct consumer *consumer, void *data)
{
	struct annotation_state *state = data;

	hits_flush(&state->hits);
	state_hand_over(state);
}

static int annotation_batch(struct consumer *consumer, void *data, const struct batch *batch)
{
	struct annotation_state *state = data;

	/* A capture may have any number of tables, so only the last ones are kept. */
	if (!hits_fit(&state->hits, batch)) {
		annotation_merge(consumer, state);
		annotation_settle(state->annotation);
	}
	hits_add(&state->hits, batch);
	return 0;
}

void annotation_init(struct annotation *annotation, const char *pattern)
{
	*annotation = (struct annotation){
		.consumer = { .needs = NEED_SYM | NEED_SRCLINE | NEED_ASM,
			      .code_only = true,
			      .only_counts = true,
			      .state_new = annotation_state_new,
			      .state_free = annotation_state_free,
			      .batch = annotation_batch,
			      .gather = annotation_gather,
			      .merge = annotation_merge },
		.pattern = pattern,
		.functions = g_ptr_array_new_with_free_func(function_free),
		.waiting = g_array_new(false, false, sizeof(struct counted_sites)),
		.others = g_hash_table_new(NULL, NULL),
	};
	g_array_set_clear_func(annotation->waiting, counted_sites_release);
	counts_init(&annotation->index, 2, 0);
}

void annotation_release(struct annotation *annotation)
{
	g_ptr_array_unref(annotation->functions);
	g_array_unref(annotation->waiting);
	g_hash_table_unref(annotation->others);
	counts_release(&annotation->index);
	hits_pool_release(&annotation->pool);
}

static int annotated_spell(void *offset, void *value, void *disasm)
{
	struct annotated *annotated = value;
	struct htmtap_site site = {
		.flags = annotated->has_word ? HTMTAP_HAS_INSN : 0,
		.insn = annotated->listed.insn,
		.ip = { annotated->listed.ip, .known = annotated->has_ip ? HTMTAP_HAS_EA : 0 },
	};

	annotated->listed.spelling = intern(disasm_spell(disasm, &site));
	return false;
}

/* The file's spelling has the addresses as they were linked, so it replaces the trace's. */
static void function_complete(struct annotated_function *function, struct listing *listing)
{
	const struct code_names *names = &function->names;
	uint64_t start = names->sym_start - names->dso_bias, offset = 0;
	struct listed listed;

	while (names->has_dso_ip && listing_read(listing, names->dso, start + offset, &listed) &&
	       listed.names.sym == names->sym && listed_symoff(&listed) == offset) {
		function_at(function, &listed)->listed.spelling = listed.spelling;
		offset += listed.size;
	}
	function->complete = offset;
}

static int function_compare(const void *first, const void *second)
{
	const struct annotated_function *a = *(void *const *)first, *b = *(void *const *)second;

	return (a->count < b->count) - (a->count > b->count)
		       ?: strcmp(a->names.sym, b->names.sym)
				  ?: (a->names.function > b->names.function) -
					     (a->names.function < b->names.function);
}

void annotation_rank(struct annotation *annotation)
{
	g_ptr_array_sort(annotation->functions, function_compare);
}

void annotation_keep(struct annotation *annotation, unsigned int count)
{
	GPtrArray *kept = g_ptr_array_new_with_free_func(function_free);
	gsize all, with_lines = 0;
	g_autofree void **functions = g_ptr_array_steal(annotation->functions, &all);

	for (size_t i = 0; i < all; i++) {
		struct annotated_function *function = functions[i];

		if ((function->has_lines && with_lines++ < count) || i < count)
			g_ptr_array_add(kept, function);
		else
			g_clear_pointer(&function->instructions, g_tree_unref);
	}
	annotation_settle(annotation);
	for (size_t i = 0; i < all; i++)
		if (!((struct annotated_function *)functions[i])->instructions)
			function_free(functions[i]);
	g_ptr_array_unref(annotation->functions);
	annotation->functions = kept;
}

static uint64_t *line_count(struct counts *lines, const struct annotated *annotated)
{
	const struct code_names *names = &annotated->listed.names;

	return counts_at(lines,
			 (uint64_t[]){ (uintptr_t)names->srcline, (uintptr_t)names->srcfile }, 2);
}

static int line_add(void *offset, void *annotated, void *lines)
{
	*line_count(lines, annotated) += ((struct annotated *)annotated)->count;
	return false;
}

static int line_share(void *offset, void *annotated, void *lines)
{
	((struct annotated *)annotated)->of_line = *line_count(lines, annotated);
	return false;
}

void annotation_complete(struct annotation *annotation, struct listing *listing)
{
	struct disasm *disasm = NULL;

	annotation_settle(annotation);
	for (unsigned int i = 0; i < annotation->functions->len; i++) {
		struct annotated_function *function = annotation->functions->pdata[i];
		struct counts lines;

		disasm = disasm ?: disasm_new();
		g_tree_foreach(function->instructions, annotated_spell, disasm);
		function_complete(function, listing);
		counts_init(&lines, 2, 1);
		g_tree_foreach(function->instructions, line_add, &lines);
		g_tree_foreach(function->instructions, line_share, &lines);
		counts_release(&lines);
	}
	disasm_free(disasm);
}

static int instruction_collect(void *offset, void *annotated, void *all)
{
	g_ptr_array_add(all, annotated);
	return false;
}

static int instruction_compare(const void *first, const void *second)
{
	const struct annotated *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(b->count, a->count);
}

static void function_cut(struct annotated_function *function, size_t limit)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();

	g_tree_foreach(function->instructions, instruction_collect, all);
	g_ptr_array_sort(all, instruction_compare);
	for (size_t i = limit; i < all->len; i++, function->omitted++) {
		const struct annotated *annotated = all->pdata[i];

		g_tree_remove(function->instructions,
			      GSIZE_TO_POINTER(listed_symoff(&annotated->listed)));
	}
}

void annotation_cut(struct annotation *annotation, size_t limit)
{
	for (unsigned int i = 0; i < annotation->functions->len; i++)
		function_cut(annotation->functions->pdata[i], limit);
}

enum {
	COLUMN_SYM,
	COLUMN_FUNCTION,
	COLUMN_SYMOFF,
	COLUMNS
};

struct table *annotation_table_new(void)
{
	static const struct column columns[COLUMNS] = { { FIELD_SYM },
							{ FIELD_FUNCTION },
							{ FIELD_SYMOFF } };

	return table_new(columns, COLUMNS, 0, SCOPE_ALL);
}

static void function_add_misses(struct annotated_function *function, const struct table *table,
				const struct row *row)
{
	struct annotated *annotated;

	if (field_string(row_value(table, row, COLUMN_SYM)) != function->names.sym ||
	    row_value(table, row, COLUMN_FUNCTION) != function->names.function)
		return;
	annotated = g_tree_lookup(function->instructions,
				  GSIZE_TO_POINTER(row_value(table, row, COLUMN_SYMOFF)));
	for (enum cache_level level = 0; annotated && level < LEVELS; level++)
		annotated->misses[level] += row_sum(table, row, MISSES_LEVEL + level);
}

void annotation_add_misses(struct annotation *annotation, const struct table *table)
{
	g_autoptr(GArray) rows = table_rank(table, SIZE_MAX).rows;

	for (size_t i = 0; i < rows->len; i++)
		for (unsigned int each = 0; each < annotation->functions->len; each++)
			function_add_misses(annotation->functions->pdata[each], table,
					    &g_array_index(rows, struct row, i));
}
