// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which sections to load, and from where. */
#include "analysis/history.h"

#define BARE_BYTES (16 << 20) /* a volume of so many grows no more, once it is long */
#define MOST_BARE_VOLUMES 4   /* at a time; a longer search goes by outlines */
/* These count sections. */
#define WHOLE_UP_TO 96	 /* from the origin, since that is quick */
#define FIRST_LEAD 32	 /* for the stack, values and blocks where a way begins */
#define LEAD 2		 /* for its later steps */
#define BARE_PER_LEAD 32 /* each so many bare ones add one to a later lead */
#define MOST_IN_VOLUME 64
#define LEAST_IN_BARE 4
#define LONG_BARE 16
#define FIRST_STRIDE 32
#define MOST_STRIDE 2048

static void chapter_free(void *data)
{
	g_clear_pointer(&((struct chapter *)data)->span, g_rc_box_release);
	g_free(data);
}

void history_init(struct history *history)
{
	*history = (struct history){ .ledger.summary = &history->summary,
				     .stride = FIRST_STRIDE,
				     .volumes = g_ptr_array_new_with_free_func(g_free),
				     .bare = g_ptr_array_new(),
				     .chapters = g_ptr_array_new_with_free_func(chapter_free),
				     .unplaced = writers_new() };
	history->spool = spool_new(&history->ledger);
	call_paths_init(&history->paths);
	allocators_init(&history->allocators, NULL);
	counts_init(&history->lines, 1, 1);
	counts_init(&history->pages, 1, 1);
	counts_init(&history->joints, JOINT_KEY_WORDS, sizeof(struct joint) / sizeof(uint64_t));
	counts_init(&history->rivals.clear, 3, 1);
}

void history_open(struct history *history, struct catalog *catalog)
{
	history->catalog = catalog;
	history->sections = catalog_count(catalog);
	history->volume_of = g_new0(struct volume *, history->sections);
	history->outlines = g_new0(struct outline *, history->sections);
}

/* What else its chapters have stays, since a search may come from one. */
static void volume_drop_bare(const struct volume *volume, struct history *history)
{
	for (uint32_t i = volume->first; i < volume->end; i++) {
		struct chapter *chapter = history->chapters->pdata[i];

		g_clear_pointer(&chapter->bare, held_free);
		g_clear_pointer(&chapter->stacks, g_free);
	}
	for (unsigned int i = volume->sections.first; i < volume->sections.end; i++)
		history->volume_of[i] = NULL;
}

void history_drop_bare(struct history *history, const struct volume *kept)
{
	for (unsigned int i = history->bare->len; i--;)
		if (history->bare->pdata[i] != kept)
			volume_drop_bare(g_ptr_array_remove_index(history->bare, i), history);
}

/* The paths stay, since steps refer to them. */
static void history_drop_volumes(struct history *history)
{
	history_drop_bare(history, NULL);
	for (unsigned int i = 0; i < HISTORY_REPLAYS; i++) {
		replay_release(&history->replays[i]);
		history->replays[i] = (struct replay){};
	}
	g_clear_pointer(&history->copy, held_free);
	for (size_t i = 0; i < history->lines.count; i++)
		if (*counts_values(&history->lines, i))
			g_array_unref(GSIZE_TO_POINTER(*counts_values(&history->lines, i)));
	counts_clear(&history->lines);
	g_array_set_size(history->unplaced, 0);
	g_ptr_array_set_size(history->chapters, 0);
	g_ptr_array_set_size(history->volumes, 0);
	for (unsigned int i = 0; i < history->sections; i++)
		history->volume_of[i] = NULL;
	spool_free(history->spool);
	history->spool = spool_new(&history->ledger);
}

void history_release(struct history *history)
{
	history_drop_volumes(history);
	for (unsigned int i = 0; i < history->sections; i++)
		outline_free(history->outlines[i]);
	g_free(history->outlines);
	g_free(history->volume_of);
	counts_release(&history->lines);
	counts_release(&history->pages);
	counts_release(&history->joints);
	counts_release(&history->rivals.clear);
	g_ptr_array_unref(history->volumes);
	g_ptr_array_unref(history->bare);
	g_ptr_array_unref(history->chapters);
	g_array_unref(history->unplaced);
	allocators_release(&history->allocators);
	call_paths_release(&history->paths);
	spool_free(history->spool);
}

const GArray *history_writers(struct history *history, uint64_t key, uint64_t ea)
{
	uint64_t line = line_number(key, ea);

	return GSIZE_TO_POINTER(*counts_at(&history->lines, &line, 1));
}

