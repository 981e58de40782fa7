// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts maps and readings together from their parts. One that lacks a part is no map at all. */
#include <htmtap/map_flatten.h>
#include <htmtap/map_parse.h>

#include "base/message.h"
#include "formats/recording/replay.h"

/* Flattening may double a reading's ranges, and joining two readings may double their sum. */
#define MAX_MAP_RANGES (8ULL * HTMTAP_MAX_RANGES)
/* Two readings, even with a header for each entry */
#define MAX_READINGS_SIZE (4ULL * HTMTAP_MAX_RANGES * HTMTAP_MAP_UNIT)

static int replay_send_map(struct replay *replay)
{
	struct event event = { EVENT_MAP,
			       .map = { (const void *)replay->map->data,
					replay->map->len / sizeof(struct htmtap_range) } };
	int status;

	if (!replay->has_map && replay->stream->has_map)
		note("%s: the recording has its own memory map, so --map is not used",
		     replay->name);
	replay->has_map = true;
	status = raw_window_event(replay->raw, &event);
	g_byte_array_set_size(replay->map, 0);
	return status;
}

int replay_forget_map(struct replay *replay)
{
	g_byte_array_set_size(replay->map, 0);
	replay->map_lost = true;
	/* Until the recording has had a map of its own, the one from --map stays. */
	if (!replay->has_map && replay->stream->has_map)
		return 0;
	note("%s: a memory map was in the damaged part, so there are no logical addresses until "
	     "the next one",
	     replay->name);
	return replay_send_map(replay);
}

static bool map_ends_before(const GByteArray *map, const struct htmtap_range *range)
{
	return !map->len || htmtap_range_end((const struct htmtap_range *)(map->data + map->len) -
					     1) <= range->phys;
}

int replay_map_part(struct replay *replay, struct wire *body)
{
	GByteArray *map = replay->map;
	struct part part = {};
	uint64_t end = 0;
	bool follows;

	item_part(body, &part);
	body->bad |= part.total > MAX_MAP_RANGES || part.offset > part.total;
	if (!part.offset)
		g_byte_array_set_size(map, 0);
	follows = map->len == part.offset * sizeof(struct htmtap_range);

	while (!body->bad && body->at < body->end) {
		struct htmtap_range range = {};

		item_range(body, &range, &end);
		body->bad |=
			part.offset++ == part.total || (follows && !map_ends_before(map, &range));
		if (follows)
			g_byte_array_append(map, (const void *)&range, sizeof(range));
	}
	if (body->bad || part.offset < part.total)
		return 0;
	replay->seen.maps++;
	replay->map_lost = false;
	return follows ? replay_send_map(replay) : replay_forget_map(replay);
}

static int replay_send_readings(struct replay *replay, size_t first)
{
	GByteArray *both = replay->readings;
	struct event event = { EVENT_READINGS };
	int status;

	if (both->len) {
		event.readings[0] = (struct bytes){ both->data, first };
		event.readings[1] = (struct bytes){ both->data + first, both->len - first };
	}
	status = raw_window_event(replay->raw, &event);
	g_byte_array_set_size(both, 0);
	return status;
}

int replay_forget_readings(struct replay *replay)
{
	g_byte_array_set_size(replay->readings, 0);
	return replay_send_readings(replay, 0);
}

int replay_readings_part(struct replay *replay, struct wire *body)
{
	struct part part = {};
	const void *data = NULL;
	uint64_t first;
	size_t size = 0;
	bool follows;

	item_part(body, &part);
	first = wire_get(body);
	wire_bytes(body, &data, &size);
	body->bad |= part.total > MAX_READINGS_SIZE || first > part.total ||
		     part.offset > part.total || size > part.total - part.offset;
	if (body->bad)
		return 0;

	if (!part.offset)
		g_byte_array_set_size(replay->readings, 0);
	follows = replay->readings->len == part.offset;
	if (follows)
		g_byte_array_append(replay->readings, data, size);
	if (part.offset + size < part.total)
		return 0;
	replay->seen.readings++;
	return follows ? replay_send_readings(replay, first) : replay_forget_readings(replay);
}
