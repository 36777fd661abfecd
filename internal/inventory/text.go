package inventory

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// readAtMost also bounds pipes and devices, whose size cannot be asked for.
func readAtMost(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("it is larger than %d MB", limit>>20)
	}
	return data, err
}

func readText(path string) ([]byte, *Error) {
	data, err := readAtMost(path, maxFileSize)
	if err != nil {
		return nil, fault(0, "cannot read the inventory: "+withoutPath(err),
			fmt.Sprintf("Give the path of a readable inventory file of at most %d MB.", maxFileSize>>20))
	}
	return decodeText(data)
}

// decodeText returns UTF-8 without a byte order mark.
func decodeText(data []byte) ([]byte, *Error) {
	const fix = "Save the inventory as plain text in UTF-8."
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return nil, fault(0, "the file is not valid UTF-16", fix)
		}
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.ContainsFunc(line, isControl) {
			return nil, fault(number, "this is not text in UTF-8 or UTF-16", fix)
		}
	}
	return data, nil
}

func isControl(r rune) bool { return (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r == 0x7f }

// utf16Order knows UTF-16 by its byte order mark, or by the zero byte of a first ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	if len(data) < 2 {
		return unicode.BigEndian, false
	}
	if data[0] == 0 || (data[0] == 0xfe && data[1] == 0xff) {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, data[1] == 0 || (data[0] == 0xff && data[1] == 0xfe)
}
