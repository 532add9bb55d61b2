// Package check decides whether a cluster is fit for its next hop.
package check

// reading is the outcome of one read. Both parts are zero where the read was not needed.
type reading[T any] struct {
	value T
	err   error
}
