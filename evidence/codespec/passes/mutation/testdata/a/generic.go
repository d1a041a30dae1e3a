package a

import "errors"

type entries struct{ items []int }

//warrant:aggregate
type Tally struct {
	entries
	n int
}

func (t *Tally) set[N ~int](n N) { t.n = int(n) }

func (t *Tally) Add[N ~int](n N) error {
	if n < 0 {
		return errors.New("negative")
	}
	t.set(n)
	return nil
}

func (t *Tally) AddFirst[N ~int](n N) error {
	t.set(n) // want `AddFirst calls set, which sets t.n`
	return errors.New("late")
}

func (t *Tally) ThroughPromotedKey() error {
	other := Tally{items: t.items}
	other.items[0] = 1 // want `ThroughPromotedKey sets`
	return errors.New("late")
}
