package schema

import (
	"regexp"

	"github.com/warrantproof/warrant/internal/wire"
)

// A shapeRecord is a shape whose pointers, which may form cycles, are 1-based
// indexes in a list of records. The index 0 is nil.
type shapeRecord struct {
	// values has no pointer set.
	values               shape
	rest, first          int
	alternatives, fields []int
	patternSources       []string
}

// encodeShape encodes root and every shape that it reaches.
func encodeShape(root *shape) []byte {
	shapes, indexes := []*shape{root}, map[*shape]int{nil: 0, root: 1}
	getIndex := func(s *shape) int {
		if _, ok := indexes[s]; !ok {
			shapes = append(shapes, s)
			indexes[s] = len(shapes)
		}
		return indexes[s]
	}
	var records []shapeRecord
	for i := 0; i < len(shapes); i++ {
		s := shapes[i]
		r := shapeRecord{values: *s, rest: getIndex(s.rest), first: getIndex(s.first)}
		r.values.rest, r.values.first, r.values.alternatives, r.values.fields, r.values.patterns = nil, nil, nil, nil, nil
		for _, alternative := range s.alternatives {
			r.alternatives = append(r.alternatives, getIndex(alternative))
		}
		for _, f := range s.fields {
			r.fields, f.shape = append(r.fields, getIndex(f.shape)), nil
			r.values.fields = append(r.values.fields, f)
		}
		for _, p := range s.patterns {
			r.patternSources = append(r.patternSources, p.String())
			r.values.patterns = append(r.values.patterns, pattern{description: p.description})
		}
		records = append(records, r)
	}
	return []byte(wire.Marshal(&records))
}

// decodeShape is the inverse of encodeShape.
func decodeShape(data []byte) (*shape, error) {
	var records []shapeRecord
	err := wire.Unmarshal(wire.Text(data), &records)
	if err != nil {
		return nil, err
	}
	shapes := []*shape{nil}
	for i := range records {
		shapes = append(shapes, &records[i].values)
	}
	for i, r := range records {
		s := shapes[i+1]
		s.rest, s.first = shapes[r.rest], shapes[r.first]
		for _, index := range r.alternatives {
			s.alternatives = append(s.alternatives, shapes[index])
		}
		for j, index := range r.fields {
			s.fields[j].shape = shapes[index]
		}
		for j, source := range r.patternSources {
			if s.patterns[j].Regexp, err = regexp.Compile(source); err != nil {
				return nil, err
			}
		}
	}
	return shapes[1], nil
}
