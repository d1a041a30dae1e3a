//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A socket is one descriptor of a traced process.
type socket struct {
	owner thread
	fd    int
	id    string // as in "socket:[12]"
}

func (s socket) isOpen() bool {
	id, err := s.owner.readFDLink(s.fd)
	return err == nil && id == s.id
}

// A listener is a listening TCP socket that the run created.
type listener struct {
	socket
	address netip.Addr
}

// A datagramSocket is a socket that sent to an external endpoint. The tracer keeps a duplicate
// to detect a reply.
type datagramSocket struct {
	socket
	duplicateFD int
	endpoint    string
}

type socketTable struct {
	ids       map[string]bool     // every socket that the run bound or sent from
	abstract  map[string]bool     // the abstract names that it bound
	listening map[string]socket   // its TCP listeners, by id
	listeners map[uint16]listener // those whose port is known
	ownUDP    map[netip.AddrPort]bool
	datagrams map[string]datagramSocket // by id
}

func newSocketTable() socketTable {
	return socketTable{
		ids: map[string]bool{}, abstract: map[string]bool{}, listening: map[string]socket{},
		listeners: map[uint16]listener{}, ownUDP: map[netip.AddrPort]bool{}, datagrams: map[string]datagramSocket{},
	}
}

// An address is a decoded struct sockaddr.
type address struct {
	family uint16
	ip     netip.AddrPort
	name   string // a path, or "@" and an abstract name
}

func (c *call) readAddress(pointer, size uint64) (a address) {
	raw := c.buffer[:min(uint32(size), unix.SizeofSockaddrAny)]
	if pointer == 0 || len(raw) <= 2 {
		return a
	}
	if _, err := c.readMemory(pointer, raw); !c.checkError(err) {
		return a
	}
	a.family = binary.NativeEndian.Uint16(raw)
	switch {
	case a.family == unix.AF_INET && len(raw) >= 8:
		a.ip = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:]))
	case a.family == unix.AF_INET6 && len(raw) >= 24:
		a.ip = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), binary.BigEndian.Uint16(raw[2:]))
	case a.family == unix.AF_UNIX && raw[2] == 0:
		a.name = "@" + string(raw[3:])
	case a.family == unix.AF_UNIX:
		if a.name = unix.ByteSliceToString(raw[2:]); a.name[0] == '@' {
			a.name = "./" + a.name
		}
	}
	return a
}

// registerSocket records that the run owns the socket in the first argument, and returns it
// with its protocol, such as "TCP", "UDP" or "UNIX-STREAM". The protocol is "" for an invalid
// argument.
func (c *call) registerSocket() (s socket, protocol string) {
	s = socket{owner: c.thread, fd: c.descriptorArg(0)}
	var err error
	if s.id, err = c.readFDLink(s.fd); !c.checkError(err) || !strings.HasPrefix(s.id, "socket:") {
		return s, ""
	}
	c.sockets.ids[s.id] = true
	name := make([]byte, 32)
	if _, err := unix.Getxattr(c.fdLinkPath(s.fd), "system.sockprotoname", name); !c.checkError(err) {
		return s, ""
	}
	return s, strings.TrimPrefix(strings.TrimSuffix(unix.ByteSliceToString(name), "v6"), "MP")
}

func (c *call) handleBind() {
	c.releaseDatagramSockets(false) // One of the tracer's duplicates may still hold the port.
	switch a := c.readAddress(c.arg[1], c.arg[2]); {
	case strings.HasPrefix(a.name, "@"):
		c.sockets.abstract[a.name] = true
	case a.name != "":
		c.recordCreate(c.resolveAt(unix.AT_FDCWD, a.name, noFollow))
	default:
		c.registerSocket()
	}
}

// handleListen records a listener's port, so that a connection to it needs no search of /proc/net/tcp.
func (c *call) handleListen() {
	s, protocol := c.registerSocket()
	if protocol != "TCP" {
		return
	}
	s.owner = c.findGroupLeader()
	c.sockets.listening[s.id] = s
	duplicateFD, err := s.owner.duplicateFD(s.fd)
	if err != nil {
		return
	}
	defer unix.Close(duplicateFD)
	name, _ := unix.Getsockname(duplicateFD)
	switch a := name.(type) {
	case *unix.SockaddrInet4:
		c.sockets.listeners[uint16(a.Port)] = listener{s, netip.AddrFrom4(a.Addr)}
	case *unix.SockaddrInet6:
		c.sockets.listeners[uint16(a.Port)] = listener{s, netip.AddrFrom16(a.Addr).Unmap()}
	}
}

func (c *call) handleSendmsg(count uint32) {
	const stride, maxCount = 64, 1024 // of struct mmsghdr
	for i := range uint64(min(count, maxCount)) {
		var header [12]byte // name, namelen
		if _, err := c.readMemory(c.arg[1]+i*stride, header[:]); !c.checkError(err) {
			return
		}
		c.handleDestination(binary.NativeEndian.Uint64(header[:]), uint64(binary.NativeEndian.Uint32(header[8:])))
	}
}

