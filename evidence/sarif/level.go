package sarif

import "slices"

// A Level is the lowest level of a result that is a failure. The zero value means [LevelWarning].
type Level string

// The levels, spelled as in SARIF.
const (
	LevelError   Level = "error"
	LevelWarning Level = "warning"
	LevelNote    Level = "note"
)

// levelNone is a result's level only: it is below every threshold.
const levelNone Level = "none"

var ascendingLevels = []Level{levelNone, LevelNote, LevelWarning, LevelError}

// isBelow reports whether l is less severe than threshold. An unknown level is below none.
func (l Level) isBelow(threshold Level) bool {
	index := slices.Index(ascendingLevels, l)
	return index >= 0 && index < slices.Index(ascendingLevels, threshold)
}
