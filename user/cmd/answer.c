// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/answer.h"

#include <stdlib.h>

#include "analysis/table.h"

void parse_keys(struct field_list *keys, const char *text)
{
	struct field_list more = {};

	if (field_list_parse(&more, text))
		exit(EXIT_USAGE);
	if (!more.count)
		usage_error("--sort: '%s' names no key", text);
	for (unsigned int i = 0; i < more.count; i++)
		field_list_add(keys, more.fields[i]);
	if (!table_holds_keys(keys))
		usage_error("--sort: these keys make more than %d columns; give fewer",
			    MAX_COLUMNS);
}

struct outfile *request_open(struct request *request, const char *path)
{
	const struct symbol_options *symbols = &request->pipeline.symbols;
	const char *inputs[] = { request->input, request->map, symbols->vmlinux,
				 symbols->kallsyms };

	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
		if (outfile_spare(path, inputs[i]))
			return NULL;
	request->live.stdout_is_free = strcmp(path, "-") != 0;
	return outfile_open(path);
}

int request_write(struct request *request, struct sink *sink, struct outfile *file)
{
	int status = request_run(request, sink);

	if (request->interrupted && file->path) {
		outfile_abandon(file);
		return status;
	}
	if (status == EXIT_FAILED || status == EXIT_USAGE) {
		outfile_discard(file);
		return status;
	}
	return outfile_commit(file) < 0 ? EXIT_FAILED : status;
}
