package a

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

type Clock interface{ Now() time.Time }

type Event interface{ event() }

type placed struct{ lines []*Line }

func (placed) event() {}

type Line struct {
	SKU   string
	Count int
}

//warrant:aggregate
type Order struct {
	mu      *sync.RWMutex
	once    sync.Once
	now     func() time.Time
	clock   Clock
	pattern *regexp.Regexp
	lines   []*Line
	notes   map[string][]string
	events  []Event
	paid    *time.Time
	raw     []byte
	failure error
}

func (o *Order) String() string { return strconv.Itoa(len(o.lines)) }

func (o *Order) all() iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		for _, line := range o.lines {
			if !yield(line) {
				return
			}
		}
	}
}

func (o *Order) record(e Event) { o.events = append(o.events, e) }

func (o *Order) Clocks() error {
	if o.paid != nil && o.now().Sub(*o.paid) > time.Hour || o.clock.Now().IsZero() {
		return fmt.Errorf("paid at %s", o.paid.Format(time.RFC3339))
	}
	now := o.now()
	o.paid = &now
	return nil
}

func (o *Order) UnlocksByHand(ctx context.Context) error {
	o.mu.Lock()
	if errors.Is(o.failure, ErrNo) || !o.pattern.Match(o.raw) {
		o.mu.Unlock()
		return o.failure
	}
	defer func() { o.mu.Unlock() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	default:
	}
	o.record(placed{o.lines})
	return nil
}

func (o *Order) Logs(ctx context.Context, w io.Writer) (err error) {
	start := time.Now()
	defer func() {
		slog.InfoContext(ctx, "done", slog.Any("lines", o.lines), "took", time.Since(start), "err", err)
	}()
	fmt.Fprintf(os.Stderr, "%v %s %v\n", o, o.raw, o.notes)
	fmt.Fprintln(w, o.events, strings.Join(o.notes["a"], string(o.raw)))
	if _, err := w.Write(o.raw); err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(o.lines)
}

func (o *Order) CollectsErrors() error {
	var problems []error
	counts, kept := map[string]int{}, o.lines[:0:0]
	for i, line := range o.lines {
		if counts[line.SKU] += line.Count; line.Count == 0 {
			problems = append(problems, fmt.Errorf("line %d (%+v) is empty", i, line))
			continue
		}
		kept = append(kept, line)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	o.lines = kept
	return nil
}

func (o *Order) Removes(sku string) error {
	i := slices.IndexFunc(o.lines, func(l *Line) bool { return l.SKU == sku })
	if i < 0 {
		return ErrNo
	}
	o.lines = append(o.lines[:i], o.lines[i+1:]...)
	return nil
}

func (o *Order) Switches(n int) (err error) {
	switch n {
	case 0:
		err = ErrNo
	case 1:
		o.record(placed{})
	default:
		err = fmt.Errorf("%d", n)
	}
	return err
}

func (o *Order) BuildsThenAttaches(sku string) error {
	line := &Line{SKU: sku}
	line.Count = len(o.lines)
	for _, other := range o.lines {
		if other.SKU == sku {
			return ErrNo
		}
	}
	o.lines = append(o.lines, line)
	return nil
}

func (o *Order) RangesOverItself() error {
	for line := range o.all() {
		if line.Count < 0 {
			return ErrNo
		}
	}
	o.record(placed{})
	return nil
}

func (o *Order) ClosesOverItself(n int) error {
	valid := func() bool { return len(o.lines) > n }
	commit := func() { o.lines = nil }
	if !valid() {
		return ErrNo
	}
	commit()
	return nil
}

func (o *Order) WritesWhileRanging() error {
	for line := range o.all() {
		line.Count++ // want `^undecided: WritesWhileRanging sets`
	}
	return ErrNo
}

func (o *Order) Initializes() error {
	o.once.Do(func() { o.notes = map[string][]string{} }) // want `^Initializes sets o.notes`
	return ErrNo
}

type Stored struct{ n int }

func (s *Stored) Scan(any) error             { s.n++; return nil }
func (s *Stored) UnmarshalJSON([]byte) error { s.n++; return nil }

type Parcel struct{ n int }

func (p *Parcel) Scan(barcode string) error { p.n++; return nil }
func (p *Parcel) UnmarshalJSON()            { p.n++ }
