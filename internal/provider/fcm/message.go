package fcm

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/apns"
)

const (
	maxPayloadBytes = 4096
	maxTokenBytes   = 4096
	maxTTL          = 28 * 24 * time.Hour
)

// payload is the part of a message that counts towards the limit.
type payload struct {
	Notification struct {
		Title string `json:"title,omitzero"`
		Body  string `json:"body,omitzero"`
	} `json:"notification,omitzero"`
	Data map[string]string `json:"data,omitempty"`
}

type message struct {
	payload
	Token   string `json:"token"`
	Android struct {
		CollapseKey  string `json:"collapse_key,omitzero"`
		TTL          string `json:"ttl,omitzero"`
		Notification struct {
			Tag string `json:"tag"`
		} `json:"notification,omitzero"`
	} `json:"android,omitzero"`
	// An iOS app may use Firebase too.
	APNs struct {
		Headers map[string]string `json:"headers"`
		Payload struct {
			APS apns.APS `json:"aps"`
		} `json:"payload"`
	} `json:"apns"`
}

func reserved(key string) bool {
	return key == "from" || key == "message_type" || strings.HasPrefix(key, "google") || strings.HasPrefix(key, "gcm.")
}

func encode(push provider.Push, now time.Time) ([]byte, error) {
	// Google's tokens have colons, and otherwise the alphabet of any other.
	if !provider.Plausible(strings.ReplaceAll(push.Token, ":", "."), maxTokenBytes) {
		return nil, egress.Refused("the token is not one of FCM's")
	}
	for key := range push.Data {
		if reserved(key) {
			return nil, egress.Refused("FCM reserves the data key %q", key)
		}
	}
	m := newMessage(push, now)
	counted, _ := json.Marshal(m.payload) // If this fails, so does the whole.
	body, err := json.Marshal(struct {
		Message message `json:"message"`
	}{m})
	switch {
	case err != nil:
		return nil, egress.Refused("the notification is not valid UTF-8")
	case len(counted) > maxPayloadBytes:
		return nil, egress.Refused("the notification takes %d bytes, and FCM allows %d", len(counted), maxPayloadBytes)
	}
	return body, nil
}

func newMessage(push provider.Push, now time.Time) (m message) {
	m.Token, m.Data = push.Token, push.Data
	m.Notification.Title, m.Notification.Body = push.Title, push.Body
	// A tag replaces what is on the screen. A silent message has nothing there, and would show if it had a tag.
	if push.Title == "" && push.Body == "" {
		m.Android.CollapseKey = push.CollapseID
	} else {
		m.Android.Notification.Tag = push.CollapseID
	}
	if push.TTL > 0 {
		m.Android.TTL = fmt.Sprintf("%ds", min(push.TTL, maxTTL)/time.Second)
	}
	m.APNs.Headers, m.APNs.Payload.APS = apns.Headers(push, now), apns.NewAPS(push)
	return m
}
