// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_read(&input_arm_spe, data, size);
}
