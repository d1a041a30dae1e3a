package ledger

import "context"

// DuplicateExecution adds n copies of a run's first execution, in one transaction.
func (l *Ledger) DuplicateExecution(ctx context.Context, run, n int) error {
	_, err := withWrite(ctx, l, func(store *eventStore) (struct{}, error) {
		started, _ := store.findEvent(executionStarted, run, 1)
		finished, _ := store.findEvent(executionFinished, run, 1)
		var start stepStart
		var end Validation
		store.decodeBody(started, &start)
		store.decodeBody(finished, &end)
		for number := store.countEvents(executionStarted, run) + 1; n > 0; number, n = number+1, n-1 {
			store.appendEvent(executionStarted, run, number, start)
			store.appendEvent(executionFinished, run, number, end)
		}
		return struct{}{}, nil
	})
	return err
}

// SetRepository makes l use the events of the repository at another path.
func (l *Ledger) SetRepository(repository string) {
	l.repositoryKey = hashBytes([]byte(repository))[:16]
}
