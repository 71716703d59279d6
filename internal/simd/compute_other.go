//go:build !amd64 || purego

package simd

func magnitudesOfFours([]int64) (done int, seen uint64)                    { return 0, 0 }
func addFours(_, _, _ []int64, _ int64) (done, overflow int)               { return 0, 0 }
func multiplyNarrowFours(_, _, _ []int64) (done int)                       { return 0 }
func selectRangeOfEights([]int32, []int64, int64, uint64) (done, kept int) { return 0, 0 }
func skipToEnds(_, _ string) (skipped int, found bool)                     { return 0, false }
