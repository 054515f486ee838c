package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/feishu"
	"github.com/guildhall/guildhall/internal/provider/slack"
	"github.com/guildhall/guildhall/internal/provider/webhook"
)

// outgoing is a card on its way. Its id is the same in each attempt, so that a service can drop repeats.
type outgoing struct {
	id   id.ID
	at   time.Time
	card provider.Card
	// parent is the service's id of the message that this one replies to, if any.
	parent string
}

type channel struct {
	name       string
	eventsOnly bool
	// send returns the service's id of the message, where it has one.
	send    func(context.Context, outgoing) (string, error)
	webhook *webhook.Client
}

// webhookCard is the body that a webhook gets.
type webhookCard struct {
	Type      string        `json:"type"`
	Game      string        `json:"game"`
	Timestamp time.Time     `json:"timestamp"`
	Card      provider.Card `json:"card"`
}

func openChannel(game string, c config.Channel, dialer *egress.Dialer) (opened *channel, err error) {
	opened = &channel{name: c.Name, eventsOnly: c.EventsOnly}
	switch client := dialer.Client("channel/" + c.Name); {
	case c.Slack != nil:
		hook := slack.New(*c.Slack, client)
		opened.send = func(ctx context.Context, out outgoing) (string, error) { return "", hook.Send(ctx, out.card) }
	case c.Feishu != nil:
		app := feishu.New(c.Feishu.FeishuApp, client)
		opened.send = func(ctx context.Context, out outgoing) (string, error) {
			if out.parent != "" {
				return app.Reply(ctx, out.parent, out.id.String(), out.card)
			}
			return app.Send(ctx, c.Feishu.ChatID, out.id.String(), out.card)
		}
	default:
		opened.webhook, err = webhook.New(*c.Webhook, client)
		opened.send = func(ctx context.Context, out outgoing) (string, error) {
			body, err := json.Marshal(webhookCard{"card", game, out.at, out.card})
			if err != nil {
				return "", fmt.Errorf("encode a card: %w", err)
			}
			return "", opened.webhook.Send(ctx, out.id.String(), body)
		}
	}
	return opened, err
}

// Webhook returns the client of the named channel, which must be a webhook.
func (s *Service) Webhook(name string) (*webhook.Client, error) {
	found, err := s.named(name)
	if err != nil {
		return nil, err
	}
	if found.webhook == nil {
		return nil, fault.New(fault.Invalid, "unknown_channel", "the channel %s is not a webhook", name)
	}
	return found.webhook, nil
}
