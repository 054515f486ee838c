package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
)

// object reads a file in a bucket. Unlike minio.Object it gives up on a store that falls silent,
// however long a slow caller takes over the whole.
type object struct {
	ctx          context.Context
	bucket       *bucket
	key          string
	size, offset int64

	body   io.ReadCloser // The download from offset on, once it has begun.
	cancel context.CancelCauseFunc
}

func (o *object) Read(p []byte) (int, error) {
	if o.offset >= o.size {
		return 0, io.EOF
	}
	if o.body == nil {
		if err := o.bucket.guard(o.download); err != nil {
			return 0, err
		}
	}
	defer o.watch().Stop()
	n, err := o.body.Read(p)
	if o.offset += int64(n); err != nil {
		_ = o.Close()
	}
	if errors.Is(err, io.EOF) && o.offset < o.size {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (o *object) download() (err error) {
	var options minio.GetObjectOptions
	if o.offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", o.offset))
	}
	var ctx context.Context
	ctx, o.cancel = context.WithCancelCause(o.ctx)
	defer o.watch().Stop()
	if o.body, _, _, err = (minio.Core{Client: o.bucket.client}).GetObject(ctx, o.bucket.name, o.key, options); err != nil {
		o.cancel(err) // An earlier cause stays, so that a timeout does not pass for the caller leaving.
	}
	return context.Cause(ctx)
}

// watch ends the download unless it is stopped in time.
func (o *object) watch() *time.Timer {
	cancel := o.cancel
	return time.AfterFunc(o.bucket.timeout, func() { cancel(context.DeadlineExceeded) })
}

func (o *object) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += o.offset
	case io.SeekEnd:
		offset += o.size
	}
	if offset < 0 {
		return 0, errors.New("seek before the start of the file")
	}
	if offset != o.offset {
		_ = o.Close()
		o.offset = offset
	}
	return offset, nil
}

func (o *object) Close() error {
	if o.body == nil {
		return nil
	}
	err := o.body.Close()
	o.cancel(nil)
	o.body = nil
	return err
}
