package price

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is more than ten times the published list.
const maxFileBytes = 16 << 20

// Settings is all that a List is made from. After Load it depends on no file, and can be saved as JSON.
type Settings struct {
	// Own adds to and overrides the listed prices, by model name.
	Own map[string]Price `mapstructure:"prices" json:"prices,omitempty"`
	// File is a list in the format of genai-prices, which goes before the built-in one.
	File string `mapstructure:"prices_file" json:"prices_file,omitempty"`
	// Content is the file's text, and Date the day that it states or else was saved.
	Content string `mapstructure:"-" json:"prices_file_content,omitempty"`
	Date    string `mapstructure:"-" json:"prices_file_date,omitempty"`
}

// Load gives the settings with their file's content, which it reads unless they have it.
func (s Settings) Load() (Settings, error) {
	if s.File == "" || s.Content != "" {
		return s, nil
	}
	content, saved, err := readFile(s.File)
	if err != nil {
		return s, fmt.Errorf("prices_file: %w", err)
	}
	s.Content, s.Date = content, saved.UTC().Format(time.DateOnly)
	if stated, err := time.Parse(time.DateOnly, gjson.Get(content, "date").Str); err == nil {
		s.Date = stated.Format(time.DateOnly)
	}
	return s, nil
}

func readFile(path string) (string, time.Time, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", time.Time{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", time.Time{}, err
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileBytes+1))
	switch {
	case len(text) > maxFileBytes:
		err = fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	case err == nil && len(bytes.TrimSpace(text)) == 0:
		err = fmt.Errorf("%s is empty", path)
	}
	return string(text), info.ModTime(), err
}

func parseFile(text, date string) (catalogue, error) {
	err := json.Unmarshal([]byte(text), new(jsontext.Value))
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(bad.ByteOffset, int64(len(text)))], "\n")
		return nil, fmt.Errorf("line %d is not valid JSON: %w", line, bad.Err)
	}
	return parseCatalogue(text, date, true)
}

// Version says which prices a List has.
type Version struct {
	// Source and Date are those of the built-in list.
	Source string `json:"source"`
	Date   string `json:"date"`
	// FileDate is that of the user's file, if there is one.
	FileDate string `json:"file_date,omitempty"`
	// Own counts the user's own prices.
	Own int `json:"own,omitzero"`
	// ID differs between lists that may price a call differently.
	ID string `json:"id"`
}

// Version gives the version of the List that loaded settings make.
func (s Settings) Version() Version {
	// These are at the start of the built-in lists, so the rest is not read.
	v := Version{Source: gjson.Get(builtinPrices, "source").Str, Date: gjson.Get(builtinPrices, "date").Str, FileDate: s.Date, Own: len(s.Own)}
	hash := xxhash.New()
	_ = json.MarshalWrite(hash, []any{v.Source, gjson.Get(builtinSupplement, "source").Str, s.Own, s.Content}, json.Deterministic(true)) // Only a price that NewList refuses can fail.
	v.ID = fmt.Sprintf("%016x", hash.Sum64())
	return v
}

// BuiltinVersion gives the version of the built-in prices.
func BuiltinVersion() Version { return Settings{}.Version() }

// String says it in words, such as "genai-prices 0.4.2 of 2026-12-28".
func (v Version) String() string {
	text := v.Source + " of " + v.Date
	if v.FileDate != "" {
		text = "prices_file of " + v.FileDate + ", then " + text
	}
	if v.Own > 0 {
		text = "your own, then " + text
	}
	return text
}
