package assemble

import "slices"

// Cause is the step or record that gives the Reason, or nil.
func (r *Result) Cause() *Step {
	reason := r.Reason()
	if reason == "" {
		return nil
	}
	return last(slices.Concat(r.Steps, r.Roots, r.ends), func(s *Step) bool { return s.Note == reason })
}
