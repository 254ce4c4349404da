package api

import "time"

const (
	pollEvery = 200 * time.Millisecond
	// beatEvery keeps proxies from closing the stream, and lets pages notice runs that fell idle.
	beatEvery = 5 * time.Second
)

// changes sends the database's revision whenever it changes, until the caller
// leaves. It carries no data: pages read that through the other routes.
func (s *Server) changes(c *call) error {
	c.startStream()
	var last int64
	var sent time.Time
	for polls := time.Tick(pollEvery); ; {
		revision, err := s.store.Revision(c.ctx)
		if err == nil && (revision != last || time.Since(sent) >= beatEvery) {
			last, sent = revision, time.Now()
			err = c.event(map[string]int64{"revision": revision})
		}
		if err != nil && c.ctx.Err() == nil {
			return err
		}
		select {
		case <-c.ctx.Done():
			return nil
		case <-polls:
		}
	}
}
