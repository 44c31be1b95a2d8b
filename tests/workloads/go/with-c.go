// The scenes that pass through C, in a build with cgo.

package main

// void c_outer(long ms);
// void c_calls_back(long ms);
// void c_starts_thread(void);
import "C"

import "strings"

func init() {
	scenes["to-c"] = toC
	scenes["through-c"] = throughC
	scenes["from-c"] = fromC
}

func toC()      { C.c_outer(C.long(ms)) }
func throughC() { C.c_calls_back(C.long(ms)) }
func fromC()    { C.c_starts_thread() }

// It moves the goroutine's stack, under the C code that called it.
//
//export calledBack
func calledBack() {
	leaf()
	descend(800)
}

// For the program that loads this as a library.
//
//export playScenes
func playScenes(words *C.char) { play(strings.Fields(C.GoString(words))) }
