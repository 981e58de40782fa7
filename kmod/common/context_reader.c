// SPDX-License-Identifier: GPL-2.0-or-later
#include "context_reader.h"

#define LOADS_PER_WORD 3

static void context_unpack_woken(struct htmtap_context *context, const __u32 *words)
{
	__u32 woken = words[HTMTAP_CONTEXT_COMM_LAST] >> 24;

	woken = woken << HTMTAP_CONTEXT_SPARE_BITS | context->tid >> HTMTAP_CONTEXT_ID_BITS;
	woken = woken << HTMTAP_CONTEXT_SPARE_BITS | context->pid >> HTMTAP_CONTEXT_ID_BITS;
	context->woken_tid = woken;
	context->pid &= (1U << HTMTAP_CONTEXT_ID_BITS) - 1;
	context->tid &= (1U << HTMTAP_CONTEXT_ID_BITS) - 1;
}

static void context_unpack(struct htmtap_context *context, const __u32 *words)
{
	*context = (struct htmtap_context){
		.time_ns = (__u64)words[HTMTAP_CONTEXT_TIME_HIGH] << 32 |
			   words[HTMTAP_CONTEXT_TIME_LOW],
		.cause = words[HTMTAP_CONTEXT_CPU] >> 24,
		.cpu = words[HTMTAP_CONTEXT_CPU] & 0xfffff,
		.flags = words[HTMTAP_CONTEXT_CPU] >> 20 & 0xf,
		.pid = words[HTMTAP_CONTEXT_PID],
		.tid = words[HTMTAP_CONTEXT_TID],
		.switches = words[HTMTAP_CONTEXT_SWITCHES],
	};
	for (int i = 0; i < HTMTAP_COMM_SIZE - 1; i++)
		context->comm[i] = (char)(words[HTMTAP_CONTEXT_COMM + i / 4] >> 8 * (i % 4));
	if (context->cause == HTMTAP_CONTEXT_WAKE)
		context_unpack_woken(context, words);
}

static struct htmtap_displaced displaced_unpack(const __u32 *words)
{
	return (struct htmtap_displaced){
		.ip = (__u64)words[HTMTAP_DISPLACED_IP_HIGH] << 32 | words[HTMTAP_DISPLACED_IP_LOW],
		.insn = (__u64)words[HTMTAP_DISPLACED_PREFIX] << 32 | words[HTMTAP_DISPLACED_INSN],
		.next_ip = words[HTMTAP_DISPLACED_NEXT_IP],
		.data = words[HTMTAP_DISPLACED_DATA],
		.tid = words[HTMTAP_CONTEXT_TID],
	};
}

/* Another capture of this module may have a window open too, and its marks mean nothing here. */
static enum htmtap_context_result context_judge(const struct htmtap_nonce *nonce,
						const __u32 *words,
						const struct htmtap_context *context)
{
	if (!nonce->module || words[HTMTAP_CONTEXT_MODULE] != nonce->module ||
	    context->cause >= HTMTAP_CONTEXT_CAUSES)
		return HTMTAP_CONTEXT_NOTHING;
	if (words[HTMTAP_CONTEXT_WINDOW] == nonce->window)
		return HTMTAP_CONTEXT_FOUND;
	return context->time_ns < nonce->since_ns ? HTMTAP_CONTEXT_STALE : HTMTAP_CONTEXT_NOTHING;
}

enum htmtap_context_result htmtap_context_read(struct htmtap_context_reader *reader, __u32 insn,
					       __u64 phys, struct htmtap_context *context)
{
	__u64 page = phys >> 12;
	struct htmtap_open_context *mark = &reader->open[page == reader->own_page];
	enum htmtap_context_result result;
	__u32 third;

	if (insn == HTMTAP_CONTEXT_FIRST_LOAD)
		*mark = (struct htmtap_open_context){ .page = page };
	else if (!mark->loads || mark->page != page)
		return HTMTAP_CONTEXT_NOTHING;
	third = mark->loads % LOADS_PER_WORD;
	mark->words[mark->loads / LOADS_PER_WORD] |= (__u32)(phys & 0xfff) << 12 * third;
	if (++mark->loads < LOADS_PER_WORD * HTMTAP_CONTEXT_WORDS)
		return HTMTAP_CONTEXT_NOTHING;

	context_unpack(context, mark->words);
	result = context_judge(&reader->nonce, mark->words, context);
	if (result == HTMTAP_CONTEXT_FOUND)
		reader->own_page = page;
	if (result == HTMTAP_CONTEXT_FOUND && context->cause == HTMTAP_CONTEXT_DISPLACED) {
		reader->displaced = displaced_unpack(mark->words);
		result = HTMTAP_CONTEXT_PROBE;
	}
	*mark = (struct htmtap_open_context){};
	return result;
}
