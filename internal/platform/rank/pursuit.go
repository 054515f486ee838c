package rank

import "context"

// pursuit brings a store up to a position of its source.
type pursuit struct {
	source Source
	store  Store
	chunk  int
	// permit, if set, may refuse an update and so end the pursuit.
	permit func(context.Context, Update) error
}

// storeError is a failure of the store, and not of the source.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// answer returns answers only from a state that the source's log has, at want or after it.
func (p pursuit) answer(ctx context.Context, request Request, want Position) ([]Answer, error) {
	for request.Seq = want.Seq; ; {
		reply, err := p.store.Exchange(ctx, request)
		if err != nil {
			return nil, storeError{err}
		}
		if request.Updates, err = next(ctx, p.source, reply.State, want, p.chunk); err != nil {
			return nil, err
		}
		switch {
		case len(request.Updates) > 0 && p.permit != nil:
			if err := p.permit(ctx, request.Updates[0]); err != nil {
				return nil, err
			}
		case len(request.Updates) > 0:
		case reply.State.reaches(want.Seq):
			return reply.Answers, nil
		default: // The log is shorter than it was, as after a restore.
			want, request.Seq = reply.State.Position, reply.State.Seq
		}
	}
}
