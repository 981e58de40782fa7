// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/session.h"

#include <signal.h>

#include "gdb/documents.h"
#include "gdb/memory.h"

#define ERROR "E01"
#define REFUSAL "E.a trace cannot be changed"
#define LONGEST_READ 1024 /* gdb asks again for the rest */
#define LONGEST_OUTPUT 1024
#define TLS_OFFSET 0x7000 /* of r13 from the program's own thread-local variables */
#define SLOT_THREAD 13

/* gdb's numbers for signals */
#define GDB_NO_SIGNAL 0
#define GDB_SIGTRAP 5
#define GDB_SIGBUS 10

/*
 * gdb reads code hundreds of times in a step back, to look for a PLT stub. It may as well read that
 * from the files, unless the kernel has patched it or another library comes to lie there.
 */
static bool target_code_is_in_files(const struct target *target)
{
	for (unsigned int i = 0; i < target->files.all->len; i++)
		if (((const struct loaded_file *)target->files.all->pdata[i])->rivals)
			return false;
	return target->process;
}

void session_init(struct session *session, struct target *target, struct symbols *symbols,
		  struct out *out)
{
	*session = (struct session){ target,
				     .monitor = { &session->motion, symbols },
				     .out = out,
				     .reply = g_string_new(NULL),
				     .document = g_string_new(NULL),
				     .libraries = g_string_new(NULL),
				     .selected = target->current };
	motion_init(&session->motion, target);
	if (target_code_is_in_files(target))
		session->monitor.errand = g_strdup("trust");
}

void session_release(struct session *session)
{
	motion_release(&session->motion);
	callers_release(&session->callers);
	g_free(session->monitor.errand);
	g_string_free(session->reply, true);
	g_string_free(session->document, true);
	g_string_free(session->libraries, true);
}

/* On gdb's console. It takes that only before a stop, or the end of a monitor command. */
static void session_print(struct session *session, struct out *text)
{
	g_autoptr(GString) packet = g_string_new(NULL);

	for (size_t done = 0; done < out_size(text); done += LONGEST_OUTPUT) {
		g_string_assign(packet, "O");
		append_hex(packet, text->buffer + done, MIN(out_size(text) - done, LONGEST_OUTPUT));
		out_packet(session->out, packet->str, packet->len, false);
	}
}

static void session_reply(struct session *session, const char *text)
{
	g_string_assign(session->reply, text);
}

/* NULL if the query names no thread of the target */
static const struct strand *session_named(const struct session *session)
{
	if (session->query.thread == ANY_THREAD)
		return session->target->current;
	return target_strand(session->target, session->query.thread);
}

static uint32_t session_space(const struct session *session)
{
	const struct target *target = session->target;

	return trace_index_space(target->index, thread_chapter(target, session->selected),
				 session->query.address);
}

static void answer_features(struct session *session)
{
	session->is_multiprocess = session->query.is_multiprocess;
	session->takes_swbreak = session->query.takes_swbreak;
	g_string_printf(
		session->reply,
		"PacketSize=%x;QStartNoAckMode+;ReverseStep+;ReverseContinue+;vContSupported+;"
		"qXfer:features:read+;qXfer:threads:read+;qXfer:libraries-svr4:read+;"
		"qXfer:exec-file:read+;qXfer:auxv:read+;swbreak+%s",
		PACKET_SIZE, session->is_multiprocess ? ";multiprocess+" : "");
}

/* Only the command's wait status has a signal, and the command ends last. */
static int target_crash_signal(const struct target *target)
{
	const GPtrArray *all = target->index->crashes.all;
	int signal = target->crash == all->pdata[all->len - 1] ? target->index->signal : 0;

	if (signal == SIGILL || signal == SIGABRT || signal == SIGFPE || signal == SIGSEGV)
		return signal;
	return signal == SIGBUS ? GDB_SIGBUS : GDB_NO_SIGNAL;
}

static void session_reply_stop(struct session *session, struct stop stop, bool backward)
{
	static const char *const watches[POINT_KINDS] = {
		[POINT_WRITE] = "watch", [POINT_READ] = "rwatch", [POINT_ACCESS] = "awatch"
	};
	const struct target *target = session->target;
	int signal = stop.kind == STOP_OTHER ? GDB_NO_SIGNAL : GDB_SIGTRAP;

	g_string_printf(session->reply, "T%02xthread:",
			stop.kind == STOP_CRASH ? target_crash_signal(target) : signal);
	target_append_thread_id(session->reply, target, target->current, session->is_multiprocess);
	g_string_append_c(session->reply, ';');
	if (stop.kind == STOP_WATCH)
		g_string_append_printf(session->reply, "%s:%" PRIx64 ";", watches[stop.watch],
				       stop.ea);
	/* Else gdb takes the hit of a breakpoint that it has dropped meanwhile for a signal. */
	if (stop.kind == STOP_BREAKPOINT && session->takes_swbreak)
		g_string_append(session->reply, "swbreak:;");
	if (stop.kind == STOP_EDGE)
		g_string_append_printf(session->reply, "replaylog:%s;", backward ? "begin" : "end");
	session->selected = target->current;
	session->selected_before = NULL;
}

