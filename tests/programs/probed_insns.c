// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs each class of instruction first in a function and right after a call, and prints a hash of
 * the registers and memory that each run leaves. No probe may change that output.
 */
#include <stdint.h>
#include <stdio.h>

#define ROUNDS 2

/* r3 and r29 point into memory, r4 is an index, and r5 has the length for lxvl. */
/* clang-format off */
#define CASES(X)										\
	X(plain_addi, "addi 6,7,-9")		X(plain_addis, "addis 6,7,-9")			\
	X(plain_ori, "ori 6,7,0x8001")		X(plain_andi, "andi. 6,7,0x8001")		\
	X(plain_rlwinm, "rlwinm. 6,7,9,30,3")	X(plain_rldicl, "rldicl. 6,7,41,3")		\
	X(plain_rldicr, "rldicr 6,7,5,40")	X(plain_rldic, "rldic 6,7,33,7")		\
	X(plain_cmpwi, "cmpwi 3,7,-1")		X(plain_cmpldi, "cmpldi 7,30,0xffff")		\
	X(plain_cmpd, "cmpd 1,7,31")		X(plain_cmplw, "cmplw 5,7,8")			\
	X(plain_add, "add. 6,7,28")		X(plain_subf, "subf 6,7,8")			\
	X(plain_neg, "neg. 6,7")		X(plain_and, "and 6,7,8")			\
	X(plain_or, "or. 6,7,8")		X(plain_xor, "xor 6,7,8")			\
	X(plain_extsw, "extsw. 6,7")		X(plain_mfcr, "mfcr 6")				\
	X(plain_mfocrf, "mfocrf 6,32; rlwinm 6,6,0,8,11")					\
	X(plain_mflr, "mflr 0")			X(plain_mtctr, "mtctr 7")			\
	X(plain_b, "b 1f; li 6,0; 1:")		X(plain_beq, "beq 1f; li 6,0; 1:")		\
	X(plain_bne, "bne 1f; li 6,0; 1:")	X(plain_bdnz, "bdnz 1f; li 6,0; 1:")		\
	X(memory_lbz, "lbz 6,-1(3)")		X(memory_lhz, "lhz 6,3(3)")			\
	X(memory_lwz, "lwz 6,5(3)")		X(memory_lwa, "lwa 6,4(29)")			\
	X(memory_ld, "ld 6,12(3)")		X(memory_stb, "stb 7,1(3)")			\
	X(memory_sth, "sth 7,3(3)")		X(memory_stw, "stw 31,-5(3)")			\
	X(memory_std, "std 30,4(3)")		X(memory_stdu, "stdu 7,8(3)")			\
	X(memory_stdux, "stdux 7,3,4")		X(memory_ldu, "ldu 6,8(3)")			\
	X(memory_ldbrx, "ldbrx 6,3,4")		X(memory_lq, "lq 6,16(3)")			\
	X(memory_stq, "stq 6,16(3)")		X(memory_dcbz, "dcbz 0,3")			\
	X(memory_pld, "pld 6,8(3)")		X(memory_pstd, "pstd 7,8(3)")			\
	X(memory_ldarx, "1: ldarx 6,0,3; addi 6,6,1; stdcx. 6,0,3; bne 1b")			\
	X(memory_lwarx, "nop; 1: lwarx 6,0,3; addi 6,6,1; stwcx. 6,0,3; bne 1b")		\
	X(memory_lbarx, "1: lbarx 6,0,3; stbcx. 8,0,3; bne 1b")					\
	X(memory_sync, "sync")			X(memory_isync, "isync")			\
	X(other_mr31, "mr 31,7")		X(other_addi14, "addi 14,14,1")			\
	X(other_ld30, "ld 30,8(3)")		X(other_stdu29, "stdu 7,8(29)")			\
	X(other_lxvl, "lxvl 34,3,5")		X(other_lxvll, "lxvll 34,3,5")			\
	X(other_stxvl, "stxvl 34,3,5")		X(other_stxvll, "stxvll 34,3,5")		\
	X(other_lxv, "lxv 34,16(3)")		X(other_stxv, "stxv 3,16(3)")			\
	X(other_lxvp, "lxvp 34,16(3)")		X(other_lvx, "lvx 2,3,4")			\
	X(other_lfd, "lfd 1,8(3)")		X(other_stfs, "stfs 1,8(3)")			\
	X(other_fmul, "fmul 1,2,3")		X(other_vaddubm, "vaddubm 2,3,4")		\
	X(other_mtvsrd, "mtvsrdd 34,7,8")	X(other_mulld, "mulldo. 6,7,8")			\
	X(other_divd, "divd 6,7,4")		X(other_adde, "adde 6,7,8")			\
	X(other_isel, "isel 6,7,8,2")		X(other_crxor, "crxor 1,2,3")			\
	X(other_paddi, "paddi 6,7,0x123456")	X(other_priority, "or 2,2,2")

