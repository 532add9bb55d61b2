package engine

import (
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// components builds and connects the parts of one run. Only the package's entry points use it: each phase and
// component is given just the parts that it needs.
type components struct {
	config
	warnings      *warnings
	observer      *observer
	copies        *copyPolicy
	pause         *pauseChecker
	turn          *turnKeeper
	lock          *lockGuard
	journal       *journalWriter
	prechecked    *precheckCache
	reporter      *reporter
	repairer      *repairer
	waiter        waiter
	refresher     refresher
	acquirer      lockAcquirer
	checker       checker
	preconditions preconditions
	hopState      hopState
	backups       backupTaker
	monitors      hopMonitorFactory
}

func newComponents(job Job) *components {
	cfg := config{subject: job.Subject, settings: job.Settings.WithDefaults(), clock: job.Clock}
	rules := job.VersionRules
	if rules == nil {
		rules = driver.DefaultVersionRules(job.Subject)
	}

	c := &components{config: cfg, warnings: &warnings{}, prechecked: &precheckCache{}}
	checkReads, journalReads := &c.prechecked.checkReads, &c.prechecked.journalReads
	checkReads.begin, journalReads.begin = job.ShareReads, job.ShareReads
	c.observer = &observer{config: cfg, driver: job.Driver, watch: job.Watch}
	c.copies = &copyPolicy{config: cfg, observer: c.observer, warnings: c.warnings}
	c.pause = &pauseChecker{
		config: cfg, read: job.Pause, observer: c.observer, copies: c.copies, warnings: c.warnings, reads: journalReads,
	}
	c.turn = &turnKeeper{config: cfg, turn: job.Turn}
	c.lock = &lockGuard{config: cfg, copies: c.copies, warnings: c.warnings}
	c.journal = &journalWriter{
		config: cfg, store: job.Journal, lock: c.lock, copies: c.copies, warnings: c.warnings,
		keepsBaseline: job.KeepsBaseline,
	}
	c.reporter = &reporter{
		sinks: event.NewDispatcher(job.Sinks...), observer: c.observer, journal: c.journal, prechecked: c.prechecked,
	}
	c.reporter.reset(0)
	c.repairer = &repairer{
		config: cfg, inspector: job.Inspector,
		observer: c.observer, lock: c.lock, journal: c.journal, reporter: c.reporter,
	}
	steps := &pace{config: cfg}
	c.waiter = waiter{
		config: cfg, inspector: job.Inspector, observer: c.observer, reporter: c.reporter, repairer: c.repairer,
		pace: steps,
	}
	c.refresher = refresher{
		config: cfg, observer: c.observer, journal: c.journal, lock: c.lock, waiter: c.waiter, reads: journalReads,
	}
	c.acquirer = lockAcquirer{
		config: cfg, lock: job.Lock, guard: c.lock,
		observer: c.observer, journal: c.journal, reporter: c.reporter, waiter: c.waiter, prechecked: c.prechecked,
	}
	c.checker = checker{
		config: cfg, driver: job.Driver, inspector: job.Inspector, rules: rules, laterHops: len(job.Later),
		preferred: job.Preferred, observer: c.observer, journal: c.journal, reporter: c.reporter, reads: checkReads,
		inspectsAtOnce: job.InspectsAtOnce,
	}
	c.preconditions = preconditions{config: cfg, rules: rules, observer: c.observer, journal: c.journal}
	c.hopState = hopState{config: cfg, observer: c.observer, lock: c.lock, journal: c.journal, warnings: c.warnings}
	c.backups = backupTaker{config: cfg, driver: job.Driver, observer: c.observer, lock: c.lock, hopState: c.hopState}
	comparer, _ := job.Inspector.(driver.Comparer)
	c.monitors = hopMonitorFactory{
		nodes: nodeMonitor{
			config: cfg, driver: job.Driver, observer: c.observer, lock: c.lock, journal: c.journal, hopState: c.hopState,
		},
		health: healthMonitor{config: cfg, inspector: job.Inspector, journal: c.journal, reads: checkReads, pace: steps},
		stable: stability{config: cfg, observer: c.observer},

		turn: c.turn,

		comparison: comparisonMonitor{
			config: cfg, comparer: comparer, journal: c.journal, reads: checkReads, mayRunEarly: job.InspectsAtOnce,
		},
	}
	return c
}

func newRunner(c *components, job Job, hops []driver.Hop) *runner {
	gates := gateChecker{
		config: c.config, pause: c.pause, gates: job.Gates, hasAfterGates: job.HasAfterGates,
		observer: c.observer, journal: c.journal, reporter: c.reporter, warnings: c.warnings,
	}
	phases := newPhases(c, job, gates)
	return &runner{
		config: c.config, hops: hops, later: job.Later,
		observer: c.observer, journal: c.journal, reporter: c.reporter, refresher: c.refresher, acquirer: c.acquirer,
		gates: gates, phases: phases, turn: c.turn, common: c.result,
		prechecker: prechecker{
			config: c.config, lock: job.Lock, observer: c.observer, journal: c.journal,
			checker: c.checker, repairer: c.repairer, backups: c.backups, cache: c.prechecked,
		},
		resumer: resumer{
			config: c.config, observer: c.observer, journal: c.journal, reporter: c.reporter,
			checker: c.checker, phases: phases,
		},
		failures: failureRecorder{
			config: c.config, driver: job.Driver, warnings: c.warnings,
			observer: c.observer, lock: c.lock, journal: c.journal, reporter: c.reporter,
		},
	}
}

func newPhases(c *components, job Job, gates gateChecker) phases {
	probes := prober{
		config: c.config, source: job.Prober,
		observer: c.observer, lock: c.lock, journal: c.journal, reporter: c.reporter, warnings: c.warnings,
	}
	return phases{
		settle: settlePhase{
			config: c.config, observer: c.observer, waiter: c.waiter, preconditions: c.preconditions, turn: c.turn,
		},
		preflight: preflightPhase{
			config: c.config, known: job.Known, prober: probes,
			observer: c.observer, lock: c.lock, journal: c.journal, warnings: c.warnings, gates: gates,
			checker: c.checker, repairer: c.repairer, preconditions: c.preconditions, prechecked: c.prechecked, turn: c.turn,
		},
		turn: turnPhase{
			config: c.config, driver: job.Driver, turn: c.turn, journal: c.journal, gates: gates, hopState: c.hopState,
		},
		backup: backupPhase{
			config: c.config, journal: c.journal, waiter: c.waiter, warnings: c.warnings,
			preconditions: c.preconditions, backups: c.backups,
		},
		start: startPhase{
			driver: job.Driver, observer: c.observer, lock: c.lock, journal: c.journal, waiter: c.waiter,
			preconditions: c.preconditions, hopState: c.hopState, pause: c.pause,
		},
		wait: waitPhase{
			observer: c.observer, journal: c.journal, reporter: c.reporter, waiter: c.waiter, monitors: c.monitors,
		},
		verify: verifyPhase{
			clockLag: job.ClockLag, prober: probes,
			journal: c.journal, reporter: c.reporter, waiter: c.waiter, warnings: c.warnings, gates: gates,
		},
	}
}

// result gives what is common to the results of all entry points.
func (c *components) result() Result {
	return Result{
		Finished: c.journal.finished,
		Findings: finding.Sorted(c.warnings.findings),
		State:    c.observer.state(c.journal.record),
	}
}
