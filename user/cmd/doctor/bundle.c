// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/doctor/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

#include <htmtap/hcall.h>

#include "base/dump_file.h"
#include "base/interrupt.h"
#include "base/message.h"

#define FOLDER "htmtap-bundle/"

struct bundle {
	const char *path;
	int fd;
	struct archive *archive;
	bool failed;
	GPtrArray *contents; /* a line for each kind of file */
	GString *refusals;
};

struct bundle *bundle_create(const char *path)
{
	int fd = dump_file_create(path);
	struct bundle *bundle;

	if (fd < 0) {
		complain("%s: cannot create it: %s; give --bundle another name", path,
			 strerror(errno));
		return NULL;
	}
	bundle = g_new(struct bundle, 1);
	*bundle = (struct bundle){ path,
				   fd,
				   archive_write_new(),
				   false,
				   g_ptr_array_new_with_free_func(g_free),
				   g_string_new(NULL) };
	bundle->failed =
		archive_write_set_format_filter_by_ext_def(bundle->archive, path, ".tar") ||
		archive_write_open_fd(bundle->archive, fd);
	return bundle;
}

static void bundle_write(struct bundle *bundle, const char *name, const void *data, size_t size)
{
	g_autofree char *path = g_strconcat(FOLDER, name, NULL);
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, path);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	bundle->failed = bundle->failed || archive_write_header(bundle->archive, entry) ||
			 (size && archive_write_data(bundle->archive, data, size) < 0);
	archive_entry_free(entry);
}

static void bundle_describe(struct bundle *bundle, const char *name, const char *what)
{
	g_ptr_array_add(bundle->contents, g_strdup_printf("  %-28s %s", name, what));
}

static void bundle_add(struct bundle *bundle, const char *name, const void *data, size_t size,
		       const char *what)
{
	bundle_write(bundle, name, data, size);
	bundle_describe(bundle, name, what);
}

static void bundle_copy(struct bundle *bundle, const char *path, const char *what)
{
	g_autofree char *text = NULL;
	gsize size;

	if (g_file_get_contents(path, &text, &size, NULL))
		bundle_add(bundle, strrchr(path, '/') + 1, text, size, what);
}

static char *reply_name(const char *call, struct htmtap_target target)
{
	return g_strdup_printf("%s.%s.%s", call, trace_type_names[target.type],
			       target_name(target));
}

static void bundle_refusal(struct bundle *bundle, const char *call,
			   const struct device_error *error)
{
	if (error->failure.cause) {
		g_autofree char *name = reply_name(call, error->failure.target);

		g_string_append_printf(bundle->refusals, "%s: code %lld\n", name,
				       error->failure.value);
	} else if (error->number) {
		g_string_append_printf(bundle->refusals, "%s: %s\n", call, strerror(error->number));
	}
}

static void bundle_ask(struct bundle *bundle, struct device *device, const char *call,
		       enum htmtap_operation operation, struct htmtap_target target)
{
	g_autofree char *name = reply_name(call, target);
	g_autoptr(GBytes) bytes = NULL;
	struct device_error error;
	GByteArray *reply = device_query(device, operation, target, 0, &error);

	if (!reply) {
		bundle_refusal(bundle, call, &error);
		return;
	}
	bytes = reply_trim(reply);
	bundle_add(bundle, name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
		   "the hypervisor's reply");
}

static void bundle_replies(struct bundle *bundle, struct device *device,
			   const struct survey *survey, enum htmtap_trace_type type)
{
	unsigned int count = survey->sightings ? survey->sightings->len : 0;
	struct htmtap_target first =
		count ? survey_at(survey, 0)->target : (struct htmtap_target){ .type = type };

	bundle_ask(bundle, device, "capabilities", HTMTAP_HTM_CAPABILITIES, first);
	bundle_ask(bundle, device, "details", HTMTAP_HTM_DETAILS, first);
	bundle_ask(bundle, device, "processors", HTMTAP_HTM_PROCESSORS, first);
	if (!count || survey_is_blind(survey)) {
		bundle_ask(bundle, device, "status", HTMTAP_HTM_STATUS, first);
		return;
	}
	for (unsigned int i = 0; i < count; i++) {
		const struct sighting *sighting = survey_at(survey, i);
		g_autofree char *name = reply_name("status", sighting->target);

		bundle_write(bundle, name, g_bytes_get_data(sighting->reply, NULL),
			     g_bytes_get_size(sighting->reply));
	}
	bundle_describe(bundle, type == HTMTAP_NEST ? "status.nest.*" : "status.core.*",
			"its reply for each target");
	bundle_refusal(bundle, "status", &survey->absence);
	bundle_refusal(bundle, "status", &survey->refusal);
}