/*
 * NAME begins with the instructions, and first_NAME calls it. after_NAME has them after a call of
 * `jumper`, which has no return of its own to probe.
 */
#define CASE_CODE(name, insns)									\
	".type " #name ",@function\n" #name ": " insns "\n blr\n .size " #name ",.-" #name "\n"	\
	"first_" #name ": bl " #name "\n b save\n"						\
	"after_" #name ": bl jumper\n" insns "\n b save\n"
#define CASE_ENTRY(name, insns) ".quad first_" #name ", after_" #name "\n"
#define CASE_NAME(name, insns) #name " first", #name " after",

#define KEPT "14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define LOADED "0,4,5,6,7,8,9,10,11,12," KEPT

/* Only in the first 4 KiB of a page does QEMU notice at once that a probe has come. */
asm(".pushsection page_start,\"ax\"\n .machine push\n .machine power10\n .p2align 16\n"
    CASES(CASE_CODE)
    ".type jumper,@function\n jumper: b leaf\n .size jumper,4\n"
    "leaf: blr\n"

    /* run(struct state *state, void *code) */
    ".globl run\n run: mflr 0\n std 0,16(1)\n mfcr 0\n stw 0,8(1)\n stdu 1,-1344(1)\n"
    ".irp r," KEPT "\n std \\r,8*\\r(1)\n .endr\n"
    ".set .Lv,0\n .rept 64\n stxv .Lv,320+16*.Lv(1)\n lxv .Lv,288+16*.Lv(3)\n"
    ".set .Lv,.Lv+1\n .endr\n"
    "std 3,32(1)\n mtctr 4\n ld 0,256(3)\n mtcr 0\n ld 0,264(3)\n mtxer 0\n"
    ".irp r," LOADED ",3\n ld \\r,8*\\r(3)\n .endr\n"
    "bctr\n"
    "save: std 3,40(1)\n ld 3,32(1)\n"
    ".irp r," LOADED "\n std \\r,8*\\r(3)\n .endr\n"
    "ld 0,40(1)\n std 0,24(3)\n mfcr 0\n std 0,256(3)\n mfxer 0\n std 0,264(3)\n"
    "mfctr 0\n std 0,272(3)\n"
    ".set .Lv,0\n .rept 64\n stxv .Lv,288+16*.Lv(3)\n lxv .Lv,320+16*.Lv(1)\n"
    ".set .Lv,.Lv+1\n .endr\n"
    ".irp r," KEPT "\n ld \\r,8*\\r(1)\n .endr\n"
    "addi 1,1,1344\n lwz 0,8(1)\n mtcr 0\n ld 0,16(1)\n mtlr 0\n blr\n"
    ".machine pop\n .popsection\n"
    ".pushsection .data\n .p2align 3\n .globl cases\n cases:\n" CASES(CASE_ENTRY) ".popsection\n");
/* clang-format on */

struct state {
	uint64_t gprs[32];
	uint64_t cr;
	uint64_t xer;
	uint64_t ctr;
	uint64_t padding;
	uint64_t vsrs[2 * 64];
	uint64_t memory[32] __attribute__((__aligned__(128)));
};

void run(struct state *state, void *code);
extern void *const cases[];

static const char *const names[] = { CASES(CASE_NAME) };

static union {
	struct state state;
	uint64_t words[sizeof(struct state) / 8];
} all;

static void fill(uint64_t seed)
{
	for (size_t i = 0; i < sizeof(all.words) / 8; i++)
		all.words[i] = seed = seed * 6364136223846793005 + 1442695040888963407;
	all.state.gprs[3] = all.state.gprs[29] = (uintptr_t)&all.state.memory[16];
	all.state.gprs[4] = 16;
	all.state.gprs[5] = 5ULL << 56;
	all.state.xer &= 0xe00c0000;
}

int main(void)
{
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		printf("%s", names[i]);
		for (size_t round = 0; round < ROUNDS; round++) {
			uint64_t sum = 0;

			fill(i * ROUNDS + round);
			run(&all.state, cases[i]);
			for (size_t word = 0; word < sizeof(all.words) / 8; word++)
				sum = (sum ^ all.words[word]) * 0x100000001b3 + (sum >> 32);
			printf(" %016lx", sum);
		}
		putchar('\n');
	}
	return 0;
}
