package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// Labels and attributes that are given to a stored run go in as events, so that
// they are masked, exported and deleted as any that its agent had sent.

type annotation struct {
	Type       string            `json:"type"`
	RunID      string            `json:"run_id"`
	Timestamp  time.Time         `json:"timestamp"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Name       string            `json:"name,omitempty"`
	Value      any               `json:"value,omitempty"`
	Note       string            `json:"note,omitempty"`
	Source     string            `json:"source,omitempty"`
}

func (im *Importer) annotate(ctx context.Context, annotations []annotation) error {
	var lines bytes.Buffer
	for _, a := range annotations {
		if err := json.NewEncoder(&lines).Encode(a); err != nil {
			return fmt.Errorf("%w: %w", query.ErrInvalid, err)
		}
	}
	return im.Import(ctx, "annotations", &lines)
}

// Label sets labels of the run that ref names, closes im, and gives the run as it then is. A label's At is not used.
func (im *Importer) Label(ctx context.Context, ref string, labels ...model.Label) (model.Run, error) {
	run, err := im.db.Run(ctx, ref)
	if err == nil && run.RunID == nil {
		err = fmt.Errorf("%w: the events with no run id are no run, and cannot be labelled", query.ErrInvalid)
	}
	// It must be the latest, even if another sender's clock is ahead.
	at := time.Now()
	for _, earlier := range run.LabelDetails {
		if !at.After(earlier.At) {
			at = earlier.At.Add(time.Microsecond)
		}
	}
	var annotations []annotation
	for _, l := range labels {
		annotations = append(annotations, annotation{Type: "label", RunID: run.Ref, Timestamp: at, Name: l.Name, Value: l.Value, Note: l.Note, Source: l.Source})
	}
	if err == nil {
		// One bad label stores none.
		checker := NewChecker()
		err = checker.annotate(ctx, annotations)
		if rejected := checker.result.Rejected; len(rejected) > 0 {
			err = fmt.Errorf("%w: %s", query.ErrInvalid, rejected[0].Error)
		}
	}
	if err == nil {
		err = im.annotate(ctx, annotations)
	}
	if _, closeErr := im.Close(ctx); err != nil || closeErr != nil {
		return run, cmp.Or(err, closeErr)
	}
	return im.db.Run(ctx, run.Ref)
}

// addAttributes gives the import's attributes to the runs that it has met, stored before or not, and counts the events that this took.
func (im *Importer) addAttributes(ctx context.Context) (added int, err error) {
	if len(im.attributes) == 0 {
		return 0, nil
	}
	if err := im.pipeline.committer.wait(); err != nil {
		return 0, err
	}
	const runsAtOnce = 1000
	for refs := range slices.Chunk(im.receipt.Receipt().Runs, runsAtOnce) {
		var annotations []annotation
		for _, ref := range refs {
			run, err := im.db.Run(ctx, ref)
			switch {
			case errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrAmbiguous): // Its records have moved on, or are no agent's.
			case err != nil:
				return added, err
			case run.Ref == ref && run.RunID != nil && !hasAll(run.Attributes, im.attributes):
				annotations = append(annotations, annotation{Type: "run_attributes", RunID: ref, Timestamp: time.Now(), Attributes: im.attributes})
			}
		}
		if err := im.annotate(ctx, annotations); err != nil {
			return added, err
		}
		added += len(annotations)
	}
	return added, nil
}

func hasAll(attributes, wanted map[string]string) bool {
	for key, value := range wanted {
		if attributes[key] != value {
			return false
		}
	}
	return true
}
