package follow

import (
	"io/fs"
	"os"
	"syscall"
)

func statPath(path string) (fileID, fs.FileInfo, error) {
	handle, err := openShared(path)
	if err != nil {
		return fileID{}, nil, err
	}
	defer handle.Close()
	return statHandle(handle)
}

func statHandle(handle *os.File) (fileID, fs.FileInfo, error) {
	var data syscall.ByHandleFileInformation
	if err := syscall.GetFileInformationByHandle(syscall.Handle(handle.Fd()), &data); err != nil {
		return fileID{}, nil, err
	}
	info, err := handle.Stat()
	return fileID{Device: uint64(data.VolumeSerialNumber), Inode: uint64(data.FileIndexHigh)<<32 | uint64(data.FileIndexLow)}, info, err
}

// openShared, unlike os.Open, leaves the writer free to rename or delete the file.
func openShared(path string) (*os.File, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const share = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	handle, err := syscall.CreateFile(name, syscall.GENERIC_READ, share, nil, syscall.OPEN_EXISTING, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}
