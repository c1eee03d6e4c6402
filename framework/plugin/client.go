package plugin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/rs/zerolog"
	"google.golang.org/grpc"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
)

// Limits that turn a plugin that hangs into a message.
const (
	handshakeLimit = 10 * time.Second
	controlLimit   = 30 * time.Second
	exitLimit      = 3 * time.Second
)

// Spec says which plugin to start, and for what.
type Spec struct {
	Path string
	// SHA256, unless empty, is the digest that the executable must have.
	SHA256    []byte
	Libraries []Library
	// Log takes what the plugin writes to its standard output and error.
	Log zerolog.Logger
}

// Client is a running plugin, as Caliban sees it. Every error names the plugin.
type Client struct {
	// Exports are those of the libraries in the Spec.
	Exports []Export

	path      string
	command   *exec.Cmd
	plugin    *goplugin.Client
	conn      *grpc.ClientConn
	lifeline  *os.File
	socketDir string
	closed    chan struct{}

	startOnce sync.Once
	session   *session
	startErr  error
}

// Open starts a plugin and lists its exports. Its modules are constructed at the first Bind.
func Open(spec Spec) (*Client, error) {
	c := &Client{path: spec.Path, closed: make(chan struct{})}
	if err := c.open(spec); err != nil {
		c.Close()
		return nil, c.errorf("%w", err)
	}
	return c, nil
}

func (c *Client) errorf(format string, args ...any) error {
	return fmt.Errorf("plugin %s: %w", c.path, fmt.Errorf(format, args...))
}

func (c *Client) open(spec Spec) error {
	if err := checkDigest(spec.Path, spec.SHA256); err != nil {
		return err
	}
	var theirs *os.File
	var err error
	if c.lifeline, theirs, err = newLifeline(); err != nil {
		return err
	}
	defer theirs.Close()
	// exec would look a bare name up in PATH, and so run another file than the one that was checked.
	path, err := filepath.Abs(spec.Path)
	if err != nil {
		return err
	}
	// go-plugin authenticates nobody by default, and leaves its socket behind if the plugin is killed.
	if c.socketDir, err = os.MkdirTemp("", "caliban-"); err != nil {
		return err
	}
	c.command = exec.Command(path)
	c.command.Env = []string{goplugin.EnvUnixSocketDir + "=" + c.socketDir} // go-plugin adds ours
	c.command.ExtraFiles = []*os.File{theirs}
	output := func() io.Writer { return &outputLog{log: spec.Log.With().Str("plugin", spec.Path).Logger()} }
	c.plugin = goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: pluginSet(), Cmd: c.command,
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC}, StartTimeout: handshakeLimit,
		Logger: hclog.NewNullLogger(), Stderr: output(), SyncStdout: output(), SyncStderr: output(),
	})
	if err := startTethered(c.command, c.connect, c.closed); err != nil {
		// go-plugin follows its reason with a page of guesses.
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("no handshake for plugin protocol version %d: %s", protocolVersion, strings.TrimRight(reason, ": "))
	}
	c.Exports, err = callControl(c, describeCall, spec.Libraries)
	return err
}

func (c *Client) connect() error {
	client, err := c.plugin.Client()
	if err != nil {
		return err
	}
	conn, err := client.Dispense(controlService)
	c.conn, _ = conn.(*grpc.ClientConn)
	return err
}

func callControl[In, Out any](c *Client, method control[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(context.Background(), controlLimit)
	defer cancel()
	return method.call(ctx, c.conn, in)
}

func checkDigest(path string, want []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if len(want) == 0 {
		return nil
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if got := digest.Sum(nil); !bytes.Equal(got, want) {
		return fmt.Errorf("its SHA-256 is %x, but the profile pins %x", got, want)
	}
	return nil
}

// Bind returns a guest address for Exports[i]. A client serves one process.
func (c *Client) Bind(p *process.Process, i int) (framework.Addr, error) {
	c.startOnce.Do(func() {
		if c.session, c.startErr = startSession(c, p); c.startErr != nil {
			c.startErr = c.errorf("%w", c.startErr)
		}
	})
	if c.startErr != nil {
		return 0, c.startErr
	}
	return c.session.bind(i)
}

// Close ends the plugin, by force if it does not go by itself. Call it after the process's Wait.
func (c *Client) Close() {
	if c.plugin != nil {
		// Kill waits without limit for the plugin to answer, and for all its children to close their output.
		force := time.AfterFunc(exitLimit, func() { killGroup(c.command) })
		c.plugin.Kill()
		force.Stop()
	}
	_ = os.RemoveAll(c.socketDir) // "" is nothing to remove
	if c.lifeline != nil {
		_ = c.lifeline.Close()
	}
	close(c.closed)
}

// ending says how the plugin's process ended, once its lifeline has.
func (c *Client) ending() error {
	for start := time.Now(); time.Since(start) < time.Second; time.Sleep(time.Millisecond) {
		if c.plugin.Exited() {
			return c.errorf("it ended unexpectedly (%v)", c.command.ProcessState)
		}
	}
	return c.errorf("it ended unexpectedly")
}

// outputLog turns a plugin's own output into events.
type outputLog struct{ log zerolog.Logger }

func (o *outputLog) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			o.log.Warn().Msg(string(line))
		}
	}
	return len(text), nil
}
