// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/trigger_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/message.h"

/* So much is read of a function whose size is unknown. */
#define UNSIZED_BYTES 4096

static int probe_fail(const struct trigger_probe *probe, const char *cause, const char *way_out)
{
	return fail("%s: cannot probe %s in %s: %s%s", probe->option, probe->entry.sym,
		    probe->entry.dso, cause, way_out);
}

static int probe_read_sites(struct trigger_probe *probe)
{
	const struct function_entry *entry = &probe->entry;
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new(entry->route, false, &error);
	g_autofree uint32_t *words = NULL;
	size_t start, size;

	if (!file)
		return probe_fail(probe, error->message, "");
	start = MIN(entry->global, g_mapped_file_get_length(file));
	size = MIN(entry->size ?: UNSIZED_BYTES, g_mapped_file_get_length(file) - start);
	words = g_memdup2(g_mapped_file_get_contents(file) + start, size);
	probe->sites = probe_sites_find(&(struct function_body){
		words, size / 4, (entry->local - entry->global) / 4, size == entry->size });
	return 0;
}

int trigger_probe_plan(struct trigger_probe *probe, bool timed)
{
	const struct probe_sites *sites = &probe->sites;
	const char *refusal;

	if (!probe->entry.route)
		return 0;
	if (probe_read_sites(probe))
		return -1;
	refusal = sites->refusal;
	if (!refusal && sites->after_loop && (timed || probe->roles != HTMTAP_PROBE_CALL))
		refusal =
			"it begins with a loop, so a probe would trap in every round or come too late";
	if (refusal)
		return probe_fail(probe, refusal,
				  "; name its caller, or trace the whole run with --freeze");
	if (probe->roles & HTMTAP_PROBE_CALL && sites->own_returns && !sites->return_count)
		note("%s: %s never returns, so its window stays open until its next call or the capture's end",
		     probe->option, probe->entry.sym);
	return 0;
}

static const char *probe_failure(const struct trigger_probe *probe, int number)
{
	if (number == EOPNOTSUPP)
		return probe->entry.route ? "this kernel has no uprobes (CONFIG_UPROBES)"
					  : "this kernel has no kretprobes (CONFIG_KRETPROBES)";
	if (number == EILSEQ)
		return "the kernel would have to emulate its first instruction, which is not known to be safe; name its caller";
	if (number == EINVAL)
		return "the kernel allows no probe there; name its caller";
	return g_strerror(number);
}

static int probe_request(const struct trigger_probe *probe, struct device *device,
			 struct htmtap_probe request)
{
	struct device_error error;

	if (device_try(device, HTMTAP_IOC_PROBE, &request, &error))
		return 0;
	return probe_fail(probe, probe_failure(probe, error.number), "");
}

/* Returns come first, so that no call begins whose return has no probe. */
static int probe_place_sites(const struct trigger_probe *probe, struct device *device, int fd)
{
	const struct probe_sites *sites = &probe->sites;
	uint32_t kind = sites->is_go ? HTMTAP_PROBE_GO : 0;
	uint32_t roles = probe->roles | (sites->own_returns ? HTMTAP_PROBE_OWN_RETURNS : 0);
	uint64_t start = probe->entry.global;
	int status = 0;

	for (unsigned int i = 0; !status && roles & HTMTAP_PROBE_CALL && i < sites->return_count;
	     i++) {
		uint64_t site = start + 4ULL * sites->returns[i];

		status = probe_request(
			probe, device,
			(struct htmtap_probe){ kind | HTMTAP_PROBE_RETURN, fd, site, site });
	}
	for (unsigned int i = 0; !status && i < sites->entry_count; i++) {
		uint64_t site = start + 4ULL * sites->entries[i];
		uint32_t flags = kind | roles | (sites->entry_returns[i] ? HTMTAP_PROBE_RETURN : 0);

		status = probe_request(
			probe, device,
			(struct htmtap_probe){ flags, fd, sites->late ? site : start, site });
	}
	return status;
}

int trigger_probe_place(const struct trigger_probe *probe, struct device *device)
{
	struct htmtap_probe request = { probe->roles, -1 };
	int fd, status;

	if (!probe->entry.route) {
		g_strlcpy(request.name, probe->entry.sym, sizeof(request.name));
		return probe_request(probe, device, request);
	}
	fd = open(probe->entry.route, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return probe_fail(probe, g_strerror(errno), "");
	status = probe_place_sites(probe, device, fd);
	close(fd);
	return status;
}
