// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/replay.h"

#include "base/message.h"

struct replay *replay_new(const char *name, struct stream *stream)
{
	struct replay *replay = g_new0(struct replay, 1);

	replay->name = name;
	replay->stream = stream;
	replay->raw = raw_window_new(stream, NULL);
	replay->map = g_byte_array_new();
	replay->readings = g_byte_array_new();
	replay->pages = g_hash_table_new(NULL, NULL);
	return replay;
}

void replay_free(struct replay *replay)
{
	raw_window_free(replay->raw);
	g_byte_array_unref(replay->map);
	g_byte_array_unref(replay->readings);
	g_hash_table_unref(replay->pages);
	g_free(replay);
}

static void replay_totals(struct replay *replay, struct wire *body)
{
	struct totals now = {}, *was = &replay->totals;

	item_totals(body, &now);
	body->bad |= now.filtered < was->filtered || now.lost < was->lost;
	if (body->bad)
		return;
	stream_account(replay->stream, now.filtered - was->filtered, now.lost - was->lost);
	*was = now;
}

static void replay_finish(struct replay *replay, struct wire *body)
{
	struct summary *summary = &replay->stream->summary;
	struct finish finish = {};

	replay->finished = true;
	if (body->at < body->end)
		item_finish(body, &finish);
	if (body->bad)
		return;
	stream_settle(replay->stream);
	summary->early_end = finish.early_end;
	summary->elapsed_ns = MAX(summary->elapsed_ns, finish.elapsed_ns);
}

static void words_add(GString *words, const char *label, const char *value)
{
	if (value && *value)
		g_string_append_printf(words, "%s%s", label, value);
}

static void replay_tell_origin(struct replay *replay, const struct origin *origin)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(origin->realtime_ns / 1000000000);
	g_autofree char *when = g_date_time_format_iso8601(time);
	g_autoptr(GString) words = g_string_new("captured");

	words_add(words, " on ", origin->host);
	words_add(words, " at ", origin->realtime_ns ? when : NULL);
	words_add(words, ", kernel ", origin->kernel_release);
	words_add(words, ", build id ", origin->kernel_build_id);
	words_add(words, "; command line: ", origin->command_line);
	detail("%s: %s", replay->name, words->str);
	if (origin->filters && *origin->filters &&
	    !g_str_equal(origin->filters, "--all-partitions"))
		inform("%s: recorded with the filters: %s", replay->name, origin->filters);
}

static void replay_tell_writer(struct replay *replay, struct wire *body)
{
	struct writer_identity writer = {};

	item_writer(body, &writer);
	body->bad |= !writer.version || !writer.host || !writer.command_line;
	if (!body->bad && !writer.live)
		detail("%s: written on %s by htmtap %s; command line: %s", replay->name,
		       writer.host, writer.version, writer.command_line);
}

/* Sinks rely on the order of windows and pieces, which a file need not keep. */
static bool replay_expects(const struct replay *replay, const struct event *event)
{
	const struct context *seen = &replay->seen;

	switch (event->kind) {
	case EVENT_BEGIN:
		return !seen->in_window;
	case EVENT_RAW:
		return seen->in_window && seen->begin.span.raw &&
		       event->raw.offset >= replay->raw_offset;
	case EVENT_END:
		return seen->in_window && event->span.raw == seen->begin.span.raw &&
		       event->source == seen->begin.source && event->window == seen->begin.window;
	default:
		return true;
	}
}

static int replay_event(struct replay *replay, const struct event *event)
{
	switch (event->kind) {
	case EVENT_ORIGIN:
		replay_tell_origin(replay, &event->origin);
		break;
	case EVENT_PAGE:
		replay->seen.pages++;
		g_hash_table_insert(replay->pages, GSIZE_TO_POINTER(event->page.logical),
				    GSIZE_TO_POINTER(event->page.size));
		break;
	case EVENT_BEGIN:
		replay->seen.windows++;
		replay->seen.in_window = true;
		replay->seen.begin = *event;
		replay->raw_offset = 0;
		break;
	case EVENT_RAW:
		replay->raw_offset = event->raw.offset + event->raw.size;
		break;
	case EVENT_END:
		replay->seen.in_window = false;
		break;
	default:
		break;
	}
	return raw_window_event(replay->raw, event);
}

int replay_item(struct replay *replay, unsigned int kind, struct wire *body)
{
	struct event event;

	switch (kind) {
	case ITEM_MAP:
		return replay_map_part(replay, body);
	case ITEM_READINGS:
		return replay_readings_part(replay, body);
	case ITEM_TOTALS:
		replay_totals(replay, body);
		return 0;
	case ITEM_WRITER:
		replay_tell_writer(replay, body);
		return 0;
	case ITEM_FINISH:
		replay_finish(replay, body);
		return 0;
	case ITEM_TASK:
		if (!replay->resumed)
			return 0;
		kind = ITEM_SWITCH;
	}
	/* A later release may add kinds, which this one can do without. */
	memset(&event, 0, sizeof(event));
	if (!item_event(body, kind, &event))
		return 0;
	body->bad |= !replay_expects(replay, &event);
	return body->bad ? 0 : replay_event(replay, &event);
}

int replay_damage(struct replay *replay, uint64_t offset, uint64_t size, const char *reason)
{
	struct event event = { EVENT_DAMAGE, replay->seen.begin.source, replay->seen.begin.window,
			       .damage = { reason, offset, size } };

	return replay_event(replay, &event);
}

int replay_abandon_window(struct replay *replay, bool unread)
{
	struct event end = replay->seen.begin;

	end.kind = EVENT_END;
	end.span.unread = unread;
	end.span.facts.end = HTMTAP_END_STOPPED;
	end.span.facts.bytes = replay->raw_offset;
	return replay->seen.in_window ? replay_event(replay, &end) : 0;
}

/* Page items were lost, so any known page may have changed its owner. */
static int replay_forget_pages(struct replay *replay)
{
	void *logical, *size;
	GHashTableIter pages;
	int status = 0;

	g_hash_table_iter_init(&pages, replay->pages);
	while (!status && g_hash_table_iter_next(&pages, &logical, &size)) {
		struct event event = { EVENT_PAGE, .page = { .logical = GPOINTER_TO_SIZE(logical),
							     .size = GPOINTER_TO_SIZE(size),
							     .node = -1 } };

		status = raw_window_event(replay->raw, &event);
	}
	g_hash_table_remove_all(replay->pages);
	return status;
}

int replay_resume(struct replay *replay, const struct context *context, uint64_t offset)
{
	struct context *seen = &replay->seen;
	bool same_window =
		context->windows == seen->windows && context->in_window == seen->in_window;
	int status = same_window ? 0 : replay_abandon_window(replay, false);

	if (!status && context->readings != seen->readings)
		status = replay_forget_readings(replay);
	if (!status && context->maps != seen->maps)
		status = replay_forget_map(replay);
	if (!status && context->pages != seen->pages)
		status = replay_forget_pages(replay);
	if (!status && !same_window && context->in_window) {
		status = replay_event(replay, &context->begin);
		if (!status && context->begin.span.raw)
			status = replay_damage(replay, offset, 0, "this dump lacks its beginning");
	}

	replay->resumed = context->chunks != seen->chunks;
	seen->recording = context->recording;
	seen->chunks = context->chunks + 1;
	seen->maps = context->maps;
	seen->readings = context->readings;
	seen->pages = context->pages;
	seen->windows = context->windows;
	return status;
}
