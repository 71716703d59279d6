package constraint

import (
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// EndOfDay is the time 24:00. Expressions have it, but Iceberg's time does not, and Java cannot read it.
const EndOfDay = int64(24 * time.Hour / time.Microsecond)

// CheckTimes refuses a value for a column if it holds EndOfDay at any depth.
func CheckTimes(column string, value vector.Value) error {
	if !value.Null && value.Type.Kind == vector.Time && value.Int == EndOfDay {
		return sqlerr.New(sqlerr.DatetimeOverflow,
			"column %q cannot store the time 24:00:00, or one that rounds to it; Iceberg's last time is 23:59:59.999999", column)
	}
	for _, item := range value.Items {
		if err := CheckTimes(column, item); err != nil {
			return err
		}
	}
	return nil
}
