package bootstrap

import (
	"fmt"
	"regexp"
	"strconv"
)

// Error says why input was refused. Only a change to the input can cure it. It holds no secrets.
type Error struct {
	// Detail names what is wrong, and where.
	Detail string
	// Fix says what to change.
	Fix string
}

func (e *Error) Error() string { return e.Detail }

func refuse(fix, format string, args ...any) error {
	return &Error{Detail: fmt.Sprintf(format, args...), Fix: fix}
}

var nameLike = regexp.MustCompile(`^[A-Za-z_</][A-Za-z0-9_./<-]{0,59}$`)

// shown quotes a name from the input for an error. A slip in indentation can turn a secret into a key, so anything
// that does not look like a name is withheld.
func shown(name string) string {
	if !nameLike.MatchString(name) || bootstrapToken.MatchString(name) {
		return "(not shown)"
	}
	return strconv.Quote(name)
}
