package definition

import (
	"strconv"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// UpkeepPrefix begins the properties by which a table asks to be looked after. The rest is the name of a DSN option.
const UpkeepPrefix = "icebergsql.upkeep."

// UpkeepOptions are those names.
var UpkeepOptions = []string{"keep_snapshots", "compact", "delete_after"}

const defaultDeleteAfter = 10 * time.Minute

// Upkeep is what a table asks of those who write to it.
type Upkeep struct {
	// KeepSnapshots is zero for all.
	KeepSnapshots int
	Compact       bool
	DeleteAfter   time.Duration
}

// ParseUpkeep reads a table's properties.
func ParseUpkeep(properties map[string]string) (Upkeep, error) {
	u := Upkeep{DeleteAfter: defaultDeleteAfter}
	refuse := func(option, expected string) (Upkeep, error) {
		key := UpkeepPrefix + option
		return Upkeep{}, sqlerr.New(sqlerr.InvalidParameterValue, "property %q must be %s, not %q", key, expected, properties[key])
	}
	var err error
	if text, set := properties[UpkeepPrefix+"keep_snapshots"]; set && !strings.EqualFold(text, "all") {
		if u.KeepSnapshots, err = strconv.Atoi(text); err != nil || u.KeepSnapshots < 1 {
			return refuse("keep_snapshots", "all or a positive integer")
		}
	}
	switch text, set := properties[UpkeepPrefix+"compact"]; {
	case !set:
		u.Compact = u.KeepSnapshots > 0
	case strings.EqualFold(text, "auto"):
		u.Compact = true
	case !strings.EqualFold(text, "off"):
		return refuse("compact", "auto or off")
	}
	if text, set := properties[UpkeepPrefix+"delete_after"]; set {
		if u.DeleteAfter, err = time.ParseDuration(text); err != nil || u.DeleteAfter < 0 {
			return refuse("delete_after", "a duration such as 30s or 10m")
		}
	}
	return u, nil
}

// HasUpkeep reports whether a table asks to be compacted, or to have its snapshots expired, as it is written.
func HasUpkeep(md *iceberg.Metadata) bool {
	u, _ := ParseUpkeep(md.Properties) // what cannot be read asks for nothing
	return u.KeepSnapshots > 0 || u.Compact
}
