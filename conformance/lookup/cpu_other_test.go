//go:build !unix

package lookup

import "testing"

func reportCPU(*testing.B) func() { return func() {} }
