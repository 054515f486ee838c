// Package cond compiles the conditions of skills, such as `Any(AllyLineup, HP% < 50)`.
package cond

import "strconv"

// The limits of a condition. With no aggregate inside another, they bound the work of evaluating it.
const (
	MaxLength = 512
	MaxDepth  = 16
)

// Unit is what a condition can see of a fighter.
type Unit struct {
	AnchorID, Level, Slot  int64
	HP, MaxHP, Shield      int64
	Attack, Defense, Speed int64
}

// Alive reports whether the unit still fights. Aggregates skip those that do not.
func (u *Unit) Alive() bool { return u.HP > 0 }

// World is the battle as one side sees it.
type World struct {
	Round           int64
	Allies, Enemies []Unit
}

// Condition reports whether it holds for a unit. It is safe for concurrent use.
type Condition func(w *World, self *Unit) bool

type number func(w *World, self *Unit) int64

// Error is a mistake in a condition.
type Error struct {
	Position int // In bytes, from 1.
	Message  string
}

func (e *Error) Error() string { return "position " + strconv.Itoa(e.Position) + ": " + e.Message }

// Compile parses and type-checks a condition. Its error is an *Error.
func Compile(source string) (Condition, error) {
	if len(source) > MaxLength {
		return nil, &Error{MaxLength + 1, "a condition has at most " + strconv.Itoa(MaxLength) + " characters"}
	}
	p := &parser{lexer: lexer{source: source}}
	p.advance()
	whole := p.or()
	if p.token != "" {
		p.expected("the end")
	}
	condition := p.condition(whole)
	if p.err != nil {
		return nil, p.err
	}
	return condition, nil
}
