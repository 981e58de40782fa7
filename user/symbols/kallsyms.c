// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kallsyms.h"

#include <inttypes.h>
#include <string.h>

#include "base/lines.h"
#include "base/message.h"
#include "base/reader.h"
#include "symbols/aliases.h"
#include "symbols/running.h"

/* Far above the kernel's own limits for a symbol and a module */
#define KALLSYMS_MAX_LINE 4096

/*
 * A symbol's rank is its kind, whether it is named like a border, and then its line: of aliases,
 * the kernel lists the best first.
 */
enum kind {
	KIND_CODE,
	KIND_DATA,
	KIND_MARKER, /* the border of a section, which names nothing */
};

#define RANK_KIND_SHIFT 30
#define RANK_BORDER_SHIFT 29

static enum kind kallsyms_kind(const struct symbol *symbol)
{
	return symbol->rank >> RANK_KIND_SHIFT;
}

static enum kind kallsyms_classify(char type, struct word name)
{
	if (word_is(name, "_etext") || word_is(name, "_einittext") || word_is(name, "__init_end"))
		return KIND_MARKER;
	if (type == 'T' || type == 't' || type == 'W' || type == 'w')
		return KIND_CODE;
	if (*name.text != '_')
		return word_is(name, ".TOC.") ? KIND_MARKER : KIND_DATA;
	if (word_is(name, "_sdata") || word_is(name, "_edata") || word_is(name, "__bss_stop") ||
	    word_begins(name, "__start_") || word_begins(name, "__stop_") ||
	    word_begins(name, "__end_") || word_ends(name, "_start") || word_ends(name, "_begin") ||
	    word_ends(name, "_end"))
		return KIND_MARKER;
	return KIND_DATA;
}

/* A kernel without CONFIG_KALLSYMS_ALL shows only the code of its init section. */
static void kallsyms_note_layout(struct kernel_layout *layout, struct word name, uint64_t address)
{
	if (word_is(name, "_stext"))
		layout->text.start = address;
	else if (word_is(name, "_etext"))
		layout->text.end = address;
	else if (word_is(name, "__start_rodata"))
		layout->constants.start = address;
	else if (word_is(name, "__end_rodata"))
		layout->constants.end = address;
	else if (word_is(name, "__init_begin") || word_is(name, "_sinittext"))
		layout->init.start = MIN(layout->init.start, address);
	else if (word_is(name, "__init_end") || word_is(name, "_einittext"))
		layout->init.end = MAX(layout->init.end, address);
}

/* As in perf, a BPF program is a dso of its own. */
static const char *kallsyms_dso(const char *name, struct word module, const char *kernel)
{
	if (!module.size)
		return kernel;
	return intern(word_is(module, "[bpf]") ? name : module.text);
}

/* Ends the next word with a NUL. At the line's end it is empty. */
HTMTAP_INLINE struct word kallsyms_word(char **rest)
{
	char *word = *rest, *end;

	while (g_ascii_isspace(*word))
		word++;
	for (end = word; *end > ' ' || (*end && !g_ascii_isspace(*end));)
		end++;
	*rest = end + !!*end;
	*end = '\0';
	return (struct word){ word, end - word };
}

/* Absolute, for debugging, or undefined */
static bool type_has_no_place(char type)
{
	return type == 'A' || type == 'a' || type == 'N' || type == 'n' || type == 'U';
}

/*
 * ADDRESS TYPE NAME, and perhaps [MODULE]. False if @line is something else. Every live capture
 * waits for some 100,000 of these.
 */
static bool kallsyms_add(struct kallsyms *kallsyms, char *line, const char *kernel)
{
	struct word address = kallsyms_word(&line), type = kallsyms_word(&line);
	struct word name = kallsyms_word(&line), module = kallsyms_word(&line);
	struct symbol symbol = { .unsized = true };
	bool fits;

	/* nm gives an undefined symbol no address. */
	if (!address.size ||
	    (type.size && !name.size && address.size == 1 && strchr("Uvw", *address.text)))
		return true;
	if (address.size > 2 && (word_begins(address, "0x") || word_begins(address, "0X")))
		address.text += 2;
	if (*word_hex(address.text, &symbol.extent.start, &fits) || !fits || type.size != 1 ||
	    !name.size || (module.size && *module.text != '['))
		return false;
	if (!symbol.extent.start || type_has_no_place(*type.text))
		return true;
	if (!module.size)
		kallsyms_note_layout(&kallsyms->layout, name, symbol.extent.start);
	symbol.name = g_string_chunk_insert_len(kallsyms->names, name.text, name.size);
	symbol.data = (void *)kallsyms_dso(name.text, module, kernel);
	symbol.rank = (uint32_t)kallsyms_classify(*type.text, name) << RANK_KIND_SHIFT |
		      symbol_is_border(name) << RANK_BORDER_SHIFT | kallsyms->symtab->len;
	g_array_append_val(kallsyms->symtab, symbol);
	return true;
}

static int kallsyms_add_lines(struct kallsyms *kallsyms, struct lines *lines)
{
	const char *kernel = intern(KERNEL_DSO);
	char copy[KALLSYMS_MAX_LINE];
	struct line line;
	int status;

	while ((status = lines_next(lines, &line)) > 0) {
		struct word all = { line.start, line.end - line.start };
		bool is_text = all.size < sizeof(copy) && !memchr(all.text, 0, all.size);

		if (is_text)
			*(char *)mempcpy(copy, all.text, all.size) = '\0';
		if (!is_text || !kallsyms_add(kallsyms, copy, kernel))
			return fail(
				"%s: line %" PRIu64
				" is not ADDRESS TYPE NAME; give a copy of /proc/kallsyms, or System.map",
				lines->name, lines->number);
	}
	return status;
}

