package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/wire"
)

type tree struct {
	Name  string
	Size  int
	Kind  uint8
	Done  bool
	Facts map[string]string
	Parts []*tree
}

func FuzzUnmarshal(f *testing.F) {
	sample := tree{"\xff", -7, 200, true, map[string]string{"a": "1", "": ""}, []*tree{{Name: "leaf"}, nil}}
	data := wire.Marshal(&sample)
	var decoded tree
	require.NoError(f, wire.Unmarshal(data, &decoded))
	require.Equal(f, sample, decoded)
	for i := range len(data) {
		require.Error(f, wire.Unmarshal(data[:i], new(tree)))
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data string) {
		var first, second tree
		if wire.Unmarshal(data, &first) == nil {
			require.NoError(t, wire.Unmarshal(wire.Marshal(&first), &second))
			assert.Equal(t, first, second)
		}
	})
}
