// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symbols.h"

#include "base/message.h"
#include "symbols/demangle.h"
#include "symbols/match.h"
#include "symbols/name_sources.h"
#include "symbols/owners.h"
#include "symbols/running.h"

#define FILES_NAMED 3

struct symbols {
	struct symbol_options options;
	struct kernel given;   /* by the options */
	struct kernel running; /* this machine's, unless that is the given one */
	uint32_t origin_lp;
	uint32_t only_lp; /* of the map, if it has just one partition */
	bool live;
	bool ambiguous; /* there are symbols, of no known partition */
	bool warned;
	struct owners owners;
	struct name_sources sources;
};

static int symbols_read_given(struct symbols *symbols, unsigned int needs)
{
	const struct symbol_options *options = &symbols->options;

	if (options->symfs && !g_file_test(options->symfs, G_FILE_TEST_IS_DIR))
		return fail(
			"%s: no such folder; --symfs takes the root of a copy of the traced system's files",
			options->symfs);
	if (options->vmlinux &&
	    kernel_read_vmlinux(&symbols->given, options->vmlinux, options->symfs, needs))
		return -1;
	return options->kallsyms ? kernel_read_kallsyms(&symbols->given, options->kallsyms) : 0;
}

static uint32_t lp_or(uint32_t lp, uint32_t otherwise)
{
	return lp != HTMTAP_NO_LP ? lp : otherwise;
}

/* The partition that the trace was taken in */
static uint32_t symbols_own_lp(const struct symbols *symbols)
{
	return lp_or(lp_or(symbols->origin_lp, symbols->options.lp),
		     lp_or(symbols->options.selected_lp, symbols->only_lp));
}

static uint32_t symbols_given_lp(const struct symbols *symbols)
{
	return lp_or(symbols->options.lp, symbols_own_lp(symbols));
}

/* Whether the options describe the kernel that took the trace */
static bool symbols_given_own(const struct symbols *symbols)
{
	return symbols_given_lp(symbols) == symbols_own_lp(symbols);
}

static void symbols_add_kernel(struct symbols *symbols, struct kernel *kernel, uint32_t lp)
{
	struct name_sources *sources = &symbols->sources;

	if (!kernel_has_names(kernel) || !(sources->needs & NEED_SYMBOLS))
		return;
	if (lp != HTMTAP_NO_LP || !sources->mapped)
		sources->kernels[sources->kernel_count++] = (struct partition_kernel){ kernel, lp };
	else
		symbols->ambiguous = true;
}

/* Settles whose addresses get which names. */
static void symbols_assign(struct symbols *symbols)
{
	struct name_sources *sources = &symbols->sources;

	sources->kernel_count = 0;
	symbols->ambiguous = false;
	symbols_add_kernel(symbols, &symbols->given, symbols_given_lp(symbols));
	if (symbols->live)
		symbols_add_kernel(symbols, &symbols->running, symbols_own_lp(symbols));
	sources->pages_lp = symbols_own_lp(symbols);
	sources->generation++;
}

struct symbols *symbols_new(const struct symbol_options *options, unsigned int needs)
{
	struct symbols *symbols = g_new0(struct symbols, 1);

	symbols->options = *options;
	symbols->origin_lp = symbols->only_lp = HTMTAP_NO_LP;
	symbols->sources.needs = needs;
	symbols->sources.programs = programs_new(options->symfs, needs & ~NEED_INLINED);
	if (symbols_read_given(symbols, needs)) {
		symbols_free(symbols);
		return NULL;
	}
	symbols_assign(symbols);
	return symbols;
}

const char *symbols_symfs(const struct symbols *symbols)
{
	return symbols->options.symfs;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	owners_forget(&symbols->owners);
	pages_reset(&symbols->sources.pages, 0);
	processes_clear(&symbols->sources.processes);
	programs_free(symbols->sources.programs);
	kernel_clear(&symbols->running);
	kernel_clear(&symbols->given);
	g_free(symbols);
}

