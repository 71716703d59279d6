//go:build peers

package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
)

// tab is a page in Chromium, driven by the DevTools protocol over a pair of pipes.
type tab struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	sent     int
}

type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTab(t *testing.T, address string) *tab {
	const patience = 5 * time.Minute
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
		"--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 { // Chromium does not start as root with its sandbox
		args = append(args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	chromium := exec.Command(filepath.Join(peers.Dir(t, peers.Chromium), "bin", "chromium"), args...)
	chromium.ExtraFiles = []*os.File{theirCommands, theirReplies}
	must(t, chromium.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // which ends it
		stuck := time.AfterFunc(time.Minute, func() { _ = chromium.Process.Kill() })
		_ = chromium.Wait()
		stuck.Stop()
		replies.Close()
	})
	must(t, replies.SetReadDeadline(time.Now().Add(patience)))

	page := &tab{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var made struct{ TargetID, SessionID string }
	page.call("Target.createTarget", object{"url": "about:blank"}, &made)
	page.call("Target.attachToTarget", object{"targetId": made.TargetID, "flatten": true}, &made)
	page.session = made.SessionID
	page.call("Emulation.setDeviceMetricsOverride", object{"width": 1200, "height": 850, "deviceScaleFactor": 1, "mobile": false}, nil)
	page.call("Page.navigate", object{"url": address}, nil)
	return page
}

// call sends a command, and decodes its result unless that is nil.
func (p *tab) call(method string, parameters object, result any) {
	p.t.Helper()
	p.sent++
	command := object{"id": p.sent, "method": method, "params": parameters}
	if p.session != "" {
		command["sessionId"] = p.session
	}
	message, err := json.Marshal(command)
	must(p.t, err)
	_, err = p.commands.Write(append(message, 0))
	must(p.t, err)
	var reply struct {
		ID            int
		Result, Error json.RawMessage
	}
	for reply.ID != p.sent {
		message, err := p.replies.ReadBytes(0)
		must(p.t, err)
		must(p.t, json.Unmarshal(message[:len(message)-1], &reply))
	}
	if reply.Error != nil {
		p.t.Fatalf("%s: %s", method, reply.Error)
	}
	if result != nil {
		must(p.t, json.Unmarshal(reply.Result, result))
	}
}

// eval returns the value of some JavaScript as a string.
func (p *tab) eval(expression string) string {
	p.t.Helper()
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	p.call("Runtime.evaluate", object{"expression": "String(" + expression + ")"}, &outcome)
	if outcome.ExceptionDetails != nil {
		p.t.Fatalf("%s: %s", expression, outcome.ExceptionDetails)
	}
	return outcome.Result.Value
}

func (p *tab) waitFor(condition string) {
	p.t.Helper()
	for p.eval(condition) != "true" {
		time.Sleep(50 * time.Millisecond)
	}
}
