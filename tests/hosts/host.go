// Go as an app, through cgo and the generated proxies: go_host ENCLAVE.
//
// Go ends the program if a signal finds a foreign handler or an unknown stack. Its collector runs all the
// while, beside the lent bytes, and pre-empts goroutines with SIGURG.
package main

// #include <sgx_urts.h>
// #include "hosted_u.h"
import "C"

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const blockSize, blockCount, rounds = 4096, 5, 10

func require(condition bool, complaint string) {
	if !condition {
		println(complaint)
		os.Exit(1)
	}
}

//export amount_for
func amount_for(block C.uint64_t) C.uint64_t {
	runtime.Gosched()
	return block + 1
}

// signalled runs work on a thread of its own, which gets a stream of signals meanwhile.
func signalled(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, done := syscall.Gettid(), make(chan bool)
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(200 * time.Microsecond):
				for _, number := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGURG} {
					require(syscall.Tgkill(os.Getpid(), thread, number) == nil, "cannot send a signal")
				}
			}
		}
	}()
	work()
	done <- true
}

func addRepeatedly(enclave C.sgx_enclave_id_t) {
	data := make([]C.uint8_t, blockSize*blockCount)
	for done := 1; done <= rounds; done++ {
		// A fresh copy each time, so that the collector frees and reuses pages that are still lent.
		data = append([]C.uint8_t(nil), data...)
		var before, sum C.uint64_t
		for _, value := range data {
			before += C.uint64_t(value)
		}
		require(C.add_to_blocks(enclave, &sum, &data[0], blockCount) == C.SGX_SUCCESS, "add_to_blocks failed")
		require(sum == before, "the enclave read wrong bytes")
		for index, value := range data {
			require(value == C.uint8_t(done*(index/blockSize+1)), "the enclave's writes are wrong")
		}
	}
}

func waitInEnclave(enclave C.sgx_enclave_id_t) {
	words := make([]uint64, 9)
	go func() {
		for atomic.LoadUint64(&words[0]) == 0 {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(30 * time.Millisecond)
		atomic.StoreUint64(&words[8], 77)
	}()
	var seen C.uint64_t
	require(C.await_word(enclave, &seen, (*C.uint64_t)(&words[0])) == C.SGX_SUCCESS, "await_word failed")
	require(seen == 77, "the enclave read a wrong word")
}

func useEnclave(path *C.char) {
	var enclave C.sgx_enclave_id_t
	require(C.sgx_create_enclave(path, 0, nil, nil, &enclave, nil) == C.SGX_SUCCESS, "sgx_create_enclave failed")
	var workers sync.WaitGroup
	for worker := 0; worker < 3; worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			signalled(func() { addRepeatedly(enclave) })
		}()
	}
	workers.Wait()
	waitInEnclave(enclave)
	require(C.sgx_destroy_enclave(enclave) == C.SGX_SUCCESS, "sgx_destroy_enclave failed")
}

func main() {
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, syscall.SIGUSR1)

	// This loop makes no call, so a collection can stop it only by a signal.
	go func() {
		for {
		}
	}()
	go func() {
		for {
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
	}()

	path := C.CString(os.Args[1])
	for round := 0; round < 2; round++ {
		signalled(func() { useEnclave(path) })
	}
	require(len(arrived) == 1, "no signal arrived")
}