/* True if the running kernel's names have changed. */
static bool symbols_follow_running(struct symbols *symbols)
{
	bool own = symbols_given_own(symbols);

	if (!symbols->live || !(symbols->sources.needs & NEED_SYMBOLS) ||
	    (own && symbols->options.kallsyms))
		return false;
	if (!own || !symbols->options.vmlinux)
		return kernel_follow_running(&symbols->running);
	return kernel_follow_running(&symbols->given);
}

/* It comes before the first window, where the time to read kallsyms costs no coverage. */
static void symbols_origin(struct symbols *symbols, const struct origin *origin)
{
	symbols->origin_lp = origin->lp;
	symbols->live = origin->live;
	/* A recording says itself what was inlined. */
	if (origin->live)
		programs_need(symbols->sources.programs, symbols->sources.needs);
	if (symbols_given_own(symbols))
		kernel_expect(&symbols->given, origin->kernel_build_id);
	symbols_follow_running(symbols);
	pages_reset(&symbols->sources.pages, 0);
	symbols_assign(symbols);
}

static void symbols_begin(struct symbols *symbols)
{
	owners_forget(&symbols->owners);
	if (symbols->live)
		processes_begin_window(&symbols->sources.processes);
	if (symbols_follow_running(symbols))
		symbols_assign(symbols);
	if (symbols->ambiguous && !symbols->warned) {
		note("the map does not tell which partition the kernel's symbols belong to, so they are not used; say which with --symbols-lp N");
		symbols->warned = true;
	}
}

static uint32_t map_only_lp(const struct htmtap_map *map)
{
	uint32_t lp = HTMTAP_NO_LP;

	for (uint32_t i = 0; i < map->count; i++) {
		const struct htmtap_range *range = &map->ranges[i];

		if (!(range->known & HTMTAP_HAS_LOGICAL))
			continue;
		if (lp != HTMTAP_NO_LP && lp != range->lp)
			return HTMTAP_NO_LP;
		lp = range->lp;
	}
	return lp;
}

/* A file that was not found has no path, but its owner still says what it was. */
static const char *page_path(const struct page *page)
{
	if (!page->path && page->owner && g_str_has_prefix(page->owner, OWNER_FILE_PREFIX))
		return intern(page->owner + strlen(OWNER_FILE_PREFIX));
	return page->path;
}

static bool page_is_resized(const struct name_sources *sources, const struct page *page)
{
	return sources->needs & NEED_NAMES && page->size != 1ULL << sources->pages.shift;
}

static void symbols_keep_page(struct symbols *symbols, const struct page *page,
			      uint64_t oldest_epoch)
{
	struct page_description description = { .owner = page->owner,
						.node = page->node,
						.kernel_only = owner_is_kernel_only(page->owner),
						.path = page_path(page),
						.file_offset = page->file_offset };
	struct name_sources *sources = &symbols->sources;

	if (page->size < SMALLEST_PAGE || page->size & (page->size - 1) ||
	    page->logical % page->size) {
		note("page 0x%" PRIx64 ": no page there has %u bytes, so its owner is left out",
		     page->logical, page->size);
		return;
	}
	if (!(sources->needs & NEED_NAMES))
		return;
	if (page_is_resized(sources, page)) {
		pages_reset(&sources->pages, __builtin_ctz(page->size));
		sources->generation++;
	}
	g_mutex_lock(&sources->lock);
	if (page->path)
		description.program = programs_find(sources->programs, page->path, page->build_id);
	pages_describe(&sources->pages, page->logical, description, oldest_epoch);
	g_mutex_unlock(&sources->lock);
}

bool symbols_must_wait(const struct symbols *symbols, const struct event *event)
{
	if (event->kind == EVENT_PAGE)
		return page_is_resized(&symbols->sources, &event->page);
	return event->kind == EVENT_ORIGIN || event->kind == EVENT_MAP ||
	       (event->kind == EVENT_BEGIN && symbols->live);
}

