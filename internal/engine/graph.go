package engine

import (
	"cmp"
	"slices"
	"sync"

	"github.com/warrantproof/warrant/internal/codeid"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/parallel"
	"github.com/warrantproof/warrant/internal/resultcache"
)

// A graph is the valid nodes of a checkout's recent evaluations. It is immutable.
type graph struct {
	header
	// isBorrowed is set if it was loaded from the snapshot of another checkout.
	isBorrowed bool
	// inputs holds each distinct input of the nodes.
	inputs []input.Recorded
	// loadVertices returns the nodes, each after its steps. An evaluation in which nothing changed never calls it.
	loadVertices func() []vertex
	loadIndex    func() *graphIndex
}

// A header is the part of a graph that decides whether its summary can be replayed.
type header struct {
	// ID links the two records of a snapshot.
	ID string
	// Positions are the states of the invalidation indexes that the nodes have been checked against.
	Positions      resultcache.Positions
	Codes, Signers []string
	// OldestExpiring is the time of the oldest entry that expires, or 0.
	OldestExpiring int64
	// Summary is the caller's result for the plan with PlanClause, if all of it can be replayed.
	PlanClause, Summary string
}

type vertex struct {
	node         *Node
	inputs, deps []int32 // indexes into the graph's inputs and vertices
	age          int     // how many evaluations have not used it
}

// maxAge keeps the nodes of a complete evaluation across a few partial ones.
const maxAge = 4

// A graphIndex holds the reverse edges.
type graphIndex struct {
	byKey               map[resultcache.TaskKey]int32
	readers, dependents [][]int32 // by input, and by vertex
	// alwaysDirty lists the vertices that cannot be reused without a look-up.
	alwaysDirty []int32
}

func newGraph(h header, inputs []input.Recorded, loadVertices func() []vertex) *graph {
	g := &graph{header: h, inputs: inputs, loadVertices: sync.OnceValue(loadVertices)}
	g.loadIndex = sync.OnceValue(g.buildIndex)
	return g
}

func newEmptyGraph() *graph { return newGraph(header{}, nil, func() []vertex { return nil }) }

func (g *graph) buildIndex() *graphIndex {
	vertices := g.loadVertices()
	x := &graphIndex{
		byKey:   make(map[resultcache.TaskKey]int32, len(vertices)),
		readers: make([][]int32, len(g.inputs)), dependents: make([][]int32, len(vertices)),
	}
	for i, v := range vertices {
		x.byKey[v.node.Key] = int32(i)
		for _, in := range v.inputs {
			x.readers[in] = append(x.readers[in], int32(i))
		}
		for _, dep := range v.deps {
			x.dependents[dep] = append(x.dependents[dep], int32(i))
		}
		if e := v.node.Entry; e.NoReplay != "" || e.StartToVerify || !v.node.hasResult() {
			x.alwaysDirty = append(x.alwaysDirty, int32(i))
		}
	}
	return x
}

// findRevoked returns the vertices that have expired, that an invalidation hides, or whose code or signers are no longer accepted.
// It also reports whether every node is still accepted, which is unknown if the vertices were dropped from the store.
func (g *graph) findRevoked(s *Session) (revoked []int32, allAccepted bool) {
	isOutdated := func(code string) bool { return !codeid.IsCurrent(code) }
	if s.cache.Positions(g.Positions) == g.Positions && s.cache.Trusts(g.Signers) && (g.OldestExpiring == 0 || !s.isTooOld(g.OldestExpiring)) &&
		!slices.ContainsFunc(g.Codes, isOutdated) {
		return nil, true
	}
	vertices := g.loadVertices()
	var mu sync.Mutex
	parallel.Limit(8, len(vertices), func(i int) { // some wait for the shared tier
		n := vertices[i].node
		if isOutdated(n.Entry.Code) || s.hasExpired(n.Entry) || !s.cache.Trusts(n.Entry.Signers) || s.cache.IsHidden(s.ctx, n.Key, n.Entry, g.Positions) {
			mu.Lock()
			defer mu.Unlock()
			revoked = append(revoked, int32(i))
		}
	})
	return revoked, len(vertices) > 0 && len(revoked) == 0
}

// A markedGraph is a graph whose dirty vertices are known, for one round.
type markedGraph struct {
	vertices  []vertex
	byKey     map[resultcache.TaskKey]int32
	dirty     []bool
	positions resultcache.Positions
}

// markDirty follows reverse edges from the changed inputs and the revoked vertices.
func (g *graph) markDirty(changedInputs []int, revoked []int32) *markedGraph {
	x := g.loadIndex()
	m := &markedGraph{g.loadVertices(), x.byKey, make([]bool, len(x.dependents)), g.Positions}
	stack := slices.Concat(x.alwaysDirty, revoked)
	for _, in := range changedInputs {
		stack = append(stack, x.readers[in]...)
	}
	for len(stack) > 0 {
		v := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !m.dirty[v] {
			m.dirty[v], stack = true, append(stack, x.dependents[v]...)
		}
	}
	return m
}

func (m *markedGraph) find(key resultcache.TaskKey) *Node {
	if i, ok := m.byKey[key]; ok {
		return m.vertices[i].node
	}
	return nil
}

func (m *markedGraph) findClean(key resultcache.TaskKey) *Node {
	if i, ok := m.byKey[key]; ok && !m.dirty[i] {
		return m.vertices[i].node
	}
	return nil
}

// buildGraph returns the graph of the audit's valid nodes, and of the clean nodes that the round did not use.
func (a *Audit) buildGraph(h header) *graph {
	previous := a.round.graph
	vertices := make([]vertex, 0, len(a.Assessments))
	vertexOf := make(map[*Node]int32, len(a.Assessments))
	var inputs []input.Recorded
	inputOf := make(map[input.Recorded]int32, len(a.Manifest))
	add := func(n *Node, age int) {
		v := vertex{node: n, age: age, deps: make([]int32, len(n.Deps)), inputs: make([]int32, len(n.Entry.Inputs))}
		for i, dep := range n.Deps {
			var ok bool
			if v.deps[i], ok = vertexOf[dep]; !ok {
				return
			}
		}
		for i, in := range n.Entry.Inputs {
			index, ok := inputOf[in]
			if !ok {
				index = int32(len(inputs))
				inputOf[in], inputs = index, append(inputs, in)
			}
			v.inputs[i] = index
		}
		h.Codes, h.Signers = addDistinct(h.Codes, n.Entry.Code), addDistinct(h.Signers, n.Entry.Signers...)
		if n.Entry.Expires {
			h.OldestExpiring = min(cmp.Or(h.OldestExpiring, n.Entry.Time), n.Entry.Time)
		}
		vertexOf[n], vertices = int32(len(vertices)), append(vertices, v)
	}
	for _, assessment := range a.Assessments {
		if assessment.Validity == Valid {
			add(assessment.Node, 0)
		}
	}
	for i, v := range previous.vertices {
		if !previous.dirty[i] && v.age < maxAge && a.byNode[v.node] == nil {
			add(v.node, v.age+1)
		}
	}
	return newGraph(h, inputs, func() []vertex { return vertices })
}

func addDistinct(list []string, values ...string) []string {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