/* Adds the dump and its map, under the names that perf gives such files. */
static void bundle_dump(struct bundle *bundle, const struct dump *dump)
{
	const char *target = target_name(dump->target);
	const char *type = dump->target.type == HTMTAP_NEST ? ".t1" : "";
	g_autofree char *bytes = g_strconcat("htm.bin.", target, type, NULL);
	g_autofree char *map = g_strconcat("translation.", target, type, NULL);

	bundle_add(bundle, bytes, dump->bytes->data, dump->bytes->len, "a short dump");
	bundle_add(bundle, map, dump->map->data, dump->map->len, "the memory map at that time");
}

static bool has_dump(const struct doctor *doctor)
{
	return doctor->dump.bytes && doctor->dump.bytes->len;
}

static void bundle_fill(struct bundle *bundle, struct doctor *doctor)
{
	const GString *report = doctor->findings.text;

	bundle_add(bundle, "doctor.txt", report->str, report->len, "the report above");
	if (doctor->device.fd < 0)
		return;
	bundle_copy(bundle, "/proc/cpuinfo", "the CPUs, and the machine's model");
	bundle_copy(bundle, "/proc/iomem", "this partition's memory and devices");
	if (doctor->map)
		bundle_add(bundle, "map", doctor->map->data, doctor->map->len,
			   "where the memory of every partition lies");
	bundle_replies(bundle, &doctor->device, &doctor->cores, HTMTAP_CORE);
	bundle_replies(bundle, &doctor->device, &doctor->nests, HTMTAP_NEST);
	bundle_add(bundle, "refusals.txt", bundle->refusals->str, bundle->refusals->len,
		   "the codes of calls that failed");
	if (has_dump(doctor))
		bundle_dump(bundle, &doctor->dump);
}

static void bundle_tell(const struct bundle *bundle, struct doctor *doctor)
{
	struct findings *findings = &doctor->findings;

	findings_say(findings, "%s", "");
	findings_say(findings, "%s, which only you can read, holds:", bundle->path);
	for (unsigned int i = 0; i < bundle->contents->len; i++)
		findings_say(findings, "%s", (char *)bundle->contents->pdata[i]);
	if (!has_dump(doctor)) {
		findings_say(findings, "It holds no trace.");
		return;
	}
	findings_say(findings, "The dump reveals what ran on %s, in any partition: %s.",
		     target_name(doctor->dump.target),
		     doctor->dump.target.type == HTMTAP_NEST
			     ? "its traffic on the bus"
			     : "its instructions, and the addresses that they used");
	findings_say(findings, "Pass it on only if the machine's owner agrees.");
}

int bundle_finish(struct bundle *bundle, struct doctor *doctor)
{
	int error = 0;

	if (!interrupted())
		bundle_fill(bundle, doctor);
	if (bundle->failed || archive_write_close(bundle->archive))
		error = archive_errno(bundle->archive) > 0 ? archive_errno(bundle->archive) : EIO;
	archive_write_free(bundle->archive);
	if (close(bundle->fd))
		error = error ?: errno;
	if (interrupted())
		error = EINTR;

	if (error) {
		unlink(bundle->path);
		complain("%s: not written: %s", bundle->path, strerror(error));
	} else {
		bundle_tell(bundle, doctor);
	}
	g_ptr_array_unref(bundle->contents);
	g_string_free(bundle->refusals, TRUE);
	g_free(bundle);
	return error ? -1 : 0;
}
