/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_DECODED_H
#define HTMTAP_DECODED_H

#include "htmtap.h"

#include <htmtap/decode.h>

/* The payload of an event that has not been emitted yet */
struct htmtap_item {
	enum htmtap_event_kind kind;
	union {
		struct htmtap_batch batch;
		struct htmtap_notice notice;
		struct htmtap_context context;
	};
};

/* Holds what some calls of a decoder have made, until it is emitted. */
struct htmtap_decoded {
	struct htmtap_output out;
	size_t bytes; /* of a dump, which it has room for */

	struct htmtap_item *items;
	struct htmtap_visit *visits;
	u64 *cycles;
	struct htmtap_address *addresses;
	u32 item_count;
	u32 visit_count;
	u32 address_count;
};

/* It has room for one call, and for more up to @bytes of a dump that is not damaged. */
struct htmtap_decoded *htmtap_decoded_new(struct htmtap_table *table, size_t bytes);
void htmtap_decoded_free(struct htmtap_decoded *decoded);
void htmtap_decoded_clear(struct htmtap_decoded *decoded);

/* Whether it has room for another call */
bool htmtap_decoded_fits(const struct htmtap_decoded *decoded);
/* As htmtap_decoder_feed() and htmtap_decoder_finish() */
size_t htmtap_decoded_feed(struct htmtap_decoded *decoded, struct htmtap_decoder *decoder,
			   const u8 *bytes, size_t size);
void htmtap_decoded_finish(struct htmtap_decoded *decoded, struct htmtap_decoder *decoder);

#define htmtap_for_each_item(item, decoded)                                                        \
	for ((item) = (decoded)->items; (item) < (decoded)->items + (decoded)->item_count; (item)++)

#endif
