package cond

import "strconv"

// parser builds closures by recursive descent:
//
//	or        = and { "||" and }
//	and       = not { "&&" not }
//	not       = "!" not | operand [ comparison operand ]
//	operand   = integer | field | aggregate | "(" or ")"
//	aggregate = ( "Count" | "Any" | "All" ) "(" lineup "," or ")"
type parser struct {
	lexer
	depth       int
	inAggregate bool
}

// term is either a condition or a number.
type term struct {
	at        int
	condition Condition
	number    number
}

func (p *parser) condition(t term) Condition {
	if t.condition == nil {
		p.fail(t.at, "expected a condition, found a number")
	}
	return t.condition
}

func (p *parser) number(t term) number {
	if t.number == nil {
		p.fail(t.at, "expected a number, found a condition")
	}
	return t.number
}

func (p *parser) or() term {
	t := p.and()
	for p.take("||") {
		a, b := p.condition(t), p.condition(p.and())
		t.condition = func(w *World, u *Unit) bool { return a(w, u) || b(w, u) }
	}
	return t
}

func (p *parser) and() term {
	t := p.not()
	for p.take("&&") {
		a, b := p.condition(t), p.condition(p.not())
		t.condition = func(w *World, u *Unit) bool { return a(w, u) && b(w, u) }
	}
	return t
}

func (p *parser) not() term {
	at := p.at
	// Every recursion passes through here.
	if p.depth > MaxDepth {
		p.fail(at, "nested more than "+strconv.Itoa(MaxDepth)+" deep")
	}
	p.depth++
	defer func() { p.depth-- }()
	if p.take("!") {
		a := p.condition(p.not())
		return term{at: at, condition: func(w *World, u *Unit) bool { return !a(w, u) }}
	}
	t := p.operand()
	compare := comparisons[p.token]
	if compare == nil {
		return t
	}
	p.advance()
	a, b := p.number(t), p.number(p.operand())
	return term{at: at, condition: func(w *World, u *Unit) bool { return compare(a(w, u), b(w, u)) }}
}

func (p *parser) operand() term {
	t := term{at: p.at}
	switch token := p.token; {
	case p.take("("):
		inner := p.or()
		p.need(")")
		t.condition, t.number = inner.condition, inner.number
	case token == "Count" || token == "Any" || token == "All":
		return p.aggregate()
	case fields[token] != nil:
		t.number = fields[token]
		p.advance()
	case token != "" && isDigit(token[0]):
		n, err := strconv.ParseInt(token, 10, 64)
		if err != nil {
			p.expected("an integer of 64 bits")
		}
		t.number = func(*World, *Unit) int64 { return n }
		p.advance()
	default:
		p.expected("a number, a field, Count, Any or All")
	}
	return t
}

func (p *parser) aggregate() term {
	t, name := term{at: p.at}, p.token
	if p.inAggregate {
		p.fail(t.at, name+" cannot be inside Count, Any or All")
	}
	p.advance()
	p.need("(")
	lineup := lineups[p.token]
	if lineup == nil {
		p.expected("AllyLineup or EnemyLineup")
	}
	p.advance()
	p.need(",")
	p.inAggregate = true
	each := p.condition(p.or())
	p.inAggregate = false
	p.need(")")
	switch name {
	case "Count":
		t.number = func(w *World, _ *Unit) int64 { return count(w, lineup(w), each, true) }
	case "Any":
		t.condition = func(w *World, _ *Unit) bool { return count(w, lineup(w), each, true) > 0 }
	default:
		t.condition = func(w *World, _ *Unit) bool { return count(w, lineup(w), each, false) == 0 }
	}
	return t
}
