package bucket

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/fileblob" // file://
	_ "gocloud.dev/blob/s3blob"   // s3://
)

// parseURL returns the URL to open, and a name for messages that omits its parameters.
func parseURL(text string) (u *url.URL, name string, err error) {
	if u, err = url.Parse(text); err != nil {
		return nil, "", fmt.Errorf("the store's URL is malformed: %w", errors.Unwrap(err))
	}
	name = u.Scheme + "://" + u.Host + u.Path
	query := u.Query()
	setDefault := func(key, value string) {
		if !query.Has(key) {
			query.Set(key, value)
		}
	}
	switch mux := blob.DefaultURLMux(); {
	case !mux.ValidBucketScheme(u.Scheme):
		return nil, "", fmt.Errorf("the store %s has an unknown scheme: use one of %s", name, strings.Join(mux.BucketSchemes(), ", "))
	case u.User != nil:
		return nil, "", fmt.Errorf("the store %s has credentials in its URL: set them in the environment", name)
	case u.Scheme == "file":
		// The driver would ignore the host, and use the rest as an absolute path.
		if u.Path == "" || u.Host != "" && u.Host != "." && u.Host != "localhost" {
			return nil, "", fmt.Errorf("the store %s needs an absolute path, as in file:///mnt/warrant", name)
		}
		// Without these, a record is two files, and is renamed across file systems.
		setDefault("metadata", "skip")
		setDefault("no_tmp_dir", "true")
	case u.Scheme == "s3":
		if u.Host == "" {
			return nil, "", fmt.Errorf("the store %s needs the name of a bucket, as in s3://name", name)
		}
		// The driver would ignore the path.
		if prefix := strings.Trim(u.Path, "/"); prefix != "" {
			query.Set("prefix", prefix+"/"+query.Get("prefix"))
		}
		// Signatures and hashes already cover the content, and many servers lack these checksums.
		setDefault("request_checksum_calculation", "when_required")
		setDefault("response_checksum_validation", "when_required")
	}
	u.RawQuery = query.Encode()
	return u, name, nil
}

// getDirectory returns the directory of a file URL, as the driver resolves it.
func getDirectory(u *url.URL) string {
	if u.Host == "." || filepath.Separator != '/' {
		return filepath.FromSlash(strings.TrimPrefix(u.Path, "/"))
	}
	return u.Path
}
