//go:build unix

package command_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

func TestCheckScriptFailsWithAnyCommand(t *testing.T) {
	for script, expected := range map[string]proof.Status{
		"false\ntrue":                           proof.Fails,
		"false\r\ntrue\r\n":                     proof.Fails,
		"false; true":                           proof.Fails,
		"false | cat":                           proof.Fails,
		"(false | cat)\ntrue":                   proof.Fails,
		"false && true\ntrue":                   proof.Fails,
		"! true\ntrue":                          proof.Fails,
		"for i in 1 2; do test $i = 2; done":    proof.Fails,
		"if true; then false && true; true; fi": proof.Fails,
		"x=$(false)\ntrue":                      proof.Fails,
		"if (":                                  proof.Fails,
		"true\r\ntrue\r\n":                      proof.Holds,
		"yes | head -n 1":                       proof.Holds,
		"true && true\nyes \\\n| A=b cat 2>&1 | grep -q y": proof.Holds,
		"test \"$(yes | head -n 1)\" = y":                  proof.Holds,
		"test `yes | head -n 1` = y":                       proof.Holds,
		"cat <<EOF | grep -q b\nb\nEOF":                    proof.Holds,
		"! echo a | grep -q b":                             proof.Holds,
		"! echo a | grep -q a":                             proof.Fails,
		"true | false | cat":                               proof.Fails,
		"{ false; true; } | cat":                           proof.Fails,
		"no-such-program | cat":                            proof.Open,
		"false || true\ntrue":                              proof.Holds,
		"if false; then false; fi\ntrue":                   proof.Holds,
		"[ -f absent ] && false\ntrue":                     proof.Holds,
		"set +e\nfalse\ntest $? = 1":                       proof.Holds,
		"false && true\ntest $? = 1":                       proof.Holds,
		"echo a | cat <<EOF\nb\nEOF\ntrue":                 proof.Holds,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			evidence := newRepo(t).evaluateSource(command.Check{Name: "c", Args: command.Shell(script)}).Root.Evidence[0]
			assert.Equal(t, expected, evidence.Status, "%+v", evidence)
		})
	}
}
