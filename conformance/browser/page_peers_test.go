//go:build peers

package browser

import (
	"bufio"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var screenshots = flag.String("screenshots", "", "a directory to save pictures of the page in")

// serve runs the example, and returns its address.
func serve(t *testing.T) *url.URL {
	program := filepath.Join(t.TempDir(), "browser")
	if out, err := exec.Command("go", "build", "-o", program, "../../examples/browser").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	server := exec.Command(program, "-port", "0")
	server.Stderr = os.Stderr
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		if err := server.Wait(); err != nil {
			t.Errorf("the example ended with %v", err)
		}
	})
	var printed string
	_, err = fmt.Fscanf(bufio.NewReader(out), "Open %s", &printed)
	must(t, err)
	address, err := url.Parse(printed)
	must(t, err)
	if address.Hostname() != "127.0.0.1" {
		t.Fatalf("it serves on %s", address)
	}
	return address
}

// meter counts the bytes of Parquet that a server sends, and the sizes of those files.
type meter struct {
	mu      sync.Mutex
	fetched int64
	sizes   map[string]int64
}

func (m *meter) count(response *http.Response) error {
	if name := response.Request.URL.Path; path.Ext(name) == ".parquet" {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.fetched += response.ContentLength
		m.sizes[name] = response.ContentLength
		if _, total, ranged := strings.Cut(response.Header.Get("Content-Range"), "/"); ranged {
			m.sizes[name], _ = strconv.ParseInt(total, 10, 64)
		}
	}
	return nil
}

func (m *meter) totals() (fetched, size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.sizes {
		size += n
	}
	return m.fetched, size
}

// submit types a script over the one in the box, unless it is empty, and presses Ctrl+Enter.
func (p *tab) submit(script string) {
	p.eval(`document.getElementById("sql").focus(), document.getElementById("sql").select()`)
	if script != "" {
		p.call("Input.insertText", object{"text": script}, nil)
	}
	const control = 2
	p.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": "Enter", "modifiers": control}, nil)
}

// run returns the rows that the page then shows, with | between the cells.
func (p *tab) run(script string) string {
	p.submit(script)
	p.waitFor(`document.getElementById("result").ariaBusy == "false"`)
	return p.eval(`[...document.querySelectorAll("tbody tr")].map(row => [...row.cells].map(cell => cell.innerText).join("|")).join("\n")`)
}

func (p *tab) want(script, rows string) {
	p.t.Helper()
	if got := p.run(script); got != rows {
		p.t.Errorf("%s shows %q and the error %q, want %q", script, got, p.text("error"), rows)
	}
}

func (p *tab) text(id string) string {
	return p.eval(`document.getElementById("` + id + `").innerText`)
}

func (p *tab) photograph(name string) {
	if *screenshots != "" {
		var picture struct{ Data []byte }
		p.call("Page.captureScreenshot", object{}, &picture)
		must(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture.Data, 0o644))
	}
}

func TestThePage(t *testing.T) {
	traffic, proxy := &meter{sizes: map[string]int64{}}, httputil.NewSingleHostReverseProxy(serve(t))
	proxy.ModifyResponse = traffic.count
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	page := openTab(t, front.URL)
	page.waitFor(`document.querySelector("#examples button") != null`)

	for _, step := range []struct {
		name  string
		check func(*testing.T, *tab)
	}{
		{"a selective query fetches part of the file", func(t *testing.T, p *tab) { checkSelectiveQuery(t, p, traffic) }},
		{"every example runs", checkExamples},
		{"markup stays text", checkMarkup},
		{"an error shows in place", checkError},
		{"tables are written in memory", checkWrites},
		{"a long query leaves the page alive", checkStop},
	} {
		t.Run(step.name, func(t *testing.T) {
			page.t = t
			step.check(t, page)
			page.photograph(step.name)
		})
	}
}

func checkSelectiveQuery(t *testing.T, page *tab, traffic *meter) {
	rows := page.run("")
	// The receipt is what md5sum gives for 250000.
	const first = "250000|Lagos|2024-06-27|0.00|NULL|a5d4555e038c1d845402a8f4098af78b\n"
	if strings.Count(rows, "\n") != 9 || !strings.HasPrefix(rows, first) {
		t.Errorf("it shows %q and the error %q", rows, page.text("error"))
	}
	fetched, size := traffic.totals()
	t.Logf("fetched %d of %d bytes", fetched, size)
	if fetched == 0 || fetched > size/5 {
		t.Errorf("it fetched %d of %d bytes", fetched, size)
	}
}

func checkExamples(t *testing.T, page *tab) {
	for i, rows := range []int{10, 7, 5} {
		page.eval(fmt.Sprintf(`document.querySelectorAll("#examples button")[%d].click()`, i))
		if got := page.run(""); strings.Count(got, "\n")+1 != rows {
			t.Errorf("example %d shows %q and the error %q", i, got, page.text("error"))
		}
	}
}

func checkMarkup(t *testing.T, page *tab) {
	const markup = `<img src=x onerror="document.title=1"><b>&amp;</b>`
	page.want(`SELECT '`+markup+`' AS "<b>name</b>", 'NULL', NULL::text, 9007199254740993,
		'\x00ff'::binary, ARRAY[1], TIMESTAMP '2024-01-31'`,
		markup+`|NULL|NULL|9007199254740993|\x00ff|[1]|2024-01-31 00:00:00`)
	if n := page.eval(`document.querySelectorAll("#result img, #result b").length`); n != "0" {
		t.Errorf("%s elements came from the result", n)
	}
	if nulls := page.eval(`[...document.querySelectorAll("td .null")].map(mark => mark.parentNode.cellIndex)`); nulls != "2" {
		t.Errorf("the cells marked as null are %q", nulls)
	}
}

func checkError(t *testing.T, page *tab) {
	page.want(`SELECT * FROM read_csv('/orders.csv')`, "")
	if shown := page.text("error"); !strings.Contains(shown, "orders.csv") {
		t.Errorf("the error for a local file is %q", shown)
	}
	page.want(`SELECT * FROM "<b>missing</b>"`, "")
	if shown := page.text("error"); !strings.Contains(shown, "<b>missing</b>") || !strings.Contains(shown, "42P01") {
		t.Errorf("the error is %q", shown)
	}
}

func checkWrites(t *testing.T, page *tab) {
	page.want("CREATE TABLE t AS SELECT i FROM generate_series(1, 1000) g(i); DELETE FROM t WHERE i = 1", "")
	page.want(`SELECT count(*), min(i), (SELECT min(file_path) LIKE 'mem://%' FROM "t$files") FROM t`, "999|2|true")
	if shown := page.text("error"); shown != "" {
		t.Errorf("an earlier error stays: %q", shown)
	}
	rows := page.run("SELECT * FROM t")
	if strings.Count(rows, "\n") != 499 || !strings.Contains(page.text("status"), "first 500 rows") {
		t.Errorf("it shows %d rows, and says %q", strings.Count(rows, "\n")+1, page.text("status"))
	}
}

func checkStop(t *testing.T, page *tab) {
	page.submit("SELECT max(md5(i::text)) FROM generate_series(1, 1000000000000) g(i)")
	if status := page.text("status"); status != "Running…" {
		t.Errorf("the page says %q", status)
	}
	page.eval(`document.getElementById("stop").click()`)
	page.want("SELECT 1", "1")
}
