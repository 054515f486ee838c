package console

import (
	"net/url"
	"strings"

	"github.com/guildhall/guildhall/internal/game/payment"
)

func (v *visit) payments() error {
	if _, err := v.Actions.Find(v.actor, v.Payments.Trace.Name); err != nil {
		return err
	}
	var found payment.Chains
	query := strings.ToValidUTF8(strings.TrimSpace(v.r.URL.Query().Get("query")), "")
	if query != "" {
		var err error
		if found, err = run(v, v.Payments.Trace, payment.Clue{Query: query}); err != nil {
			return err
		}
	}
	return v.show("Trace a payment", paymentsPage(v, query, found.Chains))
}

// remedies returns what this person can do about a payment.
func (v *visit) remedies(chain payment.Chain) (links []link) {
	offer := func(label, action string, applies bool) {
		if _, err := v.Actions.Find(v.actor, action); err == nil && applies {
			back := "/payments?query=" + chain.Transaction.String()
			links = append(links, link{Label: label, Href: v.href("/actions/"+action, url.Values{"id": {chain.Transaction.String()}, "back": {back}})})
		}
	}
	offer("Replay", "payments.replay", chain.Stopped)
	offer("Refund", "payments.refund", chain.Channel == payment.Stars && !chain.Transaction.IsZero() && chain.State != "refunded")
	return links
}

// catalogue calls App Store Connect only when asked to.
func (v *visit) catalogue() error {
	if _, err := v.Actions.Find(v.actor, v.Payments.Compare.Name); err != nil {
		return err
	} else if !v.r.URL.Query().Has("compare") {
		return v.show("Catalogue", cataloguePage(v, nil))
	}
	diff, err := run(v, v.Payments.Compare, struct{}{})
	if err != nil {
		return err
	}
	return v.show("Catalogue", cataloguePage(v, &diff))
}

func (v *visit) segments() error {
	census, err := run(v, v.Targets.Count, struct{}{})
	if err != nil {
		return err
	}
	return v.show("Segments", segmentsPage(v, census))
}
