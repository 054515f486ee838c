package push

import "context"

// SendDue is the sweep without its turn, as when a broken connection lets runs overlap.
func (s *Service) SendDue(ctx context.Context) error { return s.sendDue(ctx) }
