package fraud

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"math/big"
	"regexp"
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

// term is nil where the profile lacks a field, or a divisor is 0.
type term func(profile.State) *big.Rat

// operand is a field, or one item of a field of counts.
type operand struct {
	field string
	item  *string
}

var (
	wordPattern   = regexp.MustCompile(`\w+`)
	numberPattern = regexp.MustCompile(`^[0-9_.]+(?:[eE][-+]?[0-9]{1,3})?$`)
	operations    = map[token.Token]func(result, x, y *big.Rat) *big.Rat{
		token.ADD: (*big.Rat).Add, token.SUB: (*big.Rat).Sub, token.MUL: (*big.Rat).Mul, token.QUO: (*big.Rat).Quo,
	}
)

// asGo lets a field be named map or range, and an item be in single quotes as in a path. It keeps every position.
func asGo(text string) string {
	if !strings.Contains(text, `"`) {
		text = strings.ReplaceAll(text, "'", `"`)
	}
	return wordPattern.ReplaceAllStringFunc(text, func(word string) string {
		if token.IsKeyword(word) {
			return strings.ToUpper(word)
		}
		return word
	})
}

// typed returns a node as the operator wrote it.
func (e *equation) typed(node ast.Node) string { return e.text[node.Pos()-1 : node.End()-1] }

func parseEquation(text string) (*equation, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), "\n", " ") // Go would end the expression at a line break.
	parsed, err := parser.ParseExpr(asGo(text))
	compared, _ := ast.Unparen(parsed).(*ast.BinaryExpr)
	if err != nil || compared == nil || compared.Op.Precedence() != token.EQL.Precedence() {
		return nil, errors.New(`expected two sides with ==, !=, <, <=, > or >= between them, such as gold == earned - spent, or bag["1001"] <= level * 10`)
	}
	e := &equation{text: text, comparison: compared.Op}
	if e.left, err = e.compile(compared.X); err == nil {
		e.right, err = e.compile(compared.Y)
	}
	if err == nil && len(e.operands) == 0 {
		err = errors.New("names no field")
	}
	return e, err
}

func (e *equation) compile(node ast.Expr) (term, error) {
	if named, ok := e.operandOf(node); ok {
		e.operands = append(e.operands, named)
		return named.value, nil
	}
	switch node := ast.Unparen(node).(type) {
	case *ast.BasicLit:
		if numberPattern.MatchString(node.Value) {
			value := decimal(strings.ReplaceAll(node.Value, "_", ""))
			return func(profile.State) *big.Rat { return value }, nil
		}
	case *ast.UnaryExpr:
		if node.Op == token.SUB {
			return e.compile(&ast.BinaryExpr{X: &ast.BasicLit{Kind: token.INT, Value: "0"}, Op: token.SUB, Y: node.X})
		}
	case *ast.BinaryExpr:
		if operations[node.Op] != nil {
			return e.compileArithmetic(node)
		}
	}
	return nil, fmt.Errorf("expected a number, a field or a sum of them with +, -, * and /, not %s", e.typed(node))
}

func (e *equation) compileArithmetic(node *ast.BinaryExpr) (term, error) {
	left, err := e.compile(node.X)
	if err != nil {
		return nil, err
	}
	right, err := e.compile(node.Y)
	operation := operations[node.Op]
	return func(fields profile.State) *big.Rat {
		x, y := left(fields), right(fields)
		if x == nil || y == nil || node.Op == token.QUO && y.Sign() == 0 {
			return nil
		}
		return operation(new(big.Rat), x, y)
	}, err
}

func (e *equation) operandOf(node ast.Expr) (operand, bool) {
	var (
		holder ast.Expr
		item   *string
	)
	switch node := ast.Unparen(node).(type) {
	case *ast.Ident:
		holder = node
	case *ast.SelectorExpr:
		holder, item = node.X, new(e.typed(node.Sel))
	case *ast.IndexExpr:
		if index, ok := node.Index.(*ast.BasicLit); ok {
			name := e.typed(index)
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			holder, item = node.X, new(strings.Trim(name, "'"))
		}
	}
	field, ok := holder.(*ast.Ident)
	if !ok {
		return operand{}, false
	}
	return operand{e.typed(field), item}, true
}

func (o operand) String() string {
	if o.item == nil {
		return o.field
	}
	return o.field + "." + *o.item
}

// text is the operand's number, or "" if the profile lacks the field. An item that is not listed is 0.
func (o operand) text(fields profile.State) string {
	value := fields.Get(o.field)
	if o.item == nil || value == "" {
		return value
	}
	amount := "0"
	gjson.Parse(value).ForEach(func(item, count gjson.Result) bool {
		if item.Str == *o.item {
			amount = count.Raw
		}
		return item.Str != *o.item
	})
	return amount
}

func (o operand) value(fields profile.State) *big.Rat { return decimal(o.text(fields)) }

// decimal is nil for anything but a number.
func decimal(text string) *big.Rat {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(whole)
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

func (e *equation) brokenBy(fields profile.State) bool {
	left, right := e.left(fields), e.right(fields)
	return left != nil && right != nil && !constant.Compare(constant.MakeInt64(int64(left.Cmp(right))), e.comparison, constant.MakeInt64(0))
}
