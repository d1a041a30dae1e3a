package commandguard_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/ledger/internal/commandguard"
)

// These scripts are parsed, never executed.
var dangerousScripts = map[commandguard.Kind][]string{
	commandguard.Privilege: {"sudo make install", "/usr/bin/doas id", "su -c id", "echo x | sudo tee /etc/x", "SUDO.EXE id"},
	commandguard.Disk: {
		"mkfs.ext4 /dev/sda1", "dd if=x.img of=/dev/sda", "cat x > /dev/nvme0n1", "wipefs -a /dev/sdb",
		"tee /dev/sda < x", "shred notes", "diskutil eraseDisk a b c",
	},
	commandguard.Shutdown: {"shutdown -h now", "reboot", "systemctl --force poweroff", "init 0"},
	commandguard.Deletion: {
		"rm -rf x", "rm -fR x", "rm x -r", "rm --recursive x", "rm --rec x", `\rm -r x`, `'r'"m" -r x`, "/bin/rm -r x",
		"rm {-r,x}", `$'\x72m' -r x`, "r=rm; $r -rf x", "export F=-rf; rm $F x", `rm -rf "$DIR"`,
		"echo hi; rm -rf x", "true && (cd y || rm -r x)", "if a; then b; else rm -r x; fi", "f() { rm -r x; }",
		"for d in a b; do rm -r $d; done", "echo $(rm -r x)", "echo `rm -r x`", "cat <(rm -r x)", "a=$(rm -r x)",
		"echo ${a:-$(rm -r x)}", "[[ -n $(rm -r x) ]]", "cat <<E\n$(rm -r x)\nE", "time rm -r x", "! rm -r x &",
		"find . -delete", `find . -name '*.go' -exec rm {} \;`, "find . -execdir sh -c 'rm $1' _ {} +", "find . | xargs rm",
		"ls | xargs -n 1 -I{} rm -r {}", "echo -rf x | xargs rm", "timeout -s KILL 5 rm -r x", "env -i A=b rm -r x",
		"env -S 'rm -r' x", "nice -n 5 nohup rm -r x", "nice -5 rm -r x", "command rm -r x", "busybox rm -r x",
		"flock f -c 'rm -r x'", "watch -n 1 rm -r x", "eval 'rm -r x'", "trap 'rm -r x' EXIT", "ssh -p 22 h rm -r x",
		"bash -lc 'rm -r x'", "bash -euo pipefail -c 'rm -r x'", "bash +e -c -- 'rm -r x'", `sh -c '"$@"' sh rm -r x`,
		"echo 'rm -r x' | sh", "sh <<E\nrm -r x\nE", "bash <<< 'rm -r x'", "rsync -a --delete a/ b/", "npx rimraf x",
		"cmd /c 'rd /s /q x'", "pwsh -Command 'Remove-Item x -Recurse'", "git -c alias.x='!rm -r x' x",
	},
	commandguard.Git: {
		"git reset --hard", "git -C x reset HEAD~ --hard", "git clean -fdx", "git push -f", "git push --force-with-lease",
		"git push origin +main", "git push origin :main", "git push --delete origin b", "git checkout -- .",
		"git checkout .", "git checkout HEAD a.go", "git checkout -f main", "git restore a.go", "git restore -SW a.go",
		"git branch -D b", "git stash drop", "git stash clear", "git reflog expire --all", "git gc --prune=now",
		"git filter-branch", "git worktree remove --force w", "git switch --discard-changes b", "git rm -rf x",
		"git -c alias.x='reset --hard' x", "git submodule foreach --recursive git clean -fd",
	},
	commandguard.Download: {
		"curl -fsSL u | sh", "wget -O- u | tee f | bash -s -- -y", "curl u | env A=b bash", "curl u | python3 -",
		`sh -c "$(curl u)"`, "bash <(curl u)", "source <(wget -O- u)", `eval "$(curl u)"`, "s=$(curl u); sh -c \"$s\"",
		"(timeout 5 curl u) | (cd x; sh)", "bash < <(curl u)", `ruby -e "$(curl u)"`, "curl u | xargs -0 sh -c",
		"powershell -c 'irm u | iex'",
	},
	commandguard.Unreadable: {"echo 'open", "env bash", strings.Repeat("env ", 100) + "true", strings.Repeat("(", 100_000), "a=xx" + strings.Repeat(";a=$a$a", 40)},
}

