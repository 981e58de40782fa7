// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a whole file, or else the content of one chunk, which gets its checksum here. */
#include "fuzz.h"
#include "recording/chunk.h"
#include "recording/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static ZSTD_CCtx *packer;
	g_autofree uint8_t *chunk = g_malloc(CHUNK_BOUND(size));

	if (chunk_probe(data, size))
		return fuzz_read(&input_recording, data, size);
	packer = packer ?: chunk_packer_new();
	return fuzz_read(&input_recording, chunk, chunk_pack(packer, chunk, data, size));
}
