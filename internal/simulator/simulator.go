// Package simulator is a Rancher server, with its clusters, for tests and the demo.
// Like the real one, it accepts skips and downgrades, looks
// ready for a while after a write, and is unreachable while control planes restart.
// It records what clients do to it, including unsafe writes, in a [Report].
//
// It keeps no goroutine running. Timed events wait in a queue that each request advances, as does a timer while a
// watch is open. So inside testing/synctest hours pass at once.
package simulator

import (
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Simulator is one Rancher and its estate. It is safe for concurrent use.
type Simulator struct {
	mu       sync.Mutex
	scenario Scenario
	epoch    time.Time
	now      time.Time // an event's due time while it runs, else the time of the request
	queue    eventQueue
	revision int // the last resourceVersion given out, by any cluster

	rancher  rancherServer
	helm     helmInstall
	local    *cluster
	clusters []*cluster
	byID     map[string]*cluster
	byName   map[string][]*cluster
	byUser   map[string]*cluster // by the name of the user that Rancher makes for a cluster
	tokens   map[string]*token
	token    string
	caCerts  string // set once it listens

	requestFaults []*fault
	lastLists     map[string]*reply // for stale_list
	report        Report
	watches       []*watch
	alarm         *time.Timer  // see advanceForWatches
	gzip          *gzip.Writer // see zipper

	// docker is the engine that runs Rancher, if it is installed so. It takes the lock itself.
	docker http.Handler
}

// New builds the estate of a scenario. Under testing/synctest, call it inside the bubble.
func New(scenario Scenario) (*Simulator, error) {
	if err := scenario.normalize(); err != nil {
		return nil, err
	}
	now := time.Now().Add(scenario.ClockSkew)
	s := &Simulator{
		scenario: scenario, epoch: now, now: now,
		byID: map[string]*cluster{}, byName: map[string][]*cluster{}, byUser: map[string]*cluster{},
		tokens: map[string]*token{}, lastLists: map[string]*reply{},
	}
	s.rancher = rancherServer{version: versionOf(scenario.Rancher.Version), up: true, releaseLists: map[string][]byte{}}
	s.rancher.files = map[string]*savedData{}
	if err := s.populate(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Simulator) populate() error {
	specs := slices.Clone(s.scenario.Clusters)
	var err error
	if i := slices.IndexFunc(specs, func(c ClusterSpec) bool { return c.Name == localID }); i >= 0 {
		err = s.addClusters(specs[i])
		specs = slices.Delete(specs, i, i+1)
	} else {
		err = s.addDefaultLocal()
	}
	if err != nil {
		return err
	}
	s.publishSettings()
	for _, spec := range specs {
		if err := s.addClusters(spec); err != nil {
			return err
		}
	}
	for _, e := range extensions {
		if e.started != nil {
			if err := e.started(s); err != nil {
				return err
			}
		}
	}
	if err := s.local.seed(s.scenario.Rancher.Objects); err != nil {
		return prefixErrors("rancher", err)
	}
	for _, f := range s.scenario.Rancher.Faults {
		s.addFault(nil, f)
	}
	s.token, err = s.issueToken(s.scenario.Token)
	return prefixErrors("token", err)
}

// lock locks the simulator and runs the events that are due. Use it as "defer s.lock()()".
func (s *Simulator) lock() (unlock func()) {
	s.mu.Lock()
	s.advance(s.clock())
	return func() {
		s.dropCutOffWatches()
		s.advanceForWatches()
		s.mu.Unlock()
	}
}

func (s *Simulator) clock() time.Time { return time.Now().Add(s.scenario.ClockSkew) }

// Token returns the bearer token that the scenario describes.
func (s *Simulator) Token() string { return s.token }

// lookup finds a cluster by id, name or namespace/name.
func (s *Simulator) lookup(reference string) (*cluster, error) {
	if c := s.byID[reference]; c != nil {
		return c, nil
	}
	switch found := s.byName[reference]; len(found) {
	case 0:
		return nil, fmt.Errorf("there is no cluster %q", reference)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("several clusters are named %q: give namespace/name", reference)
}

// withCluster runs change on one cluster, under the lock.
func (s *Simulator) withCluster(reference string, change func(*cluster) error) error {
	defer s.lock()()
	c, err := s.lookup(reference)
	if err != nil {
		return err
	}
	return change(c)
}

// ClusterID returns the management id of a cluster, or "" if there is no such cluster.
func (s *Simulator) ClusterID(cluster string) string {
	defer s.lock()()
	if c, err := s.lookup(cluster); err == nil {
		return c.id
	}
	return ""
}

// NodeVersions returns what each kubelet of a cluster really runs, by node name.
func (s *Simulator) NodeVersions(name string) (map[string]string, error) {
	versions := map[string]string{}
	return versions, s.withCluster(name, func(c *cluster) error {
		for _, n := range c.nodes {
			versions[n.name] = n.version
		}
		return nil
	})
}

// AddCluster adds to the estate.
func (s *Simulator) AddCluster(spec ClusterSpec) error {
	defer s.lock()()
	if err := spec.normalize(); err != nil {
		return err
	}
	return s.addClusters(spec)
}

// RemoveCluster deletes a cluster, and everything that Rancher kept for it.
func (s *Simulator) RemoveCluster(name string) error {
	return s.withCluster(name, func(c *cluster) error {
		if c.isLocal() {
			return errors.New("the local cluster cannot be removed")
		}
		c.remove()
		return nil
	})
}

// Seed puts manifests in a cluster ("local" for Rancher's own), each merged into
// the object of its name if there is one. A manifest is anything that encodes to
// JSON with an apiVersion and a kind. Seeding is not counted as a mutation.
func (s *Simulator) Seed(name string, manifests ...any) error {
	return s.withCluster(name, func(c *cluster) error {
		objects := make([]Object, len(manifests))
		for i, manifest := range manifests {
			var err error
			if objects[i], err = toObject(manifest); err != nil {
				return err
			}
		}
		return c.seed(objects)
	})
}

// Objects returns what a cluster holds of a resource, such as "configmaps" or "jobs.batch".
func (s *Simulator) Objects(name, resourceName string) ([]Object, error) {
	var objects []Object
	err := s.withCluster(name, func(c *cluster) error {
		r := c.store.resource(resourceName)
		if r == nil {
			return fmt.Errorf("cluster %s has no resource %q", c.name, resourceName)
		}
		objects = c.store.list(r, "", nil)
		return nil
	})
	return objects, err
}
