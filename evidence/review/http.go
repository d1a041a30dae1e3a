package review

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// transport gives both SDKs the same error handling. It limits the size of a reply and
// turns every status but 2xx into an error, including redirects, so that the files and
// the API key go only to the configured host.
type transport struct{}

func newHTTPClient() *http.Client { return &http.Client{Transport: transport{}} }

func (transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, &remoteError{req.URL.Host + " could not be reached", err.Error()}
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxReplyBytes)
	code := resp.StatusCode
	if code/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body) // The status is enough without it.
	message, delay := parseErrorBody(body)
	summary := fmt.Sprintf("%s answered %d %s", req.URL.Host, code, http.StatusText(code))
	switch {
	case code == http.StatusTooManyRequests, code/100 == 5:
		return nil, &BusyError{&statusError{&remoteError{summary, message}, code}, max(delay, parseRetryAfter(resp.Header.Get("Retry-After")))}
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		summary += " (check the key, and reviewAgent.apiKeyEnv)"
	case code == http.StatusNotFound, code/100 == 3:
		summary += " (check reviewAgent.model and baseURL)"
	}
	return nil, &statusError{&remoteError{summary, message}, code}
}

// A statusError is a response whose status is not 2xx.
type statusError struct {
	*remoteError
	code int
}

func (e *statusError) Unwrap() error { return e.remoteError }

// parseErrorBody parses the error body that both APIs use. Gemini puts the retry delay
// there and sends no Retry-After.
func parseErrorBody(body []byte) (message string, delay time.Duration) {
	var failure struct {
		Error struct {
			Message string
			Details []struct{ RetryDelay string }
		}
	}
	err := json.Unmarshal(body, &failure, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || failure.Error.Message == "" {
		return string(body), 0
	}
	for _, detail := range failure.Error.Details {
		d, _ := time.ParseDuration(detail.RetryDelay)
		delay = max(delay, d)
	}
	return failure.Error.Message, delay
}

// parseRetryAfter parses a Retry-After header: a number of seconds, or a date.
func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(strings.TrimSpace(header), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}

// unwrapSDKError unwraps the transport's error from an SDK's. Any other SDK error is about a
// body that it could not parse, and may quote that body.
func unwrapSDKError(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errTooLong
	}
	return &remoteError{"the reply could not be read (check reviewAgent.provider and baseURL)", err.Error()}
}

var (
	errTruncated = errors.New("the model's reply was truncated at its token limit")
	errTooLong   = errors.New("the reply is longer than " + strconv.Itoa(maxReplyBytes) + " bytes")
)
