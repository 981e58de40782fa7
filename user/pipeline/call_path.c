// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/call_path.h"

#define KEY_WORDS 4

void call_paths_init(struct call_paths *paths)
{
	*paths = (struct call_paths){ .all = g_ptr_array_new_with_free_func(g_free),
				      .pending = g_ptr_array_new() };
	counts_init(&paths->numbers, KEY_WORDS, 0);
}

void call_paths_release(struct call_paths *paths)
{
	counts_release(&paths->numbers);
	g_ptr_array_unref(paths->all);
	g_ptr_array_unref(paths->pending);
}

void call_paths_forget_frames(struct call_paths *paths)
{
	memset(paths->cache, 0, sizeof(paths->cache));
}

/* Nameless code at the bottom of a stack goes by where it was first seen, which may be anywhere. */
static bool call_paths_share_function(const struct call_path *one, const struct call_path *other)
{
	return one->caller && other->caller ? one->function == other->function
					    : one->function->region == other->function->region;
}

bool call_paths_agree(const struct call_path *one, const struct call_path *other)
{
	for (; one && other && one != other; one = one->caller, other = other->caller)
		if (!call_paths_share_function(one, other) ||
		    (one->caller && other->caller && one->from_ip != other->from_ip))
			return false;
	return true;
}

const struct call_path *call_paths_intern(struct call_paths *paths, struct call_path path)
{
	uint64_t key[KEY_WORDS] = { (uintptr_t)path.caller, (uintptr_t)path.function, path.from_ip,
				    path.kind };

	path.number = counts_find(&paths->numbers, key, KEY_WORDS);
	if (path.number == paths->all->len)
		g_ptr_array_add(paths->all, g_memdup2(&path, sizeof(path)));
	return paths->all->pdata[path.number];
}

static const struct call_path *call_paths_extend(struct call_paths *paths,
						 const struct call_path *caller,
						 const struct frame *frame)
{
	struct flow from = caller ? frame->from : (struct flow){};
	const struct call_path *path = call_paths_intern(
		paths, (struct call_path){ caller, frame->function, from.ip, from.srcline,
					   from.srcfile, frame->kind });

	paths->cache[frame->serial % CALL_PATHS_CACHED] =
		(struct cached_path){ frame->serial, frame->caller, path };
	return path;
}

const struct call_path *call_paths_add(struct call_paths *paths, const struct frame *frame)
{
	const struct call_path *path = NULL;

	for (; frame && !(path = call_paths_cached(paths, frame)); frame = frame->caller)
		g_ptr_array_add(paths->pending, (void *)frame);
	for (unsigned int i = paths->pending->len; i--;)
		path = call_paths_extend(paths, path, paths->pending->pdata[i]);
	g_ptr_array_set_size(paths->pending, 0);
	return path;
}