void symbols_event(struct symbols *symbols, const struct event *event, uint64_t oldest_epoch)
{
	switch (event->kind) {
	case EVENT_ORIGIN:
		symbols_origin(symbols, &event->origin);
		break;
	case EVENT_MAP:
		symbols->sources.mapped = true;
		symbols->only_lp = map_only_lp(&event->map);
		symbols_assign(symbols);
		break;
	case EVENT_BEGIN:
		symbols_begin(symbols);
		break;
	case EVENT_PAGE:
		symbols_keep_page(symbols, &event->page, oldest_epoch);
		break;
	default:
		break;
	}
}

bool symbols_active(const struct symbols *symbols)
{
	return symbols->sources.kernel_count || symbols->sources.pages.shift;
}

struct wanted_function {
	const char *pattern;
	const char *dso;
};

static bool symbol_is_wanted(struct symbol *symbol, void *data)
{
	const struct wanted_function *wanted = data;
	struct code_names names = { symbol_name(symbol), wanted->dso };

	names.aliases = symbol->aliases;
	names.name = demangle(names.sym);
	return function_matches(wanted->pattern, &names);
}

bool symbols_may_name(struct symbols *symbols, const char *pattern, enum htmtap_mode mode,
		      const char *dso, const char *build_id)
{
	struct name_sources *sources = &symbols->sources;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);
	struct object *object;

	if (mode != HTMTAP_MODE_USER)
		return mode != HTMTAP_MODE_HYPERVISOR && sources->kernel_count;
	if (!dso || !build_id)
		return false;
	object = programs_open(sources->programs, programs_find(sources->programs, dso, build_id));
	return object && object_find_function(object, symbol_is_wanted,
					      &(struct wanted_function){ pattern, dso });
}

static int path_compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/*
 * Files are named only live or with --symfs. Otherwise `record` has named them already, and the
 * user is not trying to supply them.
 */
void symbols_tell(const struct symbols *symbols)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GString) list = g_string_new(NULL);
	const char *vmlinux = object_lacking_debug_file(symbols->given.vmlinux);

	if (symbols->live || symbols->options.symfs)
		programs_lacking_debug_files(symbols->sources.programs, paths);
	if (vmlinux)
		g_ptr_array_add(paths, (void *)vmlinux);
	g_ptr_array_sort(paths, path_compare);
	for (unsigned int i = 0; i < MIN(paths->len, FILES_NAMED); i++) {
		g_autofree char *name = g_path_get_basename(paths->pdata[i]);

		g_string_append_printf(list, "%s%s", i ? ", " : "", name);
	}
	if (paths->len > FILES_NAMED)
		g_string_append_printf(list, " and %u more", paths->len - FILES_NAMED);
	if (paths->len)
		inform("no debug file for %s; for all names and lines, use debug packages, --symfs or DEBUGINFOD_URLS",
		       list->str);
}

struct name_sources *symbols_sources(struct symbols *symbols)
{
	return &symbols->sources;
}

uint64_t symbols_epoch(const struct symbols *symbols)
{
	return symbols->sources.pages.epoch;
}

struct page symbols_page(struct symbols *symbols, const struct htmtap_page *page)
{
	return owners_describe(&symbols->owners, symbols->sources.programs, page);
}

void symbols_kernel_text(struct symbols *symbols, uint64_t *start, uint64_t *end)
{
	struct kernel *kernel = symbols->given.modules ? &symbols->given : &symbols->running;

	if (!kernel->modules)
		kernel_follow_running(kernel);
	*start = *end = 0;
	if (kernel->kallsyms && kernel->kallsyms->layout.text.start &&
	    kernel->kallsyms->layout.text.end) {
		*start = kernel->kallsyms->layout.text.start;
		*end = kernel->kallsyms->layout.text.end;
	}
}

const char *symbols_kernel_build_id(void)
{
	return running_build_id();
}
