package wallet

import (
	"slices"

	"github.com/guildhall/guildhall/internal/game/feed"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// news is the notification of one move.
type news struct {
	Type     string   `json:"type"`
	Reason   string   `json:"reason"`
	Changes  []Amount `json:"changes,omitzero"`
	Balances Balances `json:"balances,omitzero"`
	// Version tells which of two balances of a resource is the later.
	Version    int64    `json:"version,omitzero"`
	Deliveries []Amount `json:"deliveries,omitzero"`
}

// announce needs the id of the book's last ledger entry. Since ids are drawn under the wallet's
// lock, the player's next book has only higher ones; counting back keeps the moves of this one apart.
func (s *Service) announce(b *Book, lastEntry int64) {
	later := map[id.ID]int64{}
	for i := range slices.Backward(b.news) {
		if notice := &b.news[i]; len(notice.Body.Changes) > 0 {
			notice.Body.Version = lastEntry - later[notice.Player]
			later[notice.Player]++
		}
	}
	feed.Send(s.frame.Feed, b.news)
}
