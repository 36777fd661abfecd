package artifact

import (
	"errors"
	"fmt"
)

// The values of Error.Reason.
const (
	ReasonInvalidVersion          = "InvalidVersion"
	ReasonInvalidMirror           = "InvalidMirror"
	ReasonUnsupportedPlatform     = "UnsupportedPlatform"
	ReasonArtifactNotFound        = "ArtifactNotFound"
	ReasonArtifactInvalid         = "ArtifactInvalid"
	ReasonDownloadFailed          = "DownloadFailed"
	ReasonChecksumMismatch        = "ChecksumMismatch"
	ReasonCacheFailed             = "CacheFailed"
	ReasonBundleUnreadable        = "BundleUnreadable"
	ReasonNotABundle              = "NotABundle"
	ReasonBundleDamaged           = "BundleDamaged"
	ReasonBundleFormatUnsupported = "BundleFormatUnsupported"
	ReasonBundleNotImported       = "BundleNotImported"
	ReasonBundleMismatch          = "BundleMismatch"
)

// Error is a failure with a stable reason and a fix. A Store returns nothing else, apart from the error of an ended context.
type Error struct {
	Reason string
	Detail string
	Fix    string
	Err    error
}

func (e *Error) Error() string { return e.Detail }

func (e *Error) Unwrap() error { return e.Err }

// failure formats the detail like fmt.Errorf, and keeps the operand of %w as the cause.
func failure(reason, fix, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Reason: reason, Detail: err.Error(), Fix: fix, Err: errors.Unwrap(err)}
}

func cacheFailure(err error) error {
	if err == nil {
		return nil
	}
	return failure(ReasonCacheFailed, "Check that the cache folder is writable and that its disk has room.",
		"cannot use the artifact cache: %w", err)
}

// explained reports whether err already has a reason, which a caller further up must not replace.
func explained(err error) bool {
	var e *Error
	return errors.As(err, &e)
}
