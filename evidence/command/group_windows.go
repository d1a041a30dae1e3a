package command

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A processGroup is a job object. Windows terminates it when its last handle closes, and
// therefore when this process exits.
type processGroup struct{ job windows.Handle }

func newProcessGroup(cmd *exec.Cmd) (*processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	g := &processGroup{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		g.close()
		return nil, os.NewSyscallError("SetInformationJobObject", err)
	}
	// Start the process suspended, so that it creates no child before it joins the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if len(cmd.Args) == 3 && cmd.Args[0] == "cmd" && cmd.Args[1] == "/C" {
		// cmd.exe does not parse the standard argument quoting.
		cmd.SysProcAttr.CmdLine = `cmd /S /C "` + cmd.Args[2] + `"`
	}
	return g, nil
}

func (g *processGroup) addProcess(p *os.Process) (err error) {
	handleErr := p.WithHandle(func(handle uintptr) {
		if err = windows.AssignProcessToJobObject(g.job, windows.Handle(handle)); err != nil {
			return
		}
		if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(handle); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	if handleErr != nil {
		return handleErr
	}
	return err
}

func (g *processGroup) interrupt() { g.kill() }
func (g *processGroup) kill()      { _ = windows.TerminateJobObject(g.job, 1) }
func (g *processGroup) close()     { _ = windows.CloseHandle(g.job) }

func readSignalName(*os.ProcessState) string { return "" }

func copyPending(io.Writer, *os.File) {}
