package rules

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/schema"
)

//go:embed builtin/*.mg
var builtinFiles embed.FS

func loadBuiltin(name string, advise adviseFunc) Program {
	source, _ := builtinFiles.ReadFile("builtin/" + name + ".mg") // An empty program fails.
	return Program{ID: "rules." + name, Source: string(source), advisor: advisor{name, advise}}
}

// An adviseFunc fills in the diagnostic for a built-in rule's violation, given the
// violation's arguments.
type adviseFunc func(env *environment, d *diagnostic, args []string) error

// An advisor is the adviseFunc of one built-in rule, or the zero value.
type advisor struct {
	ruleName string
	advise   adviseFunc
}

// CacheKey implements proof.Keyer.
func (a advisor) CacheKey() string { return a.ruleName }

type diagnostic struct {
	// artifact is the violation's subject, or nil if the subject is not an artifact.
	artifact                  *schema.Artifact
	position                  schema.Position
	message, remedy, skeleton string
}

// suggestArtifact returns a remedy that says to create an artifact, and sets d.skeleton.
func (env *environment) suggestArtifact(d *diagnostic, kind, slug string, values map[string]string) (remedy string, err error) {
	d.skeleton, err = env.catalog.Skeleton(kind, slug, values)
	file := path.Join(env.spec.Dir(), slug+".yaml")
	for n := 2; env.fileExists(file); n++ {
		file = path.Join(env.spec.Dir(), fmt.Sprintf("%s-%d.yaml", slug, n))
	}
	return fmt.Sprintf("create the %s %s in %s", kind, slug, file), err
}

// suggestReferrer is suggestArtifact for an artifact whose field refers to d.artifact.
func (env *environment) suggestReferrer(d *diagnostic, kind, field string, values map[string]string) (string, error) {
	base := strings.TrimSuffix(d.artifact.Slug, "-"+d.artifact.Kind) + "-" + kind
	slug := base
	for n := 2; env.index.Slugs[slug] != nil; n++ {
		slug = fmt.Sprintf("%s-%d", base, n)
	}
	values[field] = d.artifact.Slug
	return env.suggestArtifact(d, kind, slug, values)
}

// References returns the rule that every reference names an artifact of the right kind.
func References() Program {
	return loadBuiltin("references", func(env *environment, d *diagnostic, args []string) error {
		from, to, field := args[0], args[2], args[4]
		var kinds []string
		err := env.forEachLink(func(l schema.Link) {
			if l.From == from && l.Path == field && l.To == to {
				kinds = l.Kinds
			}
		})
		if err != nil {
			return err
		}
		expectedKinds := strings.Join(kinds, " or ")
		d.position, d.message = d.artifact.At(field), fmt.Sprintf("%s %s refers to the %s %s", d.artifact.Kind, from, expectedKinds, to)
		if other := env.index.Slugs[to]; other != nil {
			d.message += fmt.Sprintf(", but the kind of %s is %s", to, other[0].Kind)
			d.remedy = fmt.Sprintf("set %s to the slug of some %s%s", field, expectedKinds, suggest.Hint(to, env.index.SlugsOfKind(kinds...)))
			return nil
		}
		d.message += ", which does not exist"
		if !slices.Contains(env.catalog.Kinds(), kinds[0]) || strings.ContainsAny(to, `/\. `) {
			d.remedy = fmt.Sprintf("set %s to the slug of some %s", field, expectedKinds)
			return nil
		}
		d.remedy, err = env.suggestArtifact(d, kinds[0], to, nil)
		if closest := suggest.Closest(to, env.index.SlugsOfKind(kinds...)); closest != "" {
			d.remedy = fmt.Sprintf("did you mean %q? If not, %s", closest, d.remedy)
		}
		return err
	})
}

