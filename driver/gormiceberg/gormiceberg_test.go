package gormiceberg_test

import (
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/icebergsql/icebergsql/driver/gormiceberg"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func open(t *testing.T, models ...any) (*gorm.DB, *sql.DB) {
	db, err := gorm.Open(gormiceberg.Open(t.TempDir()), &gorm.Config{TranslateError: true, Logger: logger.Discard})
	must(t, err)
	pool, err := db.DB()
	must(t, err)
	t.Cleanup(func() { pool.Close() })
	must(t, db.AutoMigrate(models...))
	return db, pool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantLayout(t *testing.T, pool *sql.DB, partition, sort string) (described []string) {
	t.Helper()
	described = sqltest.Rows(t, pool, "DESCRIBE EXTENDED events")
	for _, want := range []string{"# Partitioned by|" + partition + "|", "# Sorted by|" + sort + "|"} {
		if !slices.ContainsFunc(described, func(row string) bool { return strings.HasPrefix(row, want) }) {
			t.Errorf("%q lacks %q", described, want)
		}
	}
	return described
}

func TestTagsSetAndEvolveTheLayout(t *testing.T) {
	type Event struct {
		ID    int64     `iceberg:"partition:bucket(4)"`
		At    time.Time `iceberg:"partition:month; sort:desc"`
		Order string    `iceberg:"partition;sort"`
	}
	db, pool := open(t, &Event{})
	must(t, db.Create(&Event{At: time.Now()}).Error)
	before := wantLayout(t, pool, `bucket(4, id), month(at), "order"`, `at DESC, "order"`)
	must(t, db.AutoMigrate(&Event{}))
	sqltest.Want(t, pool, "DESCRIBE EXTENDED events", before...)
	{
		type Event struct {
			ID    int64     `iceberg:"partition:bucket(4);sort"`
			At    time.Time `iceberg:"partition:day"`
			Order string
		}
		must(t, db.AutoMigrate(&Event{}))
		wantLayout(t, pool, "bucket(4, id), day(at)", "id")
	}
	type Mistake struct {
		At time.Time `iceberg:"partition:week"`
	}
	if err := db.AutoMigrate(&Mistake{}); err == nil || !strings.Contains(err.Error(), "Mistake.At") {
		t.Errorf("a wrong tag gave %v", err)
	}
	sqltest.Want(t, pool, "SHOW TABLES", "events")
}

type Audit struct {
	Seen time.Time `json:"seen"`
}

type Address struct {
	Audit
	City   string `json:"city"`
	Key    uuid.UUID
	Photo  []byte `json:"photo,omitempty"`
	Hidden string `json:"-"`
}

type Customer struct {
	ID      int64
	Email   string           `gorm:"uniqueIndex:,where:age > 0"`
	Age     int              `gorm:"check:age < 200"`
	Home    *Address         `gorm:"serializer:iceberg"`
	Tags    []string         `gorm:"serializer:iceberg;not null"`
	Visits  map[int][]uint16 `gorm:"serializer:iceberg"`
	Details any              `gorm:"serializer:iceberg"`
}

func TestNestedTypes(t *testing.T) {
	db, pool := open(t, &Customer{})
	sqltest.Want(t, pool, "SELECT column_type FROM information_schema.columns WHERE ordinal_position > 3",
		`struct<seen timestamptz, city string, "Key" string, photo binary>`, "list<string>", "map<bigint, list<int>>", "variant")
	want := []Customer{
		{
			Home: &Address{Audit{time.Date(2024, 1, 2, 3, 4, 5, 6000, time.UTC)}, "Oslo", uuid.New(), []byte{0, 255}, ""},
			Tags: []string{"a", `"`}, Visits: map[int][]uint16{7: {1, 2}}, Details: map[string]any{"vip": true},
		},
		{Tags: []string{}},
	}
	must(t, db.Create(&want).Error)
	must(t, db.AutoMigrate(&Customer{}))
	var got []Customer
	must(t, db.Order("home.city").Find(&got).Error)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	must(t, db.Model(&want[1]).Updates(Customer{Tags: []string{"z"}}).Error)
	sqltest.Want(t, pool, "SELECT tags[1], details ->> 'vip' FROM customers ORDER BY id", "a|true", "z|NULL")
}

func TestErrorsAreTranslated(t *testing.T) {
	db, _ := open(t, &Customer{})
	must(t, db.Create(&[]Customer{{Email: "a", Age: 1}, {Email: "a"}}).Error)
	for _, c := range []struct {
		err, meaning error
		code         string
	}{
		{db.Create(&Customer{Email: "a", Age: 2}).Error, gorm.ErrDuplicatedKey, "23505"},
		{db.Create(&Customer{Age: 200}).Error, gorm.ErrCheckConstraintViolated, "23514"},
		{db.First(&Customer{}, "missing = 1").Error, gorm.ErrInvalidField, "42703"},
	} {
		if sqltest.WantError(t, c.err, c.code); !errors.Is(c.err, c.meaning) {
			t.Errorf("%v is not %v", c.err, c.meaning)
		}
	}
}

func TestTableInAnotherNamespace(t *testing.T) {
	db, pool := open(t)
	sqltest.Exec(t, pool, "CREATE NAMESPACE crm")
	for range 2 {
		must(t, db.Table("crm.people").AutoMigrate(&Customer{}))
	}
	must(t, db.Table("crm.people").Create(&Customer{Email: "a"}).Error)
	sqltest.Want(t, pool, "SELECT id, email FROM crm.people", "1|a")
}
