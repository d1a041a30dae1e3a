package trace

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

func legacyHandlers() map[uint32]handler { return nil }
