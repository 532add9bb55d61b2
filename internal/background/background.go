// Package background runs a read while its caller makes another.
package background

import "context"

// Read is a call that runs in a goroutine of its own.
type Read[T any] struct {
	cancel func()
	done   chan struct{}
	value  T
	err    error
}

// Start calls read. Call Wait or Stop before returning, so that no request outlives its caller.
func Start[T any](ctx context.Context, read func(context.Context) (T, error)) *Read[T] {
	ctx, cancel := context.WithCancel(ctx)
	r := &Read[T]{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer cancel()
		r.value, r.err = read(ctx)
	}()
	return r
}

// Wait returns what read has returned.
func (r *Read[T]) Wait() (T, error) {
	<-r.done
	return r.value, r.err
}

// Stop cancels a read whose result is not needed, and waits until it has ended. It does nothing to a nil Read.
func (r *Read[T]) Stop() {
	if r != nil {
		r.cancel()
		<-r.done
	}
}
