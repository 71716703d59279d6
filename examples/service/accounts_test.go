package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestAccounts(t *testing.T) {
	handler, err := newHandler(t.Context(), sqltest.Open(t, t.TempDir()+"?keep_snapshots=100"))
	if err != nil {
		t.Fatal(err)
	}
	want := func(status int, answer, method, path, body string) {
		t.Helper()
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(method, path, strings.NewReader(body)))
		if reply.Code != status || !strings.Contains(reply.Body.String(), answer) {
			t.Errorf("%s %s %s: got %d %s, want %d %s", method, path, body, reply.Code, reply.Body, status, answer)
		}
	}
	want(http.StatusOK, "", "PUT", "/accounts/1", `{"email": "a@example.org", "credit": 100}`)
	want(http.StatusOK, "", "PUT", "/accounts/2", `{"email": "b@example.org"}`)
	want(http.StatusConflict, "e-mail", "PUT", "/accounts/3", `{"email": "b@example.org"}`)
	want(http.StatusBadRequest, "", "PUT", "/accounts/x", `{"email": "c@example.org"}`)
	want(http.StatusConflict, "negative", "POST", "/transfers", `{"from": 1, "to": 2, "amount": 101}`)
	want(http.StatusNotFound, "", "POST", "/transfers", `{"from": 1, "to": 3, "amount": 1}`)

	var group sync.WaitGroup
	for amount := 1; amount <= 8; amount++ {
		group.Go(func() {
			want(http.StatusOK, "", "POST", "/transfers", fmt.Sprintf(`{"from": 1, "to": 2, "amount": %d}`, amount))
		})
	}
	group.Wait()
	want(http.StatusOK, `"credit":64}`, "GET", "/accounts/1", "")
	want(http.StatusOK, `"credit":36}`, "GET", "/accounts/2", "")
}
