package meter

import (
	"encoding/binary"
	"slices"
)

// function charges a body's whole size on entry and at the head of each loop: between
// those, control only moves forward. Leaving after a call is charged too, or a deep stack
// could unwind through code that was paid for long before, with no check.
func (w *rewriter) function(out []byte, r *reader) []byte {
	r.within(func(r *reader) {
		size, locals := uint64(len(r.rest)), uint64(0)
		body, _ := vector(r, 0, verbatim(func(r *reader) {
			locals += r.uint()
			r.valueType()
		}))
		if locals > maxLocals {
			r.failf("a function has more than %d locals", maxLocals)
		}
		charge := w.charge(appendSigned([]byte{opI64Const}, size+locals))
		out = appendSized(out, w.body(append(body, charge...), r, charge))
	})
	return out
}

func (w *rewriter) body(out []byte, r *reader, charge []byte) []byte {
	var (
		depth  uint64
		called bool
		op     instruction
	)
	for done := false; !done && r.err == nil; {
		start, leaves := len(out), false
		switch out, op = w.instruction(out, r); op.code {
		case opLoop:
			out = append(out, charge...)
			depth++
		case opBlock, opIf:
			depth++
		case opEnd:
			done, leaves = depth == 0, depth == 0
			depth--
		case opBr, opBrIf, opBrTable:
			leaves = op.label >= depth
		case opReturn:
			leaves = true
		case opCall, opCallIndirect:
			called = true
		}
		if leaves && called {
			out = slices.Insert(out, start, charge...)
		}
		if op.bulk {
			out = slices.Insert(out, start, w.chargeLength()...)
		}
	}
	return out
}

// charge returns `fuel -= amount; if fuel < 0 { fuel = refuel() }`, which leaves the stack as it was.
func (w *rewriter) charge(amount []byte) []byte {
	get, set := indexed(opGlobalGet, w.fuel), indexed(opGlobalSet, w.fuel)
	return slices.Concat(
		get, amount, []byte{opI64Sub}, set,
		get, []byte{opI64Const, 0, opI64LtS, opIf, blockEmpty}, indexed(opCall, w.refuel), set, []byte{opEnd},
	)
}

// chargeLength charges the number on top of the stack.
func (w *rewriter) chargeLength() []byte {
	get, set := indexed(opGlobalGet, w.fuel+1), indexed(opGlobalSet, w.fuel+1)
	return slices.Concat(set, w.charge(slices.Concat(get, []byte{opI64ExtendU})), get)
}

func indexed(code byte, index uint64) []byte { return binary.AppendUvarint([]byte{code}, index) }
