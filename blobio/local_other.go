//go:build !wasm

package blobio

import "syscall"

// nonBlocking keeps the opening of a named pipe from waiting for ever.
const nonBlocking = syscall.O_NONBLOCK
