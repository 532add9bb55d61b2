package rancher

import (
	"context"
	"time"
)

// The system-upgrade-controller of an imported cluster lives here, and labels its Jobs and pods so.
const (
	UpgraderNamespace = "cattle-system"
	UpgradePlanLabel  = "upgrade.cattle.io/plan"
	UpgradeNodeLabel  = "upgrade.cattle.io/node"
	// UpgradeVersionLabel spells a version as an image tag does.
	UpgradeVersionLabel = "upgrade.cattle.io/version"
)

// Plan is a system-upgrade-controller Plan.
type Plan struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		Version      string `json:"version"`
		NodeSelector struct {
			MatchExpressions []struct {
				Key      string `json:"key"`
				Operator string `json:"operator"`
			} `json:"matchExpressions"`
		} `json:"nodeSelector"`
	} `json:"spec"`
}

// Job is the part of a batch Job that says how it ended.
type Job struct {
	Metadata Meta `json:"metadata"`
	Status   struct {
		Conditions Conditions `json:"conditions"`
	} `json:"status"`
}

// Plans lists the Plans of every namespace. A cluster that never had the controller has none.
func (k Kube) Plans(ctx context.Context) ([]Plan, error) {
	plans, err := List[Plan](ctx, k, "/apis/upgrade.cattle.io/v1/plans", nil)
	if IsNotFound(err) {
		return nil, nil
	}
	return plans, err
}

// SnapshotFile is the record that RKE2 and K3s keep of one etcd snapshot.
type SnapshotFile struct {
	Spec struct {
		SnapshotName string `json:"snapshotName"`
	} `json:"spec"`
	Status struct {
		ReadyToUse   bool      `json:"readyToUse"`
		CreationTime time.Time `json:"creationTime"`
	} `json:"status"`
}

// SnapshotFiles lists the snapshots that a cluster knows of. Older releases lack the kind, and answer 404.
func (k Kube) SnapshotFiles(ctx context.Context) ([]SnapshotFile, error) {
	return List[SnapshotFile](ctx, k, "/apis/k3s.cattle.io/v1/etcdsnapshotfiles", nil)
}
