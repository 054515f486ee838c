// Package x reads mentions and reposts, and sends direct messages, through X's API v2.
package x

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/egress"
)

// X's limits on calls in 15 minutes. That of messages also keeps to the 1,440 a day.
const (
	MentionsLimit = 300
	RepostsLimit  = 75
	MessagesLimit = 15
)

// Client acts as one account. It keeps no token, since processes must share theirs.
type Client struct {
	config.X
	http *http.Client
}

// Item is a post with its author and text, or a user.
type Item struct {
	ID     string `json:"id"`
	Author string `json:"author_id"`
	Text   string `json:"text"`
}

// Page is a part of a list, newest first.
type Page struct {
	Items []Item `json:"data"`
	Meta  struct {
		Newest string `json:"newest_id"`
		Next   string `json:"next_token"`
	} `json:"meta"`
	Errors []problem `json:"errors"`
}

// New returns the account's client.
func New(c config.X, client *http.Client) *Client {
	c.BaseURL = strings.TrimRight(cmp.Or(c.BaseURL, "https://api.x.com"), "/")
	return &Client{c, client}
}

// Mentions returns a page of the posts after since that mention the account.
func (c *Client) Mentions(ctx context.Context, token, since, page string) (Page, error) {
	return c.list(ctx, token, "/2/users/"+c.UserID+"/mentions", url.Values{"since_id": {since}, "expansions": {"author_id"}}, page)
}

// Reposters returns a page of those who reposted. X may leave out all but the latest 100.
func (c *Client) Reposters(ctx context.Context, token, post, page string) (Page, error) {
	return c.list(ctx, token, "/2/tweets/"+url.PathEscape(post)+"/retweeted_by", url.Values{}, page)
}

func (c *Client) list(ctx context.Context, token, path string, query url.Values, page string) (found Page, _ error) {
	if query.Set("max_results", "100"); page != "" {
		query.Set("pagination_token", page)
	}
	reply, err := c.do(ctx, token, http.MethodGet, path+"?"+query.Encode(), nil)
	switch {
	case err != nil:
		return found, err
	case !reply.OK():
		return found, failure(reply, token)
	case json.Unmarshal(reply.Body, &found) != nil:
		return Page{}, egress.Unavailable("X's answer cannot be read")
	case len(found.Items) == 0 && len(found.Errors) > 0:
		return Page{}, egress.Refused("X answered: %s", found.Errors[0].excerpt(token))
	}
	return found, nil
}

// Send sends a direct message. Unless its error is ErrRecipient or egress.ErrNotSent, the message may have arrived.
func (c *Client) Send(ctx context.Context, token, user, text string) error {
	body, err := json.Marshal(map[string]string{"text": text})
	if err != nil {
		return errors.Join(err, egress.ErrNotSent)
	}
	reply, err := c.do(ctx, token, http.MethodPost, "/2/dm_conversations/with/"+url.PathEscape(user)+"/messages", body)
	if err != nil {
		return err
	}
	var sent struct {
		Data struct {
			Event string `json:"dm_event_id"`
		} `json:"data"`
	}
	if reply.OK() && json.Unmarshal(reply.Body, &sent) == nil && sent.Data.Event != "" {
		return nil
	}
	return sendFailure(reply, token, text)
}

func (c *Client) do(ctx context.Context, token, method, path string, body []byte) (egress.Reply, error) {
	request, err := egress.NewRequest(ctx, method, c.BaseURL+path, body)
	if err != nil {
		return egress.Reply{}, errors.Join(err, egress.ErrNotSent)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return egress.Do(c.http, request)
}
