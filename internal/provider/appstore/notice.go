package appstore

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/provider"
)

// paymentTypes are the notifications that tell of a payment's state. The others ask or inform.
var paymentTypes = []string{
	"ONE_TIME_CHARGE", "SUBSCRIBED", "DID_RENEW", "OFFER_REDEEMED", "DID_CHANGE_RENEWAL_PREF", "DID_CHANGE_RENEWAL_STATUS",
	"DID_FAIL_TO_RENEW", "GRACE_PERIOD_EXPIRED", "EXPIRED", "RENEWAL_EXTENDED", "REFUND", "REFUND_REVERSED", "REVOKE",
}

type notification struct {
	signed
	Type     string   `json:"notificationType"`
	Subtype  string   `json:"subtype"`
	Data     *subject `json:"data"`
	Summary  *subject `json:"summary"`
	AppData  *subject `json:"appData"`
	External *subject `json:"externalPurchaseToken"`
}

// subject is what a notification is about.
type subject struct {
	BundleID    string `json:"bundleId"`
	AppID       int64  `json:"appAppleId"`
	Environment string `json:"environment"`
	ExternalID  string `json:"externalPurchaseId"`
	Transaction string `json:"signedTransactionInfo"`
	Renewal     string `json:"signedRenewalInfo"`
}

type renewal struct {
	signed
	Environment string `json:"environment"`
	Retrying    bool   `json:"isInBillingRetryPeriod"`
	GraceUntil  millis `json:"gracePeriodExpiresDate"`
}

// Notice implements provider.Notifier, for Server Notifications V2.
func (s *Store) Notice(_ context.Context, _ http.Header, body []byte) (provider.Notice, error) {
	var posted struct {
		JWS string `json:"signedPayload"`
	}
	if json.Unmarshal(body, &posted) != nil || posted.JWS == "" {
		return provider.Notice{}, unreadable("expected JSON with a signedPayload, as version 2 notifications have")
	}
	var n notification
	if err := s.verify("notification", posted.JWS, &n); err != nil {
		return provider.Notice{}, err
	}
	if n.Type == "" {
		return provider.Notice{}, unreadable("the notification has no type")
	}
	// A type to come may have a subject that is unknown here.
	if about := cmp.Or(n.Data, n.Summary, n.AppData, n.External); about != nil {
		if err := s.checkApp(*about); err != nil {
			return provider.Notice{}, err
		}
	}
	notice := provider.Notice{Type: strings.TrimSuffix(n.Type+"/"+n.Subtype, "/")}
	if !slices.Contains(paymentTypes, n.Type) || n.Data == nil || n.Data.Transaction == "" {
		return notice, nil
	}
	payment, err := s.noticedPayment(n)
	if err != nil {
		return provider.Notice{}, err
	}
	notice.Payments = []provider.Payment{payment}
	return notice, nil
}

func (s *Store) checkApp(about subject) error {
	if err := s.checkBundle("notification", about.BundleID); err != nil {
		return err
	}
	switch { // An external purchase tells its environment by its id.
	case strings.HasPrefix(about.ExternalID, "SANDBOX"):
		about.Environment = "Sandbox"
	case about.ExternalID != "":
		about.Environment = "Production"
	}
	env, err := environment("notification", about.Environment)
	if env == production && about.AppID != s.appID { // Sandbox may leave the id out.
		return provider.Rejected(provider.CodeWrongMerchant, "the notification is for the app %d, not %d", about.AppID, s.appID)
	}
	return err
}

func (s *Store) noticedPayment(n notification) (provider.Payment, error) {
	t, err := s.transaction(n.Data.Transaction)
	if err != nil {
		return provider.Payment{}, err
	}
	r := renewal{Environment: n.Data.Environment}
	if n.Data.Renewal != "" {
		if err := s.verify("renewal info", n.Data.Renewal, &r); err != nil {
			return provider.Payment{}, err
		}
	}
	if t.Environment != n.Data.Environment || r.Environment != n.Data.Environment {
		return provider.Payment{}, forged("the notification holds data of another environment")
	}
	p, err := t.payment()
	if err != nil {
		return provider.Payment{}, err
	}
	p.AsOf = n.SignedDate.time()
	switch n.Type {
	case "REFUND", "REVOKE":
		p.Refunded, p.Revised = t.refundedShare(), true
	case "REFUND_REVERSED":
		p.Refunded, p.Revised = 0, true
	}
	if p.Subscription != "" && p.Refunded == 0 && n.inGrace(r) {
		p.AccessUntil = max(t.ExpiresDate, r.GraceUntil).time()
	}
	return p, nil
}

// inGrace does not go by the date alone, which renewal info may keep after the grace is over.
func (n notification) inGrace(r renewal) bool {
	over := n.Type == "EXPIRED" || n.Type == "GRACE_PERIOD_EXPIRED" || (n.Type == "DID_FAIL_TO_RENEW" && n.Subtype != "GRACE_PERIOD")
	return !over && r.Retrying && r.GraceUntil > n.SignedDate
}
