package expr

import (
	"math/big"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

// longest is more than the length of any text or list.
const longest = 1 << 20

// prover finds the span of a formula from those of its parts.
type prover struct {
	scope   *Scope
	checked *cel.Ast
	limit   *big.Rat
}

// finding is a span, with the innermost parts that take it below zero and above the limit.
type finding struct {
	span
	negativeAt, excessAt int64
}

func (p prover) prove() (most int64, err error) {
	switch found, err := p.find(p.checked.NativeRep().Expr()); {
	case err != nil:
		return 0, err
	case found.negativeAt != 0:
		return 0, refuseAt(p.checked, found.negativeAt, "this can make the amount negative; bound it, as in max(…, 0)")
	case found.excessAt != 0:
		return 0, refuseAt(p.checked, found.excessAt, "this can make the amount exceed %s; bound it, as in min(…, 1000)", p.limit.RatString())
	default:
		return found.high.Num().Int64(), nil
	}
}

func (p prover) find(e ast.Expr) (found finding, err error) {
	var parts []finding
	spans := make([]span, 0, 2)
	for _, operand := range p.operands(e) {
		part, err := p.find(operand)
		if err != nil {
			return found, err
		}
		parts, spans = append(parts, part), append(spans, part.span)
	}
	if parts == nil {
		found.span = p.leaf(e)
	} else if found.span, err = p.apply(e, spans); err != nil {
		return found, err
	}
	if !found.within(p.ofType(e)) {
		return found, refuseAt(p.checked, e.ID(), "this can overflow; bound what goes into it, as in min(max(…, 0), 1000)")
	}
	if p.kind(e) == types.DoubleKind {
		found.span = found.rounded()
	}
	if found.low.Sign() < 0 {
		found.negativeAt = blame(e, parts, func(part finding) int64 { return part.negativeAt })
	}
	if found.high.Cmp(p.limit) > 0 {
		found.excessAt = blame(e, parts, func(part finding) int64 { return part.excessAt })
	}
	return found, nil
}

func blame(e ast.Expr, parts []finding, culprit func(finding) int64) int64 {
	for _, part := range parts {
		if culprit(part) != 0 {
			return culprit(part)
		}
	}
	return e.ID()
}

// operands returns the numbers that e is computed from, or none if apply cannot follow it.
func (p prover) operands(e ast.Expr) (operands []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return nil
	}
	switch args := e.AsCall().Args(); e.AsCall().FunctionName() {
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate,
		least, greatest, overloads.TypeConvertInt, overloads.TypeConvertDouble:
		operands = args
	case operators.Conditional:
		operands = args[1:]
	case operators.Index:
		if args[0].Kind() == ast.ListKind {
			operands = append([]ast.Expr{args[1]}, args[0].AsList().Elements()...)
		}
	}
	for _, operand := range operands {
		if kind := p.kind(operand); kind != types.IntKind && kind != types.DoubleKind {
			return nil
		}
	}
	return operands
}

func (p prover) apply(e ast.Expr, of []span) (result span, err error) {
	switch function := e.AsCall().FunctionName(); function {
	case operators.Add:
		result = of[0].combine(of[1], (*big.Rat).Add)
	case operators.Subtract:
		result = of[0].combine(of[1], (*big.Rat).Sub)
	case operators.Multiply:
		result = of[0].combine(of[1], (*big.Rat).Mul)
	case operators.Divide, operators.Modulo:
		if of[1].holdsZero() {
			return result, refuseAt(p.checked, e.ID(), "this can divide by zero")
		} else if result = of[0].combine(of[1], (*big.Rat).Quo); function == operators.Modulo {
			result = of[0].remainder(of[1])
		}
	case operators.Negate:
		result = of[0].negated()
	case least:
		result = span{lowest(of[0].low, of[1].low), lowest(of[0].high, of[1].high)}
	case greatest:
		result = span{highest(of[0].low, of[1].low), highest(of[0].high, of[1].high)}
	case operators.Index:
		if !of[0].within(span{whole(0), whole(int64(len(of) - 2))}) {
			return result, refuseAt(p.checked, e.ID(), "this can be outside the list, whose positions are 0 to %d", len(of)-2)
		}
		of = of[1:]
		fallthrough
	default:
		result = of[0]
		for _, other := range of[1:] {
			result = result.union(other)
		}
	}
	if p.kind(e) == types.IntKind {
		result = result.truncated()
	}
	return result, nil
}

func (p prover) leaf(e ast.Expr) span {
	if e.Kind() == ast.LiteralKind {
		switch literal := e.AsLiteral().(type) {
		case types.Int:
			return span{whole(int64(literal)), whole(int64(literal))}
		case types.Double:
			exact := new(big.Rat).SetFloat64(float64(literal))
			return span{exact, exact}
		}
	}
	if e.Kind() == ast.CallKind && e.AsCall().FunctionName() == overloads.Size {
		return span{whole(0), whole(longest)}
	}
	result, shape := p.ofType(e), p.shape(e)
	if shape != nil && shape.Min != nil {
		result.low = whole(*shape.Min)
	}
	if shape != nil && shape.Max != nil {
		result.high = whole(*shape.Max)
	}
	return result
}

// shape returns that of a variable or of a path into one, or else nil.
func (p prover) shape(e ast.Expr) *Shape {
	if e.Kind() == ast.IdentKind && p.scope.variables[e.AsIdent()] != nil {
		return p.scope.variables[e.AsIdent()].Shape
	}
	if e.Kind() == ast.SelectKind {
		if parent := p.shape(e.AsSelect().Operand()); parent != nil {
			return parent.Field(e.AsSelect().FieldName())
		}
	}
	return nil
}

func (p prover) kind(e ast.Expr) types.Kind { return p.checked.NativeRep().GetType(e.ID()).Kind() }

func (p prover) ofType(e ast.Expr) span {
	if p.kind(e) == types.IntKind {
		return anyInt()
	}
	return anyDouble()
}
