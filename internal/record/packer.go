package record

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"
)

var errDamaged = errors.New("a stored record is damaged")

// Packer writes or reads a list of fields, so that one function describes both
// directions. Each run of eight fields is led by a byte whose bits say which
// are not zero; only those follow. Fields past the end of the input are zero.
type Packer struct {
	reading bool
	out     []byte
	in      string
	damaged bool
	// mask is the current leading byte when reading, at its position when
	// writing, and bit the next field's bit in it.
	mask, bit byte
	at        int
}

// NewPacker appends to dst.
func NewPacker(dst []byte) Packer { return Packer{out: dst} }

// NewUnpacker reads packed into fields that are zero.
func NewUnpacker(packed string) Packer { return Packer{reading: true, in: packed} }

// Bytes gives what was written.
func (p *Packer) Bytes() []byte { return p.out }

// Err reports input that ended inside a field.
func (p *Packer) Err() error {
	if p.damaged {
		return errDamaged
	}
	return nil
}

// next moves to the next field and reports whether it has a value to read or write.
func (p *Packer) next(nonzero bool) bool {
	if p.bit == 0 {
		p.bit, p.mask = 1, 0
		if !p.reading {
			p.at, p.out = len(p.out), append(p.out, 0)
		} else if p.in != "" {
			p.mask = p.take(1)[0]
		}
	}
	bit := p.bit
	p.bit <<= 1
	if p.reading {
		return p.mask&bit != 0 && !p.damaged
	}
	if nonzero {
		p.out[p.at] |= bit
	}
	return nonzero
}

// take consumes n bytes. Past the end it gives zeros, enough for any number.
func (p *Packer) take(n uint64) string {
	if n > uint64(len(p.in)) {
		p.in, p.damaged = "", true
		return "\x00\x00\x00\x00\x00\x00\x00\x00"
	}
	taken := p.in[:n]
	p.in = p.in[n:]
	return taken
}

func (p *Packer) uvarint() (v uint64) {
	for i := range len(p.in) {
		v |= uint64(p.in[i]&0x7f) << (7 * i)
		if p.in[i] < 0x80 {
			p.in = p.in[i+1:]
			return v
		}
	}
	p.in, p.damaged = "", true
	return v
}

// Ints packs numbers that are mostly small and positive.
func (p *Packer) Ints(fields ...*int64) {
	for _, v := range fields {
		switch {
		case !p.next(*v != 0):
		case p.reading:
			*v = int64(p.uvarint())
		default:
			p.out = binary.AppendUvarint(p.out, uint64(*v))
		}
	}
}

// IDs packs random 64-bit numbers.
func (p *Packer) IDs(fields ...*uint64) {
	for _, v := range fields {
		switch {
		case !p.next(*v != 0):
		case p.reading:
			*v = binary.BigEndian.Uint64([]byte(p.take(8)))
		default:
			p.out = binary.BigEndian.AppendUint64(p.out, *v)
		}
	}
}

// Hashes packs random 32-bit numbers.
func (p *Packer) Hashes(fields ...*uint32) {
	for _, v := range fields {
		switch {
		case !p.next(*v != 0):
		case p.reading:
			*v = binary.BigEndian.Uint32([]byte(p.take(4)))
		default:
			p.out = binary.BigEndian.AppendUint32(p.out, *v)
		}
	}
}

// Strings packs text.
func (p *Packer) Strings(fields ...*string) {
	for _, v := range fields {
		switch {
		case !p.next(*v != ""):
		case p.reading:
			*v = p.take(p.uvarint())
		default:
			p.out = append(binary.AppendUvarint(p.out, uint64(len(*v))), *v...)
		}
	}
}

// PackList packs the length of a list, and gives it. The caller then packs each item, as one field or more.
// A list that is read must be empty, and its room is used again.
func PackList[T any](p *Packer, list *[]T) int {
	n := int64(len(*list))
	p.Ints(&n)
	if p.reading && n != 0 {
		if uint64(n) > 8*uint64(len(p.in)+1) {
			p.damaged = true
			return 0
		}
		*list = slices.Grow(*list, int(n))[:n]
		clear(*list)
	}
	return len(*list)
}

func hashBytes(b []byte) uint64 { return xxhash.Sum64(b) }

// hashText is never 0, except for no text.
func hashText(s string) uint32 {
	if s == "" {
		return 0
	}
	return uint32(xxhash.Sum64String(s)) | 1
}
