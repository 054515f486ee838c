package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guildhall/guildhall/internal/battle"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// ErrReply is the error for a reply that breaks the contract.
var ErrReply = errors.New("the engine's reply breaks the contract")

// Match is a request for a battle. Its seed is from 0 to battle.MaxSeed.
type Match struct {
	Attacker jsontext.Value `json:"attacker"`
	Defender jsontext.Value `json:"defender"`
	Scene    string         `json:"scene"`
	Seed     int64          `json:"seed"`
}

// Outcome is a battle's winner, and a log that only the game's clients understand.
type Outcome struct {
	Winner battle.Side    `json:"winner"`
	Log    jsontext.Value `json:"log"`
}

// Characters returns the ids in `{"characters":[{"id":…},…]}`. The rest of a lineup is the engine's affair.
func Characters(lineup jsontext.Value) ([]string, error) {
	var named struct {
		Characters []struct {
			ID string `json:"id"`
		} `json:"characters"`
	}
	// The server and the engine must see the same ids, so a key is matched by case and may not repeat.
	if err := json.Unmarshal(lineup, &named); err != nil || len(named.Characters) == 0 {
		return nil, fault.Field("characters", "must be one list of objects, each with one string id")
	}
	ids := make([]string, len(named.Characters))
	for i, c := range named.Characters {
		if ids[i] = c.ID; c.ID == "" {
			return nil, fault.Field("id", "is required").At(fault.Item("characters", i))
		}
	}
	return ids, nil
}

// Power has the engine check a lineup and give its strength.
func Power(ctx context.Context, e Engine, lineup jsontext.Value) (int64, error) {
	var reply struct {
		Power *int64 `json:"power"`
	}
	if err := ask(ctx, e.CalculatePower, map[string]jsontext.Value{"lineup": lineup}, &reply); err != nil {
		return 0, err
	}
	if reply.Power == nil || *reply.Power < 0 || *reply.Power > battle.MaxSeed {
		return 0, fmt.Errorf("%w: power must be an integer from 0 to 2^53-1", ErrReply)
	}
	return *reply.Power, nil
}

// Battle has the engine play a match.
func Battle(ctx context.Context, e Engine, m Match) (Outcome, error) {
	if m.Seed < 0 || m.Seed > battle.MaxSeed {
		return Outcome{}, fault.Field("seed", "must be from 0 to %d", int64(battle.MaxSeed))
	}
	var outcome Outcome
	if err := ask(ctx, e.CalculateBattle, m, &outcome); err != nil {
		return Outcome{}, err
	}
	if outcome.Winner != battle.Attacker && outcome.Winner != battle.Defender || outcome.Log == nil {
		return Outcome{}, fmt.Errorf("%w: it needs a winner, attacker or defender, and a log", ErrReply)
	}
	return outcome, nil
}

func ask(ctx context.Context, calculate func(context.Context, []byte) ([]byte, error), request, into any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return fault.New(fault.Malformed, "malformed_lineup", "a lineup is not JSON").Because(err)
	}
	reply, err := calculate(ctx, body)
	if err != nil {
		return err
	}
	if err := Refusal(reply); err != nil {
		return err
	}
	return decode(reply, into)
}

// Refusal returns the fault that a reply holds, if any, or ErrReply if it is not a JSON object.
func Refusal(reply []byte) error {
	var refusal *struct {
		Error *string `json:"error"`
	}
	switch err := decode(reply, &refusal); {
	case err != nil:
		return err
	case refusal == nil:
		return fmt.Errorf("%w: it is null", ErrReply)
	case refusal.Error != nil:
		return refused(*refusal.Error)
	}
	return nil
}

func decode(reply []byte, into any) error {
	if err := json.Unmarshal(reply, into); err != nil {
		return fmt.Errorf("%w: %w", ErrReply, err)
	}
	return nil
}
