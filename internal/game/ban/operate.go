package ban

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/game/player"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/ops/table"
	"github.com/guildhall/guildhall/internal/platform/batch"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type banOrder struct {
	player.Ref
	Level     Level           `json:"level,omitzero" enum:"mute,hidden,blocked" doc:"mute: cannot chat, rename, send friend requests or like. hidden: is on no board and wins no prize. blocked, the default: cannot play."`
	Duration  *clock.Duration `json:"duration,omitzero" doc:"Such as 72h. Without this or a time, the ban is for good."`
	ExpiresAt *time.Time      `json:"expiresAt,omitzero"`
	Reason    string          `json:"reason,omitzero" maxLength:"1000" doc:"The player is shown this."`
}

// Because makes the reason that of the audit trail too.
func (o banOrder) Because() string { return o.Reason }

type banRef struct {
	ID id.ID `json:"id"`
	action.Why
}

type appealRefusal struct {
	ID     id.ID  `json:"id"`
	Answer string `json:"answer" minLength:"1" maxLength:"2000" doc:"The player is shown this."`
	action.Why
}

type bansInForce struct {
	Bans []Ban `json:"bans" doc:"Those that the player is under now."`
}

func (s *Service) declareOperations() {
	s.frame.Tables.Declare(table.Spec{
		Name: "bans", Summary: "Who is muted, hidden from boards or blocked, and their appeals", Section: table.Players, Prominence: 2, Roles: staff.Readers(),
		From: "bans", Sort: "-createdAt",
		Columns: []table.Column{
			table.ID("id").Detail(), table.Time("createdAt"), table.Player(), table.Text("level").Of(string(Mute), string(Hidden), string(Blocked)),
			table.State("banned", "appealed", "lifted", "expired").SQL(`CASE WHEN lifted_at IS NOT NULL THEN 'lifted' WHEN ends_at <= @now THEN 'expired'
				WHEN appealed_at IS NOT NULL AND answered_at IS NULL THEN 'appealed' ELSE 'banned' END`),
			table.Text("reason"), table.Time("expiresAt").SQL("ends_at"), table.Text("author").Detail(), table.Time("liftedAt").Detail(),
			table.Text("appeal").Detail(), table.Time("appealedAt").Detail(), table.Text("answer").Detail(),
		},
	})
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.ban", Summary: "Mute, hide or block a player", Method: http.MethodPost, Path: "/players/{id}/ban", Roles: moderators(), On: "players",
	}, s.ban)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "players.unban", Summary: "Lift all of a player's bans", Method: http.MethodPost, Path: "/players/{id}/unban", Roles: moderators(),
	}, s.unban)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "bans.lift", Summary: "Lift a ban", Method: http.MethodPost, Path: "/bans/{id}/lift", Roles: moderators(), On: "bans", While: []string{"banned", "appealed"},
	}, s.liftOne)
	action.Declare(s.frame.Actions, action.Spec{
		Name: "bans.refuse-appeal", Summary: "Keep a ban, and tell the player why", Method: http.MethodPost, Path: "/bans/{id}/refuse-appeal",
		Roles: moderators(), On: "bans", While: []string{"appealed"},
	}, refuseAppeal)
}

func (s *Service) ban(ctx context.Context, call *action.Call, in *banOrder) (found bansInForce, err error) {
	sentence := Sentence{cmp.Or(in.Level, Blocked), in.Reason, in.ExpiresAt}
	switch {
	case in.ExpiresAt != nil && in.Duration != nil:
		return found, fault.Field("duration", "give this or expiresAt, not both")
	case in.ExpiresAt != nil && !in.ExpiresAt.After(call.Now):
		return found, fault.Field("expiresAt", "has already passed")
	case in.Duration != nil && *in.Duration == 0:
		return found, fault.Field("duration", "must be above zero; leave it out to ban for good")
	case in.Duration != nil:
		sentence.EndsAt = new(call.Now.Add(time.Duration(*in.Duration)))
	}
	q := db.New(call.Tx)
	if err := player.Lock(ctx, q, in.ID); err != nil {
		return found, err
	}
	if _, err := s.impose(ctx, call.Tx, db.BansInsertParams{Author: call.Actor.Name, Players: []id.ID{in.ID}, Now: call.Now}, sentence); err != nil {
		return found, err
	}
	call.Changed(player.Target(in.ID), nil, sentence)
	found.Bans, err = inForce(ctx, q, in.ID, call.Now)
	return found, err
}

func (s *Service) unban(ctx context.Context, call *action.Call, in *player.Deed) (struct{}, error) {
	q := db.New(call.Tx)
	if err := player.Lock(ctx, q, in.ID); err != nil {
		return struct{}{}, err
	}
	bans, err := inForce(ctx, q, in.ID, call.Now)
	if err != nil {
		return struct{}{}, fmt.Errorf("read bans: %w", err)
	}
	call.Changed(player.Target(in.ID), batch.Column(bans, func(ban Ban) Sentence { return ban.Sentence }), nil)
	return struct{}{}, s.lift(ctx, call, batch.Column(bans, func(ban Ban) id.ID { return ban.ID }))
}

func (s *Service) liftOne(ctx context.Context, call *action.Call, in *banRef) (struct{}, error) {
	row, err := lockBan(ctx, call, in.ID)
	if err != nil {
		return struct{}{}, err
	}
	call.Changed(player.Target(row.PlayerID), Sentence{Level(row.Level), row.Reason, row.EndsAt}, nil)
	return struct{}{}, s.lift(ctx, call, []id.ID{in.ID})
}

func (s *Service) lift(ctx context.Context, call *action.Call, bans []id.ID) error {
	s.learnAfter(ctx, call.Tx)
	return db.New(call.Tx).BansLift(ctx, db.BansLiftParams{IDs: bans, Now: call.Now})
}

func refuseAppeal(ctx context.Context, call *action.Call, in *appealRefusal) (struct{}, error) {
	row, err := lockBan(ctx, call, in.ID)
	if err != nil {
		return struct{}{}, err
	}
	if row.AppealedAt == nil {
		return struct{}{}, fault.New(fault.Conflict, "no_appeal", "the player has not appealed against this ban")
	}
	call.Changed(player.Target(row.PlayerID), nil, in)
	return struct{}{}, db.New(call.Tx).BanAnswer(ctx, db.BanAnswerParams{ID: in.ID, Answer: in.Answer, Now: call.Now})
}

func lockBan(ctx context.Context, call *action.Call, ban id.ID) (db.Ban, error) {
	row, err := db.New(call.Tx).BanLock(ctx, ban)
	if pg.NoRows(err) {
		err = fault.New(fault.NotFound, "ban_not_found", "there is no such ban")
	}
	return row, err
}
