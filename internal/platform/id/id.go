// Package id holds the identifier of players, sessions, inbox items and the like.
package id

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// ID is a UUID. Unlike uuid.UUID it reaches PostgreSQL as bytes, without a detour through text.
// The zero ID stands for NULL.
type ID [16]byte

// New returns a version 7 UUID, whose time order keeps index inserts local.
func New() ID { return ID(uuid.Must(uuid.NewV7())) }

// NewAt returns an ID that cannot be told from one that New made at that time.
func NewAt(t time.Time) ID {
	made := New()
	binary.BigEndian.PutUint64(made[:], uint64(t.UnixMilli())<<16|0x7000|uint64(t.Nanosecond()%1e6>>8))
	return made
}

// Time returns when New made the ID, to the millisecond.
func (i ID) Time() time.Time { return time.UnixMilli(int64(binary.BigEndian.Uint64(i[:]) >> 16)) }

// Last returns the ID that sorts after every other.
func Last() ID { return ID(uuid.Max) }

// Derive returns the same ID for the same name.
func Derive(name string) ID { return ID(uuid.NewSHA1(uuid.Nil, []byte(name))) }

// DeriveOn is Derive for what happens once a day. A day's ids sort together, which keeps index inserts local.
func DeriveOn(day time.Time, name string) ID {
	derived := Derive(name + day.Format(time.DateOnly))
	binary.BigEndian.PutUint16(derived[:], uint16(day.Unix()/(24*60*60)))
	return derived
}

// Parse reads an ID in either letter case.
func Parse(text string) (ID, error) {
	parsed, err := uuid.Parse(text)
	if err != nil {
		return ID{}, errors.New("expected an id such as 0194260b-5d1c-7c3e-9a57-3f2d8e6b41a0")
	}
	return ID(parsed), nil
}

// Compare orders IDs as PostgreSQL does.
func Compare(a, b ID) int { return bytes.Compare(a[:], b[:]) }

// IsZero reports whether i is the zero ID.
func (i ID) IsZero() bool { return i == ID{} }

func (i ID) String() string { return uuid.UUID(i).String() }

// AppendText implements encoding.TextAppender, which spares JSON encoding an allocation.
func (i ID) AppendText(b []byte) ([]byte, error) {
	for _, group := range [...][]byte{i[:4], i[4:6], i[6:8], i[8:10]} {
		b = append(hex.AppendEncode(b, group), '-')
	}
	return hex.AppendEncode(b, i[10:]), nil
}

// MarshalText implements encoding.TextMarshaler.
func (i ID) MarshalText() ([]byte, error) { return i.AppendText(nil) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *ID) UnmarshalText(text []byte) (err error) {
	*i, err = Parse(string(text))
	return err
}

// UUIDValue implements pgtype.UUIDValuer.
func (i ID) UUIDValue() (pgtype.UUID, error) { return pgtype.UUID{Bytes: i, Valid: !i.IsZero()}, nil }

// ScanUUID implements pgtype.UUIDScanner.
func (i *ID) ScanUUID(value pgtype.UUID) error {
	*i = value.Bytes
	return nil
}
