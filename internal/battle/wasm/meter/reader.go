package meter

import (
	"encoding/binary"
	"errors"
	"fmt"
)

var errMalformed = errors.New("it is malformed or cut short")

// reader walks the binary format. After its first error it is empty and returns zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.rest = nil; r.err == nil {
		r.err = err
	}
}

func (r *reader) failf(format string, args ...any) { r.fail(fmt.Errorf(format, args...)) }

func (r *reader) bytes(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail(errMalformed)
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

func (r *reader) byte() byte {
	if b := r.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || size > 5 || n >= 1<<32 {
		r.fail(errMalformed)
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) skipInt() {
	for more := true; more; {
		more = r.byte() >= 0x80
	}
}

// count reads a vector's length. wazero allocates by it, so it must not exceed the bytes that are left.
func (r *reader) count() uint64 {
	n := r.uint()
	if n > uint64(len(r.rest)) {
		r.fail(errMalformed)
		return 0
	}
	return n
}

func (r *reader) sized() []byte { return r.bytes(r.uint()) }

// within reads the sized part that comes next, all of it.
func (r *reader) within(read func(*reader)) {
	part := &reader{rest: r.sized()}
	if read(part); len(part.rest) > 0 {
		part.fail(errMalformed)
	}
	if part.err != nil {
		r.fail(part.err)
	}
}

// since returns what has been read since rest was mark.
func (r *reader) since(mark []byte) []byte { return mark[:len(mark)-len(r.rest)] }

// valueType admits the types of one byte: numbers, funcref and externref.
func (r *reader) valueType() {
	if t := r.byte(); !isValueType(t) {
		r.failf("it uses the type %#x, which is not supported", t)
	}
}

func isValueType(t byte) bool { return 0x7c <= t && t <= 0x7f || t == 0x70 || t == 0x6f }

func appendSized(b, content []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(content))), content...)
}

// appendSigned writes a number that is not negative as a signed LEB128.
func appendSigned(b []byte, n uint64) []byte {
	for ; n >= 0x40; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n))
}
