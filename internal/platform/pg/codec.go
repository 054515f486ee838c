package pg

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

func registerTypes(types *pgtype.Map) {
	types.RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC}})
	blobs, _ := types.TypeForOID(pgtype.ByteaArrayOID)
	types.RegisterType(&pgtype.Type{Name: blobs.Name, OID: blobs.OID, Codec: presized{blobs.Codec}})
}

// presized makes room for a whole bytea[] at once. pgx grows its buffer value by value, which
// copies a batch of saves five times over while the next batch waits.
type presized struct{ pgtype.Codec }

func (c presized) PlanEncode(types *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if blobs, ok := value.([][]byte); ok {
		return presizedPlan{c.Codec.PlanEncode(types, oid, format, pgtype.FlatArray[[]byte](blobs))}
	}
	return c.Codec.PlanEncode(types, oid, format, value)
}

type presizedPlan struct{ next pgtype.EncodePlan }

func (p presizedPlan) Encode(value any, buffer []byte) ([]byte, error) {
	const elementOverhead = 64 // Its length, and a share of the parameters that follow.
	blobs, _ := value.([][]byte)
	size := 0
	for _, blob := range blobs {
		size += len(blob) + elementOverhead
	}
	return p.next.Encode(pgtype.FlatArray[[]byte](blobs), slices.Grow(buffer, size))
}
