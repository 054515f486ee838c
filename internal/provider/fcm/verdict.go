package fcm

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/egress"
	"github.com/guildhall/guildhall/internal/provider"
)

const (
	fcmErrorType    = "type.googleapis.com/google.firebase.fcm.v1.FcmError"
	waitWhenLimited = time.Minute
)

// verdict is Google's answer to a message.
type verdict struct {
	reply egress.Reply
	// status is the word of Google's APIs in general, and code that of FCM itself.
	status, code string
	// words say all of it, without secrets.
	words string
}

func readVerdict(reply egress.Reply, secrets ...string) verdict {
	var body struct {
		Error struct {
			Status  string `json:"status"`
			Message string `json:"message"`
			Details []struct {
				Type       string `json:"@type"`
				Code       string `json:"errorCode"`
				Violations []struct {
					Field string `json:"field"`
				} `json:"fieldViolations"`
			} `json:"details"`
		} `json:"error"`
	}
	_ = json.Unmarshal(reply.Body, &body) // A 502 may be an HTML page.
	v := verdict{reply: reply, status: body.Error.Status}
	var fields []string
	for _, detail := range body.Error.Details {
		if detail.Type == fcmErrorType {
			v.code = detail.Code
		}
		// Only the field tells a bad token from a bad payload.
		for _, violation := range detail.Violations {
			fields = append(fields, "("+violation.Field+")")
		}
	}
	v.words = egress.Excerpt(cmp.Or(v.code, v.status, "with no reason")+" "+strings.Join(fields, " ")+" "+body.Error.Message, secrets...)
	return v
}

// staleAccessToken leaves out THIRD_PARTY_AUTH_ERROR, a 401 about the project's own APNs key.
func (v verdict) staleAccessToken() bool {
	return v.reply.Status == http.StatusUnauthorized && v.code == ""
}

func (v verdict) failure() error {
	switch status := v.reply.Status; {
	case v.reply.OK():
		return nil
	// A bare 404 also comes of a wrong project or address, which must not cost every token.
	case status == http.StatusNotFound && v.status == "NOT_FOUND" && v.code == "UNREGISTERED":
		return &provider.DeadToken{Reason: v.code}
	case status == http.StatusTooManyRequests:
		return egress.RateLimited(max(v.reply.Wait("Retry-After"), waitWhenLimited), "FCM answered %d %s", status, v.words)
	default:
		return v.reply.Failure("FCM answered %d %s", status, v.words)
	}
}
