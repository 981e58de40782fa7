// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/site_groups.h"

/* A site's shape is its small members in one word. */
#define SHAPE_ALWAYS 0xffffULL /* a bit that is always set, the type, and what is known of ip */
#define SHAPE_MODE (0xfULL << 16)
#define SHAPE_OP (0xfULL << 20)
#define SHAPE_FLAGS (0xffULL << 24)
#define SHAPE_LP (0xffffffffULL << 32)

G_STATIC_ASSERT((HTMTAP_HAS_INSN | HTMTAP_HAS_TARGET) <= UINT8_MAX);

static uint64_t site_shape(const struct htmtap_site *site)
{
	return 1 | site->type << 1 | (uint8_t)site->ip.known << 8 | site->mode << 16 |
	       site->facts.op << 20 | (uint64_t)(uint8_t)site->flags << 24 |
	       (uint64_t)site->ip.lp << 32;
}

static void groups_add_column(struct site_groups *groups, unsigned int column)
{
	static const bool of_names[FIELD_COUNT] = {
		[FIELD_SYM] = true,	[FIELD_NAME] = true,	   [FIELD_FUNCTION] = true,
		[FIELD_DSO] = true,	[FIELD_SRCLINE] = true,	   [FIELD_SRCFILE] = true,
		[FIELD_INLINED] = true, [FIELD_TARGET_SYM] = true, [FIELD_LABEL] = true,
	};
	static const uint64_t of_shape[FIELD_COUNT] = {
		[FIELD_TYPE] = SHAPE_ALWAYS,
		[FIELD_MODE] = SHAPE_MODE,
		[FIELD_OP] = SHAPE_OP,
		[FIELD_IP_LP] = SHAPE_LP,
	};
	enum field field = groups->table->columns[column].field;

	if (field_info[field].origin != OF_SITE)
		return;
	groups->by_names |= field_info[field].needs & NEED_NAMES || of_names[field];
	/* Of a column that has a word in the key, a class only says whether it is known. */
	if (groups->table->key_word[column])
		groups->shape_mask |= SHAPE_FLAGS;
	else if (of_shape[field])
		groups->shape_mask |= of_shape[field];
	else if (!of_names[field])
		groups->other_columns |= 1ULL << column;
}

void site_groups_init(struct site_groups *groups, const struct table *table)
{
	*groups = (struct site_groups){ table, .shape_mask = SHAPE_ALWAYS };
	counts_init(&groups->all, 2 + table->width, SITE_GROUP_COUNTERS);
	for (unsigned int i = 0; i < table->width; i++)
		groups_add_column(groups, i);
}

void site_groups_release(struct site_groups *groups)
{
	run_table_unref(groups->runs);
	counts_release(&groups->all);
}

static void groups_forget_recent(struct site_groups *groups)
{
	memset(groups->recent, 0, sizeof(groups->recent));
	g_clear_pointer(&groups->runs, run_table_unref);
}

void site_groups_clear(struct site_groups *groups)
{
	groups_forget_recent(groups);
	counts_empty(&groups->all);
}

/* `unstable` is of the access, but the site's own address counts for it too. */
static G_GNUC_NO_INLINE size_t groups_learn(struct site_groups *groups, const struct site *site,
					    bool *is_by_more)
{
	unsigned int width = groups->table->width;
	struct record rec = site_record(site);
	uint64_t key[2 + FIELD_COUNT];

	*is_by_more = groups->other_columns &
		      table_read_class(groups->table, &(struct batch){ groups->runs }, &rec,
				       1U << OF_SITE | 1U << OF_ACCESS, key);
	key[1 + width] = site->traced.type;
	return counts_find(&groups->all, key, 2 + width);
}

size_t site_groups_find(struct site_groups *groups, struct run_table *runs, const struct site *site)
{
	const struct code_names *names = groups->by_names ? site->names : NULL;
	uint64_t shape = site_shape(&site->traced) & groups->shape_mask;
	struct recent_group *recent = &groups->recent[htmtap_hash(0, shape + (uintptr_t)names) >>
						      (64 - RECENT_GROUP_BITS)];
	bool is_by_more;

	if (htmtap_unlikely(groups->runs != runs)) {
		groups_forget_recent(groups);
		groups->runs = run_table_ref(runs);
	}
	if (recent->names != names || recent->shape != shape) {
		recent->group = groups_learn(groups, site, &is_by_more);
		recent->names = names;
		recent->shape = is_by_more ? 0 : shape;
	}
	return recent->group;
}
