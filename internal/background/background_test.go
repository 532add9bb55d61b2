package background_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
)

func TestWait_ReadRunsBesideItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		read := background.Start(t.Context(), func(context.Context) (string, error) {
			time.Sleep(time.Minute)
			return "read", nil
		})
		time.Sleep(time.Minute)
		if value, err := read.Wait(); value != "read" || err != nil || time.Since(began) != time.Minute {
			t.Errorf("got %q and %v after %s", value, err, time.Since(began))
		}
	})
}

func TestStop_CancelsTheReadAndWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cause error
		read := background.Start(t.Context(), func(ctx context.Context) (int, error) {
			<-ctx.Done()
			time.Sleep(time.Second)
			cause = ctx.Err()
			return 0, cause
		})
		if read.Stop(); !errors.Is(cause, context.Canceled) {
			t.Errorf("Stop returned before the read, which has seen %v", cause)
		}
	})
}
