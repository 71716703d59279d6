//go:build !linux

package peers

import "os/exec"

func endWithParent(*exec.Cmd) {}

func dropRoot(*exec.Cmd, string) error { return nil }
