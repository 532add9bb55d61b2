package engine

import "context"

// sharedReads lets steps that follow each other with no wait in between make each of their common reads once.
type sharedReads struct {
	// begin is Job.ShareReads.
	begin func() func(context.Context) context.Context
	mark  func(context.Context) context.Context
}

func (s *sharedReads) in(ctx context.Context) context.Context {
	if s == nil || s.begin == nil {
		return ctx
	}
	if s.mark == nil {
		s.mark = s.begin()
	}
	return s.mark(ctx)
}

// forget makes the next step read everything again.
func (s *sharedReads) forget() {
	if s != nil {
		s.mark = nil
	}
}
