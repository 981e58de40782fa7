// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a decoder's output, since a piece may only be emitted once it is joined to the last. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "decoded.h"

/* One call makes at most a notice for each word, and a batch for each record. */
#define CALL_ITEMS (2 * HTMTAP_VISITS)
/* The least that a visit, an access and a context mark take of a dump */
#define VISIT_BYTES 16
#define ACCESS_BYTES 32
#define ITEM_BYTES 512

static size_t most_items(size_t bytes)
{
	return CALL_ITEMS + bytes / ITEM_BYTES;
}

static size_t most_visits(size_t bytes)
{
	return HTMTAP_VISITS + bytes / VISIT_BYTES;
}

static size_t most_addresses(size_t bytes)
{
	return HTMTAP_ADDRESSES + bytes / ACCESS_BYTES;
}

static int decoded_add(struct htmtap_output *out, const struct htmtap_item *item)
{
	struct htmtap_decoded *decoded = container_of(out, struct htmtap_decoded, out);

	if (WARN_ON_ONCE(decoded->item_count == most_items(decoded->bytes)))
		return -ENOSPC;
	decoded->items[decoded->item_count++] = *item;
	return 0;
}

static int decoded_add_visits(struct htmtap_output *out, const struct htmtap_visits *visits)
{
	return decoded_add(out, &(struct htmtap_item){ HTMTAP_EVENT_BATCH, .batch = { *visits } });
}

static int decoded_add_notice(struct htmtap_output *out, const struct htmtap_notice *notice)
{
	return decoded_add(out, &(struct htmtap_item){ HTMTAP_EVENT_NOTICE, .notice = *notice });
}

static int decoded_add_context(struct htmtap_output *out, const struct htmtap_context *context)
{
	return decoded_add(out, &(struct htmtap_item){ HTMTAP_EVENT_CONTEXT, .context = *context });
}

/* The columns go to user space whole, with members that the decoder has not set. */
struct htmtap_decoded *htmtap_decoded_new(struct htmtap_table *table, size_t bytes)
{
	struct htmtap_decoded *decoded = kzalloc(sizeof(*decoded), GFP_KERNEL);

	if (!decoded)
		return NULL;
	decoded->out = (struct htmtap_output){ .table = table,
					       .emit = decoded_add_visits,
					       .notify = decoded_add_notice,
					       .context = decoded_add_context };
	decoded->bytes = bytes;
	decoded->items = kvmalloc_array(most_items(bytes), sizeof(*decoded->items), GFP_KERNEL);
	decoded->visits = kvcalloc(most_visits(bytes), sizeof(*decoded->visits), GFP_KERNEL);
	decoded->cycles = kvcalloc(most_visits(bytes), sizeof(*decoded->cycles), GFP_KERNEL);
	decoded->addresses =
		kvcalloc(most_addresses(bytes), sizeof(*decoded->addresses), GFP_KERNEL);
	if (decoded->items && decoded->visits && decoded->cycles && decoded->addresses)
		return decoded;
	htmtap_decoded_free(decoded);
	return NULL;
}

void htmtap_decoded_free(struct htmtap_decoded *decoded)
{
	if (!decoded)
		return;
	kvfree(decoded->addresses);
	kvfree(decoded->cycles);
	kvfree(decoded->visits);
	kvfree(decoded->items);
	kfree(decoded);
}

void htmtap_decoded_clear(struct htmtap_decoded *decoded)
{
	decoded->item_count = decoded->visit_count = decoded->address_count = 0;
}

bool htmtap_decoded_fits(const struct htmtap_decoded *decoded)
{
	return decoded->item_count + CALL_ITEMS <= most_items(decoded->bytes) &&
	       decoded->visit_count + HTMTAP_VISITS <= most_visits(decoded->bytes) &&
	       decoded->address_count + HTMTAP_ADDRESSES <= most_addresses(decoded->bytes);
}

static struct htmtap_output *decoded_open(struct htmtap_decoded *decoded)
{
	decoded->out.visits = decoded->visits + decoded->visit_count;
	decoded->out.cycles = decoded->cycles + decoded->visit_count;
	decoded->out.addresses = decoded->addresses + decoded->address_count;
	decoded->out.status = 0;
	return &decoded->out;
}

static void decoded_keep(struct htmtap_decoded *decoded)
{
	decoded->visit_count += decoded->out.visit_count;
	decoded->address_count += decoded->out.address_count;
}

size_t htmtap_decoded_feed(struct htmtap_decoded *decoded, struct htmtap_decoder *decoder,
			   const u8 *bytes, size_t size)
{
	size_t used = htmtap_decoder_feed(decoder, decoded_open(decoded), bytes, size);

	decoded_keep(decoded);
	cond_resched();
	return used;
}

void htmtap_decoded_finish(struct htmtap_decoded *decoded, struct htmtap_decoder *decoder)
{
	htmtap_decoder_finish(decoder, decoded_open(decoded));
	decoded_keep(decoded);
}
