package sheet

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

// compoundSignature starts the container of both old Office files and encrypted new ones.
const compoundSignature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// refuseCompound tells the two apart by the names at the start of the container's directory.
func refuseCompound(file io.ReaderAt, head []byte) error {
	const sectorShiftAt, directoryAt = 30, 48
	names := make([]byte, 4096)
	if len(head) >= directoryAt+4 {
		sector := int64(binary.LittleEndian.Uint32(head[directoryAt:])) + 1
		_, _ = file.ReadAt(names, sector<<min(head[sectorShiftAt], 12)) // The file is refused either way.
	}
	names = bytes.ReplaceAll(names, []byte{0}, nil)
	if bytes.Contains(names, []byte("Encrypt")) || bytes.Contains(names, []byte("DataSpaces")) {
		return fault.New(fault.Invalid, "unsupported_file", "the workbook is encrypted; save a copy without a password")
	}
	return unsupported("in an old Office format such as .xls")
}

// refuseForeign returns an error if start is not the beginning of plain text.
func refuseForeign(start string) error {
	start = start[:min(len(start), 4096)]
	switch lower := strings.ToLower(strings.TrimSpace(start)); {
	case strings.HasPrefix(lower, "%pdf-"):
		return unsupported("a PDF document")
	case strings.HasPrefix(lower, `{\rtf`):
		return unsupported("rich text (RTF)")
	case strings.HasPrefix(lower, "<?xml"), strings.HasPrefix(lower, "<!doctype"), strings.HasPrefix(lower, "<html"), strings.HasPrefix(lower, "<table"):
		return unsupported("a web page or XML")
	}
	// A few control characters can come from nicknames.
	controls := 0
	for _, c := range []byte(start) {
		if c < ' ' && c != '\t' && c != '\r' && c != '\n' {
			controls++
		}
	}
	if controls < 4 || controls < len(start)/25 {
		return nil
	}
	if media := http.DetectContentType([]byte(start)); media != "application/octet-stream" && !strings.HasPrefix(media, "text/") {
		return unsupported("binary (" + media + ")")
	}
	return unsupported("binary, or text in UTF-16 without a byte-order mark or in UTF-32")
}

func refuseArchive(has func(name string) bool) error {
	switch {
	case has("content.xml"):
		return unsupported("an OpenDocument file such as .ods")
	case has("xl/workbook.bin"):
		return unsupported("a binary workbook (.xlsb)")
	case has("word/document.xml"):
		return unsupported("a Word document")
	case has("index/document.iwa"):
		return unsupported("a Numbers or Pages document")
	}
	return unsupported("a zip archive and not a workbook")
}
