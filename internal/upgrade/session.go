package upgrade

import (
	"errors"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event/notify"
)

// The usual reasons why a Session has no Rancher.
var (
	ErrNoURL         = errors.New("the provider has no Rancher address: set api_url, or RANCHER_URL")
	ErrConfigUnknown = errors.New("the provider's configuration depends on values that are not known until apply")
)

// Session is one configured provider, which lasts for one plan or apply. It is safe for concurrent use.
type Session struct {
	Catalog *catalog.Catalog
	// Receivers are told what each apply does. Set them before the first call.
	Receivers []*notify.Receiver
	// AppliesSavedPlan says that each plan is the one that Terraform repeats in an apply. Set it before the first call.
	AppliesSavedPlan bool

	// estate is nil if offlineReason is set.
	estate        *Estate
	offlineReason error
	// startedAt is about when Terraform began this plan or apply.
	startedAt time.Time
}

// NewSession makes no request.
func NewSession(estate *Estate) *Session {
	return &Session{Catalog: estate.Catalog, estate: estate, startedAt: time.Now()}
}

// NewOfflineSession returns a session with no Rancher. It can still plan from stored state, and route an estate
// that the user describes. Everything else fails with the reason.
func NewOfflineSession(known *catalog.Catalog, reason error) *Session {
	return &Session{Catalog: known, offlineReason: reason}
}

// Estate returns the session's Rancher, or the reason why it has none.
func (s *Session) Estate() (*Estate, error) { return s.estate, s.offlineReason }

// IsConfigUnknown reports whether some of the provider's configuration is not known until apply.
func (s *Session) IsConfigUnknown() bool { return errors.Is(s.offlineReason, ErrConfigUnknown) }

// runsChecksAtPlan is false in an apply: its first plan has shown their warnings, and each hop runs them again.
func (s *Session) runsChecksAtPlan() bool { return !s.IsConfigUnknown() && !s.AppliesSavedPlan }

// isNewCluster reports whether a cluster was created after the session started. Terraform configures the provider
// again for each apply, so that apply's plan cannot have seen such a cluster. created is by Rancher's clock.
func (s *Session) isNewCluster(created time.Time) bool {
	// Rancher's times are in whole seconds, and the provider that creates the cluster starts together with this one.
	const margin = 2 * time.Second
	started := s.estate.Client.Local().ServerTime().Add(-time.Since(s.startedAt))
	return created.After(started.Add(-margin))
}
