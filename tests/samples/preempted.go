// SPDX-License-Identifier: GPL-2.0-or-later

// Two goroutines share one thread, and each spins until the other has had its turn. The loop has
// no call, so only Go's preemption by a signal ends a turn.
package main

import (
	"runtime"
	"sync/atomic"
)

const rounds = 3

var turn int32
var sink int

//go:noinline
func await(own int32) {
	for atomic.LoadInt32(&turn) != own {
	}
}

//go:noinline
func work(amount int) {
	for ; amount > 0; amount-- {
		sink++
	}
}

//go:noinline
func light() {
	await(0)
	work(1)
	atomic.StoreInt32(&turn, 1)
}

//go:noinline
func heavy() {
	await(1)
	work(10000)
	atomic.StoreInt32(&turn, 0)
}

func play(step func(), done chan<- bool) {
	for round := 0; round < rounds; round++ {
		step()
	}
	done <- true
}

func main() {
	runtime.GOMAXPROCS(1)
	done := make(chan bool)
	go play(light, done)
	go play(heavy, done)
	<-done
	<-done
}
