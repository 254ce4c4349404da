//go:build unix

package follow

import (
	"io/fs"
	"os"
	"syscall"
)

func statPath(path string) (fileID, fs.FileInfo, error) { return withID(os.Stat(path)) }

func statHandle(handle *os.File) (fileID, fs.FileInfo, error) { return withID(handle.Stat()) }

func withID(info fs.FileInfo, err error) (fileID, fs.FileInfo, error) {
	if err != nil {
		return fileID{}, nil, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{Device: uint64(stat.Dev), Inode: stat.Ino}, info, nil //nolint:unconvert // Dev's type differs between systems.
}

func openShared(path string) (*os.File, error) { return os.Open(path) }
