package follow

import (
	"compress/gzip"
	"io"
	"math"
	"os"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// sampleSize is how much of each end of a file's content stands for it.
const sampleSize = 1024

// fingerprint recognises content by its first Marked bytes. Unlike a size or an
// inode, it finds a copy, and shows a file that was truncated and has grown back.
type fingerprint struct {
	Marked int64 `json:"marked"`
	// Mark hashes both ends of those bytes, and Head their start alone.
	Mark uint64 `json:"mark"`
	Head uint64 `json:"head"`
}

// content is a file's text, which rotation may have compressed.
type content struct {
	handle     *os.File
	compressed bool
}

func isCompressed(path string) bool { return strings.HasSuffix(path, ".gz") }

func (f *file) content() content { return content{f.handle, isCompressed(f.Path)} }

// from reads on from an offset in the text, up to a size of the file.
func (c content) from(offset, size int64) (io.Reader, error) {
	if !c.compressed {
		return io.NewSectionReader(c.handle, offset, max(size-offset, 0)), nil
	}
	text, err := gzip.NewReader(io.NewSectionReader(c.handle, 0, size))
	if err == nil {
		_, err = io.CopyN(io.Discard, text, offset)
	}
	return text, err
}

// sample gives up to n bytes at an offset: fewer if the text ends or cannot be read.
func (c content) sample(offset, n int64) []byte {
	text, err := c.from(offset, math.MaxInt64)
	if err != nil {
		return nil
	}
	buf := make([]byte, n)
	got, _ := io.ReadFull(text, buf)
	return buf[:got]
}

func (c content) head() []byte { return c.sample(0, sampleSize) }

// fingerprint is zero if the text is shorter than n.
func (c content) fingerprint(n int64) fingerprint {
	size := min(n, sampleSize)
	ends := append(c.sample(0, size), c.sample(n-size, size)...)
	if n == 0 || int64(len(ends)) < 2*size {
		return fingerprint{}
	}
	return fingerprint{n, xxhash.Sum64(ends), xxhash.Sum64(ends[:size])}
}

// whole is the fingerprint of as much as can be read.
func (c content) whole() fingerprint {
	var size int64
	if !c.compressed {
		size, _ = c.handle.Seek(0, io.SeekEnd) // Reads give their own offsets.
	} else if text, err := c.from(0, math.MaxInt64); err == nil {
		size, _ = io.Copy(io.Discard, text)
	}
	return c.fingerprint(size)
}

func (c content) has(p fingerprint) bool { return c.fingerprint(p.Marked).Mark == p.Mark }

// startsLike is a quick test of whether content with this head can have the
// fingerprint. The first release saved no Head.
func (p fingerprint) startsLike(head []byte) bool {
	size := min(p.Marked, sampleSize)
	return int64(len(head)) >= size && (p.Head == 0 || p.Head == xxhash.Sum64(head[:size]))
}
