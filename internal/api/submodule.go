package api

import "github.com/towpath/towpath/internal/task"

// Submodules returns those that a commit pins, each before the ones inside it.
const Submodules Op[FetchRequest, []Submodule] = "submodules"

// Submodule is a folder of a checkout, and the commit whose files belong there.
type Submodule struct {
	Path   string     `json:"path"`
	Commit task.GitID `json:"commit"`
	// Pack holds the commit without its history, for the first submodule that is
	// not among the request's Haves.
	Pack Blob `json:"pack,omitzero"`
}
