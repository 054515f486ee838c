// Package fault holds the one error type that callers of the APIs get to see.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind says whose mistake an error is and what the caller can do about it.
type Kind uint8

// The kinds of fault.
const (
	Malformed       Kind = iota + 1 // The request cannot be read.
	Invalid                         // It can be read, but a value is not acceptable.
	TooLarge                        // It is past a stated size.
	Unauthenticated                 // The caller is unknown.
	Forbidden                       // The caller is known and may not do this.
	NotFound                        // What it names does not exist.
	WrongMethod                     // What it names does not support this verb.
	Conflict                        // The present state refuses it.
	RateLimited                     // The caller should wait.
	Unavailable                     // The server cannot tell or cannot serve; repeating is safe.
)

// Error is a refusal with a stable code. Everything but its cause is shown to the caller.
type Error struct {
	Kind       Kind
	Code       string
	Message    string
	Field      string
	RetryAfter time.Duration
	Notice     Notice
	cause      error
}

// Notice is what a game can show to a player whom the server turns away.
type Notice struct {
	Reason string     `json:"reason,omitzero" doc:"Why a session ended, as a stable word, or what an operator wrote for the player."`
	Until  *time.Time `json:"until,omitzero" doc:"When a ban or a maintenance ends."`
	URL    string     `json:"url,omitzero" doc:"Where a newer build is."`
	Token  string     `json:"token,omitzero" doc:"An access token with which a blocked player can appeal."`
}

// New returns an error of the given kind. Clients branch on code, so it never changes.
func New(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Field returns the error for a value that is not acceptable.
func Field(field, format string, args ...any) *Error {
	return New(Invalid, "invalid_field", format, args...).At(field)
}

// Retry returns the error for work that may or may not have happened.
func Retry(cause error) *Error {
	return &Error{
		Kind: Unavailable, Code: "unavailable", RetryAfter: time.Second, cause: cause,
		Message: "the server could not complete the request; send it again",
	}
}

// CodePaused is the code of the errors that Paused returns.
const CodePaused = "paused"

// Paused returns the error for work that an operator has put on hold. Nothing happened.
func Paused(what string) *Error {
	held := New(Unavailable, CodePaused, "%s is paused by an operator; try again later", what)
	held.RetryAfter = 30 * time.Second
	return held
}

// At returns a copy of e whose field lies below the given one.
func (e *Error) At(field string) *Error {
	located := *e
	switch {
	case field == "":
	case e.Field == "" || e.Field[0] == '[':
		located.Field = field + e.Field
	default:
		located.Field = field + "." + e.Field
	}
	return &located
}

// With returns a copy of e that carries the notice.
func (e *Error) With(notice Notice) *Error {
	told := *e
	told.Notice = notice
	return &told
}

// Because returns a copy of e that carries a cause, which is logged and not shown.
func (e *Error) Because(cause error) *Error {
	explained := *e
	explained.cause = cause
	return &explained
}

// Detail is the text for the caller: the field, if there is one, and the message.
func (e *Error) Detail() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

func (e *Error) Error() string {
	if e.cause != nil {
		return e.Detail() + ": " + e.cause.Error()
	}
	return e.Detail()
}

func (e *Error) Unwrap() error { return e.cause }

// Under moves the field of a fault below the given one. Other errors, and nil, pass through.
func Under(field string, err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.At(field)
	}
	return err
}

// Item names element i of a list field.
func Item(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

// Is reports whether err is a fault with the given code.
func Is(err error, code string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Permanent reports whether err is a fault that repeating the work will not cure.
func Permanent(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Kind != Unavailable && refusal.Kind != RateLimited
}
