// Package review asks a model for its opinion, as evidence of kind llm and tag Q.
//
// An [Agent] turns a [Question] into a primitive. The model sees the question
// and the files that it names, nothing else, and answers
//
//	{"verdict": "holds" | "fails", "rationale": "…"}
//
// Either verdict is memoized under the prompt and the model, so running again
// does not ask again. Any other answer leaves the claim open, and is not stored.
package review

import (
	"context"
	"time"
)

// A Reviewer sends a prompt to a model. [New] selects a built-in one, and [Custom]
// takes your own. It must be safe for concurrent use.
type Reviewer interface {
	// Review makes one call. It returns an error if the model refused or the reply was
	// truncated, and a [*BusyError] if the call can be retried. Certificates keep the
	// first line of an error, so what a server or process said belongs after it.
	Review(context.Context, Prompt) (Reply, error)
	// Takes reports whether a [Part] may have this media type, such as "image/png".
	Takes(mediaType string) bool
}

// A Prompt is everything that a model is sent.
type Prompt struct {
	// Instructions hold the question and the form of the answer.
	Instructions string
	// Parts hold what is reviewed, between markers that the instructions explain.
	Parts []Part

	requestID string // appears only at the start of Instructions
}

// A Part is text or, if it has a MediaType, the data of an image, video or document.
type Part struct {
	Text      string
	MediaType string
	Data      []byte
}

// A Reply is a model's response. Only Text is required.
type Reply struct {
	Text string
	// Model is the name that the endpoint gave for the model.
	Model                     string
	InputTokens, OutputTokens int
}

// A BusyError is a transient failure: the call can be retried.
type BusyError struct {
	Err error
	// After is the retry delay that the endpoint requested, or zero.
	After time.Duration
}

func (e *BusyError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *BusyError) Unwrap() error { return e.Err }
