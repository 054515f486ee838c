package apns

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	maxPayloadBytes  = 4096
	maxCollapseBytes = 64
)

type payload struct {
	APS  APS               `json:"aps"`
	Data map[string]string `json:",embed"` //nolint:staticcheck // This JSON library has the option.
}

// APS is the part of a payload that the system reads.
type APS struct {
	Alert            alert  `json:"alert,omitzero"`
	Sound            string `json:"sound,omitzero"`
	ContentAvailable int    `json:"content-available,omitzero"`
}

type alert struct {
	Title string `json:"title,omitzero"`
	Body  string `json:"body,omitzero"`
}

func silent(push provider.Push) bool { return push.Title == "" && push.Body == "" }

// NewAPS returns what an Apple device is to do with a notification. FCM passes it on too.
func NewAPS(push provider.Push) APS {
	if silent(push) {
		return APS{ContentAvailable: 1}
	}
	return APS{Alert: alert{push.Title, push.Body}, Sound: "default"}
}

// Headers returns those that tell APNs how to deliver a notification. FCM passes them on too.
func Headers(push provider.Push, now time.Time) map[string]string {
	headers := map[string]string{"apns-push-type": "alert", "apns-priority": "10"}
	if silent(push) {
		headers["apns-push-type"], headers["apns-priority"] = "background", "5"
	}
	if push.TTL > 0 {
		headers["apns-expiration"] = strconv.FormatInt(now.Add(push.TTL).Unix(), 10)
	}
	if push.CollapseID != "" {
		headers["apns-collapse-id"] = collapseID(push.CollapseID)
	}
	return headers
}

// collapseID replaces an id that the header cannot hold with its hash.
func collapseID(id string) string {
	if len(id) <= maxCollapseBytes && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])
}

func encode(push provider.Push) ([]byte, error) {
	if _, taken := push.Data["aps"]; taken {
		return nil, egress.Refused(`APNs reserves the data key "aps"`)
	}
	body, err := json.Marshal(payload{NewAPS(push), push.Data})
	switch {
	case err != nil:
		return nil, egress.Refused("the notification is not valid UTF-8")
	case len(body) > maxPayloadBytes:
		return nil, egress.Refused("the notification takes %d bytes, and APNs allows %d", len(body), maxPayloadBytes)
	}
	return body, nil
}
