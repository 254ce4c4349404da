package rollup

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/agentcol/agentcol/internal/assemble"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/place"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/record"
)

// Term stands for something that a run is found by: see query.Profile's Terms. It is part of the file format.
func Term(key query.Key, value string) uint64 {
	text := make([]byte, 0, 128)
	return xxhash.Sum64(append(append(append(append(append(text, key.Field...), 0), key.Name...), 0), value...))
}

// takeProfile fills in what only filters, Profiles and users' SQL read.
func (r *Run) takeProfile(result *assemble.Result, buckets []assemble.Bucket) {
	r.Terms, r.Attributes, r.Labels = make([]byte, 0, 128), "{}", "{}"
	profile := query.Profile{Traits: result.Traits, Buckets: buckets}
	profile.Terms(func(key query.Key, value string) { r.Terms = binary.BigEndian.AppendUint64(r.Terms, Term(key, value)) })

	p := record.NewPacker(make([]byte, 0, 64*len(buckets)))
	packBuckets(&p, &buckets)
	r.Buckets = p.Bytes()
	timings := result.Timings()
	p = record.NewPacker(make([]byte, 0, 128))
	assemble.PackTimings(&p, &timings)
	r.Timings = p.Bytes()

	if len(result.Traits.Attributes) > 0 {
		r.Attributes = jsonObject(result.Traits.Attributes, func(i int) (string, string, bool) {
			return result.Traits.Attributes[i].Key, result.Traits.Attributes[i].Value, false
		})
	}
	if len(result.Traits.Labels) > 0 {
		r.Labels = jsonObject(result.Traits.Labels, func(i int) (string, string, bool) {
			l := &result.Traits.Labels[i]
			return l.Name, l.Value, l.IsNumber
		})
	}
}

func jsonObject[T any](members []T, member func(i int) (key, value string, isNumber bool)) string {
	var object strings.Builder
	for i := range members {
		key, value, isNumber := member(i)
		if !isNumber {
			value = string(model.StringPayload(value))
		}
		object.WriteString("," + string(model.StringPayload(key)) + ":" + value)
	}
	return "{" + object.String()[1:] + "}"
}

func packBuckets(p *record.Packer, buckets *[]assemble.Bucket) {
	for i := range record.PackList(p, buckets) {
		b := &(*buckets)[i]
		sums := b.Fields()
		p.Ints(&b.Minute)
		p.Strings(&b.Type, &b.Group, &b.Name)
		p.Ints(sums[:]...)
	}
}

// ReadBuckets unpacks the run's Buckets.
func (r *Run) ReadBuckets() (buckets []assemble.Bucket, err error) {
	p := record.NewUnpacker(string(r.Buckets))
	packBuckets(&p, &buckets)
	return buckets, p.Err()
}

// Profile is a query.Profile as it is stored. Its fields are those of a Run, and its status now.
type Profile struct {
	Name, Agent, User, Session, Status, Codes string
	Start, End                                int64
	Traits, Buckets, Timings                  string
}

// Unpack fills in p, whose lists keep their room.
func (r *Profile) Unpack(p *query.Profile) error {
	p.Ref, p.Agent, p.User, p.Session, p.Status, p.Start, p.End = place.Ref(r.Name), r.Agent, r.User, r.Session, model.RunStatus(r.Status), r.Start, r.End
	p.Findings = slices.AppendSeq(p.Findings[:0], strings.FieldsFuncSeq(r.Codes, isComma))
	p.Attributes, p.Labels, p.Sightings, p.Setups, p.Buckets, p.Timings = p.Attributes[:0], p.Labels[:0], p.Sightings[:0], p.Setups[:0], p.Buckets[:0], p.Timings[:0]
	traits, buckets, timings := record.NewUnpacker(r.Traits), record.NewUnpacker(r.Buckets), record.NewUnpacker(r.Timings)
	p.Pack(&traits)
	packBuckets(&buckets, &p.Buckets)
	assemble.PackTimings(&timings, &p.Timings)
	if err := cmp.Or(traits.Err(), buckets.Err(), timings.Err()); err != nil {
		return fmt.Errorf("run %s: %w", p.Ref, err)
	}
	return nil
}
