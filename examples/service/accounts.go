package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/icebergsql/icebergsql/driver"
)

const schema = `CREATE TABLE IF NOT EXISTS accounts (
	id bigint PRIMARY KEY,
	email text NOT NULL UNIQUE,
	credit bigint NOT NULL CHECK (credit >= 0)
)`

type account struct {
	Email  string `json:"email"`
	Credit int64  `json:"credit"`
}

type transfer struct {
	From   int64 `json:"from"`
	To     int64 `json:"to"`
	Amount int64 `json:"amount"`
}

var errBadRequest = errors.New("the id or the JSON body is not valid")

type accounts struct {
	db *sql.DB
}

func newHandler(ctx context.Context, db *sql.DB) (http.Handler, error) {
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, err
	}
	a, mux := accounts{db}, http.NewServeMux()
	mux.Handle("GET /accounts/{id}", endpoint(a.get))
	mux.Handle("PUT /accounts/{id}", endpoint(a.put))
	mux.Handle("POST /transfers", endpoint(a.transfer))
	return http.MaxBytesHandler(mux, 1<<16), nil
}

func (a accounts) get(r *http.Request) (any, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return nil, errBadRequest
	}
	var found account
	err = a.db.QueryRowContext(r.Context(), `SELECT email, credit FROM accounts WHERE id = ?`, id).Scan(&found.Email, &found.Credit)
	return found, err
}

// put needs no loop: the driver itself runs a single statement again after a conflict.
func (a accounts) put(r *http.Request) (any, error) {
	var given account
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil || json.NewDecoder(r.Body).Decode(&given) != nil || given.Email == "" {
		return nil, errBadRequest
	}
	_, err = a.db.ExecContext(r.Context(), `INSERT INTO accounts VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET email = excluded.email, credit = excluded.credit`, id, given.Email, given.Credit)
	return given, err
}

func (a accounts) transfer(r *http.Request) (any, error) {
	var t transfer
	if json.NewDecoder(r.Body).Decode(&t) != nil || t.Amount <= 0 {
		return nil, errBadRequest
	}
	return t, a.inTransaction(r.Context(), func(tx *sql.Tx) error {
		const add = `UPDATE accounts SET credit = credit + ? WHERE id = ? RETURNING credit`
		var credit int64
		if err := tx.QueryRow(add, -t.Amount, t.From).Scan(&credit); err != nil {
			return err
		}
		return tx.QueryRow(add, t.Amount, t.To).Scan(&credit)
	})
}

// inTransaction runs work again for as long as others change the same rows first.
func (a accounts) inTransaction(ctx context.Context, work func(*sql.Tx) error) error {
	for {
		tx, err := a.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return errors.Join(err, tx.Rollback())
		}
		if err := tx.Commit(); sqlState(err) != "40001" {
			return err
		}
		time.Sleep(rand.N(5 * time.Millisecond))
	}
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code
	}
	return ""
}

// endpoint answers with JSON, or with the status that suits its error.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e(r)
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
	case errors.Is(err, errBadRequest):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, sql.ErrNoRows):
		http.Error(w, "there is no such account", http.StatusNotFound)
	case sqlState(err) == "23505":
		http.Error(w, "another account has that e-mail", http.StatusConflict)
	case sqlState(err) == "23514":
		http.Error(w, "the credit cannot be negative", http.StatusConflict)
	case sqlState(err) == "40003":
		http.Error(w, "the change may or may not have been made; look before you repeat it", http.StatusGatewayTimeout)
	default:
		log.Print(err)
		http.Error(w, "the database failed", http.StatusInternalServerError)
	}
}