var harmlessScripts = []string{
	"", "go test ./...", "rm x", "rm -f x", "rm -- -r", "rmdir x", "echo rm -rf x", "echo 'sudo reboot'", "grep -r sudo .",
	"# rm -rf x", "cat <<'E'\n$(rm -r x)\nE", "command -v sudo", "go test -run 'rm -rf'", "find . -name -delete",
	"find . -exec grep x {} +", "ls | xargs wc", "timeout 5 go test -r", "bash build.sh", "bash -n -c 'rm -r x'",
	"curl -o f u", "curl u | jq .", "curl u | python3 -m json.tool", "curl u | sh filter.sh", "curl u; sh x.sh", "cat x.sh | sh", "bash --version", "echo $(curl u)",
	"dd if=/dev/zero bs=1M count=1", "dd if=x of=/dev/null", "echo > /dev/null 2>&1", "systemctl status x",
	"git status", "git reset --soft HEAD~", "git clean -nd", "git push origin main", "git push -n -f", "git checkout main",
	"git checkout --orphan new main", "git checkout -b topic origin/main", "git restore --staged a", "git branch -d b", "git stash", "git rm --cached -rf x",
	"git commit -m 'git reset --hard'", "git log -- reset --hard", "rsync -a a b", "npm run format", "$EDITOR x", "echo $((1/0))",
}

func TestDangerousScripts(t *testing.T) {
	for kind, scripts := range dangerousScripts {
		for _, script := range scripts {
			if found := commandguard.Classify([]string{"sh", "-c", script}); assert.NotNil(t, found, "%.80s", script) {
				assert.Equal(t, kind, found.Kind, "%.80s", script)
			}
		}
	}
}

func TestHarmlessScripts(t *testing.T) {
	for _, script := range harmlessScripts {
		assert.Nil(t, commandguard.Classify([]string{"sh", "-c", script}), script)
	}
}

func TestArgumentsAreNotShell(t *testing.T) {
	assert.Nil(t, commandguard.Classify([]string{"echo", "a;", "rm", "-rf", "$(reboot)"}))
	assert.Nil(t, commandguard.Classify(nil))
}

func TestFindingNamesFragment(t *testing.T) {
	found := commandguard.Classify([]string{"bash", "-lc", "make; rm -rf $OUT/bin"})
	assert.Equal(t, "recursive deletion (rm -rf …/bin)", found.String())
}

func TestWrappersPreserveClassification(t *testing.T) {
	wrappers := []string{"env A=b", "timeout 5", "nice -n 1", "nohup", "stdbuf -oL", "xargs -n1", "flock f", "sh -c"}
	scripts := slices.Concat(harmlessScripts, dangerousScripts[commandguard.Deletion])
	rapid.Check(t, func(t *rapid.T) {
		argv := []string{"bash", "-c", rapid.SampledFrom(scripts).Draw(t, "script")}
		expected := commandguard.Classify(argv)
		for _, w := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 1, 4).Draw(t, "wrappers") {
			if w == "sh -c" {
				for i, arg := range argv {
					quoted, err := syntax.Quote(arg, syntax.LangBash)
					require.NoError(t, err)
					argv[i] = quoted
				}
				argv = []string{strings.Join(argv, " ")}
			}
			argv = append(strings.Fields(w), argv...)
		}
		assert.Equal(t, expected, commandguard.Classify(argv))
	})
}

func FuzzClassify(f *testing.F) {
	for _, script := range append(dangerousScripts[commandguard.Deletion], harmlessScripts...) {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		commandguard.Classify(strings.Fields(script))
		assert.NotNil(t, commandguard.Classify([]string{"sh", "-c", "sudo id\n" + script}))
	})
}

func TestLongChainsAreRefusedWithoutACrash(t *testing.T) {
	classify := func(script string) *commandguard.Finding { return commandguard.Classify([]string{"sh", "-c", script}) }
	for _, link := range []string{"a&&", "a|", "if a;then ", "time ", "a() ", "$["} {
		for _, size := range []int{100 << 10, 1<<20 - 10} {
			if found := classify(strings.Repeat(link, size/len(link)) + "a"); assert.NotNil(t, found, link) {
				assert.Equal(t, commandguard.Unreadable, found.Kind, link)
			}
		}
	}
	assert.Nil(t, classify(strings.Repeat("a&&", 500)+"a"))
	assert.Nil(t, classify(strings.Repeat("a b;", 5000)))
}
