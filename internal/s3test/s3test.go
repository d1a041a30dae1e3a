// Package s3test gives tests a real S3 server, SeaweedFS, on the loopback interface.
package s3test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // s3://
	"golang.org/x/sync/errgroup"

	"github.com/warrantproof/warrant/internal/testutil"
)

// Bucket is the bucket that [Start] creates.
const Bucket = "warrant"

const identitiesJSON = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "test", "secretKey": "test-secret"}]}]}`

// Client sets the environment so that the SDK uses the test's credentials and queries no other
// credential provider. It returns the URL query that selects endpoint.
func Client(t testing.TB, endpoint string) string {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
	} {
		t.Setenv(name, value)
	}
	return "?" + url.Values{"endpoint": {endpoint}, "region": {"us-east-1"}, "use_path_style": {"true"}}.Encode()
}

// Start runs a server until the test ends, and returns the result of [Client]. It skips the
// test if weed is not on PATH, unless WARRANT_REQUIRE_TOOLS is 1.
func Start(t testing.TB) string {
	weed := testutil.Tool(t, "weed")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identitiesJSON), 0o600))
	cmd := exec.Command(weed, "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock")
	ports := findFreePorts(t, 8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		// SeaweedFS creates these sockets regardless of its flags.
		for _, port := range ports {
			sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
			for _, socket := range sockets {
				os.Remove(socket)
			}
		}
	})

	query := Client(t, fmt.Sprintf("http://127.0.0.1:%d", ports[0]))
	bucket, err := blob.OpenBucket(t.Context(), "s3://"+Bucket+query)
	require.NoError(t, err)
	defer bucket.Close()
	var client *s3.Client
	require.True(t, bucket.As(&client))
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		// Ignore the error: the bucket may exist from an earlier attempt, and the writes verify it.
		_, _ = client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		// A new server accepts one write, then blocks others for 15 seconds while it adds volumes.
		var writes errgroup.Group
		for i := range 32 {
			writes.Go(func() error { return bucket.WriteAll(t.Context(), fmt.Sprint("ready/", i), []byte("ready"), nil) })
		}
		if err = writes.Wait(); err == nil {
			return query
		}
	}
	output, _ := os.ReadFile(log.Name())
	t.Fatalf("SeaweedFS did not start: %v\n%s", err, output)
	return ""
}

func findFreePorts(t testing.TB, count int) []int {
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}
