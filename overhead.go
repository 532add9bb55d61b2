package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
)

const (
	// leastGrowthPercent is for a large estate, which is mostly memory that stays in use. Go's default is 100.
	leastGrowthPercent = 50
	// leastGrowthBytes keeps a small plan from spending its time on collections.
	leastGrowthBytes = 32 << 20
)

// reduceOverhead changes two defaults, unless the user has chosen otherwise.
func reduceOverhead() {
	if os.Getenv("GOGC") == "" {
		setHeapGrowth()
	}
	// The framework encodes a trace of every attribute, for Terraform to decode and discard.
	if !slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TF_LOG") }) {
		_ = os.Setenv("TF_LOG_SDK", "warn") // It fails only for an invalid name.
	}
}

// setHeapGrowth says how far the heap may grow before the next collection, and runs again after that one.
func setHeapGrowth() {
	const smallestHeap = 8 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := max(leastGrowthPercent, 100*leastGrowthBytes/max(live[0].Value.Uint64(), smallestHeap))
	debug.SetGCPercent(int(percent)) //nolint:gosec // It is at most 400.
	runtime.AddCleanup(new(*int), func(struct{}) { setHeapGrowth() }, struct{}{})
}
