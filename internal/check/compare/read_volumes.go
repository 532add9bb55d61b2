package compare

import (
	"cmp"
	"context"
)

func (r *reading) listClaims(ctx context.Context) step {
	type claim struct {
		Metadata metadata
		Status   struct{ Phase string }
	}
	return list(ctx, r, "", "persistentvolumeclaims", "", func(listed claim) {
		if phase := listed.Status.Phase; !listed.Metadata.isDeleted() {
			r.add(&object{
				kind: kindClaim, name: listed.Metadata.fullName(),
				problem:  unless(phase == "Bound", "is "+cmp.Or(phase, "not Bound")),
				platform: platform().hasNamespace(listed.Metadata.Namespace),
				// A claim is Pending again only if it was deleted and made anew.
				platformsFault: phase == "Lost",
			})
		}
	})
}

// listAttachments goes by volume, because a volume gets another attachment when its pod moves.
func (r *reading) listAttachments(ctx context.Context) step {
	type attachment struct {
		Metadata metadata
		Spec     struct {
			NodeName string
			Source   struct{ PersistentVolumeName string }
		}
		Status struct {
			Attached                 bool
			AttachError, DetachError struct{ Message string }
		}
	}
	return list(ctx, r, "storage.k8s.io", "volumeattachments", "", func(listed attachment) {
		status := listed.Status
		failure := cmp.Or(status.AttachError.Message, status.DetachError.Message)
		if listed.Metadata.isDeleted() && status.DetachError.Message == "" {
			return
		}
		name := cmp.Or(listed.Spec.Source.PersistentVolumeName, listed.Metadata.Name)
		if r.find(kindVolume, name) == nil {
			r.add(&object{kind: kindVolume, name: name})
		}
		volume := r.find(kindVolume, name)
		switch {
		case listed.Metadata.isDeleted():
			volume.problem = "cannot be detached: " + status.DetachError.Message
		case status.Attached:
			return
		case failure != "":
			volume.problem = "cannot be attached: " + failure
		default:
			volume.problem = cmp.Or(volume.problem, "is not attached")
		}
		// Without an error the volume may only be following its pod, and gets as much time as that does.
		volume.platformsFault = volume.platformsFault || failure != ""
		if node := listed.Spec.NodeName; node != "" {
			volume.nodes = append(volume.nodes, node)
		}
	})
}
