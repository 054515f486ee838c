package stomp

import (
	"strconv"

	"github.com/gobwas/ws"
)

// output gathers WebSocket frames for one write.
type output struct {
	bytes  []byte
	header [ws.MaxHeaderSize]byte
}

// Write implements io.Writer.
func (o *output) Write(content []byte) (int, error) {
	o.bytes = append(o.bytes, content...)
	return len(content), nil
}

func (o *output) begin(op ws.OpCode, size int) {
	_ = ws.WriteHeaderBuffer(o, ws.Header{Fin: true, OpCode: op, Length: int64(size)}, o.header[:]) // Write cannot fail.
}

func (o *output) message(head []byte, number int64, body []byte) {
	var room [64]byte
	rest := strconv.AppendInt(append(room[:0], "message-id:"...), number, 10)
	rest = append(strconv.AppendInt(append(rest, "\ncontent-length:"...), int64(len(body)), 10), "\n\n"...)
	o.begin(ws.OpText, len(head)+len(rest)+len(body)+1)
	o.bytes = append(append(append(append(o.bytes, head...), rest...), body...), 0)
}
