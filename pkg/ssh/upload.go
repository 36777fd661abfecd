package ssh

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// File is a file to put on a host, owned by root.
type File struct {
	// Path is absolute. Missing folders are made with mode 0755.
	Path string
	// Mode gives the permission bits, 0600 when zero.
	Mode fs.FileMode
	// Size is the length of Content, and SHA256 its checksum in hex.
	Size    int64
	SHA256  string
	Content io.Reader
}

const statusMismatch = 65

const uploadScript = `
[ ! -d "$path" ] || { echo "it is a folder" >&2; exit 1; }
existing=$folder temporary=
while [ ! -d "$existing" ]; do existing=$(dirname "$existing"); done
undo() {
  [ -z "$temporary" ] || rm -f "$temporary"
  while [ "$folder" != "$existing" ] && rmdir "$folder" 2>/dev/null; do folder=$(dirname "$folder"); done
}
trap undo EXIT
trap 'exit 1' HUP INT PIPE TERM
(umask 022; mkdir -p "$folder")
temporary=$(mktemp "$folder/.hawser-upload.XXXXXXXX")
cat >"$temporary"
sum=$(sha256sum <"$temporary")
sum=${sum%% *} size=$(($(wc -c <"$temporary")))
if [ "$sum" != "$want_sum" ] || [ "$size" != "$want_size" ]; then
  printf '%s bytes with SHA-256 %s' "$size" "$sum"
  exit "$mismatch"
fi
chmod "$mode" "$temporary"
sync "$temporary"
mv -f "$temporary" "$path"
trap - EXIT
sync "$folder"
`

// Upload streams a file to a private temporary file beside its path, checks it on the host,
// syncs it and renames it. It has no total time limit, but fails when the transfer stalls.
func (c *Client) Upload(ctx context.Context, file File) error {
	if err := file.validate(); err != nil {
		return fmt.Errorf("cannot upload %q: %w", file.Path, err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The clock starts at the first read: waiting for a turn to have a session is no stall.
	watch := time.AfterFunc(time.Hour, func() {
		cancel(timedOut(fmt.Sprintf("the upload of %s to %s has stalled", file.Path, c.address)))
	})
	watch.Stop()
	defer watch.Stop()
	if file.Content == nil {
		file.Content = strings.NewReader("")
	}
	// One byte more than promised is enough to show that the content is too long.
	content := &watchedReader{from: io.LimitReader(file.Content, file.Size+1), watch: watch, limits: c.limits}

	result, err := c.Run(ctx, Command{Script: file.script(), Stdin: content, Timeout: -1})
	exit, exited := errors.AsType[*ExitError](err)
	switch {
	case !exited:
		return err
	case exit.Status == statusMismatch:
		return &Error{
			Reason: ReasonChecksumMismatch,
			Detail: withOutput(fmt.Sprintf("%s on %s should be %d bytes with SHA-256 %s, but what arrived differs",
				file.Path, c.address, file.Size, file.SHA256), string(result.Stdout)),
			Fix: "The source is probably damaged. Fetch or build it again.",
		}
	default:
		return fmt.Errorf("cannot write %s on %s: %w", file.Path, c.address, err)
	}
}

func (f File) validate() error {
	if !path.IsAbs(f.Path) || strings.HasSuffix(f.Path, "/") {
		return errors.New("the path must be absolute and name a file")
	}
	if sum, err := hex.DecodeString(f.SHA256); err != nil || len(sum) != sha256.Size {
		return errors.New("the SHA-256 must be 64 hexadecimal digits")
	}
	if f.Size < 0 {
		return errors.New("the size is negative")
	}
	return nil
}

func (f File) script() string {
	return fmt.Sprintf("path=%s folder=%s mode=%o want_size=%d want_sum=%s mismatch=%d",
		Quote(path.Clean(f.Path)), Quote(path.Dir(f.Path)), uint32(cmp.Or(f.Mode.Perm(), 0o600)),
		f.Size, strings.ToLower(f.SHA256), statusMismatch) + uploadScript
}

// watchedReader puts off the watch whenever the transfer moves.
type watchedReader struct {
	from   io.Reader
	watch  *time.Timer
	limits limits
}

func (r *watchedReader) Read(p []byte) (int, error) {
	r.watch.Reset(r.limits.stall)
	n, err := r.from.Read(p)
	if err != nil {
		r.watch.Reset(r.limits.settle)
	}
	return n, err
}
