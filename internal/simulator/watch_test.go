package simulator

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	provisioningPath = localAPI + "/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters"
	watchedEstate    = `
rancher: {version: v2.9.3}
clusters: [{name: prod, version: v1.28.15+rke2r1}, {name: scratch, version: v1.28.15+rke2r1}]`
)

// watchLines reads a watch until it ends or an hour has passed. It returns the lines, and the error that ended it.
func (b *harness) watchLines(path string) (lines []Object, _ error) {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), http.MethodGet, URL+path, nil)
	b.must(err)
	request.Header.Set("Authorization", "Bearer "+b.bearer)
	response, err := b.Transport().RoundTrip(request)
	b.must(err)
	defer response.Body.Close()
	expectEqual(b.t, "status", response.StatusCode, http.StatusOK)
	defer time.AfterFunc(time.Hour, func() { _ = response.Body.Close() }).Stop()
	scanner := bufio.NewScanner(response.Body)
	for scanner.Scan() {
		lines = append(lines, decode(scanner.Bytes()))
	}
	return lines, scanner.Err()
}

func typesOf(lines []Object) string {
	var types []string
	for _, line := range lines {
		// How many bookmarks come before the end varies.
		if kind := line.str("type"); kind != "BOOKMARK" || len(types) == 0 || types[len(types)-1] != kind {
			types = append(types, kind)
		}
	}
	return strings.Join(types, " ")
}

func (b *harness) watchFromNow(path, query string) string {
	return path + "?watch=1&resourceVersion=" + b.read(path).str("metadata", "resourceVersion") + query
}

func (b *harness) annotateLater(after time.Duration, name string) {
	time.AfterFunc(after, func() {
		b.call(http.StatusOK, http.MethodPatch, provisioningPath+"/"+name,
			Object{"metadata": Object{"annotations": Object{"at": after.String()}}})
	})
}

func TestWatch_RecordedChange_GivesTheSameLines(t *testing.T) {
	recorded := loadRecording(t, "k8s-provcluster-watch")
	simulate(t, watchedEstate, func(t *testing.T, b *harness) {
		path, _, _ := strings.Cut(recorded.str("request", "path"), "&resourceVersion=")
		path += "&resourceVersion=" + b.read(provisioningPath).str("metadata", "resourceVersion")
		b.annotateLater(time.Second, "prod")
		b.annotateLater(2*time.Second, "scratch")
		began := time.Now()
		lines, err := b.watchLines(path)
		b.must(err)
		expectEqual(t, "lines", typesOf(lines), typesOf(recorded.items("response", "lines")))
		expectEqual(t, "object", lines[0].child("object").name(), "scratch")
		expectEqual(t, "length", time.Since(began), 6*time.Second)
	})
}

func TestWatch_TooOld_IsAnErrorLineInA200(t *testing.T) {
	recorded := loadRecording(t, "k8s-provcluster-watch-too-old")
	simulate(t, watchedEstate, func(t *testing.T, b *harness) {
		lines, err := b.watchLines(recorded.str("request", "path"))
		b.must(err)
		withoutRevision := func(line Object) string {
			message, _, _ := strings.Cut(line.str("object", "message"), "(")
			line.set(message, "object", "message")
			return string(encode(line))
		}
		expectEqual(t, "line", withoutRevision(lines[0]), withoutRevision(recorded.child("response", "body")))
	})
}

func TestWatch_Start_DependsOnTheResourceVersion(t *testing.T) {
	simulate(t, watchedEstate, func(t *testing.T, b *harness) {
		earlier := b.watchFromNow(provisioningPath, "&timeoutSeconds=1")
		b.must(b.RemoveCluster("scratch"))
		lines, _ := b.watchLines(earlier)
		expectEqual(t, "from a list", typesOf(lines), "DELETED")
		lines, _ = b.watchLines(provisioningPath + "?watch=true&timeoutSeconds=1")
		expectEqual(t, "from nothing", typesOf(lines), "ADDED")
	})
}

func TestWatch_ControlPlaneRestarts_BreaksItAndExpiresItsVersion(t *testing.T) {
	simulate(t, watchedEstate, func(t *testing.T, b *harness) {
		path := b.watchFromNow(b.proxied("/api/v1/nodes"), "")
		b.writeVersion("v1.29.15+rke2r1")
		if _, err := b.watchLines(path); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("it ended with %v", err)
		}
		b.sleepNodeTimes(10)
		lines, _ := b.watchLines(path)
		expectEqual(t, "lines", typesOf(lines), "ERROR")
	})
}

func TestWatch_Faults_ChangeWhatArrives(t *testing.T) {
	for fault, want := range map[string]struct {
		lines string
		after time.Duration
	}{
		"watch_ends":     {"MODIFIED", 2 * time.Second},
		"watch_expires":  {"MODIFIED ERROR", 2 * time.Second},
		"watch_silent":   {"MODIFIED", time.Hour},
		"watch_buffered": {"MODIFIED MODIFIED", 9 * time.Second},
	} {
		t.Run(fault, func(t *testing.T) {
			simulate(t, watchedEstate, func(t *testing.T, b *harness) {
				b.must(b.AddFault("rancher", Fault{Type: fault, Delay: 2 * time.Second}))
				path := b.watchFromNow(provisioningPath, "&timeoutSeconds=9")
				b.annotateLater(time.Second, "prod")
				b.annotateLater(3*time.Second, "prod")
				began := time.Now()
				lines, _ := b.watchLines(path)
				expectEqual(t, "lines", typesOf(lines), want.lines)
				expectEqual(t, "length", time.Since(began), want.after)
			})
		})
	}
}

func TestWatch_OwnersToken_MayWatchOnlyItsOwnObject(t *testing.T) {
	simulate(t, watchedEstate, func(t *testing.T, b *harness) {
		var err error
		b.bearer, err = b.NewToken(TokenSpec{Role: roleOwner, Clusters: []string{"prod"}})
		b.must(err)
		wantText(t, b.call(http.StatusForbidden, http.MethodGet, provisioningPath+"?watch=1", nil).text, "cannot watch")
		lines, _ := b.watchLines(provisioningPath + "?watch=1&timeoutSeconds=1&fieldSelector=metadata.name%3Dprod")
		expectEqual(t, "lines", typesOf(lines), "ADDED")
	})
}
