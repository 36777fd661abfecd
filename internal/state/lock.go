package state

import (
	"context"
	"time"

	"github.com/gofrs/flock"
)

// Exclusively calls change once no other command is doing so on this folder. If it has to wait, it calls waiting first.
func (f Folder) Exclusively(ctx context.Context, waiting func(), change func() error) error {
	lock := flock.New(f.Path("change.lock"), flock.SetPermissions(0o600))
	defer lock.Close()
	taken, err := lock.TryLock()
	if err == nil && !taken {
		waiting()
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return f.unusable(err)
	}
	return change()
}
