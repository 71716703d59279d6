package driver_test

import (
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func parse(t *testing.T, dsn string) *driver.Config {
	t.Helper()
	config, err := driver.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestDSNFillsEveryField(t *testing.T) {
	c := parse(t, "https://127.0.0.1/base?namespace=a.b&read_only=true&timezone=+02:00&dialect=mysql&external_access=false"+
		"&threads=3&memory_limit=1.5GB&temp_dir=/a%20b&cache_size=64MiB&metadata_ttl=2s&format_version=2&multi_table=sequential"+
		"&warehouse=w&scope=a+b&s3.secret-access-key=x+y/z&header.X-Team=core")
	_, offset := time.Now().In(c.TimeZone).Zone()
	got := fmt.Sprintln(c.Location, c.Namespace, c.ReadOnly, offset, c.Dialect, c.NoExternalAccess,
		c.Threads, c.MemoryLimit, c.TempDir, c.CacheSize, c.MetadataTTL, c.FormatVersion, c.MultiTable)
	if want := "https://127.0.0.1/base a.b true 7200 mysql true 3 1610612736 /a b 67108864 2s 2 sequential\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	want := map[string]string{"warehouse": "w", "scope": "a b", "s3.secret-access-key": "x+y/z", "header.X-Team": "core"}
	if !maps.Equal(c.Options, want) {
		t.Errorf("options are %v, want %v", c.Options, want)
	}
}

func TestEnvironmentFillsWhatTheDSNLeavesOut(t *testing.T) {
	t.Setenv("ICEBERG_DSN", "mem://env?threads=2")
	t.Setenv("ICEBERG_THREADS", "7")
	t.Setenv("ICEBERG_NAMESPACE", "sales")
	t.Setenv("ICEBERG_S3_ACCESS_KEY_ID", "key")
	t.Setenv("ICEBERG_GCS_PROJECT_ID", "project")
	t.Setenv("ICEBERG_TOKEN", "only for REST")
	c := parse(t, "")
	if c.Location != "mem://env" || c.Threads != 2 || c.Namespace != "sales" ||
		!maps.Equal(c.Options, map[string]string{"s3.access-key-id": "key", "gcs.project-id": "project"}) {
		t.Errorf("got %v", c)
	}
}

func TestBadDSNNamesTheCause(t *testing.T) {
	t.Setenv("ICEBERG_DSN", "")
	for dsn, word := range map[string]string{
		"":                            "ICEBERG_DSN",
		"./w?memory_limt=1GB":         `did you mean "memory_limit"`,
		"./w?s3.regoin=x":             `did you mean "s3.region"`,
		"./w?token=hunter2":           "does not apply",
		"./w?memory_limit=lots":       "such as 512MB",
		"./w?memory_limit=128":        "at least 1MB",
		"./w?threads=0":               "from 1 to",
		"./w?format_version=4":        "from 1 to 3",
		"./w?timezone=Mars/Olympus":   "Europe/Berlin",
		"./w?read_only=maybe":         "true or false",
		"./w?dialect=oracle":          "mysql",
		"./w?threads=1&threads=2":     "twice",
		"http://h?token=ab&hunter2":   "name=value",
		"http://h?token=hunter2%zz":   "%25",
		"postgres://u:a?hunter2@h/db": "%3F",
	} {
		_, err := driver.ParseDSN(dsn)
		sqltest.WantError(t, err, "F0000", word)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: the error shows a secret: %v", dsn, err)
		}
	}
}

func TestConfigShowsNoSecret(t *testing.T) {
	for _, dsn := range []string{
		"https://user:hunter2@127.0.0.1/x?token=hunter2&client_secret=hunter2&header.X-Api=hunter2&http.token=hunter2",
		"postgres://user:hunter2@127.0.0.1/db?password=hunter2&s3.secret-access-key=hunter2&s3.session-token=hunter2",
		"abfss://c@a/x?adls.sas-token.a=hunter2&adls.connection-string.a=hunter2&adls.auth.shared-key.account.key=hunter2",
		"./w?engine=https://user:hunter2@127.0.0.1?catalog=c%26accessToken=hunter2",
		"https://127.0.0.1?oauth2_server_uri=https://id:hunter2@127.0.0.1/token",
	} {
		config := parse(t, dsn)
		var text strings.Builder
		fmt.Fprintf(&text, "%v %+v %#v %s", config, *config, config, config)
		slog.New(slog.NewJSONHandler(&text, nil)).Info("opened", "config", config)
		if strings.Contains(text.String(), "hunter2") {
			t.Errorf("a secret shows in %s", text.String())
		}
	}
}

func TestConfigByHandIsChecked(t *testing.T) {
	for _, config := range []*driver.Config{
		nil,
		{},
		{Location: "mem://x", Threads: -1},
		{Location: "mem://x", Dialect: "oracle"},
		{Location: "mem://x", Options: map[string]string{"threads": "2"}},
	} {
		_, err := driver.NewConnector(config)
		sqltest.WantError(t, err, "F0000")
	}
}

func FuzzDSN(f *testing.F) {
	f.Add("./w?threads=2&memory_limit=1GB")
	f.Add("nessie+https://h?ref=dev&header.X=a%20b&timezone=-03:30")
	f.Fuzz(func(t *testing.T, dsn string) {
		config, err := driver.ParseDSN(dsn)
		if err != nil {
			sqltest.WantError(t, err, "F0000")
		} else if _, err := driver.ParseDSN(config.String()); err != nil && !strings.Contains(config.Location, "://") {
			t.Errorf("%q prints as %q, which does not parse: %v", dsn, config, err)
		}
	})
}
