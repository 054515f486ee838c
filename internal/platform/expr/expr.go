// Package expr compiles what operators write in CEL, the Common Expression Language: conditions, and
// amounts that are proved to be neither negative nor too large. Variables are JSON of declared shapes.
package expr

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/guildhall/guildhall/internal/platform/fault"
)

const (
	// MaxCost is in CEL's units, of about one operation each.
	MaxCost   = 10_000
	maxLength = 2000
	maxDepth  = 32
	// usualSize is the length that a text or a list is taken to have, when the cost is estimated.
	usualSize = 100
)

// Scope is the variables that some expressions may read.
type Scope struct {
	variables map[string]*node
	// env is built on first use, so that a game without expressions pays nothing for them.
	env func() (*cel.Env, error)
}

// NewScope returns the scope of these variables.
func NewScope(variables ...Field) *Scope {
	s := &Scope{variables: map[string]*node{}}
	s.env = sync.OnceValues(func() (*cel.Env, error) {
		builtIn, err := types.NewRegistry()
		if err != nil {
			return nil, err
		}
		known := provider{builtIn, map[string]*node{}}
		options := []cel.EnvOption{
			cel.CustomTypeProvider(known), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(),
			cel.ParserExpressionSizeLimit(maxLength), cel.ParserRecursionLimit(maxDepth), extreme(least, -1), extreme(greatest, 1),
		}
		for i, variable := range variables {
			s.variables[variable.Name] = known.add(variable.Name, &variables[i].Shape)
			options = append(options, cel.Variable(variable.Name, s.variables[variable.Name].celType))
		}
		return cel.NewEnv(options...)
	})
	return s
}

const least, greatest = "min", "max"

// extreme declares the function that picks the one of two numbers that compares to the other as sign.
func extreme(name string, sign types.Int) cel.EnvOption {
	pick := cel.BinaryBinding(func(a, b ref.Val) ref.Val {
		if comparer, ok := a.(traits.Comparer); ok && comparer.Compare(b) == sign {
			return a
		}
		return b
	})
	return cel.Function(name,
		cel.Overload(name+"_int", []*cel.Type{cel.IntType, cel.IntType}, cel.IntType, pick),
		cel.Overload(name+"_double", []*cel.Type{cel.DoubleType, cel.DoubleType}, cel.DoubleType, pick))
}

type program struct {
	scope   *Scope
	program cel.Program
}

func (s *Scope) compile(text string, want *cel.Type, hint string) (*program, *cel.Ast, error) {
	env, err := s.env()
	if err != nil {
		return nil, nil, fmt.Errorf("set up CEL: %w", err)
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, nil, refuse(first.Location, "%s", strings.Replace(first.Message, " (in container '')", "", 1))
	}
	if got := checked.OutputType(); !got.IsExactType(want) {
		return nil, nil, refuseAt(checked, checked.NativeRep().Expr().ID(), "this gives %s, not %s; %s", got, want, hint)
	}
	if estimate, err := env.EstimateCost(checked, sizes{}); err != nil || estimate.Max > MaxCost {
		return nil, nil, refuseAt(checked, checked.NativeRep().Expr().ID(), "this can take more than %d steps", MaxCost)
	}
	compiled, err := env.Program(checked, cel.CostLimit(MaxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, nil, refuse(common.NoLocation, "%v", err)
	}
	return &program{s, compiled}, checked, nil
}

func (p *program) run(values Values) (ref.Val, error) {
	result, _, err := p.program.Eval(activation{p.scope.variables, values})
	return result, err
}

func refuse(at common.Location, format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_expression", "line %d, column %d: %s", max(at.Line(), 1), max(at.Column(), 0)+1, fmt.Sprintf(format, args...))
}

func refuseAt(checked *cel.Ast, node int64, format string, args ...any) error {
	return refuse(checked.NativeRep().SourceInfo().GetStartLocation(node), format, args...)
}

type sizes struct{}

// EstimateSize implements cost.Estimator.
func (sizes) EstimateSize(cost.AstNode) *cost.SizeEstimate { return &cost.SizeEstimate{Max: usualSize} }

// EstimateCallCost implements cost.Estimator.
func (sizes) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

// Condition is a compiled test. The zero Condition always holds.
type Condition struct{ *program }

// Condition compiles a test. An empty one always holds.
func (s *Scope) Condition(text string) (Condition, error) {
	if strings.TrimSpace(text) == "" {
		return Condition{}, nil
	}
	compiled, _, err := s.compile(text, cel.BoolType, "compare it with something")
	return Condition{compiled}, err
}

// Holds runs the test.
func (c Condition) Holds(values Values) (bool, error) {
	if c.program == nil {
		return true, nil
	}
	result, err := c.run(values)
	return result == types.True, err
}

// Amount is a whole number from 0 to Most.
type Amount struct {
	*program
	Most int64
}

// Fixed returns the amount that is always the same.
func Fixed(amount int64) Amount { return Amount{Most: amount} }

// Amount compiles a formula, unless some values of its variables would take it below 0 or above limit.
func (s *Scope) Amount(text string, limit int64) (Amount, error) {
	compiled, checked, err := s.compile(text, cel.IntType, "int() makes a whole number")
	if err != nil {
		return Amount{}, err
	}
	most, err := prover{s, checked, whole(limit)}.prove()
	return Amount{compiled, most}, err
}

// Of computes the amount. It fails only on values that are outside their declared bounds.
func (a Amount) Of(values Values) (int64, error) {
	if a.program == nil {
		return a.Most, nil
	}
	result, err := a.run(values)
	amount, _ := result.(types.Int)
	if err != nil || amount < 0 || int64(amount) > a.Most {
		return 0, cmp.Or(err, fmt.Errorf("the formula gave %d, outside 0 to %d", amount, a.Most))
	}
	return int64(amount), nil
}
