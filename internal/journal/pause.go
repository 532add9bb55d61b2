package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// pauseDocument is kept in the journals' own ConfigMaps, which every documented role may read.
const pauseDocument = "pause"

// Pause is what the pause command stores.
type Pause struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

// Cleaned returns a pause that is safe to print, or nil for nil.
func (p *Pause) Cleaned() *Pause {
	if p == nil {
		return nil
	}
	return &Pause{By: text.Clean(p.By), At: p.At, Reason: text.Clean(p.Reason)}
}

func (p *Pause) String() string {
	line := fmt.Sprintf("paused by %s at %s", p.By, p.At.UTC().Format(time.RFC3339))
	if p.Reason != "" {
		line += ": " + p.Reason
	}
	return text.Clean(line)
}

// Pauses are those that apply to the server or to one cluster.
type Pauses struct {
	// Estate is kept with the server's journal. Each cluster has a copy, for tokens that may not read that.
	Estate *Pause `json:"estate,omitempty"`
	// Own is the pause of the server alone, or of the cluster alone.
	Own *Pause `json:"own,omitempty"`
}

// ServerPauses is the document with the estate's pause and the server's own.
func ServerPauses(client *rancher.Client) Document[Pauses] {
	return inJournal[Pauses](pauseDocument, ForServer(client.Local()))
}

// ClusterPauses returns a cluster's two documents. A pause in either one counts.
func ClusterPauses(client *rancher.Client, clusterID string) (inRancher, inCluster Document[Pauses]) {
	copies := ClusterDocument[Pauses](client, clusterID, pauseDocument).Copies()
	return copies[0], copies[1]
}

// ClusterPauseReader reads the pauses that hold one cluster, from every place that the token may read.
type ClusterPauseReader struct {
	estate, inRancher, inCluster pausePlace
	// isDown reports that a request to the cluster would only hang.
	isDown func() bool
}

type pausePlace struct {
	document Document[Pauses]
	// After a read has worked, a refusal is a temporary error, not a missing permission.
	hasWorked bool
}

// read reports a missing permission as denied, with its error.
func (p *pausePlace) read(ctx context.Context) (stored Pauses, denied bool, err error) {
	stored, err = p.document.Read(ctx)
	p.hasWorked = p.hasWorked || err == nil
	if errors.Is(err, ErrUnavailable) && p.hasWorked {
		return stored, false, fmt.Errorf("a read that was allowed before is refused: %s", err.Error())
	}
	return stored, errors.Is(err, ErrUnavailable), err
}

// NewClusterPauseReader returns a reader for one run.
func NewClusterPauseReader(client *rancher.Client, clusterID string, isDown func() bool) *ClusterPauseReader {
	reader := &ClusterPauseReader{estate: pausePlace{document: ServerPauses(client)}, isDown: isDown}
	reader.inRancher.document, reader.inCluster.document = ClusterPauses(client, clusterID)
	return reader
}

// Read returns the pauses that it found, even with an error. ErrUnavailable means that the token may read the
// estate's pause nowhere, and ErrCopy that only the cluster itself did not answer.
func (r *ClusterPauseReader) Read(ctx context.Context) (Pauses, error) {
	var reads sync.WaitGroup
	own, ownDenied, ownErr := Pauses{}, false, error(nil)
	reads.Go(func() { own, ownDenied, ownErr = r.inRancher.read(ctx) })
	copied, copyDenied, copyErr := Pauses{}, false, errDown
	if !r.isDown() {
		reads.Go(func() { copied, copyDenied, copyErr = r.inCluster.read(ctx) })
	}
	estate, estateDenied, estateErr := r.estate.read(ctx)
	reads.Wait()
	found := Pauses{Estate: estate.Estate, Own: cmp.Or(own.Own, copied.Own)}
	if estateErr != nil {
		// Otherwise the copy is ignored: it is out of date if the cluster missed a resume, or was restored.
		found.Estate = copied.Estate
	}
	switch {
	case estateErr != nil && !estateDenied:
		return found, estateErr
	case ownErr != nil && !ownDenied:
		return found, ownErr
	case copyErr == nil:
		return found, nil
	case copyDenied:
		return found, cmp.Or(estateErr, ownErr)
	case estateDenied || ownDenied || errors.Is(copyErr, ErrDamaged) || errors.Is(copyErr, ErrNewer):
		return found, copyErr
	default:
		return found, CopyFailed(copyErr)
	}
}

// NewServerPauseReader returns a function that reads ServerPauses for one run.
func NewServerPauseReader(client *rancher.Client) func(context.Context) (Pauses, error) {
	place := pausePlace{document: ServerPauses(client)}
	return func(ctx context.Context) (Pauses, error) {
		stored, _, err := place.read(ctx)
		return stored, err
	}
}
