package sheet

import (
	"fmt"
	"strings"
)

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	mainSchema    = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	packageSchema = "http://schemas.openxmlformats.org/package/2006"
	linkSchema    = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	mediaPrefix   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	sheetEnd      = "</sheetData></worksheet>"
)

// These attributes pick an entry of cellXfs in styles.
const (
	styleText    = ` s="1"` // Formatted as text, so that editing the cell does not make a formula of it.
	styleHeader  = ` s="2"`
	styleTime    = ` s="3"`
	styleInteger = ` s="4"` // The general format would show twelve digits as 1.23E+11.
)

const styles = `<styleSheet xmlns="` + mainSchema + `">` +
	`<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/></numFmts>` +
	`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
	`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
	`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
	`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
	`<cellXfs count="5"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
	`<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
	`<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>` +
	`<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
	`<xf numFmtId="1" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>` +
	`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`

// sheetStart freezes the header, and makes its columns wide enough for a time, which would otherwise show as ####.
func sheetStart(columns int) string {
	layout := ""
	if columns > 0 {
		layout = fmt.Sprintf(`<sheetViews><sheetView workbookViewId="0">`+
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`+
			`<cols><col min="1" max="%d" width="21" customWidth="1"/></cols>`, columns)
	}
	return declaration + `<worksheet xmlns="` + mainSchema + `">` + layout + "<sheetData>"
}

type part struct{ name, content string }

// workbookParts returns all that a workbook needs beside its sheets.
func workbookParts(sheets int) []part {
	perSheet := func(format string) string {
		var all strings.Builder
		for n := range sheets {
			fmt.Fprintf(&all, format, n+1)
		}
		return all.String()
	}
	const links = declaration + `<Relationships xmlns="` + packageSchema + `/relationships">`
	return []part{
		{"[Content_Types].xml", declaration + `<Types xmlns="` + packageSchema + `/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + mediaPrefix + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + mediaPrefix + `styles+xml"/>` +
			perSheet(`<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="`+mediaPrefix+`worksheet+xml"/>`) + "</Types>"},
		{"_rels/.rels", links + `<Relationship Id="rId1" Type="` + linkSchema + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", declaration + `<workbook xmlns="` + mainSchema + `" xmlns:r="` + linkSchema + `">` +
			"<bookViews><workbookView/></bookViews><sheets>" +
			perSheet(`<sheet name="Sheet%[1]d" sheetId="%[1]d" r:id="rId%[1]d"/>`) + "</sheets></workbook>"},
		{"xl/_rels/workbook.xml.rels", links +
			perSheet(`<Relationship Id="rId%[1]d" Type="`+linkSchema+`/worksheet" Target="worksheets/sheet%[1]d.xml"/>`) +
			`<Relationship Id="styles" Type="` + linkSchema + `/styles" Target="styles.xml"/></Relationships>`},
		{"xl/styles.xml", declaration + styles},
	}
}
