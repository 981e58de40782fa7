// SPDX-License-Identifier: GPL-2.0-or-later
/* An example of a BPF program of one's own: it counts every capture's instructions by mode. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <htmtap/abi.h>

char LICENSE[] SEC("license") = "GPL";

/* Captures can run at the same time, so these change atomically. */
__u64 instructions[HTMTAP_MODES];
__u64 repeats;

static long count_record(__u64 index, void *context)
{
	const struct htmtap_record *const *records = context;
	struct htmtap_record record;

	if (bpf_probe_read_kernel(&record, sizeof(record), *records + index))
		return 1;
	if (record.type == HTMTAP_INSN && record.mode < HTMTAP_MODES)
		__sync_fetch_and_add(&instructions[record.mode], 1);
	return 0;
}

/* Not raw_tp.w: only the capture's own program may answer. */
SEC("raw_tp/htmtap_records")
int on_records(struct bpf_raw_tracepoint_args *offer)
{
	const struct htmtap_record *records = (void *)offer->args[2];
	struct htmtap_answer answer;
	struct htmtap_event event;

	if (bpf_probe_read_kernel(&answer, sizeof(answer), (void *)offer->args[0]) ||
	    bpf_probe_read_kernel(&event, sizeof(event), (void *)offer->args[1]))
		return 0;
	/* While the reader's ring is full, the same batch comes again and again. */
	if (answer.repeat)
		__sync_fetch_and_add(&repeats, 1);
	else
		bpf_loop(event.size / sizeof(*records), count_record, &records, 0);
	return 0;
}
