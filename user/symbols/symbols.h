/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the stream to know what names come from: kernels, programs and page owners. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "stream/sink.h"

struct symbols;

struct symbol_options {
	const char *vmlinux;
	const char *kallsyms;
	const char *symfs;
	uint32_t lp;	      /* --symbols-lp, or HTMTAP_NO_LP */
	uint32_t selected_lp; /* --lp, or HTMTAP_NO_LP */
};

/* @needs is the sink's. NULL, after a message, if a file that @options names is unusable. */
struct symbols *symbols_new(const struct symbol_options *options, unsigned int needs);
void symbols_free(struct symbols *symbols);
/* Or NULL */
const char *symbols_symfs(const struct symbols *symbols);

/* Whether @event may come only when no namer runs */
bool symbols_must_wait(const struct symbols *symbols, const struct event *event);
/* Sees every event, in order. No namer is still before @oldest_epoch. */
void symbols_event(struct symbols *symbols, const struct event *event, uint64_t oldest_epoch);
/* The epoch of the pages after the last event */
uint64_t symbols_epoch(const struct symbols *symbols);

/* False while there is nothing that names could come from. */
bool symbols_active(const struct symbols *symbols);

/*
 * Whether code of @mode that a recording has no name for may get one here that matches @pattern.
 * @dso and @build_id may be NULL.
 */
bool symbols_may_name(struct symbols *symbols, const char *pattern, enum htmtap_mode mode,
		      const char *dso, const char *build_id);

/* At the end: says in one line which files have lacked names or source lines. */
void symbols_tell(const struct symbols *symbols);

/* Live only: what the module says of a page, with its file found on this machine. */
struct page symbols_page(struct symbols *symbols, const struct htmtap_page *page);

/* Live only: the running kernel's _stext and _etext, or 0; and its build id in hex, or NULL. */
void symbols_kernel_text(struct symbols *symbols, uint64_t *start, uint64_t *end);
const char *symbols_kernel_build_id(void);

#endif
