package files

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/abi"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vfs"
)

func init() {
	full := framework.Full
	ownerBits := framework.Partial("the owner's right to read and write cannot be taken away")
	alwaysReady := framework.Partial("standard input always counts as ready")
	abi.Register(construct,
		abi.Rows[*module]{
			framework.Provides(func(m *module) framework.Files { return m.fs }),
			framework.Provides(func(m *module) framework.Mounts { return m.fs }),
			framework.Provides(func(m *module) *vfs.FS { return m.fs }), // for libkernel's other parts
			framework.Proc0("sceKernelSync", (*module).sync, full),
			framework.Proc0("sync", (*module).sync, full),
		},
		abi.Func3("sceKernelOpen open _open", (*module).open, full),
		abi.Func1("sceKernelClose close _close", (*module).close, full),
		abi.Func3("sceKernelRead read _read", (*module).read, full),
		abi.Func3("sceKernelWrite write _write", (*module).write, full),
		abi.Func4("sceKernelPread pread", (*module).pread, full),
		abi.Func4("sceKernelPwrite pwrite", (*module).pwrite, full),
		abi.Func3("sceKernelReadv readv _readv", (*module).readv, full),
		abi.Func3("sceKernelWritev writev _writev", (*module).writev, full),
		abi.Func4("sceKernelPreadv preadv", (*module).preadv, full),
		abi.Func4("sceKernelPwritev pwritev", (*module).pwritev, full),
		abi.Func3("sceKernelLseek lseek", (*module).lseek, full),
		abi.Func2("sceKernelFtruncate ftruncate", (*module).ftruncate, full),
		abi.Func1("sceKernelFsync fsync sceKernelFdatasync fdatasync", (*module).fsync, full),
		abi.Func2("sceKernelFstat fstat _fstat", (*module).fstat, full),
		abi.Func2("sceKernelFchmod fchmod", (*module).fchmod, ownerBits),
		abi.Func3("sceKernelGetdents getdents", (*module).getdents, full),
		abi.Func4("sceKernelGetdirentries getdirentries _getdirentries", (*module).getdirentries, full),
		abi.Func1("dup", (*module).dup, full),
		abi.Func2("dup2", (*module).dup2, full),
		abi.Func3("sceKernelFcntl fcntl _fcntl", (*module).fcntl, framework.Partial("record locks and signal ownership stop the title")),
		abi.Func5("select", (*module).selectReady, alwaysReady),
		abi.Func3("poll", (*module).poll, alwaysReady),

		// A title sees a link as its target, so lstat is stat.
		abi.Func2("sceKernelStat stat lstat", (*module).stat, full),
		abi.Func1("sceKernelCheckReachability", (*module).checkReachability, full),
		abi.Func2("access", (*module).access, full),
		abi.Func2("sceKernelMkdir mkdir", (*module).mkdir, full),
		abi.Func1("sceKernelRmdir rmdir", (*module).rmdir, full),
		abi.Func1("sceKernelUnlink unlink", (*module).unlink, full),
		abi.Func2("sceKernelRename rename", (*module).rename, full),
		abi.Func2("sceKernelChmod chmod", (*module).chmod, ownerBits),
		abi.Func2("sceKernelTruncate truncate", (*module).truncate, full),
		abi.Func2("sceKernelUtimes utimes", (*module).utimes, full),
		abi.Func1("chdir", (*module).chdir, full),
	)
}
