/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /dev/htmtap, and what its failures mean. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include <glib.h>
#include <stdint.h>

#include <htmtap/abi.h>
#include <htmtap/map.h>

#define DEVICE_PATH "/dev/htmtap"
#define PARTITION_PARAMETER "/sys/module/htmtap/parameters/partition_id"

struct device {
	int fd;
	struct htmtap_info info;
};

/* Why a request failed */
struct device_error {
	int number; /* errno */
	struct htmtap_failure failure;
};

/* Checks the ABI version too. Returns NULL, or cause and remedy, to be freed. */
char *device_try_open(struct device *device);
int device_open(struct device *device);
void device_close(struct device *device);

/* Says nothing. False, with @error set, if the request failed. */
bool device_try(struct device *device, unsigned long request, void *argument,
		struct device_error *error);
int device_request(struct device *device, unsigned long request, void *argument);

/* The reply to one of the queries in abi.h, or NULL with @error set. */
GByteArray *device_query(struct device *device, enum htmtap_operation operation,
			 struct htmtap_target target, uint64_t cursor, struct device_error *error);
/* The live map. Partition @lp wins where ranges overlap. */
int device_map(struct device *device, uint32_t lp, struct htmtap_map *map);

extern const char *const trace_type_names[HTMTAP_CORE + 1];
/* n0.p2.c0, interned */
const char *target_name(struct htmtap_target target);

/* The thing, the cause and the way out. Free it with g_free(). */
char *device_error_words(const struct device_error *error);
/* Returns -1 after the message; or STOP, if the error is only Ctrl-C. */
int device_error_report(const struct device_error *error);
/* Whether the hypervisor refused a parameter, as it does for a target that does not exist. */
bool device_error_is_bad_parameter(const struct device_error *error);
/* Whether it refused to configure a core, as it does for one that is in use or has SMT on. */
bool device_error_is_core_refused(const struct device_error *error);
/* Warns if this partition has SMT on. */
void device_warn_of_smt(void);

/* What loads the module on this distribution */
const char *device_modprobe_command(void);

#endif
