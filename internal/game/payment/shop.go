package payment

import (
	"context"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/id"
)

// Ware is a product as a game shows it. A store tells the game its own prices.
type Ware struct {
	Name         string           `json:"name"`
	Type         string           `json:"type" enum:"consumable,non-consumable,subscription"`
	Title        string           `json:"title,omitzero"`
	Prices       map[string]int64 `json:"prices" doc:"Minor units by currency."`
	Rewards      []wallet.Amount  `json:"rewards"`
	AppStoreID   string           `json:"appStoreId"`
	GooglePlayID string           `json:"googlePlayId"`
}

// Entitlement is a non-consumable that a player owns, or a subscription that gives access now.
type Entitlement struct {
	Product string    `json:"product"`
	Channel string    `json:"channel"`
	Until   time.Time `json:"until,omitzero" doc:"Of a subscription, with any grace period."`
	Test    bool      `json:"test,omitzero"`
}

// Wares returns what is for sale.
func (s *Service) Wares() (wares []Ware) {
	all := s.frame.Settings.Snapshot()
	for _, name := range all.Names(productKind) {
		if p := s.products.In(all, name); p.ready() && !s.products.Paused(name) {
			wares = append(wares, Ware{name, p.Type, p.Title, p.prices, p.Rewards, p.storeKeys()[0].id, p.storeKeys()[1].id})
		}
	}
	return wares
}

// Entitlements returns a player's, on any of their devices.
func (s *Service) Entitlements(ctx context.Context, player id.ID) ([]Entitlement, error) {
	return s.entitlements(ctx, db.New(s.frame.DB.Batch), player)
}

func (s *Service) entitlements(ctx context.Context, q *db.Queries, player id.ID) ([]Entitlement, error) {
	rows, err := q.Entitlements(ctx, db.EntitlementsParams{PlayerID: player, Now: s.frame.Clock.Now()})
	return batch.Column(rows, func(row db.EntitlementsRow) Entitlement {
		return Entitlement{row.Product, row.Channel, row.AccessUntil.UTC(), row.Test}
	}), err
}
