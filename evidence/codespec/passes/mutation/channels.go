package mutation

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

// tokenChannels holds the fields of type chan struct{} on which a package sends. The key nil
// stands for a channel that is not a field, which may be stored in any.
type tokenChannels map[*types.Var]bool

func findTokenChannels(funcs []*ssa.Function) tokenChannels {
	fields := tokenChannels{}
	addChannel := func(channel, sent ssa.Value) {
		if sent != nil && hasEmptyElements(channel) {
			fields[findLoadedField(channel)] = true
		}
	}
	for _, fn := range funcs {
		for _, block := range fn.Blocks {
			for _, in := range block.Instrs {
				switch in := in.(type) {
				case *ssa.Send:
					addChannel(in.Chan, in.X)
				case *ssa.Select:
					for _, state := range in.States {
						addChannel(state.Chan, state.Send)
					}
				}
			}
		}
	}
	return fields
}

// isDoneSignal reports whether channel is a chan struct{} that is only ever closed, so that
// receiving from it changes nothing.
func (fields tokenChannels) isDoneSignal(channel ssa.Value) bool {
	if call, ok := channel.(*ssa.Call); ok && program.PackagePath(program.Callee(&call.Call)) == "context" {
		return true
	}
	field := findLoadedField(channel)
	return hasEmptyElements(channel) && (len(fields) == 0 || field != nil && !fields[field] && !fields[nil])
}

func hasEmptyElements(channel ssa.Value) bool {
	t, ok := channel.Type().Underlying().(*types.Chan)
	return ok && types.Identical(t.Elem(), types.NewStruct(nil, nil))
}

func findLoadedField(v ssa.Value) *types.Var {
	if load, ok := v.(*ssa.UnOp); ok {
		if address, ok := load.X.(*ssa.FieldAddr); ok {
			if field := program.Field(address.X.Type(), address.Field); field != nil {
				return field.Origin()
			}
		}
	}
	return nil
}
