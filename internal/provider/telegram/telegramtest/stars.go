package telegramtest

import (
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/platform/egress/egresstest"
)

// Invoice is one that got a link.
type Invoice struct {
	Link, Title, Order string
	Stars              int64
}

// CheckoutAnswer is the answer to a pre-checkout query. It has no refusal if the payment may go ahead.
type CheckoutAnswer struct{ Query, Refusal string }

// Refund is a charge that was given back.
type Refund struct{ User, Charge string }

// stars holds the calls about payments. The bot's lock guards it.
type stars struct {
	script   egresstest.Script[string, Answer]
	invoices []Invoice
	answers  []CheckoutAnswer
	refunds  []Refund
}

// ScriptMethod gives the answers to the next calls of createInvoiceLink, answerPreCheckoutQuery or refundStarPayment.
func (b *Bot) ScriptMethod(method string, answers ...Answer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stars.script[method] = append(b.stars.script[method], answers...)
}

// Invoices returns those that got a link, in order.
func (b *Bot) Invoices() []Invoice {
	return read(b, func() []Invoice { return slices.Clone(b.stars.invoices) })
}

// CheckoutAnswers returns those that were taken, in order.
func (b *Bot) CheckoutAnswers() []CheckoutAnswer {
	return read(b, func() []CheckoutAnswer { return slices.Clone(b.stars.answers) })
}

// Refunds returns those that were made, in order. A charge is refunded once.
func (b *Bot) Refunds() []Refund {
	return read(b, func() []Refund { return slices.Clone(b.stars.refunds) })
}

func (s *stars) answer(method string, input gjson.Result) (answer Answer, result string) {
	planned, scripted := s.script.Next(method)
	if scripted && planned != Lost() {
		return planned, ""
	}
	var problem string
	switch method {
	case "createInvoiceLink":
		result, problem = s.bill(input)
	case "answerPreCheckoutQuery":
		problem = s.answerCheckout(input)
	case "refundStarPayment":
		problem = s.refund(input)
	default:
		return Answer{Status: http.StatusNotFound, Description: "Not Found"}, ""
	}
	switch {
	case scripted:
		return Lost(), ""
	case problem != "":
		return Answer{Status: http.StatusBadRequest, Description: "Bad Request: " + problem}, ""
	}
	return Answer{Status: http.StatusOK}, result
}

func (s *stars) bill(input gjson.Result) (result, problem string) {
	fits := func(field string, most int) bool {
		length := utf8.RuneCountInString(input.Get(field).Str)
		return length >= 1 && length <= most
	}
	invoice := Invoice{fmt.Sprint("https://t.me/$invoice", len(s.invoices)+1), input.Get("title").Str, input.Get("payload").Str, input.Get("prices.0.amount").Int()}
	switch {
	case !fits("title", 32) || !fits("description", 255) || !fits("payload", 128):
		return "", "a text is empty or too long"
	case input.Get("currency").Str != "XTR" || input.Get("provider_token").Str != "" || input.Get("prices.#").Int() != 1 || invoice.Stars < 1:
		return "", "CURRENCY_TOTAL_AMOUNT_INVALID"
	}
	s.invoices = append(s.invoices, invoice)
	return `"` + invoice.Link + `"`, ""
}

func (s *stars) answerCheckout(input gjson.Result) (problem string) {
	answer := CheckoutAnswer{input.Get("pre_checkout_query_id").Str, input.Get("error_message").Str}
	if answer.Query == "" || input.Get("ok").Bool() != (answer.Refusal == "") {
		return "expected a query, and ok or an error message"
	}
	s.answers = append(s.answers, answer)
	return ""
}

func (s *stars) refund(input gjson.Result) (problem string) {
	refund := Refund{input.Get("user_id").Raw, input.Get("telegram_payment_charge_id").Str}
	if slices.Contains(s.refunds, refund) {
		return "CHARGE_ALREADY_REFUNDED"
	}
	s.refunds = append(s.refunds, refund)
	return ""
}
