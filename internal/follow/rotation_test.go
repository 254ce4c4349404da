package follow

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const current = "e.jsonl"

// rotator rotates e.jsonl as logrotate and the logging libraries do.
type rotator struct {
	copies, compresses, dated bool
	count                     int
}

func rotators() (all []rotator) {
	for i := range 8 {
		all = append(all, rotator{copies: i&1 != 0, compresses: i&2 != 0, dated: i&4 != 0})
	}
	return all
}

func (r rotator) String() string {
	return fmt.Sprintf("copies=%t compresses=%t dated=%t", r.copies, r.compresses, r.dated)
}

// rotate calls between after each of its steps, and gives the rotated file's name.
func (r *rotator) rotate(f *testFolder, between func()) string {
	r.count++
	name, suffix := current+".1", ""
	if r.compresses {
		suffix = ".gz"
	}
	if r.dated {
		name = fmt.Sprintf("e-2027-01-02T15-04-05.%03d.jsonl", r.count)
	}
	for i := r.count - 1; i > 0 && !r.dated; i-- {
		f.rename(fmt.Sprint(current, ".", i, suffix), fmt.Sprint(current, ".", i+1, suffix))
		between()
	}
	inHalves := func(name, text string) {
		for _, half := range []string{text[:len(text)/2], text[len(text)/2:]} {
			f.appendText(name, half)
			between()
		}
	}
	if r.copies {
		inHalves(name, f.text(current))
		f.must(os.Truncate(f.path(current), 0))
	} else {
		f.rename(current, name)
		between()
		f.appendText(current, "")
	}
	between()
	if r.compresses {
		inHalves(name+suffix, zipped(f.text(name)))
		f.must(os.Remove(f.path(name)))
		between()
	}
	return name + suffix
}

// date gives files the distinct times that they would have, were the test not so quick.
func (f *testFolder) date(names ...string) {
	for i, name := range names {
		f.must(os.Chtimes(f.path(name), f.now, f.now.Add(time.Duration(i-len(names))*time.Millisecond)))
	}
}

func TestRotation_TwiceKeepsEveryLineInOrder(t *testing.T) {
	for _, r := range rotators() {
		for _, glob := range []string{current, "e*"} {
			for _, trouble := range []string{"none", "refusal", "stop"} {
				t.Run(fmt.Sprint(r, " ", glob, " ", trouble), func(t *testing.T) {
					f, r, between := newFolder(t, glob), r, func() {}
					f.write(current, "a")
					f.expect("a")
					switch trouble {
					case "refusal":
						f.before = func([]map[string]any) error { return errors.New("locked") }
						between = func() { _ = f.poll() }
					case "stop":
						f.stop()
					}
					f.write(current, "b")
					r.rotate(f, between)
					f.write(current, "c d")
					second := r.rotate(f, between)
					f.write(current, "e f g")
					f.date(second, current)
					f.before = nil
					if trouble == "stop" {
						f.start()
					}
					f.expect("a b c d e f g")
					f.now = f.now.Add(3 * linger)
					f.expect("a b c d e f g")
					r.rotate(f, func() {})
					f.write(current, "h")
					f.expect("a b c d e f g h")

					f.must(os.RemoveAll(f.dir))
					for range 2 {
						f.expect("a b c d e f g h")
						f.now = f.now.Add(2 * linger)
					}
					if lost := f.logs.FilterMessageSnippet("went before"); len(f.follower.files) > 0 || lost.Len() > 0 {
						t.Errorf("%d deleted files are still followed, and it logged %v", len(f.follower.files), lost.All())
					}
				})
			}
		}
	}
}

func TestRotation_AWriterMayGoOnInARenamedFile(t *testing.T) {
	for _, name := range []string{"e.jsonl.1", "elsewhere", "sub/e.jsonl"} {
		f := newFolder(t, current)
		f.must(os.Mkdir(f.path("sub"), 0o700))
		f.write(current, "a")
		f.expect("a")
		f.rename(current, name)
		f.write(current, "b")
		f.expect("a b")
		f.write(name, "late")
		f.expect("a b late")
	}
}

func TestRotation_LeavesOtherFilesAlone(t *testing.T) {
	f := newFolder(t, current)
	f.stop()
	clear(f.saved)
	f.write("e.jsonl.1", "before our time")
	f.appendText("e.jsonl.2.gz", zipped(`{"type":"older"}`))
	f.write(current, "a")
	f.start()
	f.expect("a")
	f.stop()
	f.rename("e.jsonl.2.gz", "e.jsonl.3.gz")
	f.appendText("e.jsonl.2.gz", zipped(f.text("e.jsonl.1")))
	f.must(os.Remove(f.path("e.jsonl.1")))
	f.rename(current, "e.jsonl.1")
	f.write(current, "b")
	for _, name := range []string{"e-2.jsonl", "e2.jsonl", "e.log", "e.log.1", "e.jsonl.bak", "e-other.jsonl", "f.jsonl.1"} {
		f.write(name, "not ours")
	}
	f.start()
	f.expect("a b")
}

