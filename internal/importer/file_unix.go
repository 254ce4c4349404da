//go:build !windows

package importer

import (
	"errors"
	"os"
)

const locklessVFS = "unix-none"

// namelessFile gives an empty file that is gone once it is closed.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "agentcol-import-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
