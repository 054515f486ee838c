package sheet

import (
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	workbookPart = "xl/workbook.xml"
	maxSheets    = 1000
)

// workbook reads XLSX as a stream. Excelize would load the archive into memory, and takes a sheet that
// breaks off for one that has ended.
type workbook struct {
	*archive
	shared sharedStrings
}

type worksheet struct{ name, part string }

func readWorkbook(file *io.SectionReader, visit func(Row) bool) error {
	zipped, err := openArchive(file)
	if err != nil {
		return err
	}
	if !zipped.has(workbookPart) {
		return refuseArchive(zipped.has)
	}
	book := &workbook{archive: zipped}
	defer book.shared.close()
	parts, sharedPart, err := book.links()
	if err != nil {
		return err
	}
	sheets, err := book.visibleSheets(parts)
	if err == nil && sharedPart != "" {
		err = book.shared.load(zipped, sharedPart)
	}
	if err == nil && len(sheets) > 1 {
		sheets, err = book.filled(sheets)
	}
	switch {
	case err != nil || len(sheets) == 0:
		return err
	case len(sheets) > 1:
		return severalSheets(sheets)
	}
	return book.readSheet(sheets[0], visit)
}

// links returns the parts of the worksheets by link id, and the part of the shared strings.
func (b *workbook) links() (sheets map[string]string, shared string, err error) {
	sheets = map[string]string{}
	taken := map[string]bool{}
	err = b.walk("xl/_rels/workbook.xml.rels", func(token xml.Token) error {
		link, ok := token.(xml.StartElement)
		if !ok {
			return nil
		}
		target, absolute := strings.CutPrefix(strings.ToLower(attribute(link, "Target")), "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		switch path.Base(attribute(link, "Type")) {
		case "sharedStrings":
			shared = target
		case "worksheet":
			if len(taken) == maxSheets {
				return tooLarge("the workbook has more than %d sheets", maxSheets)
			}
			// A part that stood for many sheets would be unzipped once for each.
			if taken[target] || !b.has(target) || len(attribute(link, "Id")) > 255 {
				return damaged()
			}
			sheets[attribute(link, "Id")], taken[target] = target, true
		}
		return nil
	})
	return sheets, shared, err
}

func (b *workbook) visibleSheets(parts map[string]string) (sheets []worksheet, err error) {
	err = b.walk(workbookPart, func(token xml.Token) error {
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "sheet" {
			link, state := attribute(element, "id"), attribute(element, "state")
			if parts[link] != "" && (state == "" || state == "visible") {
				name := []rune(attribute(element, "name"))
				sheets = append(sheets, worksheet{string(name[:min(len(name), 100)]), parts[link]})
			}
			delete(parts, link)
		}
		return nil
	})
	return sheets, err
}

func (b *workbook) filled(sheets []worksheet) (filled []worksheet, err error) {
	for _, sheet := range sheets {
		err := b.scanSheet(sheet, func(Row, bool) error { return errEnough })
		if errors.Is(err, errEnough) {
			filled = append(filled, sheet)
		} else if err != nil {
			return nil, err
		}
	}
	return filled, nil
}

func (b *workbook) readSheet(sheet worksheet, visit func(Row) bool) error {
	err := b.scanSheet(sheet, func(row Row, hidden bool) error {
		switch {
		case hidden:
			// Someone who filters a list may mean the rows that they see, or all of them.
			return fault.New(fault.Invalid, "hidden_rows",
				"row %d is hidden or filtered out; show every row, or copy the rows you mean into a new workbook", row.Number)
		case !visit(row):
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func severalSheets(sheets []worksheet) error {
	const named = 10
	var names []string
	for _, sheet := range sheets {
		names = append(names, `"`+sheet.name+`"`)
	}
	if len(names) > named {
		names = slices.Replace(names, named, len(names), "…")
	}
	return fault.New(fault.Invalid, "several_sheets",
		"the workbook has data on %d sheets (%s); delete or hide all but the one with the list", len(sheets), strings.Join(names, ", "))
}