// UniqueSlugs returns the rule that no two artifacts or invariants have the same slug.
func UniqueSlugs() Program {
	return loadBuiltin("unique_slugs", func(env *environment, d *diagnostic, args []string) error {
		var uses []string
		entries := env.index.Slugs[args[0]]
		for _, e := range entries[:min(len(entries), 5)] {
			uses = append(uses, e.Kind+" in "+e.File)
		}
		last := entries[len(entries)-1]
		file, err := env.spec.File(env.pass, last.File)
		d.position = schema.Position{File: last.File}
		for _, artifact := range file.Artifacts {
			if artifact.Slug == args[0] {
				d.position = artifact.At("slug")
			}
		}
		d.message, d.remedy = strings.Join(args, " ")+": "+strings.Join(uses, ", "), "rename or remove all but one"
		return err
	})
}

// Orphans returns the rule that something refers to every persona, pain point,
// user goal and product goal.
func Orphans() Program {
	return loadBuiltin("orphans", func(env *environment, d *diagnostic, args []string) error {
		referrer, ok := map[string]struct{ kind, field string }{
			"persona": {"user-goal", "persona"}, "pain-point": {"user-goal", "painPoints"},
			"user-goal": {"product-goal", "userGoals"}, "product-goal": {"feature", "productGoals"},
		}[d.artifact.Kind]
		if !ok {
			d.remedy = "first give it a slug of its own"
			return nil
		}
		values := map[string]string{}
		if painPoint, err := schema.As[schema.PainPoint](*d.artifact); err == nil && len(painPoint.Personas) > 0 && env.index.Slugs[painPoint.Personas[0]] != nil {
			values["persona"] = painPoint.Personas[0]
		}
		creation, err := env.suggestReferrer(d, referrer.kind, referrer.field, values)
		d.remedy = fmt.Sprintf("remove it, name it under %s in some %s, or %s", referrer.field, referrer.kind, creation)
		return err
	})
}

// Flows returns the rule that every feature has a flow.
func Flows() Program {
	return loadBuiltin("flows", func(env *environment, d *diagnostic, _ []string) (err error) {
		d.remedy, err = env.suggestReferrer(d, "flow", "feature", map[string]string{})
		return err
	})
}

// Steps returns the rule that a flow's steps are numbered from 1, in order.
func Steps() Program {
	return loadBuiltin("steps", func(_ *environment, d *diagnostic, args []string) error {
		position, err := strconv.Atoi(args[4])
		d.position, d.remedy = d.artifact.At(fmt.Sprintf("steps.%d.number", position-1)), "set its number to "+args[4]
		return err
	})
}

// DemoFiles returns the rule that a demo's screenshots and recordings exist.
func DemoFiles() Program {
	return loadBuiltin("demo_files", func(env *environment, d *diagnostic, args []string) error {
		file := args[2]
		demo, _ := schema.As[schema.Demo](*d.artifact) // The slug may belong to an artifact of another kind.
		if i := slices.Index(demo.Screenshots, file); i >= 0 {
			d.position = demo.At("screenshots." + strconv.Itoa(i))
		} else {
			d.position = d.artifact.At("recordings." + strconv.Itoa(slices.Index(demo.Recordings, file)))
		}
		d.remedy = fmt.Sprintf("create %s, or correct the path, which starts from the project's root", file)
		if sibling := path.Join(path.Dir(d.artifact.File), file); env.fileExists(sibling) {
			d.remedy = fmt.Sprintf("paths start from the project's root; did you mean %q?", sibling)
		}
		return nil
	})
}

// ClaimParts returns the rule that claim artifacts form a tree.
func ClaimParts() Program {
	program := loadBuiltin("claim_parts", nil)
	program.Remedy = "list each claim under the parts of at most one other, and never below itself"
	return program
}

// Capabilities returns the rule that every capability has a requirement.
func Capabilities() Program {
	program := loadBuiltin("capabilities", func(env *environment, d *diagnostic, args []string) error {
		creation, err := env.suggestReferrer(d, "requirement", "capability", map[string]string{})
		d.remedy = fmt.Sprintf("give some requirement the capability %s, or %s", args[0], creation)
		return err
	})
	// The rule reads references, not requirement fields, so that editing their text does not rerun it.
	program.requiredKinds = []string{"capability", "requirement"}
	return program
}
