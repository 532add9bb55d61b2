package helmrelease

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
)

// The statuses of a revision whose operation has ended.
const (
	StatusDeployed = "deployed"
	StatusFailed   = "failed"
)

// OwnLabel marks a revision that this provider made.
// Its value is the revision's number, since later revisions inherit labels.
const OwnLabel = "rancherupgrade.io/revision"

// recordsInPage keeps a page of full Secrets below 7 MiB.
const recordsInPage = 5

// Revision is the part of a release that its Secret's labels hold.
type Revision struct {
	Namespace string
	Name      string
	Number    int
	Status    string
	Modified  time.Time
	// Ours reports a revision that this provider made.
	Ours bool

	resourceVersion string
}

// FullName is namespace/name.
func (r Revision) FullName() string { return r.Namespace + "/" + r.Name }

// IsPending reports an operation that is under way or was interrupted. Helm refuses to start another.
func (r Revision) IsPending() bool {
	return strings.HasPrefix(r.Status, "pending-") || r.Status == "uninstalling"
}

func revisionOf(meta metav1.ObjectMeta) Revision {
	revision := Revision{
		Namespace: meta.Namespace,
		Name:      meta.Labels["name"],
		Status:    meta.Labels["status"],
		Modified:  meta.CreationTimestamp.UTC(),

		resourceVersion: meta.ResourceVersion,
	}
	revision.Number, _ = strconv.Atoi(meta.Labels["version"])
	revision.Ours = meta.Labels[OwnLabel] == strconv.Itoa(revision.Number)
	if seconds, err := strconv.ParseInt(meta.Labels["modifiedAt"], 10, 64); err == nil {
		revision.Modified = time.Unix(seconds, 0)
	}
	return revision
}

// Latest lists the newest revision of each release, in one namespace or, for "", in all. It reads labels only.
func Latest(ctx context.Context, cluster kube.Client, namespace string) ([]Revision, error) {
	newest := map[string]Revision{}
	options := metav1.ListOptions{LabelSelector: "owner=helm,status!=superseded"}
	err := cluster.Secrets(namespace).EachMetadata(ctx, options, func(meta metav1.ObjectMeta) error {
		if revision := revisionOf(meta); revision.Number > newest[revision.FullName()].Number {
			newest[revision.FullName()] = revision
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	byName := func(a, b Revision) int { return cmp.Compare(a.FullName(), b.FullName()) }
	return slices.SortedFunc(maps.Values(newest), byName), nil
}

// History lists one release's revisions, newest first. It reads labels only.
func History(ctx context.Context, cluster kube.Client, namespace, name string) ([]Revision, error) {
	var history []Revision
	options := metav1.ListOptions{LabelSelector: "owner=helm," + kube.WithLabel("name", name).LabelSelector}
	err := cluster.Secrets(namespace).EachMetadata(ctx, options, func(meta metav1.ObjectMeta) error {
		history = append(history, revisionOf(meta))
		return nil
	})
	slices.SortFunc(history, func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	return history, err
}

// LastDeployed returns the revision of a History whose values the release runs with. History must not be empty.
func LastDeployed(history []Revision) Revision {
	// A kill between Helm's last two writes leaves no revision deployed.
	return history[max(0, slices.IndexFunc(history, Revision.WasDeployed))]
}

// WasDeployed reports a revision that is deployed, or was until another replaced it.
func (r Revision) WasDeployed() bool { return r.Status == StatusDeployed || r.Status == "superseded" }

type secret struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Data     struct {
		Release []byte `json:"release"`
	} `json:"data"`
}

// decode returns the Revision even with an error.
func (s secret) decode() (Release, error) {
	release, err := Decode(s.Data.Release)
	release.Revision = revisionOf(s.Metadata)
	return release, err
}

// Get reads one revision.
func Get(ctx context.Context, cluster kube.Client, revision Revision) (Release, error) {
	name := fmt.Sprintf("sh.helm.release.v1.%s.v%d", revision.Name, revision.Number)
	record, err := kube.As[secret](cluster.Secrets(revision.Namespace)).Get(ctx, name)
	if err != nil {
		return Release{Revision: revision}, err
	}
	return record.decode()
}

// EachDeployed visits the deployed revisions, in one namespace or, for "", in all, inflating one at a time.
// A record that cannot be decoded comes with its Revision and the reason.
func EachDeployed(ctx context.Context, cluster kube.Client, namespace string, visit func(Release, error)) error {
	options := metav1.ListOptions{LabelSelector: "owner=helm,status=" + StatusDeployed, Limit: recordsInPage}
	return kube.As[secret](cluster.Secrets(namespace)).Each(ctx, options, func(record secret) error {
		visit(record.decode())
		return ctx.Err()
	})
}
