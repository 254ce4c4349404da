package importer

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const locklessVFS = "win32-none"

// namelessFile gives an empty file that is gone once it is closed.
func namelessFile() (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), "agentcol-import-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
