package engine

import (
	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/resultcache"
	"github.com/warrantproof/warrant/internal/wire"
)

// A snapshot is a graph in the local store, as two records: the header with the
// inputs, and the vertices. An evaluation in which nothing changed reads only the first.

func (s *Session) snapshotKey(root, record string) cachekey.Key {
	return cachekey.New("graph snapshot", resultcache.Format, s.engine.opts.Project, root, record)
}

// loadGraph returns the checkout's graph. A new checkout starts with that of the
// project's previous new checkout, whose nodes are as portable as any entry.
func (s *Session) loadGraph() *graph {
	g := s.loadSnapshot(s.env.Root)
	if project := s.engine.opts.Project; g.ID == "" && project != "" {
		key := cachekey.New("newest checkout", resultcache.Format, project)
		if root := s.engine.getCached(key); root != "" {
			g = s.loadSnapshot(root)
			g.Summary, g.isBorrowed = "", true
		}
		s.background.Go(func() { s.putCached(key, []byte(s.env.Root)) })
	}
	return g
}

// loadSnapshot returns an empty graph if the snapshot is absent or malformed.
func (s *Session) loadSnapshot(root string) *graph {
	r := wire.NewReader(s.engine.getCached(s.snapshotKey(root, "inputs")))
	var h header
	headerErr := wire.Unmarshal(r.Text(), &h)
	inputs := resultcache.DecodeInputs(r)
	if headerErr != nil || r.Close() != nil {
		return newEmptyGraph()
	}
	engine, key := s.engine, s.snapshotKey(root, "vertices")
	return newGraph(h, inputs, func() []vertex { return decodeVertices(engine.getCached(key), h.ID, inputs) })
}

func (s *Session) saveHeader(g *graph) {
	w := make(wire.Writer, 0, 1024+len(g.Summary)+128*len(g.inputs))
	w.Strings(wire.Marshal(&g.header))
	resultcache.EncodeInputs(&w, g.inputs)
	s.putCached(s.snapshotKey(s.env.Root, "inputs"), w)
}

func (s *Session) saveVertices(g *graph) {
	vertices, size := g.loadVertices(), 64
	for _, v := range vertices {
		e := v.node.Entry
		size += 256 + len(v.node.Key.ID) + len(e.Definition) + len(e.Params) + len(e.Result) + 3*len(v.inputs) + 6*len(v.deps)
	}
	w := make(wire.Writer, 0, size)
	w.Strings(g.ID)
	w.Int(int64(len(vertices)))
	for _, v := range vertices {
		w.Strings(v.node.Key.ID)
		w.Int(int64(v.node.Key.Role))
		w.Int(int64(v.age))
		v.node.Entry.EncodeFields(&w)
		w.Int(int64(len(v.inputs)))
		for _, in := range v.inputs {
			w.Int(int64(in))
		}
		w.Int(int64(len(v.deps)))
		for i, dep := range v.deps {
			w.Int(int64(dep))
			w.Int(int64(v.node.Entry.Edges[i].Group))
			w.Strings(v.node.Entry.Edges[i].Part)
		}
	}
	s.putCached(s.snapshotKey(s.env.Root, "vertices"), w)
}

// decodeVertices returns nil if data is malformed, or belongs to another header than id.
func decodeVertices(data, id string, inputs []input.Recorded) []vertex {
	r := wire.NewReader(data)
	if r.Text() != id {
		return nil
	}
	vertices := make([]vertex, r.Len())
	entries, values := make([]resultcache.Entry, len(vertices)), make([]decodedValue, len(vertices))
	for n := range vertices {
		v, e := &vertices[n], &entries[n]
		key := resultcache.TaskKey{ID: r.Text(), Role: resultcache.Role(r.Int())}
		v.age = int(r.Int())
		e.DecodeFields(r)
		key.Clause = e.Clause

		v.inputs = make([]int32, r.Len())
		e.Inputs = make([]input.Recorded, len(v.inputs))
		for i := range v.inputs {
			index := r.Int()
			if index < 0 || index >= int64(len(inputs)) {
				return nil
			}
			v.inputs[i], e.Inputs[i] = int32(index), inputs[index]
		}

		v.deps = make([]int32, r.Len())
		e.Edges = make([]resultcache.Edge, len(v.deps))
		deps := make([]*Node, len(v.deps))
		for i := range v.deps {
			index, group, part := r.Int(), int(r.Int()), r.Text()
			if index < 0 || index >= int64(n) {
				return nil
			}
			v.deps[i], deps[i] = int32(index), vertices[index].node
			e.Edges[i] = resultcache.Edge{Step: deps[i].Key, Part: part, Digest: deps[i].Entry.DigestOf(part), Group: group}
		}
		v.node = newNode(key, e, deps, &values[n])
	}
	if r.Close() != nil {
		return nil
	}
	return vertices
}
