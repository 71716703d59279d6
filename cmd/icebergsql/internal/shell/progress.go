package shell

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	barWidth         = 24
)

// progressBar shows how a statement is doing once it has run for a while. Without reports of
// progress, it shows that time passes.
type progressBar struct {
	out   io.Writer
	began time.Time

	mu          sync.Mutex
	timer       *time.Timer // nil once stopped
	shown       int         // the width of what is on the screen
	step        string
	done, total int64
}

func startProgress(out io.Writer) *progressBar {
	b := &progressBar{out: out, began: time.Now()}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer = time.AfterFunc(progressDelay, b.draw)
	return b
}

func (b *progressBar) update(step string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.step, b.done, b.total = step, done, total
}

func (b *progressBar) draw() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer == nil {
		return
	}
	line := progressLine(b.step, b.done, b.total, time.Since(b.began))
	fmt.Fprintf(b.out, "\r%-*s", b.shown, line)
	b.shown = max(b.shown, len(line))
	b.timer.Reset(progressInterval)
}

func progressLine(step string, done, total int64, elapsed time.Duration) string {
	if total > 0 {
		share := min(1, float64(done)/float64(total))
		return fmt.Sprintf("[%-*s] %3.0f%% %.1fs %s", barWidth, strings.Repeat("=", int(share*barWidth)), share*100, elapsed.Seconds(), step)
	}
	const marker = "<=>"
	const span = barWidth - len(marker)
	at := int(elapsed/progressInterval) % (2 * span)
	return fmt.Sprintf("[%-*s] %.1fs %s", barWidth, strings.Repeat(" ", min(at, 2*span-at))+marker, elapsed.Seconds(), step)
}

// stop wipes the bar for good.
func (b *progressBar) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer == nil {
		return
	}
	b.timer.Stop()
	if b.timer = nil; b.shown > 0 {
		// The terminal may have echoed ^C after the bar.
		fmt.Fprintf(b.out, "\r%*s\r", b.shown+len("^C"), "")
	}
}

// clearingWriter writes to the terminal that a bar may be on.
type clearingWriter struct {
	out io.Writer
	bar *progressBar
}

func (w clearingWriter) Write(p []byte) (int, error) {
	w.bar.stop()
	return w.out.Write(p)
}
