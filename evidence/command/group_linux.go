package command

import "syscall"

// setParentDeathSignal has the kernel kill the process when its parent exits, even if it has left its group.
func setParentDeathSignal(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
