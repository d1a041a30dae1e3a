package commandguard

import (
	"path"
	"slices"
	"strings"
)

// classifyProgram classifies a program that does not start other programs.
func classifyProgram(name string, args []string, in input) Kind {
	kindIf := func(dangerous bool, kind Kind) Kind {
		if dangerous {
			return kind
		}
		return ""
	}
	switch name {
	case "sudo", "sudoedit", "su", "doas", "pkexec", "run0", "runuser", "runas", "gsudo":
		return Privilege
	case "mkfs", "mke2fs", "mkswap", "fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted", "wipefs", "blkdiscard",
		"shred", "cryptsetup", "lvremove", "vgremove", "pvremove", "diskpart", "format-volume", "clear-disk":
		return Disk
	case "diskutil":
		return kindIf(!containsAny(args, "list", "info"), Disk)
	case "zfs", "zpool":
		return kindIf(containsAny(args, "destroy"), Disk)
	case "format":
		return kindIf(len(args) > 0 && strings.HasSuffix(args[0], ":"), Disk)
	case "dd":
		return kindIf(slices.ContainsFunc(args, func(arg string) bool {
			out, ok := strings.CutPrefix(arg, "of=")
			return ok && !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, out)
		}), Disk)
	case "tee":
		return kindIf(slices.ContainsFunc(args, isDiskDevice), Disk)
	case "cp":
		return kindIf(len(args) > 0 && isDiskDevice(args[len(args)-1]), Disk)
	case "shutdown", "reboot", "halt", "poweroff", "kexec", "stop-computer", "restart-computer":
		return Shutdown
	case "init", "telinit":
		return kindIf(containsAny(args, "0", "6"), Shutdown)
	case "systemctl", "loginctl", "launchctl":
		return kindIf(containsAny(args, "poweroff", "reboot", "soft-reboot", "halt", "kexec", "suspend", "hibernate", "rescue", "emergency"), Shutdown)
	case "rm", "grm", "unlink":
		return kindIf(in.fromTreeWalk || parseArguments(args, "").hasOption("-r", "-R", "--recursive"), Deletion)
	case "rimraf":
		return Deletion
	case "rsync":
		return kindIf(slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--del") && arg != "--delay-updates" }) &&
			!parseArguments(args, "-e").hasOption("-n", "--dry-run"), Deletion)
	case "rd", "rmdir", "del", "erase", "remove-item", "ri":
		return kindIf(containsAny(args, "/s", "/s/q", "/q/s", "-r", "-recurse"), Deletion)
	case "iex", "invoke-expression":
		return kindIf(in.fromDownload, Download)
	}
	return kindIf(hasAnyPrefix(name, "mkfs.", "newfs"), Disk)
}

func isDiskDevice(file string) bool {
	device, ok := strings.CutPrefix(path.Clean(file), "/dev/")
	return ok && hasAnyPrefix(device, "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop")
}

func (c *classifier) classifyFind(args []string) {
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "-name", "-iname", "-path", "-regex":
			i++
		case "-delete":
			c.reportFinding(Deletion, "find -delete")
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i < len(args) && args[i] != ";" && args[i] != "+" {
				i++
			}
			c.classifyCommand(args[start:i], input{fromTreeWalk: true})
		}
	}
}

func (c *classifier) classifyGit(args []string) {
	global := parseLeadingOptions(args, "-C -c --git-dir --work-tree --namespace --config-env")
	if len(global.remaining) == 0 {
		return
	}
	subcommand, rest := global.remaining[0], global.remaining[1:]
	for _, o := range global.options {
		if alias, ok := strings.CutPrefix(o.value, "alias."+subcommand+"="); ok {
			script, isShell := strings.CutPrefix(alias, "!")
			if !isShell {
				script = "git " + alias
			}
			c.classifyScript(script+` "$@"`, append([]string{"git"}, rest...), input{})
		}
	}
	a := parseArguments(rest, "-b -B -e -m -o --exclude --message --orphan --source")
	if subcommand == "submodule" && a.firstOperand() == "foreach" {
		c.classifyScript(strings.Join(parseLeadingOptions(a.remaining[1:], "").remaining, " "), nil, input{})
	}
	if isDestructiveGit(subcommand, a) {
		c.reportFinding(Git, append([]string{"git"}, global.remaining...)...)
	}
}

// isDestructiveGit reports whether a git command discards uncommitted work, or
// commits that may exist nowhere else.
func isDestructiveGit(subcommand string, a arguments) bool {
	force, dryRun := a.hasOption("-f", "--force"), a.hasOption("-n", "--dry-run")
	switch subcommand {
	case "reset":
		return a.hasOption("--hard")
	case "clean", "prune":
		return !dryRun
	case "push":
		return !dryRun && (force || a.hasOption("--force-with-lease", "--mirror", "--prune", "-d", "--delete") ||
			slices.ContainsFunc(a.operands, func(ref string) bool { return hasAnyPrefix(ref, "+", ":") }))
	case "checkout":
		// Only paths can follow "--" or a revision; no branch name starts with a dot or contains an asterisk.
		return force || a.hasTerminator && len(a.operands) > 0 || len(a.operands) > 1 ||
			hasAnyPrefix(a.firstOperand(), ".", ":") || strings.Contains(a.firstOperand(), "*")
	case "restore":
		return !a.hasOption("-S", "--staged") || a.hasOption("-W", "--worktree")
	case "switch":
		return force || a.hasOption("--discard-changes")
	case "branch":
		return a.hasOption("-D") || force && a.hasOption("-d", "--delete")
	case "rm":
		return force && !dryRun && !a.hasOption("--cached")
	case "stash":
		return a.firstOperand() == "drop" || a.firstOperand() == "clear"
	case "reflog":
		return a.firstOperand() == "expire" || a.firstOperand() == "delete"
	case "worktree", "submodule":
		return force && (a.firstOperand() == "remove" || a.firstOperand() == "deinit")
	case "gc":
		age, _ := a.lookupOption("--prune")
		return age == "now" || age == "all"
	case "update-ref":
		return a.hasOption("-d")
	case "filter-branch", "filter-repo":
		return true
	}
	return false
}
