package diff

// Tamper is one way in which a change weakens the checks.
type Tamper struct{ Path, What string }

// Tampering lists the ways in which a change weakens the checks.
func (r *Rules) Tampering(files []File) (found []Tamper) {
	for _, f := range files {
		if f.New == nil && r.Kind(f.Path) == Test {
			found = append(found, Tamper{f.Path, "is deleted"})
		}
	}
	return found
}

// OnlyAddsTests reports whether the change to f leaves every old test as it was.
func (r *Rules) OnlyAddsTests(f File) bool {
	before, after := r.checkPart(f)
	return before == after || f.Old == nil && r.Kind(f.Path) == Test
}
