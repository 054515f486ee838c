package expr

import (
	"math"
	"math/big"
	"slices"
)

// span is the numbers that an expression can give. They are exact fractions, which whole numbers need.
type span struct{ low, high *big.Rat }

func whole(number int64) *big.Rat { return new(big.Rat).SetInt64(number) }

func anyInt() span { return span{whole(math.MinInt64), whole(math.MaxInt64)} }

func anyDouble() span {
	return span{new(big.Rat).SetFloat64(-math.MaxFloat64), new(big.Rat).SetFloat64(math.MaxFloat64)}
}

func lowest(numbers ...*big.Rat) *big.Rat  { return slices.MinFunc(numbers, (*big.Rat).Cmp) }
func highest(numbers ...*big.Rat) *big.Rat { return slices.MaxFunc(numbers, (*big.Rat).Cmp) }

func (s span) within(other span) bool {
	return s.low.Cmp(other.low) >= 0 && s.high.Cmp(other.high) <= 0
}

func (s span) holdsZero() bool { return s.low.Sign() <= 0 && s.high.Sign() >= 0 }

func (s span) union(other span) span {
	return span{lowest(s.low, other.low), highest(s.high, other.high)}
}

// combine is for an operation whose extremes lie at those of its operands.
func (s span) combine(other span, operate func(result, a, b *big.Rat) *big.Rat) span {
	corners := []*big.Rat{
		operate(new(big.Rat), s.low, other.low), operate(new(big.Rat), s.low, other.high),
		operate(new(big.Rat), s.high, other.low), operate(new(big.Rat), s.high, other.high),
	}
	return span{lowest(corners...), highest(corners...)}
}

func (s span) negated() span { return span{new(big.Rat).Neg(s.high), new(big.Rat).Neg(s.low)} }

func (s span) truncated() span {
	truncate := func(number *big.Rat) *big.Rat {
		return new(big.Rat).SetInt(new(big.Int).Quo(number.Num(), number.Denom()))
	}
	return span{truncate(s.low), truncate(s.high)}
}

// rounded rounds as the arithmetic of doubles does, which keeps numbers in their order.
func (s span) rounded() span {
	low, _ := s.low.Float64()
	high, _ := s.high.Float64()
	return span{new(big.Rat).SetFloat64(low), new(big.Rat).SetFloat64(high)}
}

// remainder has the sign of s, and is nearer to zero than the divisor.
func (s span) remainder(divisor span) span {
	most := new(big.Rat).Sub(highest(divisor.high, divisor.negated().high), whole(1))
	return span{highest(lowest(s.low, whole(0)), new(big.Rat).Neg(most)), lowest(highest(s.high, whole(0)), most)}
}
