package bootstrap

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
)

// configFile is an entry of write_files, decoded.
type configFile struct {
	path, mode, owner string
	content           []byte
	appends           bool
}

func readFiles(list value) []configFile {
	var files []configFile
	room := maxContentBytes
	for _, v := range list.items() {
		v.allow("path", "content", "encoding", "owner", "permissions", "append")
		f := configFile{
			// cloud-init runs in /, so a relative path starts there.
			path:    path.Join("/", v.get("path").text()),
			mode:    readMode(v.get("permissions")),
			owner:   v.get("owner").matching(ownerPattern, "a user, or user:group"),
			content: readContent(v, room),
			appends: v.get("append").boolean(false),
		}
		if !isFilePath(f.path) {
			v.get("path").refuse("Give an absolute path of at most 1024 bytes.", "is not the path of a file")
		}
		if room -= len(f.content); room < 0 {
			list.refuse(sizeFix, fmt.Sprintf("holds over %d MiB once decompressed", maxContentBytes>>20))
			return nil
		}
		files = append(files, f)
	}
	return files
}

// readMode takes text as octal and a number as YAML reads it, as cloud-init does: '644', 0644 and 420 are the same.
func readMode(v value) string {
	if v.absent() {
		return fmt.Sprintf("%04o", defaultMode)
	}
	digits, base := strings.TrimPrefix(v.text(), "0o"), 8
	if v.node.ShortTag() == intTag {
		digits, base = v.text(), 0
	}
	mode, err := strconv.ParseUint(digits, base, 12)
	if err != nil {
		v.refuse("Give octal digits in quotes, such as '0640'.", "is not a file mode")
	}
	return fmt.Sprintf("%04o", mode)
}

// readContent returns at most one byte more than room of a compressed file.
func readContent(file value, room int) []byte {
	content, encoding := file.get("content"), file.get("encoding")
	data := content.bytes()
	switch name := strings.ToLower(encoding.line()); name {
	case "", "text/plain":
		return data
	case "b64", "base64":
		return content.fromBase64(data)
	case "gz", "gzip":
		return gunzip(content, data, room)
	case "gz+b64", "gz+base64", "gzip+b64", "gzip+base64":
		return gunzip(content, content.fromBase64(data), room)
	default:
		encoding.refuse("Use base64, gzip or gzip+base64.", "is the unknown encoding "+shown(name))
		return nil
	}
}

func gunzip(v value, data []byte, room int) []byte {
	if len(data) == 0 {
		return nil
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(room)+1))
	}
	if err != nil {
		v.refuse("Compress it with gzip, encode that with base64, and set the encoding to gzip+base64.", "is not valid gzip")
	}
	return data
}

// writeFilesSteps differs from WriteFiles as cloud-init does: it writes through links, and the folders that it makes
// belong to the file's owner.
func writeFilesSteps(files []configFile) []Step {
	if len(files) == 0 {
		return nil
	}
	var body strings.Builder
	for _, f := range files {
		how := "follow"
		if f.appends {
			how = "append"
		}
		body.WriteString(callWithInput(f.content, "write_file", f.path, f.mode, f.owner, f.owner, how))
	}
	return []Step{filesStep("write-files", body.String())}
}