/* helper.py unwinds with these two, so gdb's many steps of its own need no other register. */
static void session_expedite(struct session *session)
{
	static const unsigned int numbers[] = { SLOT_STACK, REGISTER_PC };
	struct thread_state state;

	thread_state_now(&state, session->target, session->selected);
	if (!state.registers.pc.certainty || !state.registers.slots[SLOT_STACK].certainty)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		g_string_append_printf(session->reply, "%02x:", numbers[i]);
		description_append_register(session->reply, &state.registers, numbers[i]);
		g_string_append_c(session->reply, ';');
	}
}

/* Two libraries may lie at one address, one after the other. */
static void session_check_libraries(struct session *session, struct out *text)
{
	g_autoptr(GString) now = g_string_new(NULL);

	target_append_document(now, session->target, DOCUMENT_LIBRARIES, false);
	if (!session->libraries->len || g_string_equal(now, session->libraries))
		return;
	out_printf(text, "htmtap: other libraries are loaded here; type: sharedlibrary\n");
	g_string_assign(session->libraries, now->str);
}

static struct stop session_resume(struct session *session, struct resumption how)
{
	struct finish *finish = &session->finish;
	struct stop stop;
	char *message;

	if (!session->motion.is_unseen)
		*finish = (struct finish){ session->target->now,
					   { session->selected,
					     how.is_locked ? session->selected_before : NULL } };
	if (session->monitor.has_helper || how.backward || (how.steps && !how.is_locked))
		*finish = (struct finish){};
	stop = motion_resume(&session->motion, how);
	if (stop.kind != STOP_STEP && stop.kind != STOP_BREAKPOINT)
		return stop;
	message = finish_check(finish, &session->motion, symbols_symfs(session->monitor.symbols));
	return message ? (struct stop){ STOP_OTHER, .message = message } : stop;
}

/* Going backwards, gdb does not say which thread steps. It is the last that it has read from. */
static void answer_resume(struct session *session)
{
	const struct query *query = &session->query;
	struct resumption how = { session->resumed ?: session->selected,
				  query->backward,
				  query->steps,
				  session->resumed,
				  query->address,
				  query->size };
	auto_out struct out *text = out_new_memory();
	struct stop stop;

	if (query->names_threads) {
		how.strand = session_named(session);
		how.is_locked = query->is_locked;
	}
	if (!how.strand) {
		session_reply(session, ERROR);
		return;
	}
	stop = session_resume(session, how);
	if (stop.message) {
		out_literal(text, "htmtap: ");
		out_string(text, stop.message);
		out_literal(text, "\n");
		g_free(stop.message);
	}
	session_check_libraries(session, text);
	session_print(session, text);
	session_reply_stop(session, stop, how.backward);
	if (session->monitor.has_helper)
		session_expedite(session);
}

static void answer_registers(struct session *session)
{
	struct thread_state state;

	thread_state_now(&state, session->target, session->selected);
	if (session->query.kind == QUERY_REGISTERS) {
		for (uint64_t i = 0;
		     description_append_register(session->reply, &state.registers, i);)
			i++;
	} else if (!description_append_register(session->reply, &state.registers,
						session->query.address)) {
		session_reply(session, ERROR);
	}
}

static void answer_caller(struct session *session)
{
	struct unwound unwound;

	if (session->query.size == sizeof(unwound) &&
	    callers_unwind(&session->callers, session->target, session->selected,
			   session->query.address, &unwound))
		append_hex(session->reply, &unwound, sizeof(unwound));
	else
		session_reply(session, ERROR);
}

static void answer_memory(struct session *session)
{
	uint8_t bytes[LONGEST_READ];
	size_t size = target_read(session->target, session_space(session), session->query.address,
				  bytes, MIN(session->query.size, sizeof(bytes)));

	if (size)
		append_hex(session->reply, bytes, size);
	else
		session_reply(session, ERROR);
}

/* Where a library's variables lie is known only to the loader. */
static void answer_thread_local(struct session *session, const struct strand *strand)
{
	struct thread_state state;
	struct known *base = &state.registers.slots[SLOT_THREAD];

	thread_state_now(&state, session->target, strand);
	if (base->certainty && session->query.size == PROGRAM_MODULE)
		g_string_printf(session->reply, "%" PRIx64,
				base->number - TLS_OFFSET + session->query.address);
	else
		session_reply(session, ERROR);
}

static void answer_offsets(struct session *session)
{
	const struct loaded_file *kernel = session->target->files.program;

	if (!session->target->process && kernel && kernel->bias)
		g_string_printf(session->reply, "TextSeg=%" PRIx64,
				kernel->bias + kernel->image->first);
}

