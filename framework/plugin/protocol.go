package plugin

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"time"

	goplugin "github.com/hashicorp/go-plugin"
	"github.com/rs/zerolog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/profile"
)

// protocolVersion covers the messages in this package, the mailbox, the page table and the layout
// of a thread's frame. Gob tolerates added fields; any other change needs a new version beside this one.
const protocolVersion = 1

var handshake = goplugin.HandshakeConfig{ProtocolVersion: protocolVersion, MagicCookieKey: "PLUGIN_OF_CALIBAN", MagicCookieValue: "1"}

// lifelineFD is the plugin's end of a socket. Guest memory is sent over it, and each side sees the other's death as its end.
const lifelineFD = 3

// Library is a library that a plugin is asked to provide.
type Library struct {
	Name    string
	Options profile.Options
}

// Export is an export of a plugin.
type Export struct {
	framework.Symbol
	Support   framework.Support
	Signature *framework.Signature
	IsData    bool
}

type startRequest struct {
	Title framework.Title
	// Origin is the reading of the system's monotonic clock at which the title started.
	Origin    time.Duration
	LogLevels map[string]zerolog.Level
	// Services are the mailboxes through which the plugin asks things of Caliban.
	Services []framework.Addr
}

// attachRequest asks the plugin to serve one guest thread through a mailbox.
type attachRequest struct{ TCB, Box framework.Addr }

// none stands for no argument or result: gob cannot send an empty struct.
type none bool

// The calls that go through gRPC. None is on the path of a guest's call, once its thread is attached.
var (
	describeCall = control[[]Library, []Export]("Describe")
	startCall    = control[startRequest, []framework.Addr]("Start") // the result is the address of each variable
	attachCall   = control[attachRequest, none]("Attach")
	closeCall    = control[none, none]("Close")
)

const controlService = "caliban.Plugin"

// control names a gRPC method whose request and reply are gob inside protobuf's bytes wrapper.
type control[In, Out any] string

func (c control[In, Out]) call(ctx context.Context, conn *grpc.ClientConn, in In) (Out, error) {
	var reply wrapperspb.BytesValue
	request, err := wrap(in)
	if err == nil {
		err = conn.Invoke(ctx, "/"+controlService+"/"+string(c), request, &reply)
	}
	if err != nil {
		return *new(Out), errors.New(status.Convert(err).Message())
	}
	return unwrap[Out](&reply)
}

func (c control[In, Out]) method(serve func(In) (Out, error)) grpc.MethodDesc {
	return grpc.MethodDesc{MethodName: string(c), Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var request wrapperspb.BytesValue
		if err := decode(&request); err != nil {
			return nil, err
		}
		in, err := unwrap[In](&request)
		if err != nil {
			return nil, err
		}
		out, err := serve(in)
		if err != nil {
			return nil, err
		}
		return wrap(out)
	}}
}

func wrap[T any](value T) (*wrapperspb.BytesValue, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return wrapperspb.Bytes(data.Bytes()), err
}

func unwrap[T any](message *wrapperspb.BytesValue) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(message.Value)).Decode(&value)
	return value, err
}

// connector is what go-plugin calls a plugin: it registers the methods on one side, and yields the connection on the other.
type connector struct {
	goplugin.NetRPCUnsupportedPlugin
	methods []grpc.MethodDesc
}

func pluginSet(methods ...grpc.MethodDesc) goplugin.PluginSet {
	return goplugin.PluginSet{controlService: connector{methods: methods}}
}

func (c connector) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: controlService, Methods: c.methods}, nil)
	return nil
}

func (connector) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// What a guest thread's mailbox can say. Arguments and results are not in it: both sides see the thread's frame.
const (
	// From Caliban.
	opCall   uint32 = iota + 1 // serve export Words[0]; it may come while a handler waits for opAnswer
	opAnswer                   // the result of opInvoke or opPark
	opUnwind                   // the guest has left the waiting handler for good
	opDetach                   // the thread has ended; the plugin passes the mailbox back and lets go of it

	// From the plugin.
	opReturn
	opJump        // return, by a tail call of Words[0]
	opInvoke      // call Words[0] with Words[1] arguments and Words[2] vectors, which follow
	opPark        // park for the text, and for at most Words[1] nanoseconds if Words[0] is set
	opStop        // with the text
	opCrash       // with the text
	opExit        // the thread
	opExitProcess // with status Words[0]
)

// The places of opInvoke's arguments in Words.
const invokeVectors, invokeArgs = 3, 3 + 2*8
