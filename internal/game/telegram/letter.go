package telegram

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/phrase"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	botapi "github.com/guildhall/guildhall/internal/provider/telegram"
)

// secondsToRest is the wait after a message that did not leave, unless another was asked for.
const secondsToRest = 30

// The states of a message. Only a postponed one is tried again, since it is known not to have left.
const (
	sending       = "sending"
	sent          = "sent"
	postponed     = "postponed"
	unknown       = "unknown"
	unreachable   = "unreachable"
	refused       = "refused"
	banned        = "banned"
	templateError = "template_error"
)

// letter is a claimed message, and then its outcome.
type letter struct {
	to     db.TelegramRecipientsRow
	reader phrase.Reader

	state, detail, language string
	// wait is how long all sending is to rest, if it was postponed.
	wait time.Duration
	// trouble means that the fault is the bot's or the network's, and not this user's or the pace's.
	trouble bool
}

func (s *Service) post(ctx context.Context, template string, l *letter) {
	if l.to.Banned {
		l.state = banned
		return
	}
	message, err := s.templates.Render(template, l.reader.Language, l.reader.With(nil))
	if err != nil {
		l.state, l.detail = templateError, err.Error()
		if fault.Is(err, fault.CodePaused) {
			l.state = postponed
		}
		return
	}
	l.state, l.language = sent, message.Language
	if err = s.bot.SendText(ctx, l.to.UserID, strings.TrimSpace(message.Title+"\n\n"+message.Body)); err != nil {
		l.fail(err, s.bot.Second)
	}
}

func (l *letter) fail(err error, second time.Duration) {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok {
		failure = egress.Unavailable("%v", err)
	}
	l.detail, l.trouble = failure.Message, failure.Kind == fault.Unavailable
	switch {
	case errors.Is(err, egress.ErrNotSent):
		l.state, l.wait = postponed, cmp.Or(failure.RetryAfter, secondsToRest*second)
	case errors.Is(err, botapi.ErrUnreachable):
		l.state = unreachable
	case fault.Permanent(err):
		l.state = refused
	default:
		l.state = unknown
	}
}

// report counts a turn's outcomes, and tells operators if trouble let none of its messages through.
func (s *Service) report(ctx context.Context, letters []*letter) {
	trouble, anySent := "", false
	for _, l := range letters {
		s.messages.WithLabelValues(l.state).Inc()
		if anySent = anySent || l.state == sent; l.trouble {
			trouble = l.detail
		}
	}
	if trouble != "" && !anySent {
		s.frame.Log.WarnContext(ctx, "the Telegram bot cannot send", "error", trouble)
		s.frame.Channels.Alert(ctx, "telegram", "The Telegram bot cannot send", trouble, "/tables/telegram-messages")
	}
}
