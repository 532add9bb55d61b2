package upgrade

import (
	"context"
	"errors"
	"maps"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// JournalTrouble gives the warning for a journal that a run can do without. Any other error has none.
func JournalTrouble(subject Subject, err error) (finding.Finding, bool) {
	switch {
	case errors.Is(err, journal.ErrUnavailable):
		return journalUnavailable.On(subject.Name, "%v", err), true
	case errors.Is(err, journal.ErrNewer):
		return journalNewer.On(subject.Name, "%v", err), true
	case errors.Is(err, journal.ErrDamaged):
		return journalDamaged.On(subject.Name, "%v", err), true
	default:
		return finding.Finding{}, false
	}
}

func (r *run) load(ctx context.Context) error {
	record, err := journal.Read(ctx, r.Journal)
	if err = r.tolerate(err); err == nil {
		r.record = record
	}
	return err
}

// store makes a record the run's own only once it is saved, so that no step can get ahead of its journal.
func (r *run) store(ctx context.Context, record journal.Record) error {
	if !r.journalOff && r.keeper.rival() == "" {
		encoded, err := record.Encode()
		if err == nil {
			err = r.tolerate(r.Journal.Save(ctx, encoded))
		}
		if err != nil {
			return err
		}
	}
	r.record = record
	return nil
}

// amend stores a change to the hop under way.
func (r *run) amend(ctx context.Context, change func(*journal.Entry)) error {
	record, entry := r.record, *r.record.Hop
	entry.Notes = map[string]string{}
	maps.Copy(entry.Notes, r.record.Hop.Notes)
	change(&entry)
	record.Hop = &entry
	return r.store(ctx, record)
}

func (r *run) tolerate(err error) error {
	warning, ok := JournalTrouble(r.Subject, err)
	if !ok {
		return err
	}
	r.warn(warning)
	r.journalOff = !errors.Is(err, journal.ErrDamaged)
	return nil
}
