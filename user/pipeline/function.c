// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/function.h"

#include <inttypes.h>

#include "symbols/clones.h"
#include "symbols/match.h"
#include "symbols/vdso.h"

#define KEY_WORDS 3
#define BINDER "_dl_runtime_resolve"

static const struct {
	const char *pattern;
	bool in_kernel;
	enum function_role role;
} roles[] = {
	{ "*@plt", false, ROLE_STUB },
	{ "*.plt_call.*", false, ROLE_STUB },
	{ "*.plt_branch.*", false, ROLE_STUB },
	{ "*.long_branch.*", false, ROLE_STUB },
	{ "__glink_PLTresolve", false, ROLE_STUB },
	{ BINDER, false, ROLE_STUB },
	{ "ld64.so*+0x*", false, ROLE_STUB }, /* it is one of these if ld.so is stripped */
	{ "sys_*", true, ROLE_SYSCALL },
	{ "__se_sys_*", true, ROLE_SYSCALL },
	{ "_switch", true, ROLE_SWITCH },
	{ "wake_up_new_task", true, ROLE_FORK },
	{ "begin_new_exec", true, ROLE_EXEC },
	{ "ftrace_ool_stub*", true, ROLE_PROBE },
	{ "ftrace_regs_call*", true, ROLE_PROBE },
	{ "arch_rethook_trampoline", true, ROLE_RETURN_PROBE },
	{ "__kretprobe_trampoline", true, ROLE_RETURN_PROBE },
	{ "handle_rt_signal64", true, ROLE_SIGNAL },
	{ "__schedule", true, ROLE_SCHEDULE },
	{ "preempt_schedule*", true, ROLE_PREEMPT },
	{ "*_cond_resched*", true, ROLE_PREEMPT },
	{ "*_exit_*prepare*", true, ROLE_PREEMPT },
	{ "*sched_yield", true, ROLE_PREEMPT },
	{ "try_to_wake_up", true, ROLE_WAKE },
	{ "*replay_soft_interrupts*", true, ROLE_REPLAY },
};

enum function_role function_role_of(const char *sym, bool in_kernel)
{
	for (size_t i = 0; sym && i < G_N_ELEMENTS(roles); i++)
		if (roles[i].in_kernel == in_kernel &&
		    g_pattern_match_simple(roles[i].pattern, sym))
			return roles[i].role;
	return ROLE_NONE;
}

void functions_init(struct functions *functions)
{
	g_mutex_init(&functions->lock);
	counts_init(&functions->numbers, KEY_WORDS, 0);
	functions->all = g_ptr_array_new_with_free_func(g_free);
}

void functions_release(struct functions *functions)
{
	g_ptr_array_unref(functions->all);
	counts_release(&functions->numbers);
	g_mutex_clear(&functions->lock);
}

static const struct function *functions_intern(struct functions *functions, struct function wanted,
					       bool in_kernel)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&functions->lock);
	uint64_t key[KEY_WORDS] = { (uintptr_t)wanted.sym ?: (uintptr_t)wanted.region,
				    (uintptr_t)wanted.dso, wanted.identity | wanted.address };
	size_t number = counts_find(&functions->numbers, key, KEY_WORDS);

	if (number == functions->all->len) {
		struct function *function = g_memdup2(&wanted, sizeof(wanted));

		function->region = wanted.region ?: function;
		function->number = number;
		function->role = function_role_of(wanted.sym, in_kernel);
		function->folds = function->role == ROLE_STUB && sym_if_true(wanted.sym) &&
				  !g_str_equal(wanted.sym, BINDER);
		g_ptr_array_add(functions->all, function);
	}
	return functions->all->pdata[number];
}

const struct function *functions_pseudo(struct functions *functions, const char *name)
{
	name = intern(name);
	return functions_intern(functions, (struct function){ name, name }, false);
}

const struct function *functions_region(struct functions *functions, const struct htmtap_site *site,
					const struct code_names *names)
{
	struct function region = { names->sym, names->name, names->dso, names->function,
				   names->aliases };

	if (!names->sym && names->label)
		return functions_pseudo(functions, names->label);
	if (!names->sym && !(site->ip.known & HTMTAP_HAS_EA))
		return functions_pseudo(functions, "[unknown]");
	if (!names->sym && !names->has_dso_ip)
		region.dso = NULL;
	if (sym_is_stand_in(names->sym))
		region.address = names->sym_start - names->dso_bias;
	return functions_intern(functions, region, site->mode != HTMTAP_MODE_USER);
}

const struct function *functions_nameless(struct functions *functions,
					  const struct function *region, uint64_t address)
{
	struct function function = { .dso = region->dso, .address = address, .region = region };

	return functions_intern(functions, function, false);
}

bool function_is(const struct function *function, const char *pattern)
{
	g_autofree char *address = function->sym ? NULL : function_words(function, false);
	struct code_names names = function_names(function);

	names.sym = names.sym ?: address;
	return function_matches(pattern, &names);
}

bool function_is_vdso(const struct function *function)
{
	return !g_strcmp0(function->dso, VDSO_PATH);
}

bool function_shares_source(const struct function *function, const struct function *other)
{
	struct code_names names = function_names(other);
	g_autofree char *origin = NULL;

	if (!function->sym || function->dso != other->dso)
		return false;
	origin = g_strndup(function->sym, clone_origin(function->sym));
	return function_matches(origin, &names);
}

bool function_continues(const struct function *function, const struct function *caller)
{
	return clone_continues(function->sym, caller->sym) &&
	       function_shares_source(function, caller);
}

char *function_words(const struct function *function, bool demangled)
{
	g_autofree char *file = function->dso ? g_path_get_basename(function->dso) : NULL;

	if (function->sym)
		return g_strdup(demangled ? function->name : function->sym);
	return g_strdup_printf("%s%s0x%" PRIx64, file ?: "", file ? "+" : "", function->address);
}