static int kallsyms_add_all(struct kallsyms *kallsyms, struct reader *reader, struct lines *lines)
{
	const uint8_t *data;
	ssize_t size;

	while ((size = reader_next(reader, &data)) > 0) {
		lines_feed(lines, data, size);
		if (kallsyms_add_lines(kallsyms, lines))
			return -1;
	}
	if (size < 0 || reader_check(reader))
		return -1;
	lines_end(lines);
	return kallsyms_add_lines(kallsyms, lines);
}

static int kallsyms_parse(struct kallsyms *kallsyms, struct reader *reader, const char *path)
{
	struct lines lines;
	int status;

	lines_init(&lines, path);
	status = kallsyms_add_all(kallsyms, reader, &lines);
	lines_release(&lines);
	if (status)
		return -1;
	if (!kallsyms->symtab->len)
		return fail(
			"%s: no symbol has an address; /proc/kallsyms shows them only to root, and only while kernel.kptr_restrict is below 2",
			path);
	return 0;
}

static bool kallsyms_reaches(const struct kernel_layout *layout, const struct symbol *symbol,
			     const struct symbol *next)
{
	if (!next || next->data != symbol->data)
		return false;
	if (kallsyms_kind(symbol) == KIND_CODE)
		return kallsyms_kind(next) != KIND_DATA;
	if (kallsyms_kind(next) != KIND_DATA)
		return false;
	/*
	 * A long gap may hold what has no name: strings between the kernel's constants, or other
	 * memory between a module's allocations.
	 */
	return next->extent.start - symbol->extent.start <= SMALLEST_PAGE ||
	       (g_str_equal(symbol->data, KERNEL_DSO) &&
		!extent_holds(&layout->constants, symbol->extent.start));
}

/*
 * There are no sizes. Within one stretch of code or of variables, a symbol reaches to the next.
 * The last of a stretch is followed by what has no name, so it gets only the rest of its page.
 */
static uint64_t kallsyms_end(const struct kernel_layout *layout, const struct symbol *symbol,
			     const struct symbol *next)
{
	if (kallsyms_kind(symbol) == KIND_MARKER)
		return symbol->extent.start;
	if (kallsyms_reaches(layout, symbol, next))
		return next->extent.start;
	return MIN((symbol->extent.start | (SMALLEST_PAGE - 1)) + 1,
		   next ? next->extent.start : UINT64_MAX);
}

/* A module's code ends with the stubs through which it calls the kernel. They have no symbols. */
static void kallsyms_mark_stubs(struct kallsyms *kallsyms)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const char *last = intern(KERNEL_DSO);

	g_hash_table_add(seen, (void *)last);
	for (unsigned int i = 0, count = kallsyms->symtab->len; i < count; i++) {
		struct symbol marker = { .name = ".stubs",
					 .data = symtab_at(kallsyms->symtab, i)->data,
					 .rank = (uint32_t)KIND_MARKER << RANK_KIND_SHIFT,
					 .unsized = true };

		if (marker.data == last)
			continue;
		last = marker.data;
		if (*last == '[' && g_hash_table_add(seen, marker.data))
			marker.extent.start = running_module_stubs(last);
		if (marker.extent.start)
			g_array_append_val(kallsyms->symtab, marker);
	}
}

static void kallsyms_settle(struct kallsyms *kallsyms, GHashTable *lengths)
{
	GArray *symtab = kallsyms->symtab;
	const struct symbol *next = NULL;

	symtab_sort(symtab);
	for (unsigned int i = symtab->len; i--;) {
		struct symbol *symbol = symtab_at(symtab, i);
		size_t length = 0;

		if (i + 1 < symtab->len && symbol[1].extent.start != symbol->extent.start)
			next = &symbol[1];
		if (lengths)
			length = GPOINTER_TO_SIZE(g_hash_table_lookup(
				lengths, GSIZE_TO_POINTER(symbol->extent.start)));
		symbol->extent.end = length ? symbol->extent.start + length
					    : kallsyms_end(&kallsyms->layout, symbol, next);
	}
	aliases_settle(symtab, kallsyms->names);
}

struct kallsyms *kallsyms_read(const char *path, bool running)
{
	g_autoptr(GHashTable) lengths = NULL;
	struct reader *reader = reader_open_uninterruptible(path);
	struct kallsyms *kallsyms;
	int status;

	if (!reader)
		return NULL;
	kallsyms = g_new(struct kallsyms, 1);
	*kallsyms = (struct kallsyms){ symtab_new(), g_string_chunk_new(65536),
				       .layout.init.start = UINT64_MAX };
	status = kallsyms_parse(kallsyms, reader, path);
	reader_close(reader);
	if (status) {
		kallsyms_free(kallsyms);
		return NULL;
	}
	if (running)
		kallsyms_mark_stubs(kallsyms);
	lengths = running ? running_bpf_lengths() : NULL;
	kallsyms_settle(kallsyms, lengths);
	return kallsyms;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_string_chunk_free(kallsyms->names);
	g_array_unref(kallsyms->symtab);
	g_free(kallsyms);
}
