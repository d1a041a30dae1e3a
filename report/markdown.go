package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// MaxMarkdown is the maximum size of a [Markdown] report, in bytes. It lets a bot add
// text within GitHub's limit of 65,536 characters per comment.
const MaxMarkdown = 60000

// Untrusted text goes only into code spans and blocks. Escaping would stop
// Markdown, but not the mentions and links that GitHub adds afterwards.
func writeMarkdown(w *bufio.Writer, r *proof.Result, changes *certificate.Difference) {
	root := outline.New(r)
	header := fmt.Sprintf("## %s %s %s\n\n", selectEmoji(root.Status), formatCodeSpan(root.ID), outline.FormatStatus(root.Status))
	header += outline.JoinNonEmpty(" · ", "Evidence: "+formatCodeSpan("["+root.Tags.String()+"]"), root.Summary()) + "\n\n"
	for _, m := range root.Marks() {
		header += "- **" + m.Name + "**: " + m.Meaning + "\n"
	}
	const footer = "<sub>S: derived without running the code. R: seen by running it, and only as strong as the tests. Q: an opinion.</sub>\n"

	sections := []*section{{
		header: "| | Claim | Tags | Seen |\n|---|---|---|---|\n", items: mapSlice(root.Parts, formatTableRow),
	}}
	if changes != nil {
		sections = append(sections, newChangeSections(changes)...)
	}
	todo, opinions := newClaimSections(root)
	omission := func(o proof.Omission) string { return o.ID + ": " + o.Reason }
	sections = append(sections, todo, opinions,
		newListSection("Flaky", "text", "· ", mapSlice(outline.ListFlakyTests(r.Root), outline.FlakyTest.String)),
		newListSection("Absent from the checkout", "text", "· ", mapSlice(r.ListAbsent(), describeAbsent)),
		newListSection("Ignored sources", "text", "· ", mapSlice(r.Ignored, outline.DescribeIgnored)),
		newListSection("Exempt", "text", "· ", mapSlice(r.Exempt, omission)),
		newListSection("Untested", "text", "· ", mapSlice(r.Untested, omission)).wrapInDetails(),
		newListSection("Warnings", "text", "· ", r.Warnings).wrapInDetails(),
	)
	sections = slices.DeleteFunc(sections, func(s *section) bool { return len(s.items) == 0 })
	allocateBudget(sections, MaxMarkdown-len(header)-len(footer)-1)

	fmt.Fprint(w, strings.TrimSpace(header)+"\n\n")
	for _, s := range sections {
		s.write(w)
	}
	fmt.Fprint(w, footer)
}

func selectEmoji(s proof.Status) string {
	return [...]string{proof.Open: "❔", proof.Holds: "✅", proof.Fails: "❌"}[s]
}

func formatTableRow(c *outline.Claim) string {
	id := strings.ReplaceAll(formatCodeSpan(c.ID), "|", `\|`)
	summary := outline.JoinNonEmpty(" ", c.Summary(), printer{}.formatMarks(removeSubjects(c.Marks())))
	return fmt.Sprintf("| %s %s | %s | %s | %s |\n", selectEmoji(c.Status), c.Status, id, c.Tags, summary)
}

func newChangeSections(d *certificate.Difference) []*section {
	weakened := newListSection("Weakened against the base", "diff", "- ", mapSlice(d.Weakened, certificate.Change.String))
	if len(d.Weakened) == 0 {
		weakened = &section{items: []string{"Nothing is weakened against the base.\n"}}
	}
	return []*section{weakened, newListSection("Other changes", "text", "· ", mapSlice(d.Other, certificate.Change.String)).wrapInDetails()}
}

func newClaimSections(root *outline.Claim) (todo, opinions *section) {
	todo = &section{header: "### What does not hold\n"}
	opinions = &section{header: "### Opinions\n\nThese claims hold in a reviewer's judgement, which is not proof.\n"}
	claims, blockedCounts := root.AtomicClaims(), map[string]int{}
	for _, c := range claims {
		blockedCounts[c.DuplicateOf()]++
	}
	for _, c := range claims {
		if c.IsCollapsible() || c.DuplicateOf() != "" {
			continue
		}
		item := fmt.Sprintf("\n%s %s %s", selectEmoji(c.Status), formatCodeSpan(c.ID), outline.FormatStatus(c.Status))
		if n := blockedCounts[c.ID]; n > 0 {
			item += ", and blocks " + outline.Pluralize(n, "more claim", "more claims")
		}
		const maxLength = 4000 // so that one claim cannot use the whole size limit
		item += "\n" + formatCodeBlock(sanitize.Clip(formatFindings(c, maxFindings), maxLength))
		if c.Status == proof.Holds {
			opinions.items = append(opinions.items, item)
		} else {
			todo.items = append(todo.items, item)
		}
	}
	return todo, opinions
}

// A section is a list that can be truncated after any item.
type section struct {
	title          string // of a listing
	header, footer string
	items          []string
	keptCount      int
}

// newListSection returns a section that is one code block. The prefix keeps a line from closing it.
func newListSection(title, language, prefix string, lines []string) *section {
	title = fmt.Sprintf("%s (%d)", title, len(lines))
	return &section{
		title: title, header: "### " + title + "\n\n```" + language + "\n", footer: "```\n",
		items: mapSlice(lines, func(line string) string { return prefix + sanitize.Clip(sanitize.Line(line), 300) + "\n" }),
	}
}

func (s *section) wrapInDetails() *section {
	s.header = strings.Replace(s.header, "### "+s.title, "<details><summary>"+s.title+"</summary>", 1)
	s.footer += "\n</details>\n"
	return s
}

const truncationNote = "\n_… %d more did not fit. `warrant validate --all` lists every claim._\n"

func (s *section) computeSize(itemCount int) int {
	n := len(s.header) + len(s.footer) + len(truncationNote) + 10
	for _, item := range s.items[:itemCount] {
		n += len(item)
	}
	return n
}

// allocateBudget divides budget bytes evenly among sections. The unused share of a short section goes to the longer ones.
func allocateBudget(sections []*section, budget int) {
	bySize := slices.SortedStableFunc(slices.Values(sections), func(a, b *section) int { return a.computeSize(len(a.items)) - b.computeSize(len(b.items)) })
	for i, s := range bySize {
		used, limit := s.computeSize(0), budget/(len(bySize)-i)
		for ; s.keptCount < len(s.items) && used+len(s.items[s.keptCount]) <= limit; s.keptCount++ {
			used += len(s.items[s.keptCount])
		}
		budget -= used
	}
}

func (s *section) write(w *bufio.Writer) {
	fmt.Fprint(w, s.header+strings.Join(s.items[:s.keptCount], "")+s.footer)
	if omittedCount := len(s.items) - s.keptCount; omittedCount > 0 {
		fmt.Fprintf(w, truncationNote, omittedCount)
	}
	fmt.Fprintln(w)
}

// buildFence returns a run of backticks that is longer than any in text, and at least minLength.
func buildFence(text string, minLength int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		minLength = max(minLength, run+1)
	}
	return strings.Repeat("`", minLength)
}

func formatCodeSpan(text string) string {
	text = sanitize.Clip(sanitize.Line(text), 300)
	ticks := buildFence(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func formatCodeBlock(text string) string {
	ticks := buildFence(text, 3)
	return ticks + "text\n" + text + "\n" + ticks + "\n"
}
