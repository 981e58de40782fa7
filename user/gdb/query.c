// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/query.h"

/* Each take_*() moves *@at past what it has read, and returns false if that is not there. */
static bool take_text(const char **at, const char *text)
{
	if (!g_str_has_prefix(*at, text))
		return false;
	*at += strlen(text);
	return true;
}

static bool take_number(const char **at, uint64_t *number)
{
	const char *start = *at;

	for (*number = 0; g_ascii_isxdigit(**at); ++*at) {
		if (*number >> 60)
			return false;
		*number = *number << 4 | g_ascii_xdigit_value(**at);
	}
	return *at > start;
}

static bool take_id(const char **at, uint32_t *id)
{
	uint64_t number = ANY_THREAD;

	if (!take_text(at, "-1") && !take_number(at, &number))
		return false;
	*id = number;
	return number <= INT32_MAX;
}

/* There is one process, so its id says nothing. */
static bool take_thread(const char **at, struct query *query)
{
	uint32_t process;

	query->thread = ANY_THREAD;
	if (!take_text(at, "p"))
		return take_id(at, &query->thread);
	return take_id(at, &process) && (!take_text(at, ".") || take_id(at, &query->thread));
}

static bool take_address(const char **at, struct query *query)
{
	return take_number(at, &query->address);
}

static bool take_pair(const char **at, struct query *query)
{
	return take_address(at, query) && take_text(at, ",") && take_number(at, &query->size);
}

static bool take_range(const char **at, struct query *query)
{
	return take_pair(at, query) && query->size - 1 <= ~query->address;
}

static bool take_memory(const char **at, struct query *query)
{
	return take_pair(at, query) && (!query->size || query->size - 1 <= ~query->address);
}

static bool take_thread_and_pair(const char **at, struct query *query)
{
	return take_thread(at, query) && take_text(at, ",") && take_pair(at, query);
}

static bool take_rest(const char **at, struct query *query)
{
	*at += strlen(*at);
	return true;
}

static bool take_features(const char **at, struct query *query)
{
	query->is_multiprocess = strstr(*at, "multiprocess+");
	query->takes_swbreak = strstr(*at, "swbreak+");
	return take_rest(at, query);
}

static bool take_point(const char **at, struct query *query)
{
	uint64_t kind;

	if (!take_number(at, &kind) || !take_text(at, ","))
		return false;
	if (kind >= POINT_KINDS)
		query->kind = QUERY_UNSUPPORTED;
	query->point = kind % POINT_KINDS;
	return take_range(at, query);
}

static bool take_document(const char **at, struct query *query)
{
	static const char *const names[] = { "features:read:target.xml",
					     "threads:read:", "libraries-svr4:read:",
					     "exec-file:read:", "auxv:read:" };

	for (query->document = 0; query->document < G_N_ELEMENTS(names); query->document++) {
		if (!take_text(at, names[query->document]))
			continue;
		*at += strcspn(*at, ":");
		return take_text(at, ":") && take_pair(at, query) && query->size;
	}
	if (!g_str_has_prefix(*at, "features:read:"))
		query->kind = QUERY_UNSUPPORTED;
	return query->kind == QUERY_UNSUPPORTED && take_rest(at, query);
}

static bool take_command(const char **at, struct query *query)
{
	char *to = query->text;

	for (; g_ascii_isxdigit(**at) && g_ascii_isxdigit((*at)[1]); *at += 2)
		*to++ = (char)(g_ascii_xdigit_value(**at) << 4 | g_ascii_xdigit_value((*at)[1]));
	*to = '\0';
	return query->text + strlen(query->text) == to;
}

/* The trace has what it has, so a signal is left out. */
static bool take_verb(const char **at, struct query *query)
{
	uint64_t signal;

	query->steps = **at == 's' || **at == 'S';
	if (take_text(at, "c") || take_text(at, "s"))
		return true;
	return (take_text(at, "C") || take_text(at, "S")) && take_number(at, &signal);
}

static bool take_resume(const char **at, struct query *query)
{
	query->backward = take_text(at, "b");
	if (!take_verb(at, query))
		return false;
	if (!**at || query->backward)
		return true;
	query->kind = QUERY_CHANGE;
	take_text(at, ";");
	return take_address(at, query);
}

