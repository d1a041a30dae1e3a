package bucket

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// After a conflict, an update sleeps for a random part of a backoff that doubles each time.
const (
	maxUpdateAttempts = 16
	minBackoff        = 10 * time.Millisecond
	maxBackoff        = 500 * time.Millisecond
)

// These errors of a conditional write are not failures of the store.
var (
	errConflict            = errors.New("another writer changed the object")
	errNoConditionalWrites = errors.New("the store does not implement conditional writes")
)

func isPreconditionError(err error) bool {
	return errors.Is(err, errConflict) || errors.Is(err, errNoConditionalWrites)
}

// updateObject replaces an object with the result of modify, unless that is nil.
// In a directory it holds the lock file lockName meanwhile.
func (r *remote) updateObject(ctx context.Context, name, lockName string, modify func([]byte) ([]byte, error)) error {
	if err := r.getWriteError(); err != nil {
		return err
	}
	if r.lockDir != "" {
		release := make(chan struct{})
		defer close(release)
		if err := r.acquireLock(ctx, filepath.Join(r.lockDir, lockName), release); err != nil {
			return err
		}
	}
	for attempt := 1; ; attempt++ {
		err := r.tryUpdate(ctx, name, modify)
		if !errors.Is(err, errConflict) {
			return err
		}
		if attempt == maxUpdateAttempts {
			return fmt.Errorf("the shared store %s: update %s: %w in each of %d attempts", r.name, name, err, attempt)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(rand.N(min(minBackoff<<(attempt-1), maxBackoff))):
		}
	}
}

func (r *remote) tryUpdate(ctx context.Context, name string, modify func([]byte) ([]byte, error)) error {
	current, err := r.readObject(ctx, name)
	if err != nil && !errors.Is(err, errNotFound) && !current.isTooLarge {
		return err // the object may be valid, so it must not be replaced
	}
	data, err := modify(current.data)
	if data == nil || err != nil {
		return err
	}
	if !r.unconditional.Load() {
		if err := r.writeObject(ctx, name, data, &current); !errors.Is(err, errNoConditionalWrites) {
			return err
		}
		r.unconditional.Store(true)
	}
	return r.writeObject(ctx, name, data, nil)
}

// acquireLock holds the lock file at path until release is closed. It returns
// nil without the lock if the file system cannot provide one.
//
// The lock is held by its own goroutine, so that the wait is subject to the timeout.
func (r *remote) acquireLock(ctx context.Context, path string, release <-chan struct{}) error {
	_, err := r.runTransfer(ctx, func(context.Context, *blob.Bucket, func(int64)) (object, error) {
		createLockFile(path)
		ready := make(chan struct{}, 2)
		go func() {
			_ = fsutil.WithLock(path, func() error {
				ready <- struct{}{}
				<-release
				return nil
			})
			ready <- struct{}{}
		}()
		<-ready
		return object{}, nil
	})
	return err
}

// createLockFile creates a missing lock file that every user can open, whatever
// the umask: a user who may replace a record must also be able to lock it.
func createLockFile(path string) {
	if _, err := os.Lstat(path); err == nil {
		return
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o777) // the mode of the driver's directories
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		_ = file.Chmod(0o666)
		file.Close()
	}
}

func getETag(reader *blob.Reader) string {
	var output s3.GetObjectOutput
	reader.As(&output)
	return aws.ToString(output.ETag)
}

// setPrecondition makes a write fail unless the stored object is still o, as far as the driver can check that.
func (o *object) setPrecondition(opts *blob.WriterOptions) {
	opts.IfNotExist = !o.exists
	opts.BeforeWrite = func(as func(any) bool) error {
		var input *transfermanager.UploadObjectInput
		if o.etag != "" && as(&input) {
			input.IfMatch = &o.etag
		}
		return nil
	}
}

// classifyWriteError translates the errors that the precondition of o causes, and returns others unchanged.
func (o *object) classifyWriteError(err error) error {
	var response interface{ HTTPStatusCode() int }
	var apiErr interface{ ErrorCode() string }
	switch code := gcerrors.Code(err); {
	case code == gcerrors.FailedPrecondition, code == gcerrors.NotFound && o.exists:
		return errConflict
	case code == gcerrors.Unimplemented,
		errors.As(err, &response) && response.HTTPStatusCode() == http.StatusNotImplemented,
		errors.As(err, &apiErr) && apiErr.ErrorCode() == "NotImplemented":
		return errNoConditionalWrites
	}
	return err
}