static void answer_document(struct session *session)
{
	const struct query *query = &session->query;
	GString *document = g_string_truncate(session->document, 0);
	size_t first, size;

	target_append_document(document, session->target, query->document,
			       session->is_multiprocess);
	/* gdb lists the threads whenever it stops for the user. */
	if (query->document == DOCUMENT_THREADS)
		motion_end_command(&session->motion);
	if (query->document == DOCUMENT_LIBRARIES)
		g_string_assign(session->libraries, document->str);
	if (!document->len) {
		session_reply(session, ERROR);
		return;
	}
	first = MIN(query->address, document->len);
	/* Each byte may need an escape. */
	size = MIN(MIN(query->size, PACKET_SIZE / 2 - 1), document->len - first);
	session_reply(session, first + size < document->len ? "m" : "l");
	g_string_append_len(session->reply, document->str + first, (gssize)size);
}

static void answer_monitor(struct session *session)
{
	auto_out struct out *text = out_new_memory();

	monitor_run(&session->monitor, session->selected, session->query.text, text);
	session->callers.strand = NULL;
	session_check_libraries(session, text);
	session_print(session, text);
	session_reply(session, "OK");
}

static void answer_errand(struct session *session)
{
	g_autofree char *errand = g_steal_pointer(&session->monitor.errand);

	session->monitor.has_helper = true;
	append_hex(session->reply, errand ?: "none", strlen(errand ?: "none"));
}

static void answer_for_thread(struct session *session)
{
	const struct query *query = &session->query;
	const struct strand *strand = session_named(session);

	if (strand)
		motion_attend(&session->motion, strand);
	if (!strand ||
	    (query->kind == QUERY_IS_ALIVE && !thread_is_alive(session->target, strand))) {
		session_reply(session, ERROR);
	} else if (query->kind == QUERY_THREAD_LOCAL) {
		answer_thread_local(session, strand);
	} else {
		if (query->kind == QUERY_SELECT && strand != session->selected) {
			session->selected_before = session->selected;
			session->selected = strand;
		}
		if (query->kind == QUERY_SELECT_RESUMED)
			session->resumed = query->thread == ANY_THREAD ? NULL : strand;
		session_reply(session, "OK");
	}
}

static void session_answer(struct session *session)
{
	const struct query *query = &session->query;

	switch (query->kind) {
	case QUERY_UNSUPPORTED:
		break;
	case QUERY_MALFORMED:
		session_reply(session, ERROR);
		break;
	case QUERY_CHANGE:
		session_reply(session, REFUSAL);
		break;
	case QUERY_CONSTANT:
		session_reply(session, query->constant);
		break;
	case QUERY_FEATURES:
		answer_features(session);
		break;
	case QUERY_NO_ACKS:
		session->skips_acks = true;
		session_reply(session, "OK");
		break;
	case QUERY_END:
	case QUERY_KILL:
		session->has_ended = true;
		session_reply(session, "OK");
		break;
	case QUERY_STOP_REASON:
		session_reply_stop(session, (struct stop){ STOP_STEP }, false);
		break;
	case QUERY_CURRENT_THREAD:
		session_reply(session, "QC");
		target_append_thread_id(session->reply, session->target, session->target->current,
					session->is_multiprocess);
		break;
	case QUERY_REGISTERS:
	case QUERY_REGISTER:
		answer_registers(session);
		break;
	case QUERY_MEMORY:
		if (session->monitor.has_helper && query->address >> 56 == CALLER_TAG)
			answer_caller(session);
		else
			answer_memory(session);
		break;
	case QUERY_OFFSETS:
		answer_offsets(session);
		break;
	case QUERY_DOCUMENT:
		answer_document(session);
		break;
	case QUERY_INSERT:
	case QUERY_REMOVE:
		session_reply(session,
			      points_set(&session->motion.points, query, session_space(session))
				      ? "OK"
				      : ERROR);
		break;
	case QUERY_RESUME:
		answer_resume(session);
		break;
	case QUERY_MONITOR:
		answer_monitor(session);
		break;
	case QUERY_ERRAND:
		answer_errand(session);
		break;
	default:
		answer_for_thread(session);
	}
}

static void session_take(struct session *session, enum packet_event event)
{
	if (event == PACKET_RESEND && session->skips_acks)
		return;
	if (event == PACKET_BAD_SUM && !session->skips_acks) {
		out_literal(session->out, "-");
		return;
	}
	if (event != PACKET_RESEND) {
		if (!session->skips_acks)
			out_literal(session->out, "+");
		session->query.kind = QUERY_MALFORMED;
		if (event == PACKET_WHOLE)
			query_parse(&session->query, session->reader.text, session->reader.size);
		g_string_truncate(session->reply, 0);
		session_answer(session);
	}
	/* gdb makes a system call for each byte. A simpler client gets plain text. */
	if (session->query.kind != QUERY_KILL)
		out_packet(session->out, session->reply->str, session->reply->len,
			   session->skips_acks && session->is_multiprocess);
}

void session_feed(struct session *session, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size && !session->has_ended; i++) {
		enum packet_event event = packet_reader_feed(&session->reader, bytes[i]);

		if (event)
			session_take(session, event);
	}
}
