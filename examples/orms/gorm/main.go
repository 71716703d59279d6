// This program uses GORM with its own PostgreSQL dialector.
package main

import (
	"database/sql"
	"fmt"
	"log"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

type user struct {
	gorm.Model
	Name   string `gorm:"uniqueIndex"`
	Orders []order
}

type order struct {
	ID     uint
	UserID uint
	Amount float64
}

func run() error {
	pool, err := sql.Open("iceberg", "mem://example")
	if err != nil {
		return err
	}
	defer pool.Close()
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}))
	if err != nil {
		return err
	}
	if err := db.AutoMigrate(&user{}, &order{}); err != nil {
		return err
	}
	if err := db.Create(&user{Name: "Ada", Orders: []order{{Amount: 9.5}, {Amount: 20}}}).Error; err != nil {
		return err
	}
	var found user
	err = db.Preload("Orders").First(&found, "name = ?", "Ada").Error
	fmt.Println(found.ID, found.Name, len(found.Orders))
	return err
}
