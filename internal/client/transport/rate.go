package transport

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
)

// DefaultRequestsPerSecond is the default of max_requests_per_second. The guide to limits has the measurement.
const DefaultRequestsPerSecond = 100

// newRateLimit allows a second's requests at once. Zero means no limit.
func newRateLimit(perSecond int) *rate.Limiter {
	if perSecond <= 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(perSecond), perSecond)
}

type urgentKey struct{}

// Urgent marks requests that count towards the rate limit, but never wait for it. Later requests wait instead.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

func awaitTurn(ctx context.Context, limit *rate.Limiter) error {
	turn := limit.Reserve()
	delay := turn.Delay()
	if deadline, ok := ctx.Deadline(); ok {
		// The limit must not make a request run out of time, which would look like a cluster that does not answer.
		delay = min(delay, time.Until(deadline)/4)
	}
	if delay <= 0 || ctx.Value(urgentKey{}) == true {
		return nil
	}
	err := clock.System{}.Sleep(ctx, delay)
	if err != nil {
		turn.Cancel()
	}
	return err
}
