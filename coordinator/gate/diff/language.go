package diff

import "path"

type language struct{}

func languageOf(file string) *language {
	if in(".go .py .js .ts .mjs .cjs .jsx .tsx .rs .java .rb .sh .bats", path.Ext(file)) {
		return &language{}
	}
	return nil
}
