// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/documents.h"

#include "base/printable.h"
#include "gdb/thread_state.h"
#include "symbols/match.h"

void target_append_thread_id(GString *text, const struct target *target,
			     const struct strand *strand, bool is_multiprocess)
{
	uint32_t pid = target->process ? target->process->pid : 0;

	if (is_multiprocess)
		g_string_append_printf(text, "p%x.", pid && pid <= INT32_MAX ? pid : 1);
	g_string_append_printf(text, "%x", strand->id);
}

static void append_escaped(GString *xml, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autofree char *escaped = g_markup_escape_text(valid, -1);

	g_string_append(xml, escaped);
}

/* A core goes by its own name, and has that of its task as well. */
static void append_thread(GString *xml, const struct target *target, const struct strand *strand,
			  bool is_multiprocess)
{
	const struct chapter *chapter =
		history_chapter(&target->index->history, thread_chapter(target, strand));
	g_autofree char *comm = printable(chapter->thread ? chapter->thread->comm : "");
	g_autofree char *source = printable(chapter->first.source ?: "");

	g_string_append(xml, "<thread id='");
	target_append_thread_id(xml, target, strand, is_multiprocess);
	if (*(target->process ? comm : source)) {
		g_string_append(xml, "' name='");
		append_escaped(xml, target->process ? comm : source);
	}
	g_string_append(xml, "'>");
	if (!target->process)
		append_escaped(xml, comm);
	g_string_append(xml, "</thread>");
}

static void append_threads(GString *xml, const struct target *target, bool is_multiprocess)
{
	g_string_append(xml, "<threads>");
	for (unsigned int i = 0; i < target->strands->len; i++)
		if (thread_is_alive(target, target->strands->pdata[i]))
			append_thread(xml, target, target->strands->pdata[i], is_multiprocess);
	g_string_append(xml, "</threads>");
}

/* It has those that are loaded later too, so that a breakpoint works in either direction. */
static void append_libraries(GString *xml, const struct target *target)
{
	g_string_append_printf(xml, "<library-list-svr4 version='1.0' main-lm='%#x'>",
			       PROGRAM_MODULE);
	for (unsigned int i = 0; target->process && i < target->files.all->len; i++) {
		const struct loaded_file *file = target->files.all->pdata[i];

		if (file == target->files.program || !loaded_file_is_there(file, target->now))
			continue;
		g_string_append(xml, "<library name='");
		append_escaped(xml, file->image->path);
		g_string_append_printf(
			xml, "' lmid='0' lm='%#x' l_addr='%#" PRIx64 "' l_ld='%#" PRIx64 "'/>",
			PROGRAM_MODULE + 1 + i, file->bias, file->bias + file->image->dynamic);
	}
	g_string_append(xml, "</library-list-svr4>");
}

static void append_auxv_entry(GString *bytes, uint64_t type, uint64_t value)
{
	uint64_t words[] = { GUINT64_TO_LE(type), GUINT64_TO_LE(value) };

	g_string_append_len(bytes, (const char *)words, sizeof(words));
}

/* It tells gdb where the program and the loader lie. */
static void append_auxv(GString *bytes, const struct loaded_files *files)
{
	for (unsigned int i = 0; i < files->all->len; i++) {
		const struct loaded_file *file = files->all->pdata[i];

		if (file == files->program)
			append_auxv_entry(bytes, AT_ENTRY, file->bias + file->image->entry);
		else if (dso_matches("ld64.so.*", file->dso))
			append_auxv_entry(bytes, AT_BASE, file->bias);
	}
	append_auxv_entry(bytes, AT_NULL, 0);
}

void target_append_document(GString *text, const struct target *target, enum document_kind kind,
			    bool is_multiprocess)
{
	const struct loaded_file *program = target->files.program;

	if (kind == DOCUMENT_TARGET)
		description_append(text, target->process);
	else if (kind == DOCUMENT_THREADS)
		append_threads(text, target, is_multiprocess);
	else if (kind == DOCUMENT_LIBRARIES)
		append_libraries(text, target);
	else if (kind == DOCUMENT_PROGRAM && program)
		g_string_append(text, program->image->path);
	else if (kind == DOCUMENT_AUXV && target->process)
		append_auxv(text, &target->files);
}
