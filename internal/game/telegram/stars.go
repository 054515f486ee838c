package telegram

import (
	"context"
	"errors"

	"github.com/guildhall/guildhall/internal/game/payment"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	botapi "github.com/guildhall/guildhall/internal/provider/telegram"
)

// trade hands an update about Stars to the payments. Its body is not kept, since it names a person.
func (s *Service) trade(ctx context.Context, update botapi.Update) (taken bool, _ error) {
	if checkout, is := update.Checkout(); is {
		refusal, err := s.payments.Vet(ctx, checkout.User, checkout.Order, checkout.Price)
		if err != nil {
			return true, err
		}
		if err := s.bot.AnswerCheckout(ctx, checkout.ID, refusal); err != nil {
			s.frame.Log.WarnContext(ctx, "a checkout in Telegram was not answered", "error", err) // It is too late by the time it comes again.
		}
		return true, nil
	}
	paid, is := update.Payment()
	if !is {
		return false, nil
	}
	notice := provider.Notice{Type: "successful_payment", Payments: []provider.Payment{paid}}
	if paid.Refunded > 0 {
		notice.Type = "refunded_payment"
	}
	err := s.payments.Notice(ctx, payment.Stars, notice, nil)
	if refusal, refused := errors.AsType[*fault.Error](err); refused && refusal.Kind == fault.Invalid {
		return true, nil // It is on record as a mismatch, and would come back the same.
	}
	return true, err
}
