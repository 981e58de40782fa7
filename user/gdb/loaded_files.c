// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/loaded_files.h"

#include "base/message.h"

static void loaded_file_free(void *data)
{
	struct loaded_file *file = data;

	g_clear_pointer(&file->image, image_free);
	g_ptr_array_unref(file->runs);
	g_slist_free(file->rivals);
	g_free(file);
}

static struct loaded_file *loaded_files_at(struct loaded_files *files,
					   const struct trace_index *index, const struct site *site)
{
	uint64_t bias = site->names->dso_bias;
	struct loaded_file *file;

	for (unsigned int i = 0; i < files->all->len; i++) {
		file = files->all->pdata[i];
		if (file->dso == site->names->dso && file->bias == bias)
			return file;
	}
	file = g_new(struct loaded_file, 1);
	*file = (struct loaded_file){ site->names->dso, trace_index_build_id(index, site), bias,
				      .runs = g_ptr_array_new() };
	g_ptr_array_add(files->all, file);
	return file;
}

static void loaded_file_open(struct loaded_file *file, uint32_t space,
			     const struct symbol_options *options)
{
	if (space == KERNEL_SPACE) {
		file->image = options->vmlinux ? image_open(options->vmlinux) : NULL;
	} else if (g_path_is_absolute(file->dso)) {
		file->image = image_find(file->dso, file->build_id, options->symfs);
		if (!file->image)
			note("%s: gdb gets no symbols for it; put the file with build id %s under --symfs",
			     file->dso, file->build_id ?: "unknown");
	}
}

static bool loaded_files_overlap(const struct loaded_file *one, const struct loaded_file *other)
{
	return one != other && one->image && other->image &&
	       one->bias + one->image->first < other->bias + other->image->end &&
	       other->bias + other->image->first < one->bias + one->image->end;
}

void loaded_files_init(struct loaded_files *files, const struct trace_index *index, uint32_t space,
		       const struct symbol_options *options)
{
	*files = (struct loaded_files){ g_ptr_array_new_with_free_func(loaded_file_free) };
	for (unsigned int i = 0; i < index->code.runs->len; i++) {
		struct indexed_run *indexed = index->code.runs->pdata[i];
		const struct site *site = indexed->run->sites[0];

		/* The kernel also runs untranslated, at other addresses. */
		if (indexed->space == space && site->names->dso && site->names->has_dso_ip &&
		    is_user_address(site->traced.ip.ea) == (space != KERNEL_SPACE))
			g_ptr_array_add(loaded_files_at(files, index, site)->runs, indexed);
	}
	for (unsigned int i = 0; i < files->all->len; i++)
		loaded_file_open(files->all->pdata[i], space, options);
	for (unsigned int i = 0; i < files->all->len; i++) {
		struct loaded_file *file = files->all->pdata[i];

		for (unsigned int j = 0; j < files->all->len; j++)
			if (loaded_files_overlap(file, files->all->pdata[j]))
				file->rivals = g_slist_prepend(file->rivals, files->all->pdata[j]);
		if (file->image && !files->program &&
		    (file->image->is_program || space == KERNEL_SPACE))
			files->program = file;
	}
}

void loaded_files_release(struct loaded_files *files)
{
	g_clear_pointer(&files->all, g_ptr_array_unref);
}

/* In chapters. Any that has run before @instant is nearer than one that has not. */
static uint64_t loaded_file_distance(const struct loaded_file *file, uint64_t instant)
{
	uint64_t now = instant_chapter(instant), least = UINT64_MAX;

	for (unsigned int i = 0; i < file->runs->len; i++) {
		const GArray *chapters =
			((const struct indexed_run *)file->runs->pdata[i])->chapters;
		uint32_t last = chapters_find(chapters, sweep_from(instant + 1, true));
		uint64_t first = g_array_index(chapters, uint32_t, 0);

		least = MIN(least, last == NO_CHAPTER ? first + UINT32_MAX : now - last);
	}
	return least;
}

bool loaded_file_is_there(const struct loaded_file *file, uint64_t instant)
{
	for (const GSList *rival = file->rivals; rival; rival = rival->next)
		if (loaded_file_distance(rival->data, instant) <=
		    loaded_file_distance(file, instant))
			return false;
	return file->image;
}

const struct loaded_file *loaded_files_find(const struct loaded_files *files, uint64_t instant,
					    uint64_t ea)
{
	for (unsigned int i = 0; i < files->all->len; i++) {
		const struct loaded_file *file = files->all->pdata[i];
		uint64_t address = ea - file->bias;

		if (file->image && address >= file->image->first && address < file->image->end &&
		    loaded_file_is_there(file, instant))
			return file;
	}
	return NULL;
}
