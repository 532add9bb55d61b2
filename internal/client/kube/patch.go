package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// FieldManager marks this provider's writes of a cluster's version. The guard allows only those.
const FieldManager = "rancherupgrade"

// PatchOptions are all optional.
type PatchOptions struct {
	// ResourceVersion makes the patch fail with a conflict if the object has changed since it was read.
	ResourceVersion string
	// FieldManager is set to the constant of that name by a write that changes a cluster's version.
	FieldManager string
	// Subresource is "status", for example.
	Subresource string
	// DryRun sends the patch through validation and admission, and stores nothing.
	DryRun bool
}

// MergePatch sends a JSON merge patch, and returns the object as it was stored.
func (r Resource[T]) MergePatch(ctx context.Context, name string, patch any, options PatchOptions) (T, error) {
	if options.ResourceVersion != "" {
		var err error
		if patch, err = withPrecondition(patch, options.ResourceVersion); err != nil {
			var zero T
			return zero, err
		}
	}
	target := []string{name}
	if options.Subresource != "" {
		target = append(target, options.Subresource)
	}
	stored, err := call[withJSON[T]](ctx, r.collection, http.MethodPatch, target, patch, func(request *rest.Request) {
		request.SetHeader("Content-Type", string(types.MergePatchType))
		query := metav1.PatchOptions{FieldManager: options.FieldManager}
		if options.DryRun {
			query.DryRun = []string{metav1.DryRunAll}
		}
		withOptions(request, &query)
	})
	if err == nil && !options.DryRun {
		r.client.cache.Written(r.kind(), stored.encoded)
	}
	return stored.object, err
}

type withJSON[T any] struct {
	object  T
	encoded []byte
}

func (w *withJSON[T]) UnmarshalJSON(encoded []byte) error {
	w.encoded = bytes.Clone(encoded)
	return json.Unmarshal(encoded, &w.object)
}

// JSONPatch sends a list of JSON Patch operations, and returns the object as it was stored.
func (r Resource[T]) JSONPatch(ctx context.Context, name string, operations any) (T, error) {
	return call[T](ctx, r.collection, http.MethodPatch, []string{name}, operations, func(request *rest.Request) {
		request.SetHeader("Content-Type", string(types.JSONPatchType))
	})
}

func withPrecondition(patch any, resourceVersion string) (json.RawMessage, error) {
	encoded, err := encode(patch)
	if err != nil {
		return nil, err
	}
	precondition, err := encode(map[string]map[string]string{"metadata": {"resourceVersion": resourceVersion}})
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergeMergePatches(encoded, precondition)
	if err != nil {
		return nil, fmt.Errorf("adding the resourceVersion to the patch: %w", err)
	}
	return merged, nil
}
