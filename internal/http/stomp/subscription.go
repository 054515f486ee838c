package stomp

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/game/chat"
	"github.com/guildhall/guildhall/internal/http/web"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/limit"
)

const (
	notifications    = "/user/queue/notifications"
	chatTopics       = "/topic/chat/"
	maxSubscriptions = 64
)

// subscribeRate is lower than that of frames, since each subscription reads the database.
var subscribeRate = limit.Rule{Requests: 200, Per: time.Second}

type subscription struct {
	socket *socket
	id     string
	// room is zero for the player's notifications, which have no listener.
	room     chat.Address
	listener *chat.Listener
	// head is how each of its MESSAGE frames begins.
	head []byte
	// The socket's lock guards cancelled.
	cancelled bool
}

// Deliver implements feed.Sink.
func (sub *subscription) Deliver(bodies ...jsontext.Value) {
	if len(bodies) > 0 {
		sub.socket.post(parcel{to: sub, bodies: bodies})
	}
}

func (sub *subscription) cancel() {
	s := sub.socket
	s.mu.Lock()
	sub.cancelled = true
	s.mu.Unlock()
	if sub.listener != nil {
		s.hub.Chat.Leave(sub.listener)
	} else {
		s.hub.Feed.Leave(s.caller.Load().Player, sub)
	}
}

// addressIn reads a destination of the form PREFIX/{module}/{id}.
func addressIn(destination, prefix string) (at chat.Address, ok bool) {
	path, prefixed := strings.CutPrefix(destination, prefix)
	at.Module, at.ID, ok = strings.Cut(path, "/")
	return at, ok && prefixed
}

func noDestination(expected string) error {
	return fault.New(fault.NotFound, "destination_not_found", "expected %s", expected).At("destination")
}

func (s *socket) subscribe(player id.ID, f *frame) error {
	name, destination := f.get("id"), f.get("destination")
	room, isChat := addressIn(destination, chatTopics)
	switch ack := f.get("ack"); {
	case name == "" || s.subscriptionNamed(name) >= 0:
		return malformed("SUBSCRIBE needs an id that this socket is not using")
	case ack != "" && ack != "auto":
		return unsupported("an ack other than auto")
	case !isChat && destination != notifications:
		return noDestination(chatTopics + "{module}/{id} or " + notifications)
	case len(s.subscriptions) == maxSubscriptions:
		return fault.New(fault.Conflict, "too_many_subscriptions", "a socket can have at most %d", maxSubscriptions)
	case s.hub.Limits.Take(limit.Key{Action: "subscribe", Caller: player}, subscribeRate) > 0:
		return fault.New(fault.RateLimited, "rate_limited", "too many subscriptions in a short time")
	}
	sub := &subscription{socket: s, id: name}
	sub.head = head("MESSAGE", header{"subscription", name}, header{"destination", destination}, header{"content-type", "application/json"})
	position := header{name: "seq"}
	if isChat {
		ctx, cancel := context.WithTimeout(context.Background(), web.RequestTimeout)
		defer cancel()
		listener, seq, err := s.hub.Chat.Listen(ctx, player, room, sub)
		if err != nil {
			return err
		}
		sub.room, sub.listener, position.value = room, listener, strconv.FormatInt(seq, 10)
	} else {
		s.hub.Feed.Listen(player, sub)
	}
	s.subscriptions = append(s.subscriptions, sub)
	s.acknowledge(f.get("receipt"), position)
	return nil
}

func (s *socket) unsubscribe(f *frame) error {
	if f.get("id") == "" {
		return malformed("UNSUBSCRIBE needs an id")
	}
	if i := s.subscriptionNamed(f.get("id")); i >= 0 {
		s.subscriptions[i].cancel()
		s.subscriptions = slices.Delete(s.subscriptions, i, i+1)
	}
	s.acknowledge(f.get("receipt"))
	return nil
}

func (s *socket) subscriptionNamed(name string) int {
	return slices.IndexFunc(s.subscriptions, func(each *subscription) bool { return each.id == name })
}

// subscriptionTo returns nil if there is none.
func (s *socket) subscriptionTo(room chat.Address) *subscription {
	if i := slices.IndexFunc(s.subscriptions, func(each *subscription) bool { return each.room == room }); i >= 0 {
		return s.subscriptions[i]
	}
	return nil
}
