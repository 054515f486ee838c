package meter

import "encoding/binary"

const (
	kindFunction = 0
	typeFunction = 0x60
	typeI32      = 0x7f
	typeI64      = 0x7e
	mutable      = 1
)

func (w *rewriter) section(id byte, r *reader) (out []byte) {
	switch id {
	case sectionType:
		out, w.refuelType = vector(r, 1, verbatim(functionType))
		return append(out, typeFunction, 0, 1, typeI64)
	case sectionImport:
		out, w.refuel = vector(r, 1, verbatim(imported))
		out = appendSized(appendSized(out, []byte(Module)), []byte(Function))
		return binary.AppendUvarint(append(out, kindFunction), w.refuelType)
	case sectionFunction, sectionMemory:
		mark := r.rest
		r.count()
		r.rest = nil
		return mark
	case sectionTable:
		var entries uint64
		out, _ = vector(r, 0, verbatim(func(r *reader) { table(r, &entries) }))
	case sectionGlobal:
		out, w.fuel = vector(r, 2, w.global)
		return append(out, typeI64, mutable, opI64Const, 0, opEnd, typeI32, mutable, opI32Const, 0, opEnd)
	case sectionExport:
		out, _ = vector(r, 0, w.export)
	case sectionStart:
		return w.shift(nil, r)
	case sectionElement:
		out, _ = vector(r, 0, w.element)
	case sectionDataCount:
		return binary.AppendUvarint(nil, r.uint())
	case sectionCode:
		out, _ = vector(r, 0, w.function)
	case sectionData:
		out, _ = vector(r, 0, w.data)
	}
	return out
}

// rewrite reads one item and appends its new form.
type rewrite func(out []byte, r *reader) []byte

// vector rewrites each item, under a length that allows for those that the caller adds.
func vector(r *reader, added uint64, item rewrite) (out []byte, n uint64) {
	n = r.count()
	out = binary.AppendUvarint(nil, n+added)
	for i := uint64(0); i < n && r.err == nil; i++ {
		out = item(out, r)
	}
	return out, n
}

func verbatim(check func(*reader)) rewrite {
	return func(out []byte, r *reader) []byte {
		mark := r.rest
		check(r)
		return append(out, r.since(mark)...)
	}
}

func functionType(r *reader) {
	if r.byte() != typeFunction {
		r.failf("it declares a type that is not a function's")
	}
	for range 2 { // Parameters and results.
		n := r.count()
		if n > maxValues {
			r.failf("a function has more than %d parameters or results", maxValues)
		}
		for range n {
			r.valueType()
		}
	}
}

func imported(r *reader) {
	module, name := r.sized(), r.sized()
	if kind := r.byte(); string(module) != WASI || kind != kindFunction {
		r.failf("it imports %.64q from %.64q, and may import only functions of %s", name, module, WASI)
	}
	r.uint()
}

func table(r *reader, entries *uint64) {
	r.valueType()
	flags := r.byte()
	if *entries += r.uint(); *entries > maxTableEntries {
		r.failf("its tables have more than %d entries", maxTableEntries)
	}
	if flags&1 != 0 {
		r.uint()
	}
}

func (w *rewriter) global(out []byte, r *reader) []byte {
	out = verbatim((*reader).valueType)(out, r)
	return w.constant(append(out, r.byte()), r)
}

func (w *rewriter) export(out []byte, r *reader) []byte {
	out = appendSized(out, r.sized())
	kind := r.byte()
	if out = append(out, kind); kind == kindFunction {
		return w.shift(out, r)
	}
	return binary.AppendUvarint(out, r.uint())
}

func (w *rewriter) element(out []byte, r *reader) []byte {
	const hasExpressions = 4
	out, flags := w.segment(out, r)
	if flags&3 != 0 {
		kind := r.byte()
		if out = append(out, kind); kind != kindFunction && !isValueType(kind) {
			r.fail(errMalformed)
		}
	}
	item := w.shift
	if flags&hasExpressions != 0 {
		item = w.constant
	}
	items, _ := vector(r, 0, item)
	return append(out, items...)
}

func (w *rewriter) data(out []byte, r *reader) []byte {
	out, _ = w.segment(out, r)
	return appendSized(out, r.sized())
}

// segment copies the head that element and data segments share.
func (w *rewriter) segment(out []byte, r *reader) (_ []byte, flags uint64) {
	const passive, hasIndex = 1, 2
	flags = r.uint()
	if out = binary.AppendUvarint(out, flags); flags&passive != 0 {
		return out, flags
	}
	if flags&hasIndex != 0 {
		out = binary.AppendUvarint(out, r.uint())
	}
	return w.constant(out, r), flags
}

func (w *rewriter) constant(out []byte, r *reader) []byte {
	for op := (instruction{}); op.code != opEnd && r.err == nil; {
		out, op = w.instruction(out, r)
	}
	return out
}
