package blobio

const nonBlocking = 0 // WebAssembly has no such flag
