package textsearch

// Probes gives what MayBeIn looks for, so that a database can: one of these, in any case of its ASCII letters. With none, all JSON may hold the query.
func (p *Pattern) Probes() (texts []string) {
	for _, probe := range p.probes {
		texts = append(texts, probe.text)
	}
	return texts
}
