package sqlerr

import (
	"fmt"
	"runtime"
	"strings"
)

// FromPanic describes a recovered panic. It must be called from the deferred function, so that the
// message can name where the panic arose.
func FromPanic(recovered any) error {
	return New(Internal, "internal error, please report it: %v (in %s)", recovered, panicSite())
}

func panicSite() string {
	const framesShown = 4
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var sites []string
	for more := true; more && len(sites) < framesShown; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := frame.Function[strings.LastIndex(frame.Function, "/")+1:]
		if name == "runtime.gopanic" {
			sites = sites[:0]
		} else if !strings.HasPrefix(name, "runtime.") {
			sites = append(sites, fmt.Sprintf("%s:%d", name, frame.Line))
		}
	}
	return strings.Join(sites, " < ")
}
