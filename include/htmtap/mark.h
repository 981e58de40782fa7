/* SPDX-License-Identifier: MIT */
/*
 * Put a value into the hardware trace, as PTWRITE does on x86:
 *
 *	htmtap_mark(request_id);
 *	htmtap_mark_str("Hello");
 *
 * A mark is 19 instructions, makes no system call and writes no memory. It needs no library, and
 * on other architectures it is nothing.
 *
 * The trace holds no register values, but it does hold load addresses. So a mark reads seven bytes
 * of the 4 KiB page that the stack pointer is in, which is always there, and the offsets of those
 * bytes spell the value: bits 0-11, 12-23 and 24-31 of each half, then 12 bits of a checksum.
 */
#ifndef HTMTAP_MARK_H
#define HTMTAP_MARK_H

/* The loads are found by their words, so this sequence is part of the ABI. */
static __inline__ __attribute__((__always_inline__)) void htmtap_mark(unsigned long long value)
{
#ifdef __powerpc64__
	unsigned long high, sum;

	__asm__ __volatile__("srdi %0,%2,32\n\t"
			     "add %1,%0,%2\n\t"
			     "mulli %1,%1,19787\n\t"
			     "mulli %1,%1,19787\n\t"
			     "addi 11,1,28672\n\t"
			     "rlwimi 11,%2,0,20,31\n\t"
			     "lbz 12,-28672(11)\n\t"
			     "rlwimi 11,%2,20,20,31\n\t"
			     "lbz 0,-28672(11)\n\t"
			     "rlwimi 11,%2,8,24,31\n\t"
			     "lbz 0,-28672(11)\n\t"
			     "rlwimi 11,%0,0,20,31\n\t"
			     "lbz 0,-28672(11)\n\t"
			     "rlwimi 11,%0,20,20,31\n\t"
			     "lbz 0,-28672(11)\n\t"
			     "rlwimi 11,%0,8,24,31\n\t"
			     "lbz 0,-28672(11)\n\t"
			     "rlwimi 11,%1,12,20,31\n\t"
			     "lbz 0,-28672(11)"
			     : "=&r"(high), "=&r"(sum)
			     : "r"(value)
			     : "r0", "r11", "r12", "memory");
#else
	(void)value;
#endif
}

/* The first eight bytes of @text. The reader shows them as text if they are printable ASCII. */
static __inline__ __attribute__((__always_inline__)) void htmtap_mark_str(const char *text)
{
	unsigned long long value = 0;
	int i;

	for (i = 0; i < 8 && text[i]; i++)
		value |= (text[i] & 0xffULL) << (8 * i);
	htmtap_mark(value);
}

#endif