func TestRotation_ACopyThatLacksTheLastLinesIsNotReadAgain(t *testing.T) {
	f, many := newFolder(t, current), strings.Repeat("a ", 100)
	f.write(current, many)
	f.appendText("e.jsonl.1", f.text(current))
	f.date("e.jsonl.1")
	f.must(os.Rename(f.path("e.jsonl.1"), f.path("aside")))
	f.must(f.poll())
	f.rename("aside", "e.jsonl.1")
	f.write(current, "late")
	f.expect(many + "late")
	f.must(os.Truncate(f.path(current), 0))
	f.write(current, "b")
	f.expect(many + "late b")
}

// Every generation may start with the same long header or system prompt.
func TestRotation_FilesThatStartAlikeAreStillToldApart(t *testing.T) {
	for _, r := range rotators() {
		t.Run(r.String(), func(t *testing.T) {
			f := newFolder(t, current)
			write := func(types string) {
				f.appendText(current, strings.Repeat(" ", 2*sampleSize))
				f.write(current, types)
			}
			f.stop()
			clear(f.saved)
			write("before")
			r.rotate(f, func() {})
			write("a a a")
			f.start()
			f.expect("a a a")
			r.rotate(f, func() {})
			write("b b b")
			f.expect("a a a b b b")
			f.stop()

			// The old generations are deleted, and new ones may get their inodes.
			old, _ := filepath.Glob(f.path("e*[0-9]*"))
			for _, path := range old {
				f.must(os.Remove(path))
			}
			r.count = 0
			for _, types := range []string{"c", "d d d d", "e e e e e"} {
				r.rotate(f, func() {})
				write(types)
			}
			f.start()
			f.must(errors.Join(f.poll(), f.poll()))
			if got := strings.Join(slices.Sorted(slices.Values(f.values("type"))), ""); got != "aaabbbcddddeeeee" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestRotation_TruncationWhileReadingMixesNoGenerations(t *testing.T) {
	f := newFolder(t, current)
	old, fresh := strings.Repeat("old ", 30_000), strings.Repeat("fresh ", 30_000)
	f.write(current, old)
	f.before = func([]map[string]any) error {
		f.before = nil
		(&rotator{copies: true}).rotate(f, func() {})
		f.write(current, fresh)
		return nil
	}
	f.expect(strings.TrimSpace(old + fresh))
}

func TestRotation_SaysWhenLinesAreGone(t *testing.T) {
	f := newFolder(t, current)
	f.before = func([]map[string]any) error { return errors.New("locked") }
	f.write(current, "a")
	_ = f.poll()
	f.must(os.Truncate(f.path(current), 0))
	f.before = nil
	f.expect("")
	f.now = f.now.Add(2 * linger)
	f.expect("")
	if f.logs.FilterMessageSnippet("went before").Len() != 1 || len(f.saved) != 2 {
		t.Errorf("logged %v, and kept %d keys", f.logs.All(), len(f.saved))
	}
}

// Lines have no identity, and the store keeps one event for each id. So each
// line must arrive, under one id, which no other line has.
func TestRotation_OutagesAndKillsNeitherLoseNorRepeat(t *testing.T) {
	for seed := range uint64(*seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		r, glob := rotators()[seed%8], []string{current, "e*", "**/*.jsonl"}[random.IntN(3)]
		t.Run(fmt.Sprint(seed, " ", r, " ", glob), func(t *testing.T) {
			f := newFolder(t, glob)
			f.appendText(current, "")
			f.stop()
			f.start()
			down, refusing, written := false, false, 0
			f.before = func(events []map[string]any) error {
				if !refusing {
					return nil
				}
				if written%2 == 0 { // It was stored, but the answer was lost.
					f.events = append(f.events, events...)
				}
				return errors.New("locked")
			}
			trouble := func() {
				f.now = f.now.Add([]time.Duration{0, 0, saveInterval, 2 * linger}[random.IntN(4)])
				switch n := random.IntN(12); {
				case down && n < 3:
					f.start()
					down = false
				case down:
				case n == 0:
					f.kill()
					down = true
				case n == 1:
					refusing = !refusing
				case n == 2:
					f.saveErr = []error{nil, errors.New("disk full")}[random.IntN(2)]
				case n < 8:
					_ = f.poll()
				}
			}
			for range 40 {
				if random.IntN(4) == 0 {
					r.rotate(f, trouble)
					continue
				}
				var text string
				for range 1 + random.IntN(30) {
					written++
					text += fmt.Sprintf(`{"n":"%04d","type":"t","run_id":"r"}`+"\n", written)
				}
				cut := random.IntN(len(text))
				for _, part := range []string{text[:cut], text[cut:]} {
					f.appendText(current, part)
					trouble()
				}
			}
			refusing, f.saveErr = false, nil
			if down {
				f.start()
			}
			f.must(errors.Join(f.poll(), f.poll()))
			var pairs []string
			for _, e := range f.events {
				pairs = append(pairs, fmt.Sprint(e["n"], e["event_id"]))
			}
			if got := []int{distinct(f.values("n")), distinct(f.values("event_id")), distinct(pairs)}; !slices.Equal(got, []int{written, written, written}) || len(f.dropped) > 0 {
				t.Errorf("of %d lines, got %v lines, ids and pairs; dropped %v", written, got, f.dropped)
			}
		})
	}
}

var seeds = flag.Int("seeds", 80, "how many histories of outages, rotations and kills to try")
