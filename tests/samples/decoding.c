// SPDX-License-Identifier: GPL-2.0-or-later
/* With kmod/common, a program of some size: it decodes the dump on standard input. */
#include <stdio.h>
#include <stdlib.h>

#include <htmtap/decode.h>

#define SITES 16384
#define PIECE 1000 /* bytes, so that words are split */

static struct htmtap_visit visits[HTMTAP_VISITS];
static struct htmtap_address addresses[HTMTAP_ADDRESSES];
static __u64 cycles[HTMTAP_VISITS];

static int print_batch(struct htmtap_output *out, const struct htmtap_visits *batch)
{
	return printf("%u records\n", batch->records) < 0;
}

static int print_notice(struct htmtap_output *out, const struct htmtap_notice *notice)
{
	return printf("notice %u\n", notice->kind) < 0;
}

int main(void)
{
	struct htmtap_decoder *decoder = malloc(htmtap_decoder_size());
	struct htmtap_table table;
	struct htmtap_output out = { &table, visits, addresses, cycles, print_batch, print_notice };
	__u8 piece[PIECE];
	size_t size;

	htmtap_table_init(&table, calloc(1, htmtap_table_size(SITES)), SITES);
	htmtap_decoder_init(decoder);
	while ((size = fread(piece, 1, sizeof(piece), stdin)))
		htmtap_decoder_feed(decoder, &out, piece, size);
	htmtap_decoder_finish(decoder, &out);
	return out.status;
}
