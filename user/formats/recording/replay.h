/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a recording's items back into the stream. Each call returns 0, STOP or -1. */
#ifndef FORMATS_RECORDING_REPLAY_H
#define FORMATS_RECORDING_REPLAY_H

#include "formats/raw_window.h"
#include "formats/recording/item.h"

struct replay {
	const char *name;
	struct stream *stream;
	struct raw_window *raw;

	/* What has been read. The writer's own counts differ from these after damage. */
	struct context seen;
	struct totals totals;
	bool finished;

	bool has_map;	      /* one of the recording's own */
	bool map_lost;	      /* that is not the one that its records were written with */
	bool resumed;	      /* chunks before this one are missing */
	uint64_t raw_offset;  /* behind the window's last piece */
	GByteArray *map;      /* the parts so far */
	GByteArray *readings; /* likewise */
	GHashTable *pages;    /* the size of each that is known, by its logical address */
};

struct replay *replay_new(const char *name, struct stream *stream);
void replay_free(struct replay *replay);

/* Any item but records. Sets body->bad where the item makes no sense. */
int replay_item(struct replay *replay, unsigned int kind, struct wire *body);
int replay_damage(struct replay *replay, uint64_t offset, uint64_t size, const char *reason);
/* Begins a chunk at @offset: forgets whatever the items that were lost may have changed. */
int replay_resume(struct replay *replay, const struct context *context, uint64_t offset);
/* Ends the open window, if there is one, as stopped. Its rest is @unread, or else missing. */
int replay_abandon_window(struct replay *replay, bool unread);

/* replay_map.c */
int replay_map_part(struct replay *replay, struct wire *body);
int replay_readings_part(struct replay *replay, struct wire *body);
int replay_forget_map(struct replay *replay);
int replay_forget_readings(struct replay *replay);

#endif
