package cond

import (
	"strconv"
	"strings"
)

// lexer holds the present token, which is empty at the end and after an error.
type lexer struct {
	source string
	token  string
	at     int
	err    *Error
}

func (l *lexer) advance() {
	if l.err != nil {
		return
	}
	rest := strings.TrimLeft(l.source[l.at+len(l.token):], " \t\r\n")
	l.at, l.token = len(l.source)-len(rest), rest[:tokenLength(rest)]
}

func tokenLength(text string) int {
	n := 0
	for n < len(text) && (isLetter(text[n]) || isDigit(text[n])) {
		n++
	}
	switch pair := text[:min(2, len(text))]; {
	case n > 0 && strings.HasPrefix(text[n:], "%"):
		return n + 1
	case n > 0:
		return n
	case pair == "&&" || pair == "||" || comparisons[pair] != nil:
		return len(pair)
	}
	return min(1, len(text))
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func (l *lexer) take(token string) bool {
	if l.token != token {
		return false
	}
	l.advance()
	return true
}

func (l *lexer) need(token string) {
	if !l.take(token) {
		l.expected(strconv.Quote(token))
	}
}

func (l *lexer) expected(what string) {
	found := "the end"
	if l.token != "" {
		found = strconv.QuoteToASCII(l.token)
	}
	l.fail(l.at, "expected "+what+", found "+found)
}

func (l *lexer) fail(at int, message string) {
	if l.token = ""; l.err == nil {
		l.err = &Error{at + 1, message}
	}
}
