package sheet

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	maxDirectoryBytes = 1 << 20
	maxTokenBytes     = 1 << 20
	// Real workbooks shrink 5 to 30 times. Small ones are not held to the ratio.
	maxRatio       = 200
	ratioFreeBytes = 16 << 20
)

// archive is the zip file of a workbook.
type archive struct {
	source *source
	parts  map[string]*zip.File // By name in lower case.
}

// source rations what is read, and remembers a failure of the storage, which is not the file's fault.
type source struct {
	io.ReaderAt
	left   int64
	failed error
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if s.left -= int64(len(p)); s.left < 0 {
		return 0, tooLarge("the archive holds too many files to be a list")
	}
	n, err := s.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failed = err
	}
	return n, err
}

// openArchive can trust the sizes in the directory, because archive/zip fails a part that outgrows its own.
func openArchive(file *io.SectionReader) (*archive, error) {
	a := &archive{&source{ReaderAt: file, left: maxDirectoryBytes}, map[string]*zip.File{}}
	directory, err := zip.NewReader(a.source, file.Size())
	if err != nil {
		return nil, a.blame(err)
	}
	a.source.left = math.MaxInt64
	var unzipped int64
	for _, part := range directory.File {
		unzipped += int64(min(part.UncompressedSize64, MaxUnzippedBytes+1))
		a.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	if unzipped > min(MaxUnzippedBytes, max(ratioFreeBytes, maxRatio*file.Size())) {
		return nil, tooLarge("the workbook unzips to more than %d MiB or %d times its size; save the list as CSV", MaxUnzippedBytes>>20, maxRatio)
	}
	return a, nil
}

func (a *archive) has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

// blame turns the error of a decoder into one for the caller.
func (a *archive) blame(err error) error {
	if a.source.failed != nil {
		return a.source.failed
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return damaged()
}

// errEnough ends a walk early.
var errEnough = errors.New("read enough")

// walk passes each XML token of a part to visit, until that fails.
func (a *archive) walk(name string, visit func(xml.Token) error) error {
	if !a.has(name) {
		return damaged()
	}
	content, err := a.parts[strings.ToLower(name)].Open()
	if err != nil {
		return a.blame(err)
	}
	defer content.Close()
	// The decoder holds a whole token in memory, so each gets a ration. RawToken keeps no stack of elements.
	ration := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(bufio.NewReaderSize(ration, readChunkBytes))
	for depth := 0; ; {
		ration.N = maxTokenBytes
		token, err := decoder.RawToken()
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		switch {
		case ration.N == 0:
			return tooLarge("the workbook holds a value of more than %d MiB", maxTokenBytes>>20)
		case errors.Is(err, io.EOF) && depth == 0:
			return nil
		case err != nil:
			return a.blame(err)
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
