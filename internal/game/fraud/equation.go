package fraud

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/game/profile"
)

// equation is a comparison of two sums of fields. Its syntax is that of a Go expression, and its
// arithmetic is exact at any size, so that no value gets past it by overflowing.
type equation struct {
	text        string
	left, right term
	comparison  token.Token
	operands    []operand
}

// term is unknown where the profile lacks a field, or a divisor is 0.
type term func(profile.Fields) constant.Value

// operand is a field, or one item of a field of counts.
type operand struct {
	field string
	item  *string
}

func parseEquation(text string) (*equation, error) {
	parsed, err := parser.ParseExpr(text)
	compared, _ := ast.Unparen(parsed).(*ast.BinaryExpr)
	if err != nil || compared == nil || compared.Op.Precedence() != token.EQL.Precedence() {
		return nil, errors.New(`expected two sides with ==, !=, <, <=, > or >= between them, such as gold == earned - spent, or bag["1001"] <= level * 10`)
	}
	e := &equation{text: strings.TrimSpace(text), comparison: compared.Op}
	if e.left, err = e.compile(compared.X); err == nil {
		e.right, err = e.compile(compared.Y)
	}
	if err == nil && len(e.operands) == 0 {
		err = errors.New("names no field")
	}
	return e, err
}

func (e *equation) compile(node ast.Expr) (term, error) {
	if named, ok := operandOf(node); ok {
		e.operands = append(e.operands, named)
		return named.value, nil
	}
	switch node := ast.Unparen(node).(type) {
	case *ast.BasicLit:
		if value := decimal(node.Value); value.Kind() != constant.Unknown && (node.Kind == token.INT || node.Kind == token.FLOAT) {
			return func(profile.Fields) constant.Value { return value }, nil
		}
	case *ast.UnaryExpr:
		if node.Op == token.SUB {
			return e.compile(&ast.BinaryExpr{X: &ast.BasicLit{Kind: token.INT, Value: "0"}, Op: token.SUB, Y: node.X})
		}
	case *ast.BinaryExpr:
		if node.Op == token.ADD || node.Op == token.SUB || node.Op == token.MUL || node.Op == token.QUO {
			return e.compileArithmetic(node)
		}
	}
	return nil, fmt.Errorf("expected a number, a field or a sum of them with +, -, * and / at position %d", node.Pos())
}

func (e *equation) compileArithmetic(node *ast.BinaryExpr) (term, error) {
	left, err := e.compile(node.X)
	if err != nil {
		return nil, err
	}
	right, err := e.compile(node.Y)
	return func(fields profile.Fields) constant.Value {
		x, y := left(fields), right(fields)
		if node.Op == token.QUO && constant.Sign(y) == 0 {
			return constant.MakeUnknown()
		}
		return constant.BinaryOp(x, node.Op, y)
	}, err
}

func operandOf(node ast.Expr) (operand, bool) {
	var (
		holder ast.Expr
		item   *string
	)
	switch node := ast.Unparen(node).(type) {
	case *ast.Ident:
		holder = node
	case *ast.SelectorExpr:
		holder, item = node.X, &node.Sel.Name
	case *ast.IndexExpr:
		if index, ok := node.Index.(*ast.BasicLit); ok {
			name, err := strconv.Unquote(index.Value)
			if holder, item = node.X, &name; err != nil {
				name = index.Value
			}
		}
	}
	field, ok := holder.(*ast.Ident)
	if !ok {
		return operand{}, false
	}
	return operand{field.Name, item}, true
}

func (o operand) String() string {
	if o.item == nil {
		return o.field
	}
	return o.field + "." + *o.item
}

// text is the operand's number, or "" if the profile lacks the field. An item that is not listed is 0.
func (o operand) text(fields profile.Fields) string {
	value := fields[o.field]
	if o.item == nil || value == nil {
		return string(value)
	}
	amount := "0"
	gjson.ParseBytes(value).ForEach(func(item, count gjson.Result) bool {
		if item.Str == *o.item {
			amount = count.Raw
		}
		return item.Str != *o.item
	})
	return amount
}

func (o operand) value(fields profile.Fields) constant.Value { return decimal(o.text(fields)) }

// decimal is unknown for anything but a number.
func decimal(text string) constant.Value {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return constant.MakeInt64(whole)
	}
	return constant.MakeFromLiteral(text, token.FLOAT, 0)
}

func (e *equation) brokenBy(fields profile.Fields) bool {
	left, right := e.left(fields), e.right(fields)
	return left.Kind() != constant.Unknown && right.Kind() != constant.Unknown && !constant.Compare(left, e.comparison, right)
}
