package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/guildhall/guildhall/internal/platform/id"
)

func TestNearTakesTheBotsThatJoinedClosest(t *testing.T) {
	var pool Pool
	day := func(n int) time.Time { return time.Date(2027, 1, n, 0, 0, 0, 0, time.UTC) }
	for _, n := range []int{1, 8, 9, 11, 20} {
		pool.all = append(pool.all, id.NewAt(day(n)))
	}
	assert.Equal(t, pool.all[1:4], pool.Near(day(10), 3).All())
	assert.Equal(t, pool.all[3:], pool.Near(day(30), 2).All())
	assert.Equal(t, pool.all, pool.Near(day(1), 9).All())
}
