package telegram

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/money"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	titleLength       = 32
	descriptionLength = 255
)

// Bill implements provider.Checkout. A Mini App opens the link with openInvoice.
func (b *Bot) Bill(ctx context.Context, bill provider.Bill) (link string, _ error) {
	if bill.Price.Currency != money.Stars {
		return "", egress.Refused("Telegram takes only Stars (%s)", money.Stars)
	}
	type price struct {
		Label  string `json:"label"`
		Amount int64  `json:"amount"`
	}
	title := cmp.Or(strings.TrimSpace(bill.Title), bill.Order)
	a, err := b.ask(ctx, "createInvoiceLink", struct {
		Title       string  `json:"title"`
		Description string  `json:"description"`
		Payload     string  `json:"payload"`
		Currency    string  `json:"currency"`
		Prices      []price `json:"prices"`
	}{cut(title, titleLength), cut(title, descriptionLength), bill.Order, money.Stars, []price{{cut(title, titleLength), bill.Price.Amount}}})
	if err == nil && (json.Unmarshal(a.Result, &link) != nil || link == "") {
		err = egress.Unavailable("Telegram answered with no invoice link")
	}
	return link, err
}

func cut(text string, characters int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), characters)])
}

// AnswerCheckout lets a payment go ahead, or stops it with a refusal that the user reads. Telegram waits ten seconds for it.
func (b *Bot) AnswerCheckout(ctx context.Context, queryID, refusal string) error {
	return b.call(ctx, "answerPreCheckoutQuery", struct {
		Query   string `json:"pre_checkout_query_id"`
		OK      bool   `json:"ok"`
		Refusal string `json:"error_message,omitzero"`
	}{queryID, refusal == "", refusal})
}

// Refund gives back all of the payment that has the handle. It is safe to repeat.
func (b *Bot) Refund(ctx context.Context, handle string) error {
	payer, chargeID, _ := strings.Cut(handle, ":")
	user, err := strconv.ParseInt(payer, 10, 64)
	if err != nil || chargeID == "" {
		return egress.Refused("the handle is not that of a Stars payment")
	}
	a, err := b.ask(ctx, "refundStarPayment", struct {
		User   int64  `json:"user_id"`
		Charge string `json:"telegram_payment_charge_id"`
	}{user, chargeID})
	if strings.Contains(a.Description, "CHARGE_ALREADY_REFUNDED") {
		return nil
	}
	return err
}
