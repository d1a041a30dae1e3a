package bucket

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// minBytesPerSecond is the rate below which a transfer counts as an outage.
const minBytesPerSecond = 256 << 10

// recordSizeError records that one object exceeds MaxSize, which is a warning and not an outage.
func (r *remote) recordSizeError(name string) error {
	return r.recordError(fmt.Errorf("%s is larger than %d MiB", name, MaxSize>>20))
}

// A remote reads and writes the objects of a blob store. After the first outage, every call fails.
type remote struct {
	name       string
	timeout    time.Duration
	openBucket func() (*blob.Bucket, error)
	lifetime   context.Context
	abort      context.CancelCauseFunc

	// needsProbe is set until the bucket is known to exist, for a driver that reports a missing one as a missing object.
	needsProbe atomic.Bool

	lockDir       string      // "" unless the store is a directory
	unconditional atomic.Bool // whether updates are written without a precondition

	mu       sync.Mutex
	opened   *blob.Bucket
	firstErr error
	writeErr error
}

func newRemote(url string, isWritable bool, timeout time.Duration) (*remote, error) {
	u, name, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	r := &remote{name: name, timeout: timeout}
	if u.Scheme == "file" {
		r.lockDir = filepath.Join(getDirectory(u), "memo", "locks")
		r.unconditional.Store(true)
	}
	r.needsProbe.Store(u.Scheme != "file" && u.Scheme != "s3")
	r.lifetime, r.abort = context.WithCancelCause(context.Background())
	r.openBucket = sync.OnceValues(func() (*blob.Bucket, error) {
		if u.Scheme == "file" && isWritable {
			// Not MkdirAll: a missing parent suggests a mistyped path or an unmounted volume.
			_ = os.Mkdir(getDirectory(u), 0o777)
		}
		b, err := blob.DefaultURLMux().OpenBucketURL(r.lifetime, u)
		if u.Scheme == "file" && errors.Is(err, fs.ErrNotExist) {
			return nil, errNoDirectory
		} else if err != nil {
			return nil, errors.New(err.Error()) // a missing credentials file must not match fs.ErrNotExist
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.opened = b
		return b, nil
	})
	return r, nil
}

// A transferFunc calls extendTimeout as soon as it knows the size of the object.
type transferFunc func(ctx context.Context, b *blob.Bucket, extendTimeout func(size int64)) (object, error)

func (r *remote) runTransfer(ctx context.Context, run transferFunc) (object, error) {
	if r.lifetime.Err() != nil {
		return object{}, context.Cause(r.lifetime)
	}
	timer := time.AfterFunc(r.timeout, func() { r.abort(r.recordError(fmt.Errorf("no response within %s", r.timeout))) })
	defer timer.Stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// A blocked network file system ignores the context, so run gets its own goroutine.
	var result object
	done := make(chan error, 1)
	go func() {
		b, err := r.openBucket()
		if err == nil {
			result, err = run(ctx, b, func(size int64) {
				if ctx.Err() == nil {
					timer.Reset(r.timeout + time.Duration(size)*time.Second/minBytesPerSecond)
				}
			})
		}
		done <- err
	}()
	select {
	case <-r.lifetime.Done():
		return object{}, context.Cause(r.lifetime)
	case <-ctx.Done():
		return object{}, context.Cause(ctx)
	case err := <-done:
		if err != nil && ctx.Err() == nil {
			err = r.classifyError(err)
		}
		return result, err
	}
}

// classifyError distinguishes a rejected request from an outage, which aborts r.
func (r *remote) classifyError(err error) error {
	var response interface{ HTTPStatusCode() int }
	var pathErr *fs.PathError
	switch {
	case isNoSuchBucket(err):
		err = errNoBucket
	case errors.Is(err, errNotFound) || errors.Is(err, errTooLarge) || isPreconditionError(err):
		return err
	case errors.As(err, &pathErr), errors.As(err, &response) && response.HTTPStatusCode()/100 == http.StatusBadRequest/100:
		return r.recordError(err)
	}
	r.abort(r.recordError(err))
	return context.Cause(r.lifetime)
}

// recordError prefixes err with the store's name, and keeps it if it is the first.
func (r *remote) recordError(err error) error {
	err = fmt.Errorf("the shared store %s: %.300s", r.name, findRootCause(err).Error())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.firstErr = cmp.Or(r.firstErr, err)
	return err
}

// findRootCause unwraps the SDK's errors, and stops at one that names an address or a file.
func findRootCause(err error) error {
	for {
		_, hasTimeoutMethod := err.(interface{ Timeout() bool })
		cause := errors.Unwrap(err)
		if hasTimeoutMethod || cause == nil {
			return err
		}
		err = cause
	}
}

var (
	errNotFound = fmt.Errorf("not in the shared store: %w", fs.ErrNotExist)
	errTooLarge = errors.New("too large")

	errNoBucket    = errors.New("the bucket does not exist: create it, or correct the store's URL")
	errNoDirectory = errors.New("the bucket's directory does not exist: create or mount it, or correct the store's URL")
	errNoListing   = errors.New("the bucket does not exist, or these credentials cannot list it")
)

func isNoSuchBucket(err error) bool {
	var apiErr interface{ ErrorCode() string }
	return errors.As(err, &apiErr) && apiErr.ErrorCode() == "NoSuchBucket"
}

// classifyNotFound distinguishes a missing bucket from a missing object, for which every driver has the same code.
// S3's response has a code of its own. For GCS, Azure and others, one listing decides.
func (r *remote) classifyNotFound(ctx context.Context, b *blob.Bucket, err error) error {
	if isNoSuchBucket(err) {
		return errNoBucket
	}
	if r.needsProbe.CompareAndSwap(true, false) {
		// GCS gives a denied listing the same result, and its objects may still be readable.
		if exists, err := b.IsAccessible(ctx); !exists && err == nil {
			_ = r.recordError(errNoListing)
		}
	}
	return errNotFound
}

// An object is the result of a read.
type object struct {
	data       []byte
	exists     bool
	isTooLarge bool
	etag       string // "" unless the driver is S3
}

// readObject returns an object without data, and an error, if it is larger than MaxSize.
func (r *remote) readObject(ctx context.Context, name string) (object, error) {
	result, err := r.runTransfer(ctx, func(ctx context.Context, b *blob.Bucket, extendTimeout func(int64)) (object, error) {
		reader, err := b.NewReader(ctx, name, nil)
		if gcerrors.Code(err) == gcerrors.NotFound {
			return object{}, r.classifyNotFound(ctx, b, err)
		} else if err != nil {
			return object{}, err
		}
		r.needsProbe.Store(false)
		defer reader.Close()
		result := object{exists: true, isTooLarge: reader.Size() > MaxSize, etag: getETag(reader)}
		if result.isTooLarge {
			return result, errTooLarge
		}
		extendTimeout(reader.Size())
		data := bytes.NewBuffer(make([]byte, 0, max(reader.Size(), 0)+bytes.MinRead))
		_, err = data.ReadFrom(io.LimitReader(reader, MaxSize))
		result.data = data.Bytes()
		return result, err
	})
	if errors.Is(err, errTooLarge) {
		err = r.recordSizeError(name)
	}
	return result, err
}

// writeObject stores data. If expected is not nil, the write is conditional on the
// object being unchanged, and may return errConflict or errNoConditionalWrites.
func (r *remote) writeObject(ctx context.Context, name string, data []byte, expected *object) error {
	if err := r.getWriteError(); err != nil {
		return err
	}
	if len(data) > MaxSize {
		return r.recordSizeError(name)
	}
	_, err := r.runTransfer(ctx, func(ctx context.Context, b *blob.Bucket, extendTimeout func(int64)) (object, error) {
		extendTimeout(int64(len(data)))
		opts := &blob.WriterOptions{ContentType: "application/octet-stream"}
		if expected == nil {
			return object{}, b.WriteAll(ctx, name, data, opts)
		}
		expected.setPrecondition(opts)
		return object{}, expected.classifyWriteError(b.WriteAll(ctx, name, data, opts))
	})
	if err != nil && ctx.Err() == nil && !isPreconditionError(err) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.writeErr = err
	}
	return err
}

// getWriteError returns the error of a failed write, after which no other is attempted.
func (r *remote) getWriteError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.writeErr
}

func (r *remote) getFirstError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.firstErr
}

func (r *remote) close() error {
	r.abort(fmt.Errorf("the shared store %s is closed", r.name))
	r.mu.Lock()
	b := r.opened
	r.opened = nil
	hasFailed := r.firstErr != nil
	r.mu.Unlock()
	if b == nil || hasFailed { // Close waits for pending calls, and one may be blocked
		return nil
	}
	return b.Close()
}
