package plugin

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func newLifeline() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "lifeline"), os.NewFile(uintptr(fds[1]), "lifeline"), nil
}

// startTethered calls start, which starts the command, so that the kernel kills it when Caliban
// dies. The kernel goes by the parent thread, so that thread is kept until release.
func startTethered(command *exec.Cmd, start func() error, release <-chan struct{}) error {
	// In a group of its own, the plugin outlives a signal to Caliban's for long enough to close its modules.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		result <- start()
		<-release
	}()
	return <-result
}

// killGroup ends a command that startTethered started, and its children.
func killGroup(command *exec.Cmd) {
	if command.Process != nil {
		_ = unix.Kill(-command.Process.Pid, unix.SIGKILL) // they may have gone by now
	}
}

func sendFile(lifeline, file *os.File) error {
	return unix.Sendmsg(int(lifeline.Fd()), []byte{0}, unix.UnixRights(int(file.Fd())), nil, unix.MSG_NOSIGNAL)
}

// watchLifeline returns the files that Caliban sends, and exits when Caliban has gone. That covers a
// plugin that was started through a wrapper, which the kernel's signal would not reach.
func watchLifeline() <-chan *os.File {
	files := make(chan *os.File, 1)
	unix.CloseOnExec(lifelineFD)
	go func() {
		for {
			control := make([]byte, unix.CmsgSpace(4))
			n, _, _, _, err := unix.Recvmsg(lifelineFD, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
			if err == unix.EINTR {
				continue
			}
			messages, _ := unix.ParseSocketControlMessage(control)
			if n <= 0 || len(messages) == 0 {
				os.Exit(1)
			}
			fds, _ := unix.ParseUnixRights(&messages[0])
			files <- os.NewFile(uintptr(fds[0]), "guest memory")
		}
	}()
	return files
}

// monotonic reads a clock that all processes share.
func monotonic() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}
