// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether this user, on this kernel, can use the module and load the BPF programs. */
#include <linux/capability.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/proc.h"
#include "cmd/doctor/doctor.h"
#include "device/ring.h"

static bool check_privileges(struct findings *findings)
{
	g_autofree char *set = proc_match("/proc/self/status", "^CapEff:\\s*(\\w+)");
	bool admin = set && (g_ascii_strtoull(set, NULL, 16) & 1ULL << CAP_SYS_ADMIN);

	if (admin)
		finding(findings, VERDICT_OK, "privileges", "CAP_SYS_ADMIN");
	else
		finding(findings, VERDICT_FAIL, "privileges",
			"user %u lacks CAP_SYS_ADMIN; run htmtap as root, with sudo for example",
			geteuid());
	return admin;
}

static bool check_lockdown(struct findings *findings, const char *mode)
{
	bool secret = !g_strcmp0(mode, "confidentiality");

	if (secret)
		finding(findings, VERDICT_FAIL, "lockdown",
			"confidentiality, which forbids all tracing; restart the partition without lockdown=confidentiality");
	else if (mode)
		finding(findings, VERDICT_OK, "lockdown", "%s", mode);
	else
		finding(findings, VERDICT_SKIP, "lockdown",
			"the kernel has none, or securityfs is not mounted");
	return !secret;
}

static void check_signing(struct findings *findings, const char *lockdown, bool loaded)
{
	g_autofree char *enforced = proc_text("/sys/module/module/parameters/sig_enforce");

	if (g_strcmp0(enforced, "Y") != 0 && (!lockdown || !strcmp(lockdown, "none")))
		finding(findings, VERDICT_OK, "signing", "modules need no signature");
	else if (loaded)
		finding(findings, VERDICT_OK, "signing", "enforced, and the module is loaded");
	else
		finding(findings, VERDICT_WARN, "signing",
			"the kernel loads only signed modules; sign htmtap.ko with a key that it trusts, or turn off secure boot in the partition's profile");
}

static void module_is_missing(struct findings *findings)
{
	g_autofree char *index = NULL, *file = NULL;
	struct utsname system;

	uname(&system);
	index = g_strdup_printf("/lib/modules/%s/modules.dep", system.release);
	file = proc_match(index, "^((?:\\S*/)?htmtap\\.ko\\S*):");
	if (file)
		finding(findings, VERDICT_FAIL, "module", "not loaded; run '%s'",
			device_modprobe_command());
	else
		finding(findings, VERDICT_FAIL, "module",
			"not loaded, and not installed for Linux %s; install the DKMS package and run '%s', or run 'make' and 'insmod build/kmod/htmtap.ko'",
			system.release, device_modprobe_command());
}

static void check_module(struct doctor *doctor, const char *version, bool permitted)
{
	struct findings *findings = &doctor->findings;
	g_autofree char *words = NULL;

	if (!version) {
		module_is_missing(findings);
	} else if (access(DEVICE_PATH, F_OK)) {
		finding(findings, VERDICT_FAIL, "module",
			"loaded, but there is no " DEVICE_PATH
			"; run htmtap outside the container, or pass the device in");
	} else if (!permitted) {
		finding(findings, VERDICT_SKIP, "module", "%s is loaded, but may not be asked",
			version);
	} else {
		words = device_try_open(&doctor->device);
		if (words)
			finding(findings, VERDICT_FAIL, "module", "%s", words);
		else
			finding(findings, VERDICT_OK, "module", "%s, ABI %u like this reader (%s)",
				version, doctor->device.info.abi_version, HTMTAP_VERSION);
	}
}

/* The JIT is needed because BPF's interpreter cannot run the callbacks of bpf_loop(). */
static bool check_jit(struct findings *findings)
{
	g_autofree char *state = proc_text("/proc/sys/net/core/bpf_jit_enable");
	bool off = !g_strcmp0(state, "0");

	if (off)
		finding(findings, VERDICT_FAIL, "BPF JIT",
			"off, and the programs do not load without it; run 'sysctl -w net.core.bpf_jit_enable=1'");
	else if (state)
		finding(findings, VERDICT_OK, "BPF JIT", "on");
	else
		finding(findings, VERDICT_SKIP, "BPF JIT", "there is no net.core.bpf_jit_enable");
	return !off;
}

/* No capture has the number 0, so these programs answer nothing. */
static void check_bpf(struct doctor *doctor, bool has_jit)
{
	g_autofree char *words = NULL;
	struct ring *ring;

	if (doctor->device.fd < 0 || !has_jit) {
		finding(&doctor->findings, VERDICT_SKIP, "BPF", "needs the %s",
			has_jit ? "module" : "JIT");
		return;
	}
	words = ring_open(&ring, -1, &(struct htmtap_settings){}, NULL, NULL);
	ring_close(ring);
	doctor->has_bpf = !words;
	finding(&doctor->findings, words ? VERDICT_FAIL : VERDICT_OK, "BPF", "%s",
		words ?: "the programs load and attach");
}

void check_kernel(struct doctor *doctor)
{
	g_autofree char *lockdown = proc_match("/sys/kernel/security/lockdown", "\\[(\\w+)\\]");
	g_autofree char *version = proc_text("/sys/module/htmtap/version");
	bool permitted = check_privileges(&doctor->findings);

	permitted &= check_lockdown(&doctor->findings, lockdown);
	check_signing(&doctor->findings, lockdown, version);
	check_module(doctor, version, permitted);
	check_bpf(doctor, check_jit(&doctor->findings));
}
