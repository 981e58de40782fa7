// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A filter for qemu-ppc64le: runs one instruction on each state that it reads, and writes the state
 * after it. Link it statically. The instruction must leave r1, r2, r13 and r31 alone.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define MEMORY ((void *)0x11000000)
#define CODE ((uint32_t *)0x11010000)
#define NOP 0x60000000
#define BRANCH 0x48000000

static struct {
	uint64_t gpr[32];
	uint64_t vsr[64][2]; /* doubleword 0 first */
	uint64_t cr, lr, ctr, xer, fpscr, vscr;
	uint64_t insn; /* 0 afterwards if it raised a signal */
	uint8_t memory[256];
} state;
static sigjmp_buf failed;

void run(void *registers);
/* It reaches CODE through TAR, and ends in finish(), whose jump restores the registers of C. */
__asm__(".macro gprs op\n"
	".irp n,0,3,4,5,6,7,8,9,10,11,12,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
	"\\op \\n,8*\\n(31)\n .endr\n .endm\n"
	".macro vsrs op\n .set n,0\n .rept 64\n li 3,256+16*n\n \\op n,31,3\n .set n,n+1\n .endr\n"
	".endm\n"
	".text\n"
	"run: mr 31,3\n"
	"addi 3,31,1320\n lxvrdx 32,0,3\n mtvscr 0\n lfd 0,1312(31)\n mtfsf 255,0,1,0\n"
	"vsrs lxvd2x\n"
	"ld 3,1280(31)\n mtcr 3\n ld 3,1288(31)\n mtlr 3\n"
	"ld 3,1296(31)\n mtctr 3\n ld 3,1304(31)\n mtxer 3\n"
	"lis 3,0x1101\n mtspr 815,3\n"
	"gprs ld\n"
	"bctar 20,0\n"
	"back: gprs std\n"
	"mfcr 3\n std 3,1280(31)\n mflr 3\n std 3,1288(31)\n"
	"mfctr 3\n std 3,1296(31)\n mfxer 3\n std 3,1304(31)\n"
	"vsrs stxvd2x\n"
	"mffs 0\n stfd 0,1312(31)\n mfvscr 0\n addi 3,31,1320\n stxvrdx 32,0,3\n"
	"li 3,0\n b finish\n");

extern const uint32_t back[];
void finish(int number);

void finish(int number)
{
	if (number)
		state.insn = 0;
	siglongjmp(failed, 1);
}

int main(void)
{
	static const int signals[] = { SIGILL, SIGSEGV, SIGBUS, SIGTRAP, SIGFPE };

	if (mmap(MEMORY, 2 << 16, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return 1;
	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		signal(signals[i], finish);
	while (fread(&state, sizeof(state), 1, stdin)) {
		/* The instruction is at CODE + 4, or with a prefix at CODE. */
		uint32_t code[] = { state.insn >> 32 ?: NOP, state.insn,
				    BRANCH |
					    (((uintptr_t)back - (uintptr_t)&CODE[2]) & 0x3fffffc) };

		memcpy(CODE, code, sizeof(code));
		memcpy(MEMORY, state.memory, sizeof(state.memory));
		if (!sigsetjmp(failed, 1))
			run(&state);
		memcpy(state.memory, MEMORY, sizeof(state.memory));
		fwrite(&state, sizeof(state), 1, stdout);
	}
	return 0;
}
