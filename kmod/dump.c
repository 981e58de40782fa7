// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads trace buffers chunk by chunk, decodes them unless the capture is raw, and finds their end.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "dump.h"
#include "pages.h"

#include <htmtap/decode.h>

/* A raw nest dump is cut to whole cache lines, as nothing is known of its records' size. */
#define NEST_GRAIN 128

struct dump {
	struct htmtap_capture *capture;
	struct htmtap_pages *pages; /* NULL unless asked for */
	const struct htmtap_target *target;
	struct htmtap_window window;
	bool said_full;
	struct htmtap_decoder decoder;
};

static int dump_records(void *context, struct htmtap_record *records, u32 count)
{
	struct dump *dump = context;
	struct htmtap_capture *capture = dump->capture;
	int err = dump->decoder.builder.status ?: htmtap_caller_check(&capture->caller);

	if (!err && dump->pages)
		err = htmtap_pages_offer(dump->pages, records, count);
	if (!err)
		err = htmtap_offer_at(&capture->outlet, HTMTAP_EVENT_RECORDS, records,
				      count * sizeof(*records), dump->decoder.offset);
	WRITE_ONCE(capture->decoded, capture->decoded + count);
	if (err)
		WRITE_ONCE(capture->abandoned, capture->abandoned + count);
	return err;
}

static int dump_notice(void *context, const struct htmtap_notice *notice)
{
	struct dump *dump = context;
	int err = htmtap_caller_check(&dump->capture->caller);

	dump->said_full |= notice->kind == HTMTAP_GAP_FULL;
	if (err)
		return err;
	return htmtap_offer(&dump->capture->outlet, HTMTAP_EVENT_NOTICE, notice, sizeof(*notice));
}

static bool dump_is_raw(const struct dump *dump)
{
	return dump->capture->claim.flags & HTMTAP_CLAIM_RAW;
}

/* How much of a chunk is left without the zeros at its end. */
static size_t chunk_used(const u8 *chunk, size_t size)
{
	const u64 *words = (const u64 *)chunk;
	size_t count = size / 8;

	while (count && !words[count - 1])
		count--;
	return count * 8;
}

/* How much of a core trace's chunk is left without what follows a complete stamp. */
static size_t dump_scan_stamps(struct dump *dump, const u8 *chunk, size_t size)
{
	for (size_t at = 0; at < size; at += 8) {
		u64 word = htmtap_be64(chunk + at);

		if (!htmtap_is_stamp(word) || htmtap_word_kind(word))
			continue;
		dump->said_full |= htmtap_stamp_kind(word) == HTMTAP_STAMP_FULL;
		if (htmtap_stamp_kind(word) == HTMTAP_STAMP_COMPLETE) {
			dump->window.end = HTMTAP_END_COMPLETE;
			return at + 8;
		}
	}
	return size;
}

static int dump_raw(struct dump *dump, const u8 *chunk, size_t used, u64 offset)
{
	size_t size = dump->target->type == HTMTAP_CORE ? dump_scan_stamps(dump, chunk, used)
							: round_up(used, NEST_GRAIN);

	dump->window.bytes = offset + size;
	return htmtap_offer_at(&dump->capture->outlet, HTMTAP_EVENT_RAW, chunk, size, offset);
}

static int dump_decode(struct dump *dump, const u8 *chunk, size_t size)
{
	htmtap_decoder_feed(&dump->decoder, chunk, size);
	if (dump->decoder.complete)
		dump->window.end = HTMTAP_END_COMPLETE;
	return dump->decoder.builder.status;
}

/* The hypervisor does not say how long a trace is, so look for each sign of its end. */
static int dump_chunks(struct dump *dump)
{
	struct htmtap_caller *caller = &dump->capture->caller;
	struct htmtap_window *window = &dump->window;
	size_t size = min_t(u64, caller->buffer_size, window->buffer_size);

	/* Both sizes are powers of two. */
	for (u64 offset = 0; offset < window->buffer_size; offset += size) {
		int result = htmtap_hcall_read(caller, HTMTAP_HTM_DUMP, dump->target, size, offset);
		size_t used = result ? 0 : chunk_used(caller->buffer, size);

		if (!used) {
			window->end = result ? HTMTAP_END_NOT_AVAILABLE : HTMTAP_END_ZEROS;
			return min(result, 0);
		}
		result = dump_is_raw(dump) ? dump_raw(dump, caller->buffer, used, offset)
					   : dump_decode(dump, caller->buffer, size);
		if (result || window->end)
			return result;
	}
	window->end = HTMTAP_END_BUFFER;
	return 0;
}

/* A trace that reaches the end of its buffer has filled it, whether or not a stamp says so. */
static int dump_check_full(struct dump *dump)
{
	const struct htmtap_window *window = &dump->window;
	struct htmtap_notice notice = { .kind = HTMTAP_GAP_FULL,
					.offset = window->bytes,
					.seq = dump->decoder.builder.seq };

	if (window->end != HTMTAP_END_BUFFER || window->bytes != window->buffer_size ||
	    dump->said_full)
		return 0;
	return dump_notice(dump, &notice);
}

static int dump_target(struct dump *dump, unsigned int index)
{
	struct htmtap_capture *capture = dump->capture;
	struct htmtap_window *window = &dump->window;
	int err, ended;

	dump->target = &capture->claim.targets[index];
	dump->said_full = false;
	*window = capture->window;
	window->buffer_size = capture->buffer_sizes[index];
	htmtap_decoder_init(&dump->decoder, dump_records, dump_notice, dump);
	capture->outlet.event.target = *dump->target;
	err = htmtap_offer(&capture->outlet, HTMTAP_EVENT_BEGIN, window, sizeof(*window));
	if (err)
		return err;

	err = dump_chunks(dump);
	if (!dump_is_raw(dump)) {
		int finished = htmtap_decoder_finish(&dump->decoder);

		htmtap_decoder_describe(&dump->decoder, window);
		err = err ?: finished;
	}
	err = err ?: dump_check_full(dump);
	if (err) {
		window->end = HTMTAP_END_STOPPED;
		window->cut = false;
	}
	ended = htmtap_offer(&capture->outlet, HTMTAP_EVENT_END, window, sizeof(*window));
	return err ?: ended;
}

int htmtap_dump_window(struct htmtap_capture *capture)
{
	struct dump *dump = kvzalloc(sizeof(*dump), GFP_KERNEL);
	int err = 0;

	if (!dump)
		return -ENOMEM;
	dump->capture = capture;
	if (capture->claim.flags & HTMTAP_CLAIM_PAGES) {
		dump->pages = htmtap_pages_new(capture);
		err = dump->pages ? 0 : -ENOMEM;
	}
	for (unsigned int i = 0; !err && i < capture->hold.count; i++)
		err = dump_target(dump, i);
	htmtap_pages_free(dump->pages);
	kvfree(dump);
	return err;
}
