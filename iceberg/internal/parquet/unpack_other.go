//go:build !amd64 || purego

package parquet

func unpack(out []int32, data []byte, first int, width uint) { unpackPortable(out, data, first, width) }

func largest(codes []int32) uint32 { return largestPortable(codes) }

func fill(out []int32, value int32) { fillPortable(out, value) }
