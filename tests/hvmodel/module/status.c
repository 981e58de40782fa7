// SPDX-License-Identifier: GPL-2.0-or-later
/* What the model has seen, as JSON. */
#include <linux/kernel.h>

#include "model.h"

static const char *const op_names[HTM_OPS] = HTM_OP_NAMES;

static void status_print_target(struct seq_file *out, const struct target *target)
{
	seq_printf(out, ",\"target\":\"n%u.p%u.c%u\",\"type\":\"%s\"", target->node, target->chip,
		   target->core, target->type == HTM_CORE ? "core" : "nest");
}

static void status_print_targets(struct seq_file *out)
{
	static const char *const states[] = { "idle", "configured", "running", "stopped" };
	const char *comma = "";

	for (struct target *target = model.targets; target < model.targets + MODEL_TARGETS;
	     target++) {
		if (target->state == TARGET_IDLE)
			continue;
		seq_printf(out, "%s{\"state\":\"%s\"", comma, states[target->state]);
		status_print_target(out, target);
		seq_putc(out, '}');
		comma = ",";
	}
}

static void status_print_history(struct seq_file *out)
{
	u64 first = model.total_calls - min_t(u64, model.total_calls, MODEL_HISTORY);

	for (u64 number = first; number < model.total_calls; number++) {
		const struct past_call *call = &model.history[number % MODEL_HISTORY];

		seq_printf(out, "%s{\"op\":\"%s\",\"code\":%ld", number == first ? "" : ",",
			   op_names[call->op] ?: "unknown", call->code);
		if (call->target)
			status_print_target(out, call->target);
		seq_putc(out, '}');
	}
}

void status_print(struct seq_file *out)
{
	seq_printf(out, "{\"live\":%s,\"nanoseconds\":%llu,\"buffer_log2\":%u",
		   model.live ? "true" : "false", model.nanoseconds, hcall_buffer_log2());
	if (model.setup_log2)
		seq_printf(out, ",\"setup_log2\":%u", model.setup_log2);
	seq_printf(out, ",\"calls\":{\"total\":%llu", model.total_calls);
	for (int op = 0; op < HTM_OPS; op++)
		if (op_names[op])
			seq_printf(out, ",\"%s\":%llu", op_names[op], model.calls[op]);
	seq_puts(out, "},\"targets\":[");
	status_print_targets(out);
	seq_puts(out, "],\"recent\":[");
	status_print_history(out);
	seq_puts(out, "]}\n");
}