// handleDestination handles a connection or a datagram to an address.
func (c *call) handleDestination(pointer, size uint64) {
	a := c.readAddress(pointer, size)
	if a.family == unix.AF_UNSPEC || a.family == unix.AF_NETLINK { // Netlink, like /proc, is not an input.
		return
	}
	switch s, protocol := c.registerSocket(); {
	case protocol == "":
	case a.name != "":
		c.handleUnixDestination(s, a.name)
	case protocol == "TCP":
		c.handleTCPDestination(a.ip)
	case protocol == "UDP":
		c.handleUDPDestination(s, a.ip)
	case a.ip.IsValid():
		c.markVolatile(fmt.Sprintf("connected to %s over %s", a.ip.Addr(), protocol))
	default:
		c.markVolatile(fmt.Sprintf("used a %s socket", protocol))
	}
}

func (c *call) handleTCPDestination(to netip.AddrPort) {
	endpoint := "tcp " + to.String()
	if !isLocal(to.Addr()) {
		// Verifying that the connection is still refused would require a replay to dial another host.
		c.markVolatile("dialled " + endpoint)
		return
	}
	if l, ok := c.sockets.listeners[to.Port()]; ok && acceptsAddress(l.address, to.Addr()) && l.isOpen() {
		return
	}
	ids, err := c.findBoundSockets("tcp", to)
	switch {
	case !c.checkError(err):
	case len(ids) == 0:
		c.recordRefused(endpoint)
	case c.ownsAllSockets(ids):
		c.sockets.listeners[to.Port()] = listener{c.sockets.listening[ids[0]], to.Addr()}
	default:
		c.markVolatile("connected to " + endpoint)
	}
}

func (c *call) handleUDPDestination(s socket, to netip.AddrPort) {
	if _, duplicateFD := c.sockets.datagrams[s.id]; duplicateFD || c.sockets.ownUDP[to] {
		return
	}
	if isLocal(to.Addr()) {
		if ids, _ := c.findBoundSockets("udp", to); len(ids) > 0 && c.ownsAllSockets(ids) {
			c.sockets.ownUDP[to] = true
			return
		}
	}
	c.watchForReply(s, "udp "+to.String())
}

func (c *call) handleUnixDestination(s socket, name string) {
	if name[0] != '@' {
		p := c.resolveAt(unix.AT_FDCWD, name, follow)
		if p.zone == zoneNone || p.zone == zonePrivate || c.written[p.path] {
			return
		}
		if readFileType(p.path) != unix.S_IFSOCK {
			c.recordRead(Metadata, p)
			return
		}
		name = p.path
	} else if c.sockets.abstract[name] {
		return
	}
	endpoint := "unix " + name
	switch {
	case isSendOnly(c.findGroupLeader(), s.fd):
	case name[0] == '@' && !c.hasAbstractSocket(name), name[0] != '@' && isStaleSocketFile(name):
		c.recordRefused(endpoint)
	default:
		c.markVolatile("connected to " + endpoint)
	}
}

// isSendOnly reports whether fd is an unbound Unix datagram socket, which cannot receive a
// reply. Programs write to the system log through one.
func isSendOnly(owner thread, fd int) bool {
	duplicateFD, err := owner.duplicateFD(fd)
	if err != nil {
		return false
	}
	defer unix.Close(duplicateFD)
	kind, _ := unix.GetsockoptInt(duplicateFD, unix.SOL_SOCKET, unix.SO_TYPE)
	name, _ := unix.Getsockname(duplicateFD)
	bound, _ := name.(*unix.SockaddrUnix)
	return kind == unix.SOCK_DGRAM && bound != nil && strings.Trim(bound.Name, "@") == ""
}

func (o *observer) ownsAllSockets(ids []string) bool {
	for _, id := range ids {
		if !o.sockets.ids[id] {
			return false
		}
	}
	return true
}

func (o *observer) recordRefused(endpoint string) {
	if o.markReported(endpoint) {
		o.recorder.Refused(endpoint)
	}
}

func (c *call) watchForReply(s socket, endpoint string) {
	c.releaseDatagramSockets(false)
	s.owner = c.findGroupLeader()
	duplicateFD, err := s.owner.duplicateFD(s.fd)
	if err != nil {
		c.markVolatile("sent to " + endpoint)
		return
	}
	c.sockets.datagrams[s.id] = datagramSocket{s, duplicateFD, endpoint}
}

// releaseDatagramSockets checks for replies on the sockets that the run has closed, or on all
// of them, and closes their duplicates.
func (o *observer) releaseDatagramSockets(all bool) {
	for id, d := range o.sockets.datagrams {
		if !all && d.isOpen() {
			continue
		}
		if hasReceivedPacket(d.duplicateFD) {
			o.markVolatile("received a reply from " + d.endpoint)
		}
		_ = unix.Close(d.duplicateFD)
		delete(o.sockets.datagrams, id)
	}
}

// hasReceivedPacket reports whether fd has a timestamp for its last packet read. With packet
// timestamping enabled the kernel keeps none, so it conservatively returns true.
func hasReceivedPacket(fd int) bool {
	for _, option := range []int{unix.SO_TIMESTAMP, unix.SO_TIMESTAMPNS, unix.SO_TIMESTAMPING} {
		if on, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, option); on != 0 {
			return true
		}
	}
	return !errors.Is(ioctl(fd, unix.SIOCGSTAMP, unsafe.Pointer(new(unix.Timeval))), unix.ENOENT)
}
