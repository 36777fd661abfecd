package bootstrap

import (
	"path"
	"regexp"
	"strings"
)

var (
	accountName     = regexp.MustCompile(`^[A-Za-z_][\w.@-]{0,62}\$?$`)
	groupName       = regexp.MustCompile(`^(\w[\w.@-]{0,62}\$?)?$`)
	accountField    = regexp.MustCompile(`^[^:]*$`)
	optionalPath    = regexp.MustCompile(`^(/[^:]*)?$`)
	inactivePattern = regexp.MustCompile(`^(-1|\d{1,5})?$`)
)

type user struct {
	name, password, home, primaryGroup string
	gecos, shell, inactiveDays         string
	groups, keys, sudo                 []string
	// lock applies to a new user. It applies to one who is already there only if lockStated.
	lock, lockStated bool
}

func readUsers(list value) []user {
	var users []user
	for _, v := range list.items() {
		v.allow("name", "passwd", "gecos", "groups", "homedir", "inactive", "lock_passwd", "shell", "primary_group",
			"sudo", "ssh_authorized_keys")
		u := user{
			name:         v.get("name").matching(accountName, "a user name"),
			password:     v.get("passwd").matching(accountField, "a password hash"),
			gecos:        v.get("gecos").matching(accountField, "text without a colon"),
			home:         v.get("homedir").matching(optionalPath, "an absolute path"),
			shell:        v.get("shell").matching(optionalPath, "an absolute path"),
			primaryGroup: v.get("primary_group").matching(groupName, "a group name"),
			groups:       readGroups(v.get("groups")),
			keys:         readLines(v.get("ssh_authorized_keys")),
			lock:         v.get("lock_passwd").boolean(true),
			lockStated:   !v.get("lock_passwd").absent(),
		}
		// The kubeadm bootstrap provider writes a boolean here, which cloud-init ignores.
		if _, isBool := v.get("inactive").truth(); !isBool {
			u.inactiveDays = v.get("inactive").matching(inactivePattern, "a number of days")
		}
		if allowed, isBool := v.get("sudo").truth(); !isBool {
			u.sudo = readLines(v.get("sudo"))
		} else if allowed {
			v.get("sudo").refuse("Give a rule such as ALL=(ALL) NOPASSWD:ALL.", "is not a sudo rule")
		}
		if u.home != "" {
			u.home = path.Clean(u.home)
		}
		users = append(users, u)
	}
	return users
}

func readLines(v value) []string {
	var lines []string
	for _, item := range v.oneOrMore() {
		if line := item.line(); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func readGroups(v value) []string {
	var groups []string
	for name := range strings.SplitSeq(strings.Join(readLines(v), ","), ",") {
		name = strings.TrimSpace(name)
		if !groupName.MatchString(name) {
			v.refuse("Give group names, separated by commas.", "holds something that is not a group name")
		}
		if name != "" {
			groups = append(groups, name)
		}
	}
	return groups
}

func passwords(users []user) []string {
	var hashes []string
	for _, u := range users {
		hashes = append(hashes, u.password)
	}
	return hashes
}

func userSteps(users []user) []Step {
	if len(users) == 0 {
		return nil
	}
	var body, rules strings.Builder
	for _, u := range users {
		body.WriteString("if " + call("is_ours", u.name) + "then\n" + u.create() + "else\n" + u.adopt() + "fi\n")
		if len(u.keys) > 0 {
			body.WriteString(callWithInput([]byte(strings.Join(u.keys, "\n")+"\n"), "authorize", u.name))
		}
		for _, rule := range u.sudo {
			rules.WriteString(u.name + " " + rule + "\n")
		}
	}
	if rules.Len() > 0 {
		body.WriteString(callWithInput([]byte(rules.String()), "grant_sudo"))
	}
	return []Step{undoableStep("users", linesLibrary+usersLibrary, body.String(), "restore_users")}
}

func (u user) create() string {
	var b strings.Builder
	for _, group := range append([]string{u.primaryGroup}, u.groups...) {
		if group != "" {
			b.WriteString(call("add_group", group))
		}
	}
	args := []string{u.name, u.home}
	for _, option := range [][]string{
		{"--comment", u.gecos}, {"--gid", u.primaryGroup}, {"--groups", strings.Join(u.groups, ",")},
		{"--inactive", u.inactiveDays}, {"--shell", u.shell},
	} {
		if option[1] != "" {
			args = append(args, option...)
		}
	}
	b.WriteString(call("add_user", args...))
	if u.password != "" {
		hash := u.password
		if u.lock {
			hash = "!" + hash
		}
		b.WriteString(callWithInput([]byte(u.name+":"+hash+"\n"), "set_password"))
	}
	return b.String()
}

// adopt does not lock by default, as cloud-init would: the user may be the one that Hawser logs in as.
func (u user) adopt() string {
	note := call("echo", "The user "+u.name+" exists, and keeps its password, groups, home and shell.")
	switch {
	case !u.lockStated:
		return note
	case u.lock:
		return note + call("lock_password", u.name)
	}
	return note + call("unlock_password", u.name)
}
