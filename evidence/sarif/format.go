package sarif

// The subset of SARIF 2.1.0 that determines a verdict or locates a finding.

type document struct {
	Version string
	Runs    []run
}

type run struct {
	Tool struct {
		Driver     component
		Extensions []component
	}
	Invocations        []invocation
	OriginalURIBaseIDs map[string]artifactLocation
	Artifacts          []struct{ Location artifactLocation }
	// Results is nil if the tool failed before its analysis.
	Results []result
}

type component struct {
	Name  string
	Rules []rule
}

type rule struct {
	ID                   string
	ShortDescription     message
	MessageStrings       map[string]message
	DefaultConfiguration struct{ Level Level }
}

type invocation struct {
	ExecutionSuccessful            *bool
	ToolExecutionNotifications     []notification
	ToolConfigurationNotifications []notification
	RuleConfigurationOverrides     []struct{}
}

type notification struct {
	Level   string
	Message message
}

type result struct {
	RuleID    string
	RuleIndex *int
	Rule      struct {
		ID            string
		Index         *int
		ToolComponent *struct{ Index *int }
	}
	Kind          string
	Level         Level
	BaselineState string
	Message       message
	Locations     []struct {
		PhysicalLocation struct {
			ArtifactLocation artifactLocation
			Region           struct{ StartLine, StartColumn int }
		}
	}
	Suppressions []struct{ Status, Justification string }
}

type message struct {
	Text, Markdown, ID string
	Arguments          []string
}

type artifactLocation struct {
	URI, URIBaseID string
	Index          *int
}
