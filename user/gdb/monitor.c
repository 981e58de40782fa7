// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/monitor.h"

#include "gdb/thread_state.h"
#include "render/text.h"
#include "render/way.h"

#define MOST_STEPS 200

struct command {
	struct monitor_commands *monitor;
	struct target *target;
	const struct strand *strand;
	char *argument;
	struct out *out;
};

/* gdb keeps what it has read until the target runs. This takes over @errand. */
static void command_outdate(const struct command *command, char *errand)
{
	g_free(command->monitor->errand);
	command->monitor->errand = errand;
	if (!command->monitor->has_helper)
		out_printf(command->out, "Now type: maintenance flush register-cache\n");
}

/* Each run_*() returns NULL, or what is wrong, to be freed. */
static char *run_at(const struct command *command)
{
	const struct target *target = command->target;
	char position[POSITION_SIZE];

	out_string(command->out, target_position_text(target, target->now, position));
	out_literal(command->out, "\n");
	return NULL;
}

static char *run_goto(const struct command *command)
{
	struct target *target = command->target;
	struct position position;
	char *lack;

	if (!position_parse(&position, command->argument))
		return g_strdup("give a position, as [SOURCE:][WINDOW:]SEQ");
	lack = target_go_to(target, position);
	if (lack)
		return lack;
	motion_reset(command->monitor->motion);
	if (!command->monitor->has_helper && target->current != command->strand)
		out_printf(command->out, "That is in the thread with the id %u.\n",
			   target->current->id);
	command_outdate(command, g_strdup_printf("thread %u", target->current->id));
	return NULL;
}

static char *run_assume(const struct command *command)
{
	bool is_on = g_str_equal(command->argument, "on");

	if (!is_on && !g_str_equal(command->argument, "off"))
		return g_strdup_printf("it is %s; give on or off",
				       command->target->assumes ? "on" : "off");
	command->target->assumes = is_on;
	command_outdate(command, g_strdup("flush"));
	return NULL;
}

static char *follow_register(struct way *way, const struct command *command, unsigned int slot)
{
	struct trace_index *index = command->target->index;
	struct thread_state state;

	thread_state_now(&state, command->target, command->strand);
	if (state.instant == NEVER)
		return g_strdup("this thread may be running where the trace does not see it");
	if (slot == SLOT_ZERO && state.instant == command->target->crashed)
		return way_from_crash(way, &index->history, command->target->crash, index->listing);
	return way_from_position(way, &index->history, trace_index_position(index, state.instant),
				 slot);
}

static char *follow_memory(struct way *way, const struct command *command, uint64_t ea,
			   uint64_t size)
{
	const struct target *target = command->target;
	struct trace_index *index = target->index;
	uint32_t chapter = thread_chapter(target, command->strand);
	struct translation_list pages = translations_find(
		&index->translations, trace_index_space(index, chapter, ea), ea, target->now);
	struct memory_range range = {
		.ea = ea,
		.pid = cast_chapter(&index->cast, chapter)->thread->process->pid,
		.size = MIN(MIN(size, 8), SHADOW_PAGE - ea % SHADOW_PAGE)
	};
	struct scene_insn insn;

	if (!pages.count)
		return g_strdup("nothing in the trace touches that page");
	range.key = pages.all[pages.begun - !!pages.begun].key;
	trace_index_instruction(index, target->now, &insn);
	return way_from_memory(
		way, &index->history,
		replay_moment(history_replay(&index->history, instant_chapter(target->now)),
			      insn.op),
		range);
}

static bool parse_address(const char *text, uint64_t *ea, uint64_t *size)
{
	g_auto(GStrv) parts = g_strsplit(text, ",", 2);

	*size = 8;
	return g_str_has_prefix(text, "0x") &&
	       g_ascii_string_to_unsigned(parts[0] + 2, 16, 0, UINT64_MAX, ea, NULL) &&
	       (!parts[1] || g_ascii_string_to_unsigned(parts[1], 10, 1, UINT64_MAX, size, NULL));
}

static char *follow_variable(struct way *way, const struct command *command)
{
	const struct loaded_file *program = command->target->files.program;
	struct htmtap_span bytes;

	if (program && image_find_variable(program->image, command->monitor->symbols,
					   command->argument, &bytes))
		return follow_memory(way, command, program->bias + bytes.first,
				     bytes.last - bytes.first + 1);
	return g_strdup(
		"only 'htmtap gdb' evaluates expressions; give a register, a global of the program as NAME[.MEMBER], or 0xADDRESS[,SIZE]");
}

static void out_way(struct out *out, const struct way *way, struct trace_index *index)
{
	struct document *document = document_new();

	way_add_notes(document, way, index->history.form);
	document_add(document, way_grid(g_strdup("The value's way, newest first"), way,
					index->listing, index->history.form));
	out_document(out, document, 0, false);
	if (way->is_cut)
		out_printf(out, "The way goes on after these %d steps.\n", MOST_STEPS);
	document_free(document);
}

static char *run_why(const struct command *command)
{
	const char *text = command->argument;
	unsigned int slot = SLOT_ZERO;
	char *lack = NULL;
	uint64_t ea, size;
	struct way way;

	way_init(&way, MOST_STEPS, false);
	if (!*text || slot_parse(text + (*text == '$'), &slot))
		lack = follow_register(&way, command, slot);
	else if (parse_address(text, &ea, &size))
		lack = follow_memory(&way, command, ea, size);
	else if (command->monitor->has_helper)
		command_outdate(command, g_strconcat("why ", text, NULL));
	else
		lack = follow_variable(&way, command);
	if (!lack && way.steps->len)
		out_way(command->out, &way, command->target->index);
	way_release(&way);
	return lack;
}

static const struct {
	const char *name;
	char *(*run)(const struct command *command);
	const char *help;
} commands[] = {
	{ "at", run_at, "at              Print the position, as htmtap's other commands take it" },
	{ "goto", run_goto, "goto POS        Go to a position" },
	{ "why", run_why,
	  "why [WHAT]      Follow an expression or register back; by default this instruction's address" },
	{ "assume", run_assume,
	  "assume on|off   Also show values that something untraced could have overwritten" },
};

void monitor_run(struct monitor_commands *monitor, const struct strand *strand, char *line,
		 struct out *out)
{
	char *name = g_strstrip(line), *rest = name + strcspn(name, " \t");
	struct command command = { monitor, monitor->motion->target, strand, rest, out };

	if (*rest) {
		*rest = '\0';
		command.argument = g_strchug(rest + 1);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		g_autofree char *lack = NULL;

		if (!g_str_equal(name, commands[i].name))
			continue;
		lack = commands[i].run(&command);
		if (lack) {
			out_printf(out, "htmtap: monitor %s: ", name);
			out_string(out, lack);
			out_literal(out, "\n");
		}
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		out_printf(out, "monitor %s\n", commands[i].help);
}
