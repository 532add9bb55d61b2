package finding

import (
	"slices"
	"sync"
)

// Gather makes independent inspections at the same time, and returns their findings in the order given.
func Gather(inspections ...func() []Finding) []Finding {
	found := make([][]Finding, len(inspections))
	var group sync.WaitGroup
	for i, inspect := range inspections {
		group.Go(func() { found[i] = inspect() })
	}
	group.Wait()
	return slices.Concat(found...)
}