static bool take_action(const char **at, struct query *action)
{
	action->address = action->size = 0;
	action->thread = ANY_THREAD;
	if (take_text(at, "r")) {
		if (!take_pair(at, action) || action->size < action->address)
			return false;
		action->size -= action->address;
		action->steps = true;
	} else if (!take_verb(at, action)) {
		return false;
	}
	return !take_text(at, ":") || take_thread(at, action);
}

/* One thread steps at most. Unless it is the only one that is named, all go on. */
static bool take_actions(const char **at, struct query *query)
{
	g_autofree struct query *other = g_new0(struct query, 1);

	if (!take_action(at, query))
		return false;
	query->names_threads = true;
	query->is_locked = query->thread != ANY_THREAD && !**at;
	while (take_text(at, ";")) {
		if (!take_action(at, other))
			return false;
		if (!other->steps || query->steps)
			continue;
		query->steps = true;
		query->thread = other->thread;
		query->address = other->address;
		query->size = other->size;
	}
	return true;
}

/* The first that matches counts. A name that ends in a letter of a word must end there. */
static const struct form {
	const char *name;
	enum query_kind kind;
	bool (*take)(const char **at, struct query *query);
	const char *constant;
} forms[] = {
	{ "?", QUERY_STOP_REASON },
	{ "g", QUERY_REGISTERS },
	{ "p", QUERY_REGISTER, take_address },
	{ "m", QUERY_MEMORY, take_memory },
	{ "G", QUERY_CHANGE, take_rest },
	{ "P", QUERY_CHANGE, take_rest },
	{ "M", QUERY_CHANGE, take_rest },
	{ "X", QUERY_CHANGE },
	{ "Hg", QUERY_SELECT, take_thread },
	{ "Hc", QUERY_SELECT_RESUMED, take_thread },
	{ "T", QUERY_IS_ALIVE, take_thread },
	{ "Z", QUERY_INSERT, take_point },
	{ "z", QUERY_REMOVE, take_point },
	{ "D", QUERY_END, take_rest },
	{ "k", QUERY_KILL },
	{ "vKill", QUERY_END, take_rest },
	{ "vCont?", QUERY_CONSTANT, NULL, "vCont;c;C;s;S;r" },
	{ "vCont;", QUERY_RESUME, take_actions },
	{ "QStartNoAckMode", QUERY_NO_ACKS },
	{ "qSupported", QUERY_FEATURES, take_features },
	{ "qAttached", QUERY_CONSTANT, take_rest, "1" },
	{ "qSymbol", QUERY_CONSTANT, take_rest, "OK" },
	{ "qC", QUERY_CURRENT_THREAD },
	{ "qOffsets", QUERY_OFFSETS },
	{ "qGetTLSAddr:", QUERY_THREAD_LOCAL, take_thread_and_pair },
	{ "qXfer:", QUERY_DOCUMENT, take_document },
	{ "qRcmd,", QUERY_MONITOR, take_command },
	{ "qhtmtap.Errand", QUERY_ERRAND },
};

static const struct form *take_form(const char **at)
{
	static const struct form resume = { "", QUERY_RESUME, take_resume };

	if (**at && strchr("bcCsS", **at))
		return &resume;
	for (const struct form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
		size_t length = strlen(form->name);
		bool is_word =
			strchr("qQv", *form->name) && g_ascii_isalpha(form->name[length - 1]);

		if (g_str_has_prefix(*at, form->name) &&
		    !(is_word && g_ascii_isalpha((*at)[length]))) {
			*at += length;
			return form;
		}
	}
	return NULL;
}

void query_parse(struct query *query, const char *text, size_t size)
{
	const char *at = text;
	const struct form *form = take_form(&at);

	memset(query, 0, offsetof(struct query, text) + 1);
	if (!form)
		return;
	query->kind = form->kind;
	query->constant = form->constant;
	/* Only this one has binary data. */
	if (*form->name == 'X')
		return;
	if ((form->take && !form->take(&at, query)) || at != text + size)
		query->kind = QUERY_MALFORMED;
}
