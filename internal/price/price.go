// Package price turns what a model call used into US dollars, offline.
//
// A List finds a model's Tariff by name, and the Tariff quotes a Call. The
// built-in list is Pydantic's genai-prices, with the models, tiers and regions
// that it lacks taken from LiteLLM; "make prices" writes both into data/. Nothing
// is read until the first look-up, and then only for the providers that it needs.
//
// Where a rate is missing, a quote is a lower bound and says why. Where the
// rate at hand would be too high, there is no figure at all.
package price

import "time"

// A Unit is something that a call is charged for.
type Unit uint8

// The units. A count includes those of its parts: CacheAudio is within both
// CacheRead and InputAudio, and they are within Input.
const (
	Input Unit = iota
	Output
	CacheRead
	CacheWrite
	Reasoning
	CacheWriteHour
	InputAudio
	OutputAudio
	CacheAudio
	InputImage
	OutputImage
	CacheImage
	InputVideo
	OutputVideo
	Citations
	WebSearches
	FileSearches
	// OtherTools are calls of hosted tools that no list has a rate for, such as a code interpreter.
	OtherTools
	AudioSeconds
	Pages
	requests
	unitCount
)

const million = 1e6

// units lists each whole before its parts.
var units = [unitCount]struct {
	// key is the unit's rate in a list, and per how many units that rate buys.
	key    string
	per    float64
	name   string
	within []Unit
	// dearer says that without a rate of its own the unit is undercharged.
	dearer bool
}{
	Input:          {"input_mtok", million, "input tokens", nil, false},
	Output:         {"output_mtok", million, "output tokens", nil, false},
	CacheRead:      {"cache_read_mtok", million, "cache reads", []Unit{Input}, false},
	CacheWrite:     {"cache_write_mtok", million, "cache writes", []Unit{Input}, false},
	Reasoning:      {"output_reasoning_mtok", million, "reasoning tokens", []Unit{Output}, false},
	CacheWriteHour: {"cache_write_1h_mtok", million, "one-hour cache writes", []Unit{Input, CacheWrite}, true},
	InputAudio:     {"input_audio_mtok", million, "audio input tokens", []Unit{Input}, true},
	OutputAudio:    {"output_audio_mtok", million, "audio output tokens", []Unit{Output}, true},
	CacheAudio:     {"cache_audio_read_mtok", million, "cached audio tokens", []Unit{Input, CacheRead, InputAudio}, false},
	InputImage:     {"input_image_mtok", million, "image input tokens", []Unit{Input}, false},
	OutputImage:    {"output_image_mtok", million, "image output tokens", []Unit{Output}, true},
	CacheImage:     {"cache_image_read_mtok", million, "cached image tokens", []Unit{Input, CacheRead, InputImage}, false},
	InputVideo:     {"input_video_mtok", million, "video input tokens", []Unit{Input}, false},
	OutputVideo:    {"output_video_mtok", million, "video output tokens", []Unit{Output}, true},
	Citations:      {"output_citation_mtok", million, "citation tokens", []Unit{Output}, false},
	WebSearches:    {"web_searches_kcount", 1000, "web searches", nil, true},
	FileSearches:   {"storage_searches_kcount", 1000, "file searches", nil, true},
	OtherTools:     {"", 1, "other hosted tool calls", nil, true},
	AudioSeconds:   {"audio_hours", 3600, "seconds of audio", nil, false},
	Pages:          {"input_document_kpages", 1000, "pages", nil, false},
	requests:       {"requests_kcount", 1000, "requests", nil, false},
}

func (u Unit) isTokens() bool { return units[u].per == million }

// Counts holds how much of each unit a call used.
type Counts [unitCount]float64

// Call is what the bill for one model call depends on, besides its model.
type Call struct {
	Counts Counts
	// Time is when the call began.
	Time time.Time
	// Tier is the service tier as the provider names it, or "batch" or "fast". It may be empty.
	Tier string
	// Region is where the provider says that it ran the model. It may be empty.
	Region string
	// NoOutputCount says that the client did not report output tokens.
	NoOutputCount bool
	// Summed says that the counts may cover several calls, so that they cannot show a long context.
	Summed bool
}

// Quote is what a call costs.
type Quote struct {
	// USD means nothing unless Known is set.
	USD   float64
	Known bool
	// Bound says why USD is only a lower bound, or why it is not known.
	Bound string
	// Details lists what made the call's price differ from that of plain tokens.
	Details string
}
