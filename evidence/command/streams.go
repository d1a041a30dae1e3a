package command

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"
)

// streams holds the pipes of one process. This package manages them instead of os/exec, so
// that a child that keeps one open can neither block the run nor cause output to be lost.
type streams struct {
	outputs     []*outputPipe // standard output, then standard error if it has its own
	stdin       io.Reader
	stdinWriter *os.File   // the parent's end of the input pipe
	childFiles  []*os.File // the child's ends
	drained     chan struct{}
}

// An outputPipe copies one pipe to a buffer and an optional writer.
type outputPipe struct {
	pipe   *os.File
	buffer *outputBuffer
	writer io.Writer
	err    error // the first error from writer
}

func openStreams(cmd *exec.Cmd, c Cmd) (_ *streams, err error) {
	s := &streams{stdin: c.Stdin, drained: make(chan struct{})}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if cmd.Stdout, err = s.openOutput(c.Stdout, c.Limit); err != nil {
		return nil, err
	}
	if c.Stdout != nil && reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = s.openOutput(c.Stderr, c.Limit); err != nil {
		return nil, err
	}
	cmd.Stdin, err = s.openInput()
	return s, err
}

func (s *streams) openOutput(writer io.Writer, limit int) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.outputs = append(s.outputs, &outputPipe{pipe: r, buffer: newOutputBuffer(limit), writer: writer})
	s.childFiles = append(s.childFiles, w)
	return w, nil
}

func (s *streams) openInput() (f *os.File, err error) {
	if f, ok := s.stdin.(*os.File); ok {
		// A terminal goes through a pipe: reading one from a background process
		// group would suspend the process.
		if info, err := f.Stat(); err == nil && info.Mode()&fs.ModeCharDevice == 0 {
			return f, nil
		}
	}
	if s.stdin == nil {
		f, err = os.Open(os.DevNull)
	} else {
		f, s.stdinWriter, err = os.Pipe()
	}
	s.childFiles = append(s.childFiles, f)
	return f, err
}

func (s *streams) startCopying() {
	for _, f := range s.childFiles {
		f.Close()
	}
	if s.stdinWriter != nil {
		go func() {
			_, _ = io.Copy(s.stdinWriter, s.stdin) // A process need not read its input.
			s.stdinWriter.Close()
		}()
	}
	var wg sync.WaitGroup
	for _, p := range s.outputs {
		wg.Go(func() {
			if _, err := io.Copy(p, p.pipe); errors.Is(err, os.ErrDeadlineExceeded) {
				copyPending(p, p.pipe)
			}
		})
	}
	go func() {
		wg.Wait()
		close(s.drained)
	}()
}

// collectOutput reads the bytes buffered in the pipes, without waiting for their writers.
func (s *streams) collectOutput() (stdout, stderr Output, err error) {
	for _, p := range s.outputs {
		_ = p.pipe.SetReadDeadline(time.Now()) // On Windows no writer outlives its job.
	}
	<-s.drained
	outputs := [2]Output{1: newOutputBuffer(0).buildOutput()}
	for i, p := range s.outputs {
		outputs[i] = p.buffer.buildOutput()
		err = errors.Join(err, p.err)
	}
	return outputs[0], outputs[1], err
}

func (s *streams) close() {
	for _, f := range append(s.childFiles, s.stdinWriter) {
		f.Close()
	}
	for _, p := range s.outputs {
		p.pipe.Close()
	}
}

// Write never fails, so that an error from p.writer does not block the process.
func (p *outputPipe) Write(b []byte) (int, error) {
	p.buffer.appendBytes(b)
	if p.writer != nil && p.err == nil {
		_, p.err = p.writer.Write(b)
	}
	return len(b), nil
}
