package kinds

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/game/minigame"
	"github.com/guildhall/guildhall/internal/game/wallet"
	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/clock"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/lot"
)

const answer = "answer"

// Quiz asks some questions of a bank for each play, and pays by the number of right answers.
type Quiz struct {
	Bank      string         `json:"bank" maxLength:"64" format:"quiz-bank"`
	Questions int            `json:"questions" minimum:"1" maximum:"50"`
	TimeLimit clock.Duration `json:"timeLimit" doc:"For all of a round's answers."`
	Prizes    []QuizPrize    `json:"prizes" minItems:"1" maxItems:"50" doc:"A round wins the highest that it reaches."`
}

// QuizPrize is for at least so many right answers.
type QuizPrize struct {
	Score   int             `json:"score" minimum:"1"`
	Rewards []wallet.Amount `json:"rewards" minItems:"1" maxItems:"100"`
}

type quizRules struct {
	minigame.Plain `json:"-"`
	*Quiz
	banks *settings.Kind[QuizBank]
}

// round is a player's open round, which keeps its own copy of the questions.
type round struct {
	paper
	Right []int `json:"right,omitzero"`
}

// paper is the part of a round that the player sees.
type paper struct {
	Questions []asked   `json:"questions,omitzero"`
	Deadline  time.Time `json:"deadline,omitzero"`
}

type asked struct {
	Text    string   `json:"text"`
	Options []string `json:"options"`
}

type marks struct {
	Score int   `json:"score"`
	Right []int `json:"right"`
}

func (q quizRules) Validate(all *settings.Snapshot, _ minigame.Rules) error {
	for i, prize := range q.Prizes {
		if at := fault.Item("prizes", i) + ".score"; prize.Score > q.Questions {
			return fault.Field(at, "cannot be more than the questions")
		} else if i > 0 && prize.Score <= q.Prizes[i-1].Score {
			return fault.Field(at, "must be more than that of the prize before")
		}
	}
	switch limit := time.Duration(q.TimeLimit); {
	case limit < time.Second || limit > 24*time.Hour:
		return fault.Field("timeLimit", "expected between 1s and 24h")
	case all == nil:
	case q.banks.In(all, q.Bank) == nil:
		return fault.Field("bank", "there is no quiz-bank named %q", q.Bank)
	case len(q.banks.In(all, q.Bank).Questions) < q.Questions:
		return fault.Field("questions", "the bank has only %d", len(q.banks.In(all, q.Bank).Questions))
	}
	return nil
}

func (q quizRules) Stakes() (stakes []minigame.Stake) {
	for i, prize := range q.Prizes {
		stakes = append(stakes, minigame.Stake{Field: fault.Item("prizes", i) + ".rewards", Amounts: prize.Rewards})
	}
	return stakes
}

func (q quizRules) Play(_ context.Context, t *minigame.Table, turns []*minigame.Turn) error {
	for _, turn := range turns {
		var answers []int
		own := minigame.Read[round](turn.State)
		switch running := t.Now.Before(own.Deadline); {
		case !turn.Is(minigame.Play, answer):
		case turn.Action == minigame.Play && running:
			turn.Refuse("round_running", "answer the open round first")
		case turn.Action == minigame.Play && q.banks.Paused(q.Bank):
			turn.Refusal = q.banks.Running(q.Bank)
		case turn.Action == minigame.Play:
			own = q.draw(t)
			minigame.Write(&turn.State, own)
			minigame.Tell(turn, own.paper)
		case own.Right == nil:
			turn.Refuse("no_round", "the player has no open round")
		case !running:
			turn.Refuse("time_up", "the round ended at %s", own.Deadline.Format(time.RFC3339))
		case json.Unmarshal(turn.Input, &answers) != nil || len(answers) != len(own.Right):
			turn.Refusal = fault.Field("input", "expected a list of %d positions", len(own.Right))
		default:
			q.mark(turn, answers, own.Right)
		}
	}
	return nil
}

// draw shuffles the options too, so that positions cannot be passed around.
func (q quizRules) draw(t *minigame.Table) (r round) {
	random, bank := lot.Secret(), q.banks.In(t.Settings, q.Bank).Questions
	r.Deadline = deadline(t, q.TimeLimit)
	for taken := map[int]bool{}; len(taken) < q.Questions; {
		if i := random.IntN(len(bank)); !taken[i] {
			options := append([]string{bank[i].Answer}, bank[i].Wrong...)
			random.Shuffle(len(options), func(a, b int) { options[a], options[b] = options[b], options[a] })
			taken[i], r.Questions, r.Right = true, append(r.Questions, asked{bank[i].Text, options}), append(r.Right, slices.Index(options, bank[i].Answer))
		}
	}
	return r
}

func (q quizRules) mark(turn *minigame.Turn, answers, right []int) {
	result := marks{Right: right}
	for i, chosen := range answers {
		if chosen == right[i] {
			result.Score++
		}
	}
	for _, prize := range q.Prizes {
		if result.Score >= prize.Score {
			turn.Rewards = prize.Rewards
		}
	}
	minigame.Write(&turn.State, round{})
	minigame.Tell(turn, result)
}

func (quizRules) Show(_ context.Context, _ *minigame.Table, turn *minigame.Turn) error {
	minigame.Tell(turn, minigame.Read[round](turn.State).paper)
	return nil
}
