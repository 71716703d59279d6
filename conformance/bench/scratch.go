package main

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// scratch stands in for a test, for the servers of package peers.
type scratch struct {
	dir      string
	cleanups []func()
	failed   bool
}

// abandoned is the panic with which Fatal leaves a suite.
type abandoned struct{ error }

// inScratch runs work with temporary directories below dir, and then stops its servers.
func inScratch(dir string, work func(*scratch) error) (err error) {
	s := &scratch{dir: dir}
	defer func() {
		recovered := recover()
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
		if failure, ok := recovered.(abandoned); ok {
			err = failure.error
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	return work(s)
}

func (s *scratch) Helper()                         {}
func (s *scratch) Context() context.Context        { return context.Background() }
func (s *scratch) Cleanup(cleanup func())          { s.cleanups = append(s.cleanups, cleanup) }
func (s *scratch) Failed() bool                    { return s.failed }
func (s *scratch) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
func (s *scratch) Fatal(args ...any)               { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *scratch) Fatalf(format string, args ...any) {
	s.failed = true
	panic(abandoned{fmt.Errorf(format, args...)})
}

func (s *scratch) TempDir() string {
	dir, err := os.MkdirTemp(s.dir, "scratch")
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
