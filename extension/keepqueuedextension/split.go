package keepqueuedextension

import "fmt"

// maxSearches is enough halvings to find a bad record at the start of the
// largest batch, and bounds the requests to a backend that refuses everything.
const maxSearches = 20

// splitter halves a batch until each part is taken, or is known never to be.
type splitter struct {
	whole    batch
	send     func(body []byte) answer
	setAside func(part batch, why answer) error
	// blameFailures counts an error inside the backend as a refusal.
	blameFailures bool
	// done counts the first records, which need not be sent again. With it, a
	// backend that takes only a little at a time still gets all in the end.
	done int

	// The records from done up to refusedTo wait to be set aside together.
	refusedTo int
	refusal   answer
	anyTaken  bool
	// searches counts the refused parts that were halved since one was taken.
	searches int
}

// run gives later if the batch must be sent again, refused if all was set aside, and else taken.
func (s *splitter) run(first answer) answer {
	s.anyTaken = s.done > 0
	stop := s.resolve(0, s.whole.len(), first)
	if stop.verdict == taken {
		stop = s.advance(s.refusedTo)
	}
	switch {
	case stop.verdict != taken:
		return answer{later, stop.status, stop.err}
	case !s.anyTaken:
		return answer{refused, first.status, first.err}
	}
	return answer{}
}

// resolve deals with records that were answered with a. It gives the answer that stopped it, if any.
func (s *splitter) resolve(from, to int, a answer) answer {
	switch {
	case a.verdict == later || (a.verdict == failed && !s.blameFailures):
		return a
	case a.verdict == taken:
		s.anyTaken, s.searches = true, 0
		return s.advance(to)
	case to-from < 2 || (a.verdict != tooLarge && s.searches == maxSearches):
		s.refusedTo, s.refusal = to, a
		return answer{}
	case a.verdict != tooLarge:
		s.searches++
	}
	middle := (from + to) / 2
	if stop := s.try(from, middle); stop.verdict != taken {
		return stop
	}
	return s.try(middle, to)
}

func (s *splitter) try(from, to int) answer {
	if to <= s.done {
		return answer{}
	}
	from = max(from, s.done)
	return s.resolve(from, to, s.send(s.whole.slice(from, to).body))
}

// advance moves done forward, once the refused records on the way are on disk.
func (s *splitter) advance(to int) answer {
	if s.refusedTo > s.done {
		if err := s.setAside(s.whole.slice(s.done, s.refusedTo), s.refusal); err != nil {
			return answer{later, "cannot set aside", fmt.Errorf("%w, and the batch cannot be set aside: %w", s.refusal.err, err)}
		}
	}
	s.done = max(s.done, to)
	return answer{}
}
