package exec

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// settings are what SET and USE change, until the connection returns to the pool.
type settings struct {
	catalog   catalog.Catalog
	committer *txn.Committer // nil once USE REFERENCE has left the engine's catalog
	namespace catalog.Namespace
	timeZone  *time.Location
	threads   int
	timeout   time.Duration
	readOnly  bool
	inert     map[string]string
}

func (e *Engine) defaultSettings() settings {
	c := &e.config
	return settings{
		catalog: e.catalog, committer: &e.committer, namespace: c.Namespace, timeZone: c.TimeZone, threads: c.Threads, readOnly: c.ReadOnly,
	}
}

// catalogs are those that the session's names can lead to.
func (s *settings) catalogs() txn.Catalogs {
	return txn.Catalogs{mainCatalog: {Catalog: s.catalog, Committer: s.committer}}
}

type setting struct {
	get func(*settings) string
	set func(s *settings, value string) bool
	// expects describes the values that set accepts.
	expects string
}

var settingAliases = map[string]string{
	"search_path": "namespace", "schema": "namespace", "time zone": "timezone", "time_zone": "timezone",
	"default_transaction_read_only": "read_only", "names": "client_encoding",
}

var settingsByName = map[string]setting{
	"namespace": {func(s *settings) string { return s.namespace.String() }, func(s *settings, value string) bool {
		s.namespace = strings.Split(value, ".")
		return !slices.Contains(s.namespace, "") && !strings.Contains(value, ",")
	}, "one namespace"},
	"timezone": {func(s *settings) string { return s.timeZone.String() }, func(s *settings, value string) bool {
		var err error
		s.timeZone, err = function.LoadZone(value)
		return err == nil
	}, "a zone such as 'UTC', 'Europe/Berlin' or '+02:00'"},
	"threads": {func(s *settings) string { return strconv.Itoa(s.threads) }, func(s *settings, value string) bool {
		s.threads, _ = strconv.Atoi(value)
		return s.threads >= 1 && s.threads <= 4096
	}, "a number from 1 to 4096"},
	"statement_timeout": {func(s *settings) string { return s.timeout.String() }, func(s *settings, value string) bool {
		if _, err := strconv.Atoi(value); err == nil {
			value += "ms"
		}
		var err error
		s.timeout, err = time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(value))
		return err == nil && s.timeout >= 0
	}, "milliseconds, or a duration such as '5s'"},
	"read_only": {func(s *settings) string { return map[bool]string{true: "on", false: "off"}[s.readOnly] }, func(s *settings, value string) bool {
		s.readOnly = isOneOf(value, "on", "true", "1")
		return s.readOnly || isOneOf(value, "off", "false", "0")
	}, "on or off"},

	// Clients set these as a matter of course. Each value that is accepted describes what we do anyway.
	"application_name":            inert("application_name", ""),
	"client_min_messages":         inert("client_min_messages", "error"),
	"client_encoding":             inert("client_encoding", "UTF8", "UTF8", "UTF-8", "utf8mb4"),
	"standard_conforming_strings": inert("standard_conforming_strings", "on", "on", "true"),
	"foreign_key_checks":          inert("foreign_key_checks", "0", "0", "1"),
	"autocommit":                  inert("autocommit", "on", "on", "true", "1"),
}

// inert is a setting that is only remembered. With no allowed values it takes any.
func inert(name, usual string, allowed ...string) setting {
	return setting{func(s *settings) string { return cmp.Or(s.inert[name], usual) }, func(s *settings, value string) bool {
		changed := map[string]string{}
		maps.Copy(changed, s.inert)
		changed[name], s.inert = value, changed
		return len(allowed) == 0 || isOneOf(value, allowed...)
	}, strings.Join(allowed, " or ")}
}

func isOneOf(value string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, value) })
}

func findSetting(name string) (setting, error) {
	found, ok := settingsByName[cmp.Or(settingAliases[name], name)]
	if !ok {
		return found, sqlerr.New(sqlerr.UndefinedObject, "there is no session setting %q%s",
			name, sqlerr.Suggest(name, slices.Sorted(maps.Keys(settingsByName))))
	}
	return found, nil
}

func (s *Session) set(set *plan.Set) error {
	defaults := s.engine.defaultSettings()
	if set.Reset && set.Name == "all" {
		defaults.catalog, defaults.committer = s.settings.catalog, s.settings.committer
		s.settings = defaults
		return nil
	}
	found, err := findSetting(set.Name)
	if err != nil {
		return err
	}
	changed, value := s.settings, set.Value
	if set.Reset {
		value = found.get(&defaults)
	}
	if !found.set(&changed, value) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s must be %s, not %q", set.Name, found.expects, value)
	}
	if defaults.readOnly && !changed.readOnly {
		return sqlerr.New(sqlerr.ReadOnly, "the DSN says read_only, which SQL cannot lift")
	}
	s.settings = changed
	return nil
}

func (s *Session) show(name string) (statement.Result, error) {
	value := "repeatable read"
	if name == "transaction_isolation" || name == "transaction isolation level" {
		if s.open != nil && s.open.isolation == "serializable" {
			value = s.open.isolation
		}
	} else {
		found, err := findSetting(name)
		if err != nil {
			return statement.Result{}, err
		}
		value = found.get(&s.settings)
	}
	row := vector.NewBatch([]*vector.Type{vector.StringType})
	row.AppendValues(vector.StringValue(value))
	return statement.Result{Columns: []expr.Column{{Name: name, Type: vector.StringType}}, Rows: []*vector.Batch{row}}, nil
}

func (s *Session) use(ctx context.Context, st *statement.Context, name []string) error {
	if len(name) == 1 {
		name = strings.Split(name[0], ".")
	}
	st, wanted := st.LocateQualifier(name)
	namespace, err := st.ResolveNamespace(ctx, wanted)
	if sqlerr.CodeOf(err) == sqlerr.UndefinedNamespace && slices.Equal(wanted, s.engine.config.Namespace) {
		namespace, err = wanted, nil // it is created on first use
	}
	if err == nil {
		s.settings.namespace = namespace
	}
	return err
}

func (s *Session) useReference(ctx context.Context, revision plan.Revision) error {
	versioned, ok := s.settings.catalog.(catalog.Versioned)
	if !ok {
		return sqlerr.New(sqlerr.FeatureNotSupported, "USE REFERENCE needs a Nessie catalog; for a table's own branch, name it as ns.t.branch_x")
	}
	if s.open != nil {
		return sqlerr.New(sqlerr.ActiveTransaction, "USE REFERENCE cannot run inside a transaction; end it first")
	}
	moved, err := versioned.At(ctx, catalog.Revision(revision))
	if err == nil {
		s.settings.catalog, s.settings.committer = moved, nil
	}
	return err
}
