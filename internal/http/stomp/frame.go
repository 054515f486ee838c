package stomp

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	// maxFrame holds the longest chat message, however its text is escaped.
	maxFrame   = 32 << 10
	maxHeaders = 32
)

// frame is one that a client has sent. Its body points into the input.
type frame struct {
	command string
	headers []header
	body    []byte
}

type header struct{ name, value string }

// get returns the first header of that name, or "".
func (f *frame) get(name string) string {
	for _, h := range f.headers {
		if h.name == name {
			return h.value
		}
	}
	return ""
}

func (f *frame) opens() bool { return f.command == "CONNECT" || f.command == "STOMP" }

func malformed(format string, args ...any) error {
	return fault.New(fault.Malformed, "malformed_frame", format, args...)
}

func tooLarge() error {
	return fault.New(fault.TooLarge, "frame_too_large", "a frame may take at most %d bytes and %d headers", maxFrame, maxHeaders)
}

// parse reads the first frame, and returns what follows it. Without a whole frame it returns
// none, the input without the line ends that are heart-beats, and the size that is awaited if that is known.
func parse(input []byte) (f *frame, rest []byte, awaited int, err error) {
	input = bytes.TrimLeft(input, "\r\n")
	f, size, err := parseWithin(input[:min(len(input), maxFrame)])
	if f != nil {
		return f, input[size:], 0, nil
	}
	if err == nil && len(input) >= maxFrame {
		err = tooLarge()
	}
	return nil, input, size, err
}

func parseWithin(input []byte) (f *frame, size int, err error) {
	// Every frame ends with one, so a trickle of bytes is only searched, and not parsed again and again.
	nul := bytes.IndexByte(input, 0)
	if nul < 0 {
		return nil, 0, checkStart(input)
	}
	f, start, err := parseHead(input[:nul])
	if err != nil {
		return nil, 0, err
	}
	end := nul
	if declared := f.get("content-length"); declared != "" {
		length, err := strconv.ParseUint(declared, 10, 63)
		switch end = start + int(min(length, maxFrame)); {
		case err != nil:
			return nil, 0, malformed("content-length is not a number of bytes")
		case end >= maxFrame:
			return nil, 0, tooLarge()
		case end >= len(input):
			return nil, end + 1, nil
		case input[end] != 0:
			return nil, 0, malformed("the body does not end where content-length says")
		}
	}
	if f.body = input[start:end]; len(f.body) > 0 && f.command != "SEND" {
		return nil, 0, malformed("only SEND can have a body")
	}
	return f, end + 1, nil
}

// checkStart refuses what can no longer become a frame, such as JSON.
func checkStart(input []byte) error {
	line, _, whole := bytes.Cut(input[:min(len(input), len("UNSUBSCRIBE\r\n"))], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	for _, command := range [...]string{"SEND", "SUBSCRIBE", "UNSUBSCRIBE", "CONNECT", "STOMP", "DISCONNECT", "ACK", "NACK", "BEGIN", "COMMIT", "ABORT"} {
		if command == string(line) || !whole && strings.HasPrefix(command, string(line)) {
			return nil
		}
	}
	return malformed("expected a STOMP command")
}

// parseHead also returns where the body begins.
func parseHead(input []byte) (f *frame, start int, err error) {
	if err := checkStart(input); err != nil {
		return nil, 0, err
	}
	f = &frame{headers: make([]header, 0, 4)}
	for line := range bytes.Lines(input) {
		start += len(line)
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		switch text := string(bytes.TrimSuffix(line, []byte("\r"))); {
		case !whole:
		case f.command == "":
			f.command = text
		case text == "":
			return f, start, nil
		default:
			if err := f.add(text); err != nil {
				return nil, 0, err
			}
		}
	}
	return nil, 0, malformed("a blank line must end the headers")
}

func (f *frame) add(line string) (err error) {
	name, value, found := strings.Cut(line, ":")
	switch {
	case len(f.headers) == maxHeaders:
		return tooLarge()
	case !found || name == "" || !utf8.ValidString(line):
		return malformed("expected a header as name:value, in UTF-8")
	case !f.opens() && strings.Contains(line, `\`):
		if name, err = unescape(name); err == nil {
			value, err = unescape(value)
		}
	}
	f.headers = append(f.headers, header{name, value})
	return err
}

var (
	escaper   = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, ":", `\c`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\c`, ":")
	unescaped = strings.NewReplacer(`\\`, "", `\n`, "", `\r`, "", `\c`, "")
)

func unescape(text string) (string, error) {
	if strings.Contains(unescaped.Replace(text), `\`) {
		return "", malformed(`a header has an escape other than \\, \n, \r and \c`)
	}
	return unescaper.Replace(text), nil
}

// head returns the command and the headers that have a value, without the blank line after them.
func head(command string, headers ...header) []byte {
	encoded := append(append(make([]byte, 0, 128), command...), '\n')
	for _, h := range headers {
		if h.value != "" {
			encoded = append(append(append(append(encoded, h.name...), ':'), escaper.Replace(h.value)...), '\n')
		}
	}
	return encoded
}

// bodiless returns a whole frame.
func bodiless(command string, headers ...header) []byte {
	return append(head(command, headers...), '\n', 0)
}
