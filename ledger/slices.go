package ledger

import (
	"fmt"
	"slices"
	"strings"
)

func mapSlice[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, a := range list {
		out[i] = f(a)
	}
	return out
}

func getFirst[T any](list []T) (T, bool) {
	if len(list) == 0 {
		var zero T
		return zero, false
	}
	return list[0], true
}

// joinTruncated joins the first items of list, and counts the rest.
func joinTruncated(list []string, separator string) string {
	const maxListed = 5
	if len(list) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(list[:maxListed], separator), len(list)-maxListed)
	}
	return strings.Join(list, separator)
}

func mergeSorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
