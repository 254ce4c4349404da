package importer

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/wiring"
)

// BenchmarkImport takes events of about 1.3 KB from text to commit: 20 steps a run, 50 runs interleaved.
func BenchmarkImport(b *testing.B) {
	const count = 20_000
	prompt := strings.Repeat("Look up order 1001 and tell the customer when it will arrive, in plain words. ", 10)
	var text bytes.Buffer
	for i := range count {
		fmt.Fprintf(&text, `{"type":"llm_call","run_id":"run-%d","step_index":%d,"model":"gpt-4o-mini","latency_ms":194,"usage":{"prompt_tokens":374,"completion_tokens":54},`+
			`"finish_reason":"stop","input":[{"role":"user","content":%q}],"output":%q}`+"\n", i/1000*50+i%50, i%1000/50, prompt, prompt[:300])
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		path := filepath.Join(b.TempDir(), "agentcol.db")
		db := must(engine.Open(path))
		im := must(Open(b.Context(), db, path, wiring.Chain{}.Complete(), Options{}))
		if err := im.Import(b.Context(), "in", bytes.NewReader(text.Bytes())); err != nil {
			b.Fatal(err)
		}
		must(im.Close(b.Context()))
		db.Close()
	}
	b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "events/s")
}
