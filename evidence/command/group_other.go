//go:build unix && !linux

package command

import "syscall"

func setParentDeathSignal(*syscall.SysProcAttr) {}
