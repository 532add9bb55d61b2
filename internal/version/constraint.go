package version

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
)

// Satisfies tests a range in Helm's syntax, such as a chart's kubeVersion.
// Only the bare numbers are tested, since a range would reject -rancher1-1 and
// -eks-036c24b as pre-releases.
func (v Version) Satisfies(constraint string) (bool, error) {
	parsed, err := semver.NewConstraint(constraint)
	if err != nil {
		return false, fmt.Errorf("reading the version range %q: %w", constraint, err)
	}
	bare, err := semver.NewVersion(v.Core().String())
	if err != nil {
		return false, fmt.Errorf("testing %q against the range %q: %w", v, constraint, err)
	}
	return parsed.Check(bare), nil
}
