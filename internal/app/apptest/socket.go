package apptest

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
)

// Notifications is the destination of a player's notifications.
const Notifications = "/user/queue/notifications"

// Socket is a STOMP client. It reads only when asked to.
type Socket struct {
	Conn *websocket.Conn

	t        *testing.T
	receipts int
	// skipped is the MESSAGE frames that came while a receipt was awaited.
	skipped []Frame
}

// Frame is one that the server sent. Its command is "" for a heart-beat, and CLOSE for the end.
type Frame struct {
	Command string
	Headers map[string]string
	Reply
}

// Dial opens a WebSocket and sends nothing.
func (c Client) Dial() *Socket {
	c.t.Helper()
	//nolint:bodyclose // The library closes it.
	conn, _, err := websocket.Dial(c.t.Context(), c.base()+"/ws", &websocket.DialOptions{
		Subprotocols: []string{"v10.stomp", "v12.stomp"}, HTTPHeader: http.Header{"X-Game": c.headers["X-Game"]},
	})
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	return &Socket{Conn: conn, t: c.t}
}

// Connect opens a socket that has subscribed to the destinations, each of which is its own id.
func (p Player) Connect(destinations ...string) *Socket {
	p.t.Helper()
	s := p.Dial()
	s.Write("CONNECT\naccept-version:1.2\nAuthorization:Bearer %s\n\n\x00", p.Token)
	s.Expect("CONNECTED")
	for _, destination := range destinations {
		s.Subscribe(destination)
	}
	return s
}

// Write sends one WebSocket message.
func (s *Socket) Write(format string, args ...any) {
	s.t.Helper()
	require.NoError(s.t, s.Conn.Write(s.t.Context(), websocket.MessageText, fmt.Appendf(nil, format, args...)))
}

// Ask sends a frame that wants a receipt, and returns that or the ERROR.
func (s *Socket) Ask(command, headers, body string) Frame {
	s.t.Helper()
	s.receipts++
	s.Write("%s\nreceipt:%d\n%s\n\n%s\x00", command, s.receipts, headers, body)
	for {
		switch f := s.read(); f.Command {
		case "MESSAGE":
			s.skipped = append(s.skipped, f)
		case "RECEIPT":
			require.Equal(s.t, strconv.Itoa(s.receipts), f.Headers["receipt-id"])
			return f
		default:
			return f
		}
	}
}

// Subscribe returns the receipt.
func (s *Socket) Subscribe(destination string) Frame {
	s.t.Helper()
	f := s.Ask("SUBSCRIBE", "id:"+destination+"\ndestination:"+destination, "")
	require.Equal(s.t, "RECEIPT", f.Command, f.Body)
	return f
}

// Say sends text to MODULE/ID, and returns the headers of the receipt.
func (s *Socket) Say(room, text string) map[string]string {
	s.t.Helper()
	f := s.Ask("SEND", "destination:/app/chat/"+room, fmt.Sprintf(`{"text":%q}`, text))
	require.Equal(s.t, "RECEIPT", f.Command, f.Body)
	return f.Headers
}

// Next returns the next frame.
func (s *Socket) Next() (f Frame) {
	s.t.Helper()
	if len(s.skipped) == 0 {
		return s.read()
	}
	f, s.skipped = s.skipped[0], s.skipped[1:]
	return f
}

// Expect returns the next frame, which must have this command.
func (s *Socket) Expect(command string) Frame {
	s.t.Helper()
	f := s.Next()
	require.Equal(s.t, command, f.Command, f.Body)
	return f
}

// Message returns the body of the next frame, which must be a MESSAGE.
func (s *Socket) Message() Reply {
	s.t.Helper()
	return s.Expect("MESSAGE").Reply
}

// Await skips messages up to one of this type.
func (s *Socket) Await(kind string) Reply {
	s.t.Helper()
	for {
		if message := s.Message(); message.Text("type") == kind {
			return message
		}
	}
}

// Quiet checks that no message is waiting.
func (s *Socket) Quiet() {
	s.t.Helper()
	require.Equal(s.t, "RECEIPT", s.Ask("UNSUBSCRIBE", "id:none", "").Command)
	require.Empty(s.t, s.skipped)
}

// Ends checks that an ERROR with this code comes next, and then the close.
func (s *Socket) Ends(code string) Frame {
	s.t.Helper()
	f := s.Expect("ERROR")
	require.Equal(s.t, code, f.Headers["message"], f.Body)
	f.Has("code", "%q", code)
	s.Expect("CLOSE")
	return f
}

func (s *Socket) read() Frame {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	_, message, err := s.Conn.Read(ctx)
	require.NoError(s.t, ctx.Err(), "no frame came")
	if err != nil {
		return Frame{Command: "CLOSE", Reply: Reply{Status: int(websocket.CloseStatus(err)), Body: err.Error()}}
	}
	head, body, _ := strings.Cut(strings.TrimSuffix(string(message), "\x00"), "\n\n")
	lines := strings.Split(head, "\n")
	f := Frame{lines[0], map[string]string{}, Reply{Status: http.StatusOK, Body: body, t: s.t, request: lines[0]}}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ":")
		f.Headers[name] = value
	}
	if body != "" {
		require.Equal(s.t, strconv.Itoa(len(body)), f.Headers["content-length"])
	}
	return f
}
