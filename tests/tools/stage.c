// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `tail --json` on a stream that the arguments spell, so that pages can be tested with no module:
 *
 *	stage SYMFS VMLINUX STEP...		an empty string stands for none
 *
 *	live LP, recorded LP KERNEL-BUILD-ID	the origin
 *	module LOGICAL OWNER NAME OFFSET DEVICE INODE	a page, as the module tells it
 *	stored LOGICAL PATH BUILD-ID OFFSET	a file's page, as a recording has it
 *	trace FILE MAP
 */
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "cmd/cmd.h"
#include "formats/input.h"
#include "render/print.h"

#define PAGE_BYTES 65536

static char **arguments;

static const char *text(void)
{
	const char *word = *arguments++;

	return *word ? intern(word) : NULL;
}

static uint64_t number(void)
{
	return strtoull(*arguments++, NULL, 0);
}

static struct page module_page(struct stream *stream)
{
	struct htmtap_page page = { .size = PAGE_BYTES, .node = 1 };
	dev_t device;

	page.logical = number();
	page.owner = number();
	g_strlcpy(page.name, *arguments++, sizeof(page.name));
	page.file_offset = number();
	device = number();
	page.dev_major = major(device);
	page.dev_minor = minor(device);
	page.inode = number();
	return symbols_page(stream->symbols, &page);
}

static struct page stored_page(void)
{
	struct page page = { .size = PAGE_BYTES, .node = -1 };

	page.logical = number();
	page.path = text();
	page.build_id = text();
	page.file_offset = number();
	return page;
}

static int step(struct stream *stream, const char *verb)
{
	struct event event = { EVENT_PAGE };

	if (g_str_equal(verb, "trace")) {
		const char *path = text();

		return input_run(path, text(), NULL, stream);
	}
	if (g_str_equal(verb, "module")) {
		event.page = module_page(stream);
	} else if (g_str_equal(verb, "stored")) {
		event.page = stored_page();
	} else {
		event.kind = EVENT_ORIGIN;
		event.origin = (struct origin){ .lp = number(), .selected_lp = HTMTAP_NO_LP };
		event.origin.live = g_str_equal(verb, "live");
		event.origin.kernel_build_id = event.origin.live ? NULL : text();
	}
	return stream_event(stream, &event);
}

int main(int argc, char **argv)
{
	struct pipeline_options options = {
		.selection.filter.lp = HTMTAP_NO_LP,
		.symbols = { .lp = HTMTAP_NO_LP, .selected_lp = HTMTAP_NO_LP },
	};
	struct field_list fields = field_list_all();
	struct stream *stream;
	struct outcome outcome;
	struct printer printer;
	int status = 0;

	arguments = argv + 1;
	options.symbols.symfs = text();
	options.symbols.vmlinux = text();
	printer_init(&printer, PRINT_JSON, &fields);
	console_init();
	outcome_init(&outcome, &printer.sink, &options.selection, false);
	options.monitor = &outcome.monitor;
	stream = pipeline_new(&options, &printer.sink);
	while (stream && *arguments && !status)
		status = step(stream, text());
	status = stream ? outcome_finish(&outcome, stream, status) : EXIT_FAILED;
	printer_destroy(&printer);
	return status;
}
