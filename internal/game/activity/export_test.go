package activity

import "context"

// RunJob does a job's work at once, without a worker and without the lock that has its runs take turns.
func (s *Service) RunJob(ctx context.Context, name string) error {
	return map[string]func(context.Context) error{"schedule": s.schedule, "bots": s.moveBots, "settle": s.settleDue, "clean-up": s.cleanUp}[name](ctx)
}

// Statement returns a board's query for pages, and the name of its index.
func (s *Service) Statement(activity, board string) (pages, index string) {
	b := s.templates.Get(activity).board(board)
	index, _ = b.index(activity)
	return b.pagesSQL(activity), index
}
