// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/task_namer.h"

#include "base/message.h"

struct private_page {
	struct htmtap_address at;
	pid_t pid; /* whose names its sites have, or 0 */
};

void task_namer_init(struct task_namer *namer, struct name_sources *sources)
{
	namer->sources = sources;
	namer->private_pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void task_namer_release(struct task_namer *namer)
{
	g_hash_table_unref(namer->private_pages);
}

/* The caller holds the lock, for as long as it uses the result. */
static struct address_space *task_space(const struct task_namer *namer)
{
	return processes_find(&namer->sources->processes, (pid_t)namer->task->pid);
}

/* NULL unless the process still has the page that was traced at @at. */
static struct mapping *code_mapping(struct address_space *space, const struct htmtap_address *at)
{
	struct mapping *mapping = address_space_find(space, at->ea);

	return mapping && address_space_has_page(space, at) ? mapping : NULL;
}

static int page_changes_hands(void *key, void *value, void *data)
{
	const struct private_page *page = value;
	struct address_space *space = data;

	return page->pid != space->pid && code_mapping(space, &page->at);
}

/*
 * Sites belong to no process, so two processes that share a page of code get the same sites.
 * Returns true if the current task would give such a page other names.
 */
static bool task_takes_over_pages(const struct task_namer *namer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&namer->sources->lock);

	return g_hash_table_find(namer->private_pages, page_changes_hands, task_space(namer));
}

bool task_namer_advance(struct task_namer *namer, const struct task *task)
{
	uint64_t window = namer->sources->processes.window;
	pid_t pid = window && task ? (pid_t)task->pid : 0;
	bool holds = true;

	namer->task = pid ? task : NULL;
	if (window != namer->window) {
		memset(namer->recent, 0, sizeof(namer->recent));
		holds = !namer->has_code;
	} else if (pid && pid != namer->last_pid && g_hash_table_size(namer->private_pages)) {
		holds = !task_takes_over_pages(namer);
	}
	namer->window = window;
	namer->last_pid = pid;
	if (!holds) {
		g_hash_table_remove_all(namer->private_pages);
		namer->has_code = false;
	}
	return holds;
}

/* An instruction that is not the file's is a breakpoint, if the process has it in that place. */
static struct loaded find_in_file(const struct address_space *space, const struct mapping *mapping,
				  const struct htmtap_record *rec, struct place *place)
{
	uint64_t offset = rec->ip.ea - mapping->extent.start + mapping->offset, address;

	if (!object_locate(mapping->object, offset, record_insn(rec), &address) &&
	    !(address_space_has_insn(space, rec->ip.ea, record_insn(rec)) &&
	      object_locate(mapping->object, offset, 0, &address)))
		return (struct loaded){};
	*place = object_site_place(mapping->object, address, rec);
	place->dso = mapping->path;
	return (struct loaded){ mapping->object, rec->ip.ea - address };
}

static void find_generated(struct address_space *space, const struct mapping *mapping,
			   const struct htmtap_record *rec, struct place *place)
{
	const struct perf_map *map = address_space_perf_map(space);
	struct symbol *symbol = perf_map_find(map, rec->ip.ea);

	if (!symbol) {
		place->dso = mapping->path ?: place->dso;
		return;
	}
	if (!address_space_has_insn(space, rec->ip.ea, record_insn(rec)))
		return;
	*place = (struct place){ .sym = symbol_name(symbol),
				 .dso = map->path,
				 .symoff = rec->ip.ea - symbol->extent.start };
	symbol = record_has_near_target(rec) ? perf_map_find(map, rec->target) : NULL;
	place->target_sym = symbol ? symbol_name(symbol) : NULL;
}

static void explain(struct task_namer *namer, const struct address_space *space,
		    const struct place *place)
{
	struct processes *processes = &namer->sources->processes;

	if (processes->explained)
		return;
	processes->explained = true;
	inform("%s: it gets no names, as no path here leads to its file, and process %u (%s) had %s",
	       place->dso ?: "some generated or deleted code", namer->task->pid, namer->task->comm,
	       space->tid ? "unmapped it before the dump"
			  : "ended before the dump; only the COMMAND itself is held at its exit");
}

static struct loaded find_code(struct task_namer *namer, const struct htmtap_record *rec,
			       struct place *place)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&namer->sources->lock);
	struct address_space *space = task_space(namer);
	struct mapping *mapping = code_mapping(space, &rec->ip);

	if (!mapping)
		explain(namer, space, place);
	else if (address_space_object(space, mapping, namer->sources->programs))
		return find_in_file(space, mapping, rec, place);
	else
		find_generated(space, mapping, rec, place);
	return (struct loaded){};
}

struct loaded task_namer_code(struct task_namer *namer, const struct htmtap_record *rec,
			      struct place *place)
{
	struct private_page page = { rec->ip, namer->last_pid };
	struct loaded loaded = {};

	namer->has_code = true;
	if (namer->task)
		loaded = find_code(namer, rec, place);
	if (!loaded.object)
		g_hash_table_insert(namer->private_pages,
				    GSIZE_TO_POINTER(rec->ip.logical / SMALLEST_PAGE),
				    g_memdup2(&page, sizeof(page)));
	return loaded;
}

void task_namer_find_data(struct task_namer *namer, const struct htmtap_address *at,
			  struct data_page *page)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&namer->sources->lock);
	struct address_space *space = task_space(namer);
	struct mapping *mapping = address_space_find(space, at->ea);
	struct mapping *code = mapping ? address_space_code_of(space, mapping) : NULL;
	uint64_t linked;

	*page = (struct data_page){ at->ea / SMALLEST_PAGE, at->logical / SMALLEST_PAGE,
				    space->pid };
	if (code && address_space_has_page(space, at) &&
	    address_space_object(space, code, namer->sources->programs) &&
	    object_mapped_at(code->object, code->offset, code->extent.end - code->extent.start,
			     &linked))
		page->loaded = (struct loaded){ code->object, code->extent.start - linked };
}
