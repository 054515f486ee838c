package expr_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/expr"
	"github.com/guildhall/guildhall/internal/platform/input"
)

type item struct {
	Name string `json:"name"`
}

type event struct {
	Streak  int64     `json:"streak" minimum:"1" maximum:"1000"`
	Swing   int64     `json:"swing" minimum:"-5" maximum:"5"`
	Level   *int64    `json:"level"`
	Quality float64   `json:"quality" minimum:"0" maximum:"100"`
	Paid    bool      `json:"paid"`
	At      time.Time `json:"at"`
	Items   []item    `json:"items"`
	Extra   input.Raw `json:"extra"`
}

func scope() *expr.Scope {
	return expr.NewScope(expr.Field{Name: "event", Shape: expr.ShapeOf(reflect.TypeFor[event]())})
}

func of(json string) expr.Values { return func(string) string { return json } }

func TestConditions(t *testing.T) {
	s := scope()
	values := of(`{"streak":9007199254740993,"quality":1.5,"paid":true,"at":"2027-01-04T12:00:00+01:00","items":[{"name":"a"},{"name":"真"}],"extra":{"n":2}}`)
	for text, want := range map[string]bool{
		" ": true, "event.streak == 9007199254740993": true, "event.streak == 9007199254740992": false,
		"event.quality > 1 && event.paid": true, "has(event.level)": false, "has(event.paid) && event.level == 0": true,
		`event.items.exists(i, i.name == "真")`: true, "event.items.size() == 3": false, "event.extra.n == 2": true,
		`event.at == timestamp("2027-01-04T11:00:00Z")`: true, "min(1, 2) == 1 && max(1.0, 2.0) == 2.0": true,
	} {
		condition, err := s.Condition(text)
		require.NoError(t, err, text)
		holds, err := condition.Holds(values)
		require.NoError(t, err, text)
		assert.Equal(t, want, holds, text)
	}
}

func TestFaultsNameTheirPosition(t *testing.T) {
	s := scope()
	for text, want := range map[string]string{
		"event.paid &&\n event.strek > 1":  "line 2, column 7: undefined field 'strek'",
		"player.level > 1":                 "line 1, column 1: undeclared reference to 'player'",
		"event.streak = 1":                 "line 1, column 14: Syntax error",
		`event.streak == "1"`:              "line 1, column 14: found no matching overload",
		"event.streak":                     "this gives int, not bool",
		`event.items[0].name.matches("(")`: "line 1, column 29: invalid matches argument",
		"event.items.all(a, event.items.all(b, event.items.all(c, a == b)))": "more than 10000 steps",
		strings.Repeat("(", 100) + "true" + strings.Repeat(")", 100):         "recursion",
		strings.Repeat("true && ", 300) + "true":                             "size exceeds limit",
	} {
		_, err := s.Condition(text)
		require.ErrorContains(t, err, want, text)
	}
	for text, want := range map[string]string{
		"10 + (event.streak - 20)":               "line 1, column 20: this can make the amount negative",
		"5 + min(event.level, 9)":                "line 1, column 14: this can make the amount negative",
		"max(event.level, 0)":                    "line 1, column 10: this can make the amount exceed 1000000",
		"event.streak * 2000":                    "line 1, column 14: this can make the amount exceed 1000000",
		"min(max(event.level * 2, 0), 9)":        "line 1, column 21: this can overflow",
		"100 / event.swing":                      "line 1, column 5: this can divide by zero",
		"[1, 2, 3][event.streak % 4]":            "line 1, column 10: this can be outside the list",
		"event.quality * 2.0":                    "this gives double, not int",
		"int(event.extra)":                       "this can make the amount negative",
		"event.paid ? 1 : -1":                    "line 1, column 18: this can make the amount negative",
		"int(event.quality / (event.quality))+1": "this can divide by zero",
	} {
		_, err := s.Amount(text, 1_000_000)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestACostlyValueIsStoppedWhileItRuns(t *testing.T) {
	condition, err := scope().Condition(`event.items.all(i, i.name == "")`)
	require.NoError(t, err)
	_, err = condition.Holds(of(`{"items":[` + strings.Repeat("{},", expr.MaxCost) + `{}]}`))
	assert.ErrorContains(t, err, "cost limit")
}

func TestAmounts(t *testing.T) {
	s := scope()
	for text, want := range map[string][2]int64{
		"10 + min(event.streak, 7) * 5":                {45, 45},
		"[10, 20, 50][(event.streak - 1) % 3]":         {20, 50},
		"int(double(min(event.streak, 5) * 20) * 0.7)": {70, 70},
		"int(event.quality * 10.0)":                    {15, 1000},
		"min(max(event.level, 0), 50)":                 {0, 50},
		"event.paid ? 0 : min(size(event.items),3)":    {1, 3},
	} {
		amount, err := s.Amount(text, 1000)
		require.NoError(t, err, text)
		got, err := amount.Of(of(`{"streak":8,"quality":1.5,"level":-4,"items":[{}]}`))
		require.NoError(t, err, text)
		assert.Equal(t, want, [2]int64{got, amount.Most}, text)
	}
	amount, err := s.Amount("event.streak", 1000)
	require.NoError(t, err)
	_, err = amount.Of(of(`{"streak":1001}`))
	assert.ErrorContains(t, err, "outside 0 to 1000")
}

func formula(random *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"event.streak", "event.swing", "event.level", "int(event.quality * 1.3)", "3", "7", "-2", "4000000000"}[random.IntN(8)]
	}
	forms := []string{
		"(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s / %s)", "(%s %% %s)", "min(%s, %s)", "max(%s, %s)", "(event.paid ? %s : -(%s))", "[1, %s, 2][%s %% 3]",
		"int(double(%s) * 0.7 + double(%s) * 1.2)", "int(double(%s) / 0.3 - double(%s))",
	}
	return fmt.Sprintf(forms[random.IntN(len(forms))], formula(random, random.IntN(depth)), formula(random, random.IntN(depth)))
}

func TestAFormulaThatIsAcceptedNeverFails(t *testing.T) {
	s, random, accepted := scope(), rand.New(rand.NewPCG(6, 6)), 0
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	for range 600 {
		text := formula(random, 3)
		amount, err := s.Amount(text, 1e15)
		if err != nil {
			require.Regexp(t, "this can ", err, text)
			continue
		}
		accepted++
		for range 30 {
			values := fmt.Sprintf(`{"streak":%s,"swing":%s,"level":%s,"quality":%s,"paid":%s}`, pick("1", "2", "999", "1000"), pick("-5", "-1", "0", "5"),
				pick("-9223372036854775808", "0", "9223372036854775807"), pick("0", "0.7", "100"), pick("true", "false"))
			_, err := amount.Of(of(values))
			require.NoError(t, err, "%s of %s", text, values)
		}
	}
	assert.Greater(t, accepted, 100)
}
