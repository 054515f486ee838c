package feishu

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// The codes that are worth another try. Any other is permanent, unless its status is 429 or 5xx.
const (
	codeChatTooFast = 230020
	codeAppTooFast  = 99991400
	codeStaleToken  = 99991663
)

// staleToken is the code of the fault for codeStaleToken.
const staleToken = "stale_service_token"

type envelope struct {
	Code    *int   `json:"code"`
	Message string `json:"msg"`
	// Description takes the place of Message at the OAuth token endpoint.
	Description string `json:"error_description"`
}

// decode reads the body before the status, since a failure can come with 200 and a rate limit with 400.
func decode(reply egress.Reply, output any, secrets ...string) error {
	var head envelope
	tolerant := jsontext.AllowInvalidUTF8(true)
	readable := json.Unmarshal(reply.Body, &head, tolerant) == nil && head.Code != nil
	if readable && *head.Code != 0 {
		return failure(reply, *head.Code, egress.Excerpt(cmp.Or(head.Message, head.Description), secrets...))
	}
	if !reply.OK() {
		return failure(reply, 0, egress.Excerpt(string(reply.Body), secrets...))
	}
	if !readable || json.Unmarshal(reply.Body, output, tolerant) != nil {
		// The body may hold a token, so it is not quoted.
		return egress.Unavailable("Feishu answered %d with a body that cannot be read", reply.Status)
	}
	return nil
}

func failure(reply egress.Reply, code int, text string) error {
	message := fmt.Sprintf("Feishu answered %d: %s", reply.Status, text)
	if code != 0 {
		message = fmt.Sprintf("Feishu answered code %d: %s", code, text)
	}
	switch {
	case code == codeChatTooFast, code == codeAppTooFast, reply.Status == http.StatusTooManyRequests:
		return egress.RateLimited(cmp.Or(reply.Wait("X-Ogw-Ratelimit-Reset"), reply.Wait("Retry-After")), "%s", message)
	case code == codeStaleToken:
		return fault.New(fault.Unavailable, staleToken, "%s", message)
	default:
		return reply.Failure("%s", message)
	}
}
