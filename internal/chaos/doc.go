// Package chaos has no code of its own. Its tests kill, race and starve whole
// applies against the simulator, and hold the outcome to the provider's promises.
//
// CHAOS_RUNS sets the number of seeded runs, and CHAOS_SEED the first seed.
package chaos
