//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// A key in each field that can hold text, through each signal, reaches no file, log line or export.
func TestRedaction_KeyInEveryField(t *testing.T) {
	const tail = "Zq8vLw2XnR5tYb7K"
	const ids = `"traceId":"0af7651916cd43dd8448eb211c80319c","spanId":"b7ad6b7169203331"`
	const attrs = `{"key":"<key>","value":{"kvlistValue":{"values":[{"key":"a","value":{"stringValue":"<key>"}}]}}}`
	const origin = `"resource":{"attributes":[` + attrs + `]},"schemaUrl":"<key>"`
	plant := strings.NewReplacer("<key>", "sk-"+"test-"+tail).Replace

	a := startAgentcol(t)
	a.SendEvents(plant(`{"type":"tool_call","run_id":"r","tool":"<key>","params":{"<key>":"密钥<key>"},"result":"a\n<key>"}`))
	a.SendOTLP("traces", []byte(plant(`{"resourceSpans":[{`+origin+`,"scopeSpans":[{"scope":{"name":"<key>"},"spans":[{`+ids+`,
		"name":"name <key>","traceState":"a=<key>","startTimeUnixNano":"1700000000000000000","endTimeUnixNano":"1700000001000000000",
		"status":{"code":2,"message":"status <key>"},"events":[{"name":"event <key>","attributes":[`+attrs+`]}],
		"links":[{`+ids+`,"traceState":"link=<key>","attributes":[`+attrs+`]}],
		"attributes":[`+attrs+`,{"key":"run_id","value":{"stringValue":"r"}},
			{"key":"gen_ai.conversation.id","value":{"stringValue":"<key>"}},
			{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}}]}]}]}]}`)))
	a.SendOTLP("logs", []byte(plant(`{"resourceLogs":[{`+origin+`,"scopeLogs":[{"logRecords":[{`+ids+`,
		"body":{"stringValue":"body <key>"},"attributes":[`+attrs+`]}]}]}]}`)))

	exported := a.Run("export", "r", "--format", "otlp")
	for _, want := range []string{"name ***", "status ***", "event ***", "link=***", "body ***", "密钥***"} {
		if !strings.Contains(exported, want) {
			t.Errorf("the export lacks %q", want)
		}
	}
	if strings.Contains(exported, tail) {
		t.Error("the export holds the key")
	}
	a.AssertAbsent(tail)
}
