package plugin

import "github.com/caliban-hle/caliban/framework"

// fileRequest and fileReply have the fields of every method of framework.Files. Gob sends only those that are set.
type (
	fileRequest struct {
		Path, To     string
		FD           framework.FD
		Flags        framework.OpenFlags
		Mode         framework.FileMode
		Offset       int64
		Whence, Size int
		Data         []byte
	}
	fileReply struct {
		Errno framework.Errno
		N     int64
		Path  string
		Data  []byte
		Infos []framework.FileInfo
	}
)

func fileService(number uint32, serve func(framework.Files, fileRequest) fileReply) service[fileRequest, fileReply] {
	return define(number, func(s *session, r fileRequest) fileReply { return serve(s.files, r) })
}

func done(e framework.Errno) fileReply { return fileReply{Errno: e} }

func counted[N ~int | ~int32 | ~int64](n N, e framework.Errno) fileReply {
	return fileReply{Errno: e, N: int64(n)}
}

func described(info framework.FileInfo, e framework.Errno) fileReply {
	return fileReply{Errno: e, Infos: []framework.FileInfo{info}}
}

func filled(size int, read func([]byte) (int, framework.Errno)) fileReply {
	data := make([]byte, size)
	n, e := read(data)
	return fileReply{Errno: e, Data: data[:max(n, 0)]}
}

var (
	openService = fileService(32, func(f framework.Files, r fileRequest) fileReply { return counted(f.Open(r.Path, r.Flags, r.Mode)) })
	readService = fileService(33, func(f framework.Files, r fileRequest) fileReply {
		return filled(r.Size, func(into []byte) (int, framework.Errno) { return f.Read(r.FD, into) })
	})
	readAtService = fileService(34, func(f framework.Files, r fileRequest) fileReply {
		return filled(r.Size, func(into []byte) (int, framework.Errno) { return f.ReadAt(r.FD, into, r.Offset) })
	})
	readDirService = fileService(35, func(f framework.Files, r fileRequest) fileReply {
		infos, e := f.ReadDir(r.FD)
		return fileReply{Errno: e, Infos: infos}
	})
	closeService    = fileService(36, func(f framework.Files, r fileRequest) fileReply { return done(f.Close(r.FD)) })
	writeService    = fileService(37, func(f framework.Files, r fileRequest) fileReply { return counted(f.Write(r.FD, r.Data)) })
	writeAtService  = fileService(38, func(f framework.Files, r fileRequest) fileReply { return counted(f.WriteAt(r.FD, r.Data, r.Offset)) })
	lseekService    = fileService(39, func(f framework.Files, r fileRequest) fileReply { return counted(f.Lseek(r.FD, r.Offset, r.Whence)) })
	truncateService = fileService(40, func(f framework.Files, r fileRequest) fileReply { return done(f.Truncate(r.FD, r.Offset)) })
	syncService     = fileService(41, func(f framework.Files, r fileRequest) fileReply { return done(f.Sync(r.FD)) })
	fstatService    = fileService(42, func(f framework.Files, r fileRequest) fileReply { return described(f.Fstat(r.FD)) })
	statService     = fileService(43, func(f framework.Files, r fileRequest) fileReply { return described(f.Stat(r.Path)) })
	mkdirService    = fileService(44, func(f framework.Files, r fileRequest) fileReply { return done(f.Mkdir(r.Path, r.Mode)) })
	rmdirService    = fileService(45, func(f framework.Files, r fileRequest) fileReply { return done(f.Rmdir(r.Path)) })
	unlinkService   = fileService(46, func(f framework.Files, r fileRequest) fileReply { return done(f.Unlink(r.Path)) })
	renameService   = fileService(47, func(f framework.Files, r fileRequest) fileReply { return done(f.Rename(r.Path, r.To)) })
	chdirService    = fileService(48, func(f framework.Files, r fileRequest) fileReply { return done(f.Chdir(r.Path)) })
	getwdService    = fileService(49, func(f framework.Files, _ fileRequest) fileReply { return fileReply{Path: f.Getwd()} })
)

// files is framework.Files in a plugin.
type files struct{ *server }

func (r fileReply) count() (int, framework.Errno)         { return int(r.N), r.Errno }
func (r fileReply) into(to []byte) (int, framework.Errno) { return copy(to, r.Data), r.Errno }

func (r fileReply) info() (framework.FileInfo, framework.Errno) {
	if len(r.Infos) == 0 {
		return framework.FileInfo{}, framework.EIO
	}
	return r.Infos[0], r.Errno
}

func (f files) Open(path string, flags framework.OpenFlags, mode framework.FileMode) (framework.FD, framework.Errno) {
	r := openService.call(f.server, fileRequest{Path: path, Flags: flags, Mode: mode})
	return framework.FD(r.N), r.Errno
}

func (f files) Close(fd framework.FD) framework.Errno {
	return closeService.call(f.server, fileRequest{FD: fd}).Errno
}

func (f files) Read(fd framework.FD, into []byte) (int, framework.Errno) {
	return readService.call(f.server, fileRequest{FD: fd, Size: len(into)}).into(into)
}

func (f files) ReadAt(fd framework.FD, into []byte, offset int64) (int, framework.Errno) {
	return readAtService.call(f.server, fileRequest{FD: fd, Size: len(into), Offset: offset}).into(into)
}

func (f files) Write(fd framework.FD, data []byte) (int, framework.Errno) {
	return writeService.call(f.server, fileRequest{FD: fd, Data: data}).count()
}

func (f files) WriteAt(fd framework.FD, data []byte, offset int64) (int, framework.Errno) {
	return writeAtService.call(f.server, fileRequest{FD: fd, Data: data, Offset: offset}).count()
}

func (f files) Lseek(fd framework.FD, offset int64, whence int) (int64, framework.Errno) {
	r := lseekService.call(f.server, fileRequest{FD: fd, Offset: offset, Whence: whence})
	return r.N, r.Errno
}

func (f files) Truncate(fd framework.FD, size int64) framework.Errno {
	return truncateService.call(f.server, fileRequest{FD: fd, Offset: size}).Errno
}

func (f files) Sync(fd framework.FD) framework.Errno {
	return syncService.call(f.server, fileRequest{FD: fd}).Errno
}

func (f files) Fstat(fd framework.FD) (framework.FileInfo, framework.Errno) {
	return fstatService.call(f.server, fileRequest{FD: fd}).info()
}

func (f files) Stat(path string) (framework.FileInfo, framework.Errno) {
	return statService.call(f.server, fileRequest{Path: path}).info()
}

func (f files) ReadDir(fd framework.FD) ([]framework.FileInfo, framework.Errno) {
	r := readDirService.call(f.server, fileRequest{FD: fd})
	return r.Infos, r.Errno
}

func (f files) Mkdir(path string, mode framework.FileMode) framework.Errno {
	return mkdirService.call(f.server, fileRequest{Path: path, Mode: mode}).Errno
}

func (f files) Rmdir(path string) framework.Errno {
	return rmdirService.call(f.server, fileRequest{Path: path}).Errno
}

func (f files) Unlink(path string) framework.Errno {
	return unlinkService.call(f.server, fileRequest{Path: path}).Errno
}

func (f files) Rename(from, to string) framework.Errno {
	return renameService.call(f.server, fileRequest{Path: from, To: to}).Errno
}

func (f files) Getwd() string { return getwdService.call(f.server, fileRequest{}).Path }

func (f files) Chdir(path string) framework.Errno {
	return chdirService.call(f.server, fileRequest{Path: path}).Errno
}
