package calendar

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	days := []int64{math.MinInt32, math.MaxInt32}
	for i := range int64(3000) {
		days = append(days, i+10_000, i-720_000, int64(int32(random.Uint32())))
	}
	for _, d := range days {
		want := time.Unix(d*secondsPerDay, 0).UTC()
		isoYear, isoWeek := want.ISOWeek()
		year, month, day := Civil(d)
		weekYear, week := weekOfISOYear(d)
		got := fmt.Sprint(year, month, day, Weekday(d), yearDay(d), weekYear, week)
		if got != fmt.Sprint(want.Year(), int(want.Month()), want.Day(), int(want.Weekday()), want.YearDay(), isoYear, isoWeek) {
			t.Fatalf("day %d is %s, want %v", d, got, want)
		}
		if back, ok := ValidDays(year, month, day); !ok || back != d {
			t.Fatalf("%v is day %d, want %d", want, back, d)
		}
	}
}

// The expected offsets are those of PostgreSQL's manual, "Handling of Invalid or Ambiguous Timestamps".
func TestSkippedAndRepeatedWallClocks(t *testing.T) {
	for text, hours := range map[string]int64{
		"2018-03-11 02:30 America/New_York": -5, "2018-03-11 03:30 america/new_york": -4,
		"2018-11-04 01:30 America/New_York": -5, "2018-11-04 00:30 America/New_York": -4,
	} {
		if r, err := ParseTimestamp(text); err != nil || r.Offset != hours*3600 {
			t.Errorf("%s has offset %d, %v; want %d hours", text, r.Offset, err, hours)
		}
	}
}

func TestZoneAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia", "+05:45"} {
		location, _ := LoadLocation(name)
		zone, seconds := NewZone(location), int64(0)
		for range 5000 {
			seconds += random.Int64N(4e6) - 1e6
			if _, want := time.Unix(seconds, 0).In(location).Zone(); zone.offsetAt(seconds) != int64(want) {
				t.Fatalf("%s at %d has offset %d, want %d", name, seconds, zone.offsetAt(seconds), want)
			}
		}
	}
}
