package command_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/warrantproof/warrant/evidence/command"
)

// newHelperCmd returns a command that runs one case of TestHelperProcess.
func newHelperCmd(t testing.TB, args ...string) command.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	return command.Cmd{Args: append([]string{self, "-test.run=^TestHelperProcess$", "helper"}, args...), Env: command.Environ(os.Environ())}
}

// TestHelperProcess makes the system calls that a shell cannot.
func TestHelperProcess(t *testing.T) {
	if len(os.Args) < 4 || os.Args[2] != "helper" {
		t.Skip("runs only as a traced process")
	}
	switch args := os.Args[4:]; os.Args[3] {
	case "nested":
		res, err := newRepo(t).traceCmd(newShellCmd("true"))
		require.NoError(t, err)
		fmt.Println("traced:", res.Traced)
	case "dial":
		if conn, err := net.Dial(args[0], args[1]); err == nil {
			defer conn.Close()
			_, _ = conn.Write([]byte("?"))
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			_, _ = conn.Read(make([]byte, 1))
		}
	case "own sockets":
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		res, err := http.Get(server.URL)
		require.NoError(t, err)
		res.Body.Close()
		for _, l := range []net.Listener{startListener(t, "unix", filepath.Join(os.TempDir(), "s")), startListener(t, "unix", "s"), startListener(t, "unix", fmt.Sprint("@warrant-test-", os.Getpid()))} {
			conn, err := net.Dial(l.Addr().Network(), l.Addr().String())
			require.NoError(t, err)
			conn.Close()
		}
		conn, err := net.Dial("udp", startUDPListener(t, true))
		require.NoError(t, err)
		_, _ = conn.Write([]byte("?"))
		_, err = conn.Read(make([]byte, 1))
		require.NoError(t, err)
	case "own socket, duplicated":
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		require.NoError(t, err)
		require.NoError(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
		require.NoError(t, unix.Listen(fd, 1))
		l, err := net.FileListener(os.NewFile(uintptr(fd), ""))
		require.NoError(t, err)
		require.NoError(t, unix.Close(fd))
		_, err = net.Dial("tcp", l.Addr().String())
		require.NoError(t, err)
	case "openat2":
		_, err := unix.Openat2(unix.AT_FDCWD, "f", &unix.OpenHow{Resolve: unix.RESOLVE_BENEATH})
		require.NoError(t, err)
	case "os.Root":
		root, err := os.OpenRoot(".")
		require.NoError(t, err)
		_, err = root.ReadFile("f")
		require.NoError(t, err)
	case "path at the end of a page":
		page := os.Getpagesize()
		memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		require.NoError(t, err)
		require.NoError(t, unix.Mprotect(memory[page:], unix.PROT_NONE))
		memory[page-2] = 'f'
		cwd := unix.AT_FDCWD
		_, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&memory[page-2])), 0)
		require.Zero(t, errno)
		_, _, errno = unix.Syscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&memory[page])), 0)
		require.Equal(t, unix.EFAULT, errno)
	case "exchange":
		require.NoError(t, os.WriteFile("g", nil, 0o600))
		for range 2 {
			require.NoError(t, unix.Renameat2(unix.AT_FDCWD, "g", unix.AT_FDCWD, "f", unix.RENAME_EXCHANGE))
		}
		require.NoError(t, os.Remove("g"))
	case "xattr":
		_, _ = unix.Getxattr("f", "user.note", nil)
	case "io_uring":
		_, _, _ = unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
	case "unknown call":
		_, _, _ = unix.Syscall(100_000, 0, 0, 0)
	case "chroot":
		_ = unix.Chroot("nothing")
	case "spin":
		var sum [sha256.Size]byte
		for range 20_000_000 {
			sum = sha256.Sum256(sum[:])
		}
		fmt.Printf("%x\n", sum)
	default:
		t.Fatalf("unknown helper case %q", os.Args[3])
	}
}

func startListener(t *testing.T, network, address string) net.Listener {
	l, err := net.Listen(network, address)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			conn.Close()
		}
	}()
	return l
}

func startUDPListener(t *testing.T, replies bool) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	go func() {
		for buf := make([]byte, 1); replies; {
			_, from, err := conn.ReadFrom(buf)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(buf, from)
		}
	}()
	return conn.LocalAddr().String()
}

func TestTraceRecordsUncommonSyscalls(t *testing.T) {
	requireTracing(t)
	for _, name := range []string{"openat2", "os.Root", "path at the end of a page", "exchange"} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.runShell("echo a >f")
			source := newTracedSource(newHelperCmd(t, name))
			r.requireHolds(source)
			assert.Empty(t, r.requireHolds(source))
			r.runShell("echo b >f")
			assert.Equal(t, "f changed", r.requireHolds(source))
		})
	}
}

func TestTraceMarksUnsupportedSyscallsVolatile(t *testing.T) {
	requireTracing(t)
	for name, reason := range map[string]string{
		"io_uring": "io_uring", "unknown call": "unknown system call", "chroot": "root directory", "xattr": "extended attributes",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.runShell("touch f")
			if err := unix.Setxattr(filepath.Join(r.root, "f"), "user.note", []byte("a"), 0); err != nil && name == "xattr" {
				t.Skip(err)
			}
			source := newTracedSource(newHelperCmd(t, name))
			r.requireHolds(source)
			assert.Contains(t, r.requireHolds(source), reason)
		})
	}
}

func TestTraceSockets(t *testing.T) {
	requireTracing(t)
	evaluateTwice := func(t *testing.T, args ...string) string {
		r, source := newRepo(t), newTracedSource(newHelperCmd(t, args...))
		r.requireHolds(source)
		return r.requireHolds(source)
	}
	t.Run("sockets of the run", func(t *testing.T) {
		assert.Empty(t, evaluateTwice(t, "own sockets"))
		assert.Empty(t, evaluateTwice(t, "own socket, duplicated"))
	})
	t.Run("a datagram is volatile if it gets a reply", func(t *testing.T) {
		address := startUDPListener(t, true)
		assert.Contains(t, evaluateTwice(t, "dial", "udp", address), address)
		if _, err := unix.PidfdGetfd(-1, 0, 0); !errors.Is(err, unix.EBADF) {
			t.Skip("this container denies pidfd_getfd, so every datagram is volatile")
		}
		assert.Empty(t, evaluateTwice(t, "dial", "udp", startUDPListener(t, false)))
	})
	dir, err := os.MkdirTemp("", "")
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	for _, c := range []struct{ name, network, address string }{
		{"tcp", "tcp", "127.0.0.1:0"},
		{"socket file", "unix", filepath.Join(dir, "a")},
		{"stale socket file", "unix", filepath.Join(dir, "b")},
		{"abstract socket", "unix", fmt.Sprint("@warrant-test-", os.Getpid())},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := startListener(t, c.network, c.address)
			address := l.Addr().String()
			assert.Contains(t, evaluateTwice(t, "dial", c.network, address), "connected to "+c.network+" "+address)

			if c.name == "stale socket file" {
				l.(*net.UnixListener).SetUnlinkOnClose(false)
			}
			require.NoError(t, l.Close())
			r, source := newRepo(t), newTracedSource(newHelperCmd(t, "dial", c.network, address))
			r.requireHolds(source)
			assert.Empty(t, r.requireHolds(source), "refused")
			if c.name == "stale socket file" {
				require.NoError(t, os.Remove(address))
			}
			startListener(t, c.network, address)
			assert.NotEmpty(t, r.requireHolds(source), "once something listens")
		})
	}
}
