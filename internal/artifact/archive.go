package artifact

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"
)

// An archive here has one spelling: ustar entries with fixed metadata, zero padding and two zero blocks at the end.
// So a reader can check the bytes that no digest covers, and never takes a path, link or mode from a header.

const blockSize = 512

func header(name string, size int64) ([]byte, error) {
	var block bytes.Buffer
	err := tar.NewWriter(&block).WriteHeader(&tar.Header{
		Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR,
	})
	return block.Bytes(), err
}

func padding(size int64) []byte { return make([]byte, -size&(blockSize-1)) }

func trailer() []byte { return make([]byte, 2*blockSize) }

// member is an entry and a way to read it.
type member struct {
	entry
	open func() (io.ReadCloser, error)
}

func textMember(path string, data []byte) member {
	return member{entry{path, blobOf(data)}, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// writeArchive writes each path once. With verify it hashes the content on the way; otherwise it checks only sizes.
func writeArchive(w io.Writer, members []member, verify bool) error {
	for _, m := range distinct(members) {
		if err := writeMember(w, m, verify); err != nil {
			return fmt.Errorf("write %s: %w", m.Path, err)
		}
	}
	_, err := w.Write(trailer())
	return err
}

func distinct(members []member) []member {
	var kept []member
	seen := map[string]bool{}
	for _, m := range members {
		if !seen[m.Path] {
			seen[m.Path] = true
			kept = append(kept, m)
		}
	}
	return kept
}

func writeMember(w io.Writer, m member, verify bool) error {
	block, err := header(m.Path, m.Size)
	if err != nil {
		return err
	}
	content, err := m.open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if _, err := w.Write(block); err != nil {
		return err
	}
	got := m.blob
	if verify {
		got, err = copyBlob(w, content)
	} else {
		got.Size, err = io.Copy(w, content)
	}
	if err != nil {
		return err
	}
	if got != m.blob {
		return errors.New("the content does not match its digest")
	}
	_, err = w.Write(padding(m.Size))
	return err
}

var errTruncated = errors.New("it is cut short")

// expect consumes exactly the given bytes.
func expect(r io.Reader, want []byte, what string) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	} else if err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("%s has been changed", what)
	}
	return nil
}

// readEntry consumes e, giving its content to a function that hashes it.
func readEntry(r io.Reader, e entry, consume func(io.Reader) (blob, error)) error {
	block, err := header(e.Path, e.Size)
	if err != nil {
		return err
	}
	if err := expect(r, block, "the header of "+e.Path); err != nil {
		return err
	}
	switch got, err := consume(io.LimitReader(r, e.Size)); {
	case err != nil:
		return err
	case got.Size < e.Size:
		return errTruncated
	case got != e.blob:
		return fmt.Errorf("%s does not match its checksum", e.Path)
	}
	return expect(r, padding(e.Size), "the padding of "+e.Path)
}

func discard(r io.Reader) (blob, error) { return copyBlob(io.Discard, r) }

func readEnd(r io.Reader) error {
	if err := expect(r, trailer(), "the end of the archive"); err != nil {
		return err
	}
	if extra, err := io.ReadAll(io.LimitReader(r, 1)); err != nil || len(extra) == 0 {
		return err
	}
	return errors.New("it goes on after the end of the archive")
}
