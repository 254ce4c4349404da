package keepqueuedextension

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/safefile"
)

var unfitForFileName = regexp.MustCompile(`[^\w.-]`)

// shelf is one backend's folder of batches that were set aside. Each file is
// the body of an OTLP request, and is named by its hash, so saving it twice adds nothing.
type shelf struct {
	dir     string
	maxSize int64
	logger  *zap.Logger
	count   func(ctx context.Context, records int)

	mu   sync.Mutex
	size int64
	// untried names the files of earlier processes that have not been sent again.
	untried []string
	// offering is held by the one request that is sending those.
	offering sync.Mutex
}

func newShelf(m *middleware, logger *zap.Logger, name string, resends bool) *shelf {
	s := &shelf{dir: filepath.Join(m.config.Directory, unfitForFileName.ReplaceAllString(name, "_")), maxSize: m.config.MaxSize, logger: logger}
	s.count = func(ctx context.Context, records int) {
		m.setAside.Add(ctx, int64(records), metric.WithAttributes(attribute.String("backend", name)))
	}
	if names := s.measure(); resends {
		s.untried = names
	}
	return s
}

// measure sets size from the folder, which a person may have emptied, and lists it.
func (s *shelf) measure() (names []string) {
	entries, _ := os.ReadDir(s.dir) // There is no folder until something is set aside.
	s.size = 0
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			s.size += info.Size()
			names = append(names, entry.Name())
		}
	}
	return names
}

func fileName(b batch) string {
	sum := sha256.Sum256(b.body)
	return fmt.Sprintf("%x.%s.%s", sum[:12], b.signal, b.format)
}

// put returns once the batch is synced to disk.
func (s *shelf) put(ctx context.Context, b batch, why answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, size := filepath.Join(s.dir, fileName(b)), int64(len(b.body))
	if _, err := os.Stat(path); err != nil {
		if s.size+size > s.maxSize {
			s.measure()
		}
		if s.size+size > s.maxSize {
			return fmt.Errorf("%s is full (max_size)", s.dir)
		}
		if err := safefile.Write(path, b.body); err != nil {
			return err
		}
		s.size += size
	}
	records := b.len()
	s.count(ctx, records)
	s.logger.Error("A backend refused data, which is set aside on disk", zap.Int("records", records), zap.String("file", path), zap.Error(why.err))
	return nil
}

// offer passes the untried files of one kind to send, until one is not settled.
func (s *shelf) offer(signal, format string, send func(batch) (kept, settled bool)) {
	if !s.offering.TryLock() {
		return
	}
	defer s.offering.Unlock()
	stopped := false
	s.untried = slices.DeleteFunc(s.untried, func(name string) bool {
		if stopped || !strings.HasSuffix(name, "."+signal+"."+format) {
			return false
		}
		path := filepath.Join(s.dir, name)
		body, err := os.ReadFile(path)
		if err != nil {
			return true
		}
		kept, settled := send(batch{signal, format, body})
		if !kept {
			_ = os.Remove(path) // If it stays, it is only sent again.
		}
		stopped = !settled
		return settled
	})
}
