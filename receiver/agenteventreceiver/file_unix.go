//go:build unix

package agenteventreceiver

import (
	"io/fs"
	"os"
	"syscall"
)

func statFile(path string) (fileID, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fileID{}, nil, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{Device: uint64(stat.Dev), Inode: stat.Ino}, info, nil //nolint:unconvert // Dev's type differs between systems.
}

func openShared(path string) (*os.File, error) { return os.Open(path) }
