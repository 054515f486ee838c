package sheet

import (
	"bufio"
	"encoding/xml"
	"os"
	"strconv"
	"strings"
)

const (
	maxSharedStrings  = 8_000_000
	sharedMemoryBytes = 8 << 20
)

// sharedStrings is the table that text cells point into. The first strings, which include most of those that
// repeat, stay in memory, and the others go to a temporary file.
type sharedStrings struct {
	ends    []uint32 // Where each string ends, in memory and the file laid end to end.
	memory  strings.Builder
	file    *os.File
	spilled *bufio.Writer
}

func (s *sharedStrings) load(zipped *archive, part string) error {
	var item value
	err := zipped.walk(part, func(token xml.Token) error {
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "si" {
			return s.add(item.finish())
		}
		return item.take(token)
	})
	if err == nil && s.file != nil {
		err = s.spilled.Flush()
	}
	return err
}

func (s *sharedStrings) add(text string) (err error) {
	if len(s.ends) == maxSharedStrings {
		return tooLarge("the workbook holds more than %d different texts; save the list as CSV", maxSharedStrings)
	}
	s.ends = append(s.ends, s.start(len(s.ends))+uint32(len(text)))
	if s.memory.Len() < sharedMemoryBytes {
		s.memory.WriteString(text)
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "guildhall-sheet-"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a crash leaves it behind.
		_ = os.Remove(s.file.Name())
		s.spilled = bufio.NewWriterSize(s.file, writeBufferBytes)
	}
	_, err = s.spilled.WriteString(text)
	return err
}

func (s *sharedStrings) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return s.ends[i-1]
}

func (s *sharedStrings) at(index string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(index))
	if err != nil || i < 0 || i >= len(s.ends) {
		return "", damaged()
	}
	start, end := int(s.start(i)), int(s.ends[i])
	if end <= s.memory.Len() {
		return s.memory.String()[start:end], nil
	}
	text := make([]byte, end-start)
	_, err = s.file.ReadAt(text, int64(start-s.memory.Len()))
	return string(text), err
}

func (s *sharedStrings) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
