package conformance_test

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var install = flag.Bool("install", false, "run the README's commands that fetch the last commit as a module, which compile all of it again")

func TestTheReadmesInstallCommands(t *testing.T) {
	if !*install {
		t.Skip("it takes minutes; say -install")
	}
	script := regexp.MustCompile("(?s)## In your own program.*?```sh\n(.*?)```").FindStringSubmatch(pages(t)["../README.md"])
	if script == nil {
		t.Fatal("the README has no such commands")
	}
	bin := t.TempDir()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script[1])
	command.Dir = ".."
	command.Env = append(command.Environ(), "GOBIN="+bin, "TMPDIR="+t.TempDir(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Oslo: 2 for 62.00") || !strings.HasSuffix(string(out), "(3 rows)\n") {
		t.Fatalf("%v\n%s", err, out)
	}
}
