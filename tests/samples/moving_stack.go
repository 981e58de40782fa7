// SPDX-License-Identifier: GPL-2.0-or-later

// The seventh of ten calls outgrows its stack, so that Go moves it, and then sleeps.
package main

import "syscall"

var total int

//go:noinline
func grow(depth int) int {
	var padding [64]int
	padding[depth%64] = depth
	if depth == 0 {
		return 0
	}
	return grow(depth-1) + padding[depth%64]
}

//go:noinline
func nap() {
	left := syscall.Timespec{Sec: 1, Nsec: 500e6}
	for syscall.Nanosleep(&left, &left) != nil {
	}
}

//go:noinline
func handle(id int) {
	total += grow(0)
	if id == 6 {
		total += grow(200)
		nap()
	}
}

func main() {
	for id := 0; id < 10; id++ {
		handle(id)
	}
}
