// Package page cuts lists into pages joined by opaque cursors.
package page

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// Request asks for one page.
type Request struct {
	Limit  int32  `json:"limit,omitzero" query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"Most items to return."`
	Cursor string `json:"cursor,omitzero" query:"cursor" maxLength:"1024" doc:"The next of the page before."`
}

// Fetch is how many rows to read: one past the limit shows whether another page follows.
func (r Request) Fetch() int32 { return r.Limit + 1 }

// Cursor returns the cursor for a position in a list.
func Cursor[Position any](position Position) string {
	encoded, _ := json.Marshal(position) // Positions are numbers, ids and text from the database.
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// Position returns where the request's page starts, or first if it has no cursor.
func Position[T any](r Request, first T) (T, error) {
	if r.Cursor == "" {
		return first, nil
	}
	var position T
	encoded, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	if err == nil {
		err = json.Unmarshal(encoded, &position)
	}
	if err == nil {
		err = input.CheckValue(encoded, len(encoded))
	}
	if err != nil {
		return position, BadCursor()
	}
	return position, nil
}

// BadCursor is the error for a cursor that the server did not hand out.
func BadCursor() error { return fault.Field("cursor", "expected the next of an earlier page") }

// Cut trims rows to the limit, and returns the cursor of the next page if there were more.
func Cut[Row, Position any](rows []Row, limit int32, position func(Row) Position) ([]Row, string) {
	if len(rows) <= int(limit) {
		return rows, ""
	}
	return rows[:limit], Cursor(position(rows[limit-1]))
}
