package docker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

const (
	dataFolder    = "/var/lib/rancher"
	archiveFolder = "/rancher-archives"
)

// archiveScript gives the archive its name only once it has been read back and
// compared with the data. It runs its work in the background so that the traps
// can clear a partial file away at once. The file's name is its argument.
const archiveScript = `set -eu
umask 077
archive="` + archiveFolder + `/$1"
partial="` + archiveFolder + `/rancher-data.partial"
trap 'rm -f "$partial"' EXIT
trap 'exit 143' TERM INT
cd ` + dataFolder + `
(
	tar --numeric-owner -czf "$partial" .
	sync "$partial" 2>/dev/null || sync
	gzip -t "$partial"
	case "$(tar --version 2>&1)" in
	*GNU*) tar --numeric-owner -dzf "$partial" >&2 ;;
	*) tar -tzf "$partial" >/dev/null ;;
	esac
) &
wait $!
mv "$partial" "$archive"
sync "$archive" ` + archiveFolder + ` 2>/dev/null || sync
`

// restorePoint is the volume or folder, and the file in it, that will hold the data of a version.
func (s Spec) restorePoint(of version.Version, at time.Time) string {
	return fmt.Sprintf("%s/rancher-data-backup-%s-%s.tar.gz", s.Archives, tagOf(of), at.UTC().Format("20060102T150405Z"))
}

// dataMounts gives what the server can write at or under its data folder, and none of its certificates.
// Podman 4 refuses --volumes-from where a bind mount covers one of the image's volumes.
func dataMounts(server *instance) (binds []string, mounts []mount.Mount) {
	_, declared := cloneMounts(server)
	for _, point := range server.Mounts {
		if !point.RW || sourceOf(point) == "" || !isWithin(path.Clean(point.Destination), dataFolder) {
			continue
		}
		// A bind cannot name a part of a volume.
		partial := slices.IndexFunc(declared, func(m mount.Mount) bool {
			return m.Target == point.Destination && m.VolumeOptions != nil && m.VolumeOptions.Subpath != ""
		})
		if partial >= 0 {
			mounts = append(mounts, declared[partial])
		} else {
			binds = append(binds, sourceOf(point)+":"+point.Destination)
		}
	}
	return binds, mounts
}

// The notes that the way back is printed from.
const (
	restartNote = "restart"
	mountsNote  = "mounts"
)

func recoveryNotes(server *instance) map[string]string {
	notes := map[string]string{restartNote: string(server.HostConfig.RestartPolicy.Name), mountsNote: ""}
	binds, mounts := dataMounts(server)
	printable := !slices.ContainsFunc(binds, func(bind string) bool {
		source, destination, _ := strings.Cut(bind, ":")
		return !isStore(source) || !isStore(destination)
	})
	if printable && len(mounts) == 0 {
		notes[mountsNote] = "-v '" + strings.Join(binds, "' -v '") + "'"
	}
	return notes
}

// createArchiver makes the container that archives the data on the host, so none of it crosses the network.
func (i *Install) createArchiver(ctx context.Context, old *instance, restorePoint string) error {
	binds, mounts := dataMounts(old)
	for n := range binds {
		binds[n] += ":ro"
	}
	for n := range mounts {
		mounts[n].ReadOnly = true
	}
	// Each of the image's other volumes would be left behind as an anonymous one.
	scratch := map[string]string{}
	for folder := range old.image.Config.Volumes {
		if !isWithin(folder, dataFolder) {
			scratch[folder] = "rw"
		}
	}
	_, err := i.engine.api.ContainerCreate(ctx, client.ContainerCreateOptions{
		Name: i.spec.archiver(),
		Config: &container.Config{
			Image: cmp.Or(i.spec.HelperImage, old.Image), User: "0:0",
			Entrypoint: []string{"sh", "-c", archiveScript, "archive"}, Cmd: []string{path.Base(restorePoint)},
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		},
		HostConfig: &container.HostConfig{
			Binds: append(binds, path.Dir(restorePoint)+":"+archiveFolder), Mounts: mounts, Tmpfs: scratch,
			NetworkMode: "none", UsernsMode: old.HostConfig.UsernsMode,
			// SELinux would keep it from the files of a privileged container.
			SecurityOpt: []string{"label=disable"},
			// The engine's default driver may be one that cannot be read back.
			LogConfig: container.LogConfig{Type: "json-file"},
		},
	})
	return err
}

// secretive matches the log lines that must not be shown, such as the one with the bootstrap password.
var secretive = regexp.MustCompile(`(?i)passw|secret|token|bearer|credential|://[^/\s]*@`)

// lastWords returns the end of a container's log, or nothing if that cannot be read.
func (e *Engine) lastWords(ctx context.Context, found *container.InspectResponse) string {
	// tar follows the cause of a failure with three lines of its own.
	const shown, mostBytes = 6, 64 << 10
	logs, err := e.api.ContainerLogs(ctx, found.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: "10"})
	if err != nil {
		return ""
	}
	defer logs.Close()
	var written bytes.Buffer
	if found.Config.Tty {
		_, _ = written.ReadFrom(io.LimitReader(logs, mostBytes))
	} else {
		_, _ = stdcopy.StdCopy(&written, &written, io.LimitReader(logs, mostBytes))
	}
	lines := slices.DeleteFunc(strings.Split(written.String(), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || secretive.MatchString(line)
	})
	return strings.Join(lines[max(0, len(lines)-shown):], " | ")
}

// Recovery implements server.Install. The standby container holds the options, so no secret is printed.
func (i *Install) Recovery(hop journal.Entry) string {
	if hop.RestorePoint == "" {
		return fmt.Sprintf("No archive was taken for this hop. Do not start %s on data that %s has opened: go back only with a backup of your own.", hop.From, hop.To)
	}
	name, standby := i.spec.Container, i.spec.standby(hop.From)
	image := fmt.Sprintf(`"$(docker inspect -f '{{.Image}}' %s)"`, standby)
	if i.spec.HelperImage != "" {
		image = i.spec.HelperImage
	}
	archive := archiveFolder + "/" + path.Base(hop.RestorePoint)
	commands := []string{
		fmt.Sprintf("docker inspect -f '{{.Name}}' %s", standby),
		"docker stop " + name,
		fmt.Sprintf("docker run --rm --network none --user 0:0 --cap-add MKNOD --security-opt label=disable %s -v '%s:%s:ro' --entrypoint sh %s -c %s",
			cmp.Or(hop.Notes[mountsNote], "--volumes-from "+name), path.Dir(hop.RestorePoint), archiveFolder, image,
			// rm fails, harmlessly, on a folder that is itself a mount.
			fmt.Sprintf("'gzip -t %s && cd %s && { rm -rf ./* ./.[!.]* ./..?*; tar --numeric-owner -xpzf %[1]s; }'", archive, dataFolder)),
		"docker rm " + name,
		fmt.Sprintf("docker rename %s %s", standby, name),
		"docker start " + name,
	}
	if hop.Notes[restartNote] == string(container.RestartPolicyAlways) {
		commands = append(commands, "docker update --restart always "+name)
	}
	return fmt.Sprintf("To go back to %s, and lose every change in Rancher since the archive, run this on the Docker host:\n\n  %s\n\n"+
		"Then lower target_version, or accept `restored` to try the hop again.", hop.From, strings.Join(commands, " &&\n  "))
}