static const struct volume *history_load(struct history *history, struct sections sections,
					 unsigned int lead)
{
	struct volume *volume = g_memdup2(&(struct volume){ sections, lead }, sizeof(*volume));

	volume->is_bare = history->may_be_bare;
	if (volume->is_bare)
		g_ptr_array_add(history->bare, volume);
	history->may_be_bare &= history->bare->len < MOST_BARE_VOLUMES;
	g_ptr_array_add(history->volumes, volume);
	for (unsigned int i = sections.first; i < sections.end; i++)
		history->volume_of[i] = volume;
	volume_load(volume, history);
	return history->ledger.status < 0 ? NULL : volume;
}

int history_load_all(struct history *history)
{
	history_drop_volumes(history);
	history->is_thorough = true;
	return history_load(history, (struct sections){ 0, history->sections }, 0) ? 0 : -1;
}

static unsigned int volume_size(const struct volume *volume)
{
	return volume ? volume->sections.end - volume->sections.first : 0;
}

/* The one that follows @section closely, or NULL */
static const struct volume *history_next_volume(const struct history *history, unsigned int section)
{
	unsigned int last = section + 1 + (history->may_be_bare ? LEAST_IN_BARE : 0);

	while (++section <= last && section < history->sections)
		if (history->volume_of[section])
			return history->volume_of[section];
	return NULL;
}

/* A way that goes through section after section gets longer and longer volumes. */
static unsigned int history_volume_size(const struct history *history, unsigned int section)
{
	const struct volume *next = history_next_volume(history, section);
	unsigned int size = 2 * volume_size(next), most = MOST_IN_VOLUME;

	if (!history->may_be_bare)
		return CLAMP(size, 1, most);
	most = next && next->bytes
		       ? MIN(most, (uint64_t)BARE_BYTES * volume_size(next) / next->bytes)
		       : 0;
	return CLAMP(size, LEAST_IN_BARE, MAX(most, LONG_BARE));
}

bool history_needs_outline(const struct history *history, unsigned int section)
{
	return history->outlines[section] || !history->may_be_bare ||
	       volume_size(history_next_volume(history, section)) < LONG_BARE;
}

/* Where a way comes out of a long loop, it has the time for as long a lead as at its beginning. */
static unsigned int history_take_lead(struct history *history, struct sections sections,
				      unsigned int origin)
{
	unsigned int lead = history->volumes->len ? LEAD : FIRST_LEAD, more = 0;

	/* Only from the origin can the stages tell a core's start from a gap. */
	if (catalog_has_cores(history->catalog) && sections.first - origin <= FIRST_LEAD)
		return origin;
	if (history->may_be_bare)
		history->bare_sections += sections.end - sections.first;
	else
		more = MIN(history->bare_sections / BARE_PER_LEAD, FIRST_LEAD);
	more = MIN(more, sections.first - origin);
	history->bare_sections -= more * BARE_PER_LEAD;
	return sections.first - MIN(sections.first - origin, lead + more);
}

const struct volume *history_volume(struct history *history, unsigned int section)
{
	unsigned int origin = catalog_section(history->catalog, section)->origin;
	bool is_whole =
		history->is_thorough || (!history->volumes->len && section - origin < WHOLE_UP_TO);
	struct sections sections = { section, section + 1 };
	unsigned int size = history_volume_size(history, section);

	if (history->ledger.status < 0)
		return NULL;
	if (history->volume_of[section])
		return history->volume_of[section];
	while (sections.first > origin && !history->volume_of[sections.first - 1] &&
	       (is_whole || sections.end - sections.first < size))
		sections.first--;
	return history_load(history, sections, history_take_lead(history, sections, origin));
}

const struct outline *history_outline(struct history *history, unsigned int section)
{
	struct sections sections = { section, section + 1 };

	if (history->ledger.status >= 0 && !history->outlines[section]) {
		while (sections.first && !history->outlines[sections.first - 1] &&
		       sections.end - sections.first < history->stride)
			sections.first--;
		history->stride = MIN(8 * history->stride, MOST_STRIDE);
		ledger_note(&history->ledger,
			    outlines_make(history->outlines, history->catalog, sections));
	}
	return history->ledger.status < 0 ? NULL : history->outlines[section];
}

bool history_widen(struct history *history, unsigned int section)
{
	unsigned int origin = catalog_section(history->catalog, section)->origin;
	const struct volume *volume = history->volume_of[section];

	history->falls_short = false;
	if (history->is_thorough && volume && volume->sections.first <= origin)
		return false;
	history_drop_volumes(history);
	history->is_thorough = true;
	return history_volume(history, section);
}
