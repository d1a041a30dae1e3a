package worker

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// variable is set in the child's environment, and starts each header line.
const variable = "WARRANT_WORKER"

type messageType string

const (
	typeReady          messageType = "ready"
	typeRequest        messageType = "request"
	typeResponse       messageType = "response"
	typeCPUExceeded    messageType = "cpu"
	typeMemoryExceeded messageType = "memory"
)

// writeMessage uses one write, so that concurrent writers of a file cannot split the message.
func writeMessage(w io.Writer, t messageType, payload string) error {
	_, err := fmt.Fprintf(w, "\n%s %s %d\n%s", variable, t, len(payload), payload)
	return err
}

func readMessage(r *bufio.Reader) (t messageType, _ string, _ error) {
	for {
		line, err := r.ReadString('\n')
		if err != nil {
			return "", "", err
		}
		var length int64
		if _, err := fmt.Sscanf(line, variable+" %s %d\n", &t, &length); err == nil {
			var payload strings.Builder
			_, err = io.CopyN(&payload, r, length)
			return t, payload.String(), err
		}
	}
}
