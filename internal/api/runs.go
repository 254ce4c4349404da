package api

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"

	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/export"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/query"
)

// leanRun is a run with what a timeline draws of each step. The steps' order
// and depth give their index and parent.
type leanRun struct {
	*model.RunDetail
	Timeline []leanStep `json:"timeline"`
}

type leanStep struct {
	ID         string          `json:"id"`
	Depth      int             `json:"depth"`
	Kind       model.Kind      `json:"kind"`
	Name       string          `json:"name"`
	Status     model.Status    `json:"status"`
	StartMS    float64         `json:"start_ms"`
	DurationMS float64         `json:"duration_ms"`
	Tokens     *int64          `json:"tokens,omitzero"`
	Counted    model.Counted   `json:"counted,omitzero"`
	Estimated  bool            `json:"estimated,omitzero"`
	Noise      bool            `json:"noise,omitzero"`
	Findings   []model.Finding `json:"findings,omitempty"`
}

func leanOf(d *model.RunDetail) leanRun {
	steps := make([]leanStep, len(d.Timeline))
	for i := range steps {
		s := &d.Timeline[i]
		steps[i] = leanStep{
			ID: s.ID, Depth: s.Depth, Kind: s.Kind, Name: s.Name, Status: s.Status, StartMS: s.StartMS, DurationMS: s.DurationMS,
			Counted: s.Counted, Estimated: s.Estimated, Noise: s.Noise, Findings: s.Findings,
		}
		if s.Usage != nil {
			steps[i].Tokens = &s.Usage.TotalTokens
		}
	}
	return leanRun{d, steps}
}

func getRun(c *call) error {
	p, err := c.page(math.MaxInt32, math.MaxInt32)
	if err != nil {
		return err
	}
	switch c.param("view") {
	case "summary":
		return c.reply(c.data.Run(c.ctx, c.r.PathValue("id")))
	case "lean", "":
	default:
		return badRequest("view must be summary, lean, or absent")
	}
	lean, paged := c.param("view") == "lean", c.param("limit") != ""
	content := query.WithContent
	if lean || paged {
		content = query.NoContent
	}
	d, err := c.data.Detail(c.ctx, c.r.PathValue("id"), content)
	if err != nil {
		return err
	}
	rest := d.Timeline[min(p.offset, len(d.Timeline)):]
	d.Timeline = rest[:min(p.limit, len(rest))]
	c.link(p, len(rest) > p.limit)
	if lean {
		return c.reply(leanOf(d), nil)
	}
	if paged {
		err = fillPage(c, d)
	}
	return c.reply(d, err)
}

// fillPage reads the content of one page's steps, so that a page of a large run takes little memory.
func fillPage(c *call, d *model.RunDetail) (err error) {
	ids := make([]string, len(d.Timeline))
	for i := range ids {
		ids[i] = d.Timeline[i].ID
	}
	d.Timeline, err = c.data.Steps(c.ctx, d.Ref, ids...)
	for i := range d.Timeline {
		d.Timeline[i].Attributes, d.Timeline[i].ErrorText = "", ""
	}
	return err
}

func getStep(c *call) error {
	steps, err := c.data.Steps(c.ctx, c.r.PathValue("id"), c.r.PathValue("step"))
	if err != nil {
		return err
	}
	if len(steps) == 0 {
		return fmt.Errorf("step %q: %w", c.r.PathValue("step"), query.ErrNotFound)
	}
	return c.reply(steps[0], nil)
}

func compareRuns(c *call) error {
	if c.param("a") == "" || c.param("b") == "" {
		return badRequest("name the two runs in a and b")
	}
	return c.reply(compare.Stored(c.ctx, c.data, c.param("a"), c.param("b")))
}

var unsafeInFileName = regexp.MustCompile(`[^\w.-]+`)

func exportRun(c *call) error {
	run, err := c.data.Run(c.ctx, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	out := &attachment{w: c.w, name: fmt.Sprintf("run-%.80s", unsafeInFileName.ReplaceAllString(run.Ref, "_"))}
	switch c.param("format") {
	case "jsonl", "":
		err = export.JSONL(c.ctx, out.as(".jsonl", "application/jsonl"), c.data, run.Ref)
	case "otlp":
		err = export.OTLPJSON(c.ctx, out.as(".otlp.json", "application/json"), c.data, run.Ref)
	case "markdown":
		err = export.Markdown(c.ctx, out.as(".md", "text/markdown; charset=utf-8"), c.data, run.Ref)
	case "atif":
		err = export.ATIF(c.ctx, out.as(".atif.json", "application/json"), c.data, run.Ref)
	default:
		return badRequest("format must be jsonl, otlp, markdown or atif")
	}
	if err != nil && out.begun {
		panic(http.ErrAbortHandler) // Half a file must not pass for a whole one.
	}
	return err
}

// attachment becomes a download at its first byte, so that an earlier error is still a plain reply.
type attachment struct {
	w                 http.ResponseWriter
	name, contentType string
	begun             bool
}

func (a *attachment) as(extension, contentType string) io.Writer {
	a.name, a.contentType = a.name+extension, contentType
	return a
}

func (a *attachment) Write(p []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.w.Header().Set("Content-Type", a.contentType)
		a.w.Header().Set("Content-Disposition", `attachment; filename="`+a.name+`"`)
	}
	return a.w.Write(p)
}

func (s *Server) stopRun(c *call) error {
	return c.reply(s.store.RequestStop(c.ctx, c.r.PathValue("id")))
}
