package googleplay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/provider"
	"github.com/guildhall/guildhall/internal/provider/googleauth"
)

// api makes calls for one app. Its errors are permanent only if they are about a purchase.
type api struct {
	base   string
	http   *http.Client
	tokens *googleauth.Tokens
}

// send tries once more with a new access token if Google refuses the one in hand.
func (a api) send(ctx context.Context, method, path string) (reply egress.Reply, _ error) {
	for range 2 {
		bearer, err := a.tokens.Get(ctx)
		if err != nil {
			return reply, unavailable(err)
		}
		request, err := egress.NewRequest(ctx, method, a.base+path, nil)
		if err != nil {
			return reply, unavailable(err)
		}
		bearer.SetAuthHeader(request)
		if reply, err = egress.Do(a.http, request); err != nil {
			return reply, unavailable(err)
		}
		if reply.Status != http.StatusUnauthorized {
			break
		}
		a.tokens.Drop(bearer)
	}
	return reply, nil
}

// readPurchase asks a collection about a token.
func (a api) readPurchase(ctx context.Context, collection, token string, into any) error {
	if err := checkToken(token); err != nil {
		return err
	}
	reply, err := a.send(ctx, http.MethodGet, "/purchases/"+collection+"/tokens/"+url.PathEscape(token))
	if err != nil {
		return err
	}
	// It goes by the body's code, since a proxy's 404 says nothing of the token.
	switch said := readComplaint(reply); {
	case said.reason() == "applicationNotFound":
	case said.reason() == "purchaseTokenDoesNotMatchPackageName":
		return provider.Rejected(provider.CodeWrongMerchant, "the purchase was made in another app")
	case said.Code == http.StatusGone:
		return provider.Rejected(provider.CodeUnreadable, "the purchase ended too long ago for Google Play to tell of it")
	case said.Code == http.StatusBadRequest, said.Code == http.StatusNotFound:
		return provider.Rejected(provider.CodeForged, "Google Play does not know the purchase token")
	}
	return decode(reply, into)
}

func decode(reply egress.Reply, into any) error {
	if !reply.OK() {
		return failure(reply)
	}
	if err := json.Unmarshal(reply.Body, into); err != nil {
		return unavailable(errors.New(egress.Excerpt(err.Error())))
	}
	return nil
}

// complaint is the error in an answer.
type complaint struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Errors  []struct {
		Reason string `json:"reason"`
	} `json:"errors"`
}

func readComplaint(reply egress.Reply) complaint {
	var body struct {
		Error complaint `json:"error"`
	}
	_ = json.Unmarshal(reply.Body, &body) // A proxy's page leaves it empty.
	return body.Error
}

func (c complaint) reason() string {
	if len(c.Errors) == 0 {
		return ""
	}
	return c.Errors[0].Reason
}

func failure(reply egress.Reply) error {
	said := readComplaint(reply)
	return unavailable(reply.Retry("Google answered %s", egress.Excerpt(fmt.Sprint(reply.Status, " ", said.reason(), " ", said.Message))))
}

// unavailable hides from players what Google said, and passes on the wait that it asked for.
func unavailable(cause error) error {
	outage := egress.Unavailable("Google Play cannot be asked now; try again later")
	if asked, ok := errors.AsType[*fault.Error](cause); ok {
		outage.RetryAfter = asked.RetryAfter
	}
	return outage.Because(cause)
}
