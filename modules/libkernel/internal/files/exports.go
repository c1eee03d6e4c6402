package files

import (
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/sys"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func init() {
	full := framework.Full
	ownerBits := framework.Partial("the owner's right to read and write cannot be taken away")
	alwaysReady := framework.Partial("standard input always counts as ready")
	framework.Register("libkernel", construct, slices.Concat(
		[]framework.Export[*module]{
			framework.Provides(func(m *module) framework.Files { return m.fs }),
			framework.Provides(func(m *module) framework.Mounts { return m.fs }),
			framework.Provides(func(m *module) *vfs.FS { return m.fs }), // for libkernel's other parts
			framework.Proc0("sceKernelSync", (*module).sync, full),
			framework.Proc0("sync", (*module).sync, full),
		},
		sys.Call3("sceKernelOpen open _open", (*module).open, full),
		sys.Call1("sceKernelClose close _close", (*module).close, full),
		sys.Call3("sceKernelRead read _read", (*module).read, full),
		sys.Call3("sceKernelWrite write _write", (*module).write, full),
		sys.Call4("sceKernelPread pread", (*module).pread, full),
		sys.Call4("sceKernelPwrite pwrite", (*module).pwrite, full),
		sys.Call3("sceKernelReadv readv _readv", (*module).readv, full),
		sys.Call3("sceKernelWritev writev _writev", (*module).writev, full),
		sys.Call4("sceKernelPreadv preadv", (*module).preadv, full),
		sys.Call4("sceKernelPwritev pwritev", (*module).pwritev, full),
		sys.Call3("sceKernelLseek lseek", (*module).lseek, full),
		sys.Call2("sceKernelFtruncate ftruncate", (*module).ftruncate, full),
		sys.Call1("sceKernelFsync fsync sceKernelFdatasync fdatasync", (*module).fsync, full),
		sys.Call2("sceKernelFstat fstat _fstat", (*module).fstat, full),
		sys.Call2("sceKernelFchmod fchmod", (*module).fchmod, ownerBits),
		sys.Call3("sceKernelGetdents getdents", (*module).getdents, full),
		sys.Call4("sceKernelGetdirentries getdirentries _getdirentries", (*module).getdirentries, full),
		sys.Call1("dup", (*module).dup, full),
		sys.Call2("dup2", (*module).dup2, full),
		sys.Call3("sceKernelFcntl fcntl _fcntl", (*module).fcntl, framework.Partial("record locks and signal ownership stop the title")),
		sys.Call5("select", (*module).selectReady, alwaysReady),
		sys.Call3("poll", (*module).poll, alwaysReady),

		// A title sees a link as its target, so lstat is stat.
		sys.Call2("sceKernelStat stat lstat", (*module).stat, full),
		sys.Call1("sceKernelCheckReachability", (*module).checkReachability, full),
		sys.Call2("access", (*module).access, full),
		sys.Call2("sceKernelMkdir mkdir", (*module).mkdir, full),
		sys.Call1("sceKernelRmdir rmdir", (*module).rmdir, full),
		sys.Call1("sceKernelUnlink unlink", (*module).unlink, full),
		sys.Call2("sceKernelRename rename", (*module).rename, full),
		sys.Call2("sceKernelChmod chmod", (*module).chmod, ownerBits),
		sys.Call2("sceKernelTruncate truncate", (*module).truncate, full),
		sys.Call2("sceKernelUtimes utimes", (*module).utimes, full),
		sys.Call1("chdir", (*module).chdir, full),
	)...)
}
