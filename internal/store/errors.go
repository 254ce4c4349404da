package store

import (
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var (
	errClosed     = errors.New("the database is closed")
	errOverloaded = errors.New("the database is behind with its writes; try again")
	errLogInUse   = errors.New("the runs are deleted, but another program's open read keeps their bytes in the write-ahead log; end it and try again")
	errLogPinned  = errors.New("another program has kept a read of the database open for so long that its write-ahead log is full; close that program's transaction")
)

// explained is a SQLite error in plain words.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// explain rewords the SQLite errors that a user can act on.
func explain(err error) error {
	if _, done := errors.AsType[explained](err); done {
		return err
	}
	switch sqliteCode(err) {
	case sqlite3.SQLITE_BUSY:
		return explained{"another process is holding the database's write lock; try again", err}
	case sqlite3.SQLITE_FULL:
		return explained{"the database's disk is full", err}
	case sqlite3.SQLITE_IOERR:
		return explained{"the database's disk is full or failing: " + err.Error(), err}
	case sqlite3.SQLITE_NOTADB:
		return explained{"it is not a SQLite database", err}
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return explained{"the database must be a file that this user can write, in a folder that this user can write", err}
	}
	return err
}

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func isBusy(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_BUSY }

func isDiskError(err error) bool {
	return sqliteCode(err) == sqlite3.SQLITE_FULL || sqliteCode(err) == sqlite3.SQLITE_IOERR
}

// isUnavailable reports an error that any write would meet now.
func isUnavailable(err error) bool {
	return isBusy(err) || isDiskError(err) || sqliteCode(err) == sqlite3.SQLITE_READONLY ||
		errors.Is(err, errClosed) || errors.Is(err, errOverloaded) || errors.Is(err, errRemoved)
}
