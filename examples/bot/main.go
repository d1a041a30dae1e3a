// Command bot validates a pull request, gates it against its base branch, and
// keeps one comment on it up to date. It exits with 1 if the gate refuses.
//
//	bot -pr 7 -base ../main-checkout -head .
//
// It reads GITHUB_TOKEN, GITHUB_REPOSITORY and GITHUB_API_URL. It runs the pull
// request's tests, so give it a token that can do nothing but comment. If the token
// cannot comment, as on a pull request from a fork, it appends the report to the file
// that GITHUB_STEP_SUMMARY names, or else prints it. The exit status is the same.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/google/go-github/v94/github"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

// marker starts the bot's comment, so that it can be found again.
const marker = "<!-- warrant -->\n"

type bot struct {
	base, head string // checkouts
	pr         int
	login      string
}

func main() {
	var b bot
	flag.StringVar(&b.base, "base", "", "a checkout of the base branch")
	flag.StringVar(&b.head, "head", ".", "a checkout of the pull request")
	flag.IntVar(&b.pr, "pr", 0, "the pull request's number")
	flag.StringVar(&b.login, "login", "github-actions[bot]", "the account that the token belongs to")
	flag.Parse()
	passed, err := b.run(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, "bot:", err)
		os.Exit(2)
	}
	if !passed {
		os.Exit(1)
	}
}

func (b bot) run(ctx context.Context) (passed bool, err error) {
	if b.base == "" || b.pr <= 0 || os.Getenv("GITHUB_API_URL") == "" {
		return false, errors.New("-base, -pr and GITHUB_API_URL are required")
	}
	body, passed, err := b.judge(ctx)
	if err != nil {
		// An earlier pass must not be left standing.
		body = "**Warrant could not check this change.** The job's log says why.\n"
	}
	return passed, errors.Join(err, b.publishReport(ctx, body))
}

// publishReport posts body as a comment or, without write access, as the job's summary.
func (b bot) publishReport(ctx context.Context, body string) error {
	if os.Getenv("GITHUB_TOKEN") != "" {
		err := b.comment(ctx, marker+body)
		// A rate limit has the same status, and another error type.
		if refusal, ok := errors.AsType[*github.ErrorResponse](err); !ok || refusal.Response.StatusCode != http.StatusForbidden {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "bot: GITHUB_TOKEN cannot comment on this pull request, so the report is in the job's summary or output")
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		_, err := fmt.Print(body)
		return err
	}
	summary, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = summary.WriteString(body)
	return errors.Join(err, summary.Close())
}

// judge returns the gate's verdict, and its report in Markdown.
func (b bot) judge(ctx context.Context) (body string, passed bool, err error) {
	_, base, err := certify(ctx, b.base)
	if err != nil {
		return "", false, fmt.Errorf("the base: %w", err)
	}
	result, head, err := certify(ctx, b.head)
	if err != nil {
		return "", false, err
	}
	verdict, err := certificate.Gate(head, result.Manifest, certificate.Policy{Baseline: base})
	if err != nil {
		return "", false, err
	}
	var out strings.Builder
	if verdict.Passed {
		out.WriteString("**The gate passes.**\n\n")
	} else {
		fmt.Fprintf(&out, "**The gate refuses this change** (%s).\n\n", verdict.Refusals[0].Cause)
	}
	err = report.Write(&out, result, report.Options{Format: report.Markdown, Changes: certificate.Diff(base, head)})
	return out.String(), verdict.Passed, err
}

// certify validates a checkout, and returns its result and verified certificate.
func certify(ctx context.Context, dir string) (*proof.Result, *certificate.Certificate, error) {
	// Tests get every variable, so the token is kept from Warrant altogether.
	environ := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GITHUB_TOKEN=") })
	p, err := project.Open(dir, project.Options{Environ: environ})
	if err != nil {
		return nil, nil, err
	}
	v, err := p.Validate(ctx, project.Request{})
	if err != nil {
		return nil, nil, err
	}
	c, err := v.Verified()
	return v.Result, c, err
}

// comment makes body the bot's one comment.
func (b bot) comment(ctx context.Context, body string) error {
	client, err := github.NewClient(github.WithAuthToken(os.Getenv("GITHUB_TOKEN")), github.WithURLs(new(os.Getenv("GITHUB_API_URL")), nil))
	if err != nil {
		return err
	}
	owner, repo, _ := strings.Cut(os.Getenv("GITHUB_REPOSITORY"), "/")
	for c, err := range client.Issues.ListCommentsIter(ctx, owner, repo, b.pr, nil) {
		if err != nil {
			return err
		}
		if c.GetUser().GetLogin() == b.login && strings.HasPrefix(c.GetBody(), marker) {
			if c.GetBody() != body {
				_, _, err = client.Issues.UpdateComment(ctx, owner, repo, c.GetID(), github.IssueCommentRequest{Body: body})
			}
			return err
		}
	}
	_, _, err = client.Issues.CreateComment(ctx, owner, repo, b.pr, github.IssueCommentRequest{Body: body})
	return err
}
