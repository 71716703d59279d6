package gormiceberg_test

import (
	"fmt"
	"log"
	"time"

	"gorm.io/gorm"

	"github.com/icebergsql/icebergsql/driver/gormiceberg"
)

func Example() {
	type Visit struct {
		ID   int64
		At   time.Time `iceberg:"partition:day"`
		Tags []string  `gorm:"serializer:iceberg"`
	}
	db, err := gorm.Open(gormiceberg.Open("mem://gorm-example"))
	if err != nil {
		log.Fatal(err)
	}
	if err := db.AutoMigrate(&Visit{}); err != nil {
		log.Fatal(err)
	}
	if err := db.Create(&Visit{At: time.Now(), Tags: []string{"go", "sql"}}).Error; err != nil {
		log.Fatal(err)
	}
	var found Visit
	if err := db.First(&found, "? = ANY(tags)", "go").Error; err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Tags)
	// Output: [go sql]
}
