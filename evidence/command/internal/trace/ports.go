//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// isLocal reports whether ip is an address of this machine.
func isLocal(ip netip.Addr) bool {
	if ip.IsLoopback() || ip.IsUnspecified() {
		return true
	}
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(a net.Addr) bool {
		prefix, err := netip.ParsePrefix(a.String())
		return err == nil && prefix.Addr() == ip
	})
}

// acceptsAddress reports whether a socket bound to the local address bound receives traffic sent to to.
func acceptsAddress(bound, to netip.Addr) bool {
	return bound == to || bound == netip.IPv6Unspecified() ||
		bound.Is4() == to.Is4() && (bound.IsUnspecified() || to.IsUnspecified() && bound.IsLoopback())
}

// findBoundSockets returns the ids of the "tcp" or "udp" sockets that serve a local address.
func (t thread) findBoundSockets(protocol string, to netip.AddrPort) (ids []string, err error) {
	const local, state, inode, listening = 1, 3, 9, "0A" // column indexes, and the state TCP_LISTEN
	port := fmt.Sprintf(":%04X", to.Port())
	for _, name := range []string{protocol, protocol + "6"} {
		table, err := os.ReadFile(t.procDir() + "/net/" + name)
		if err != nil && (name == protocol || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		for line := range strings.Lines(string(table)) {
			row := strings.Fields(line)
			if len(row) <= inode || protocol == "tcp" && row[state] != listening {
				continue
			}
			if ip, ok := strings.CutSuffix(row[local], port); ok && acceptsAddress(parseIP(ip), to.Addr()) {
				ids = append(ids, "socket:["+row[inode]+"]")
			}
		}
	}
	return ids, nil
}

// parseIP reads an address that is written as little-endian 32-bit words.
func parseIP(text string) netip.Addr {
	raw, _ := hex.DecodeString(text)
	for word := range slices.Chunk(raw, 4) {
		slices.Reverse(word)
	}
	ip, _ := netip.AddrFromSlice(raw)
	return ip.Unmap()
}

// hasAbstractSocket reports whether some socket may have this abstract name.
func (t thread) hasAbstractSocket(name string) bool {
	table, err := os.ReadFile(t.procDir() + "/net/unix")
	// The table shows NUL as "@", and a replay could not dial such a name.
	return err != nil || strings.Contains(name, "\x00") || strings.Contains(string(table), " "+name+"\n")
}

// isStaleSocketFile reports whether no socket is bound to the socket file at path. It probes
// with a datagram socket, so that a server sees no connection.
func isStaleSocketFile(path string) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return errors.Is(unix.Connect(fd, &unix.SockaddrUnix{Name: path}), unix.ECONNREFUSED)
}
