package backlog

import (
	"context"
	"strconv"

	"github.com/guildhall/guildhall/internal/db"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

type jobRef struct {
	ID string `json:"id"`
	action.Why
}

// number is 0, which no job has, for an id that is no number.
func (r jobRef) number() int64 {
	jobID, _ := strconv.ParseInt(r.ID, 10, 64)
	return jobID
}

type kindRef struct {
	Kind string `json:"kind" minLength:"1" maxLength:"200" format:"job"`
	action.Why
}

type replayed struct {
	Jobs int64 `json:"jobs"`
}

func replay(ctx context.Context, call *action.Call, in *jobRef) (struct{}, error) {
	found, err := db.New(call.Tx).JobsReplay(ctx, db.JobsReplayParams{ID: in.number()})
	if err == nil && found == 0 {
		err = noFailedJob()
	}
	call.Changed("job/"+in.ID, "failed", "waiting")
	return struct{}{}, err
}

func replayAll(ctx context.Context, call *action.Call, in *kindRef) (replayed, error) {
	found, err := db.New(call.Tx).JobsReplay(ctx, db.JobsReplayParams{Kind: in.Kind})
	if err == nil && found == 0 {
		err = noFailedJob().At("kind")
	}
	call.Changed("job/"+in.Kind, nil, replayed{found})
	return replayed{found}, err
}

// dismiss leaves the job's arguments in the audit trail, since its work may never have been done.
func dismiss(ctx context.Context, call *action.Call, in *jobRef) (struct{}, error) {
	row, err := db.New(call.Tx).JobDismiss(ctx, in.number())
	if pg.NoRows(err) {
		err = noFailedJob()
	}
	call.Changed("job/"+in.ID, struct {
		Kind      string    `json:"kind"`
		Arguments input.Raw `json:"arguments"`
	}{row.Kind, row.Args}, nil)
	return struct{}{}, err
}

func noFailedJob() *fault.Error {
	return fault.New(fault.NotFound, "job_not_found", "there is no such failed job; it may have been replayed already")
}
