// This program uses GORM with the Iceberg dialector, for partitioning and nested types.
package main

import (
	"fmt"
	"log"
	"time"

	"gorm.io/gorm"

	"github.com/icebergsql/icebergsql/driver/gormiceberg"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

type place struct {
	City string `json:"city"`
}

type event struct {
	ID    int64
	At    time.Time `iceberg:"partition:day;sort"`
	Tags  []string  `gorm:"serializer:iceberg"`
	Place place     `gorm:"serializer:iceberg"`
}

func run() error {
	db, err := gorm.Open(gormiceberg.Open("mem://example"), &gorm.Config{TranslateError: true})
	if err != nil {
		return err
	}
	if err := db.AutoMigrate(&event{}); err != nil {
		return err
	}
	if err := db.Create(&event{At: time.Now(), Tags: []string{"new", "mobile"}, Place: place{City: "Oslo"}}).Error; err != nil {
		return err
	}
	var found event
	err = db.First(&found, "place.city = ?", "Oslo").Error
	fmt.Println(found.ID, found.Tags, found.Place.City)
	return err
}
