package agenteventreceiver

import (
	"math"
	"net/http"

	"github.com/agentcol/agentcol/internal/event"
	"github.com/agentcol/agentcol/internal/httpguard"
)

// request is a body, decoded.
type request struct {
	batch      event.Batch
	rejections event.Rejections
	// load counts bad events among its records.
	load httpguard.Load
}

// admit decodes a body once there is room. What that costs is known only after
// reading it, so it asks for what usual events cost, and a body that turns out
// to need more queues again for that.
func (a *api) admit(r *http.Request, body []byte) (in *request, leave func(), err error) {
	cost := httpguard.Load{Bytes: len(body), Records: 50 + len(body)/1000, Parts: len(body) / 25}.Cost()
	for {
		leave, err = httpguard.Admit(r.Context(), cost)
		if err != nil {
			return nil, nil, err
		}
		if cost >= httpguard.Capacity {
			cost = math.MaxInt64 // It is alone already.
		}
		in = &request{batch: event.Batch{Traceparent: traceparent(r), Stoppable: a.stopSource != nil}}
		in.read(body, a.config.MaxEventsPerRequest, cost)
		if in.load.Cost() <= cost || in.load.Records > a.config.MaxEventsPerRequest {
			return in, leave, nil
		}
		leave()
		cost = in.load.Cost()
	}
}

// read stops after one event too many. Past maxCost, it only counts.
func (in *request) read(body []byte, maxEvents int, maxCost int64) {
	reader := event.NewBytesReader(body)
	in.load.Bytes = len(body)
	for in.load.Records <= maxEvents {
		e, err := reader.Next()
		if err != nil && !in.rejections.Add(err) {
			return
		}
		in.load.Records++
		if err != nil {
			continue
		}
		in.load.Parts += partsPerField * e.Fields()
		if in.load.Cost() <= maxCost {
			in.batch.Add(e)
		}
	}
}

// partsPerField is how OTLP would count it: an attribute, its key and its value.
const partsPerField = 3

// traceparent ignores a header that is too long to be one, since every event gets a copy.
func traceparent(r *http.Request) string {
	if value := r.Header.Get("traceparent"); len(value) <= 256 {
		return value
	}
	return ""
}
