// SPDX-License-Identifier: GPL-2.0-or-later
/*
 *	return_addresses -i FILE [FILTER...] <SEQS
 *
 * For the first selected record from each of the ascending SEQS on, prints a line with its seq and
 * address, and then the return addresses of the reader's own stack, as far as that is calls.
 */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/request.h"
#include "pipeline/frame.h"

static uint64_t wanted;

static void read_wanted(void)
{
	char line[32];

	wanted = fgets(line, sizeof(line), stdin) ? strtoull(line, NULL, 10) : UINT64_MAX;
}

static int print_stacks(struct consumer *consumer, void *state, const struct batch *batch)
{
	batch_for_each(rec, batch) {
		const struct frame *frame = record_frame(batch, &rec);

		if (rec.seq < wanted)
			continue;
		printf("%" PRIu64 " %" PRIu64, rec.seq, (uint64_t)rec.site->ip.ea);
		for (; frame && frame->caller && !frame_is_entry(frame->caller);
		     frame = frame->caller)
			if (frame->kind == FRAME_CALL)
				printf(" %" PRIu64, flow_link(&frame->from));
		putchar('\n');
		read_wanted();
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct consumer consumer = { NEED_FRAMES | NEED_SYM, .ordered = true,
				     .batch = print_stacks };
	struct request request;
	struct sink sink = {};

	request_parse(&request, &(struct argp){}, NULL, argc, argv);
	sink_add(&sink, &consumer);
	read_wanted();
	return request_run(&request, &sink);
}
