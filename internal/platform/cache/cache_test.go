package cache_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/cache"
)

func TestOnlyTheNewestEntriesStay(t *testing.T) {
	t.Parallel()
	c, keys := cache.New[int, int](10, time.Hour), []int{}
	for key := 1; key <= 100; key++ {
		c.Set(key, key, c.Version())
		keys = append(keys, key)
		kept := slices.DeleteFunc(c.GetAll(keys), func(value int) bool { return value == 0 })
		require.LessOrEqual(t, len(kept), 10)
		require.Subset(t, kept, keys[max(key-5, 0):])
	}
}

func TestEntriesLastFromHalfALifetimeToAWholeOne(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := cache.New[int, bool](1000, time.Hour)
		for minute := range 300 {
			if minute%100 < 35 {
				c.Set(minute, true, c.Version())
			}
			require.Equal(t, minute >= 29 && (minute-29)%100 < 35, c.Get(minute-29), minute)
			require.False(t, c.Get(minute-60), minute)
			time.Sleep(time.Minute)
			synctest.Wait()
		}
	})
}

func TestAValueLoadedBeforeAnInvalidationIsNotStored(t *testing.T) {
	t.Parallel()
	c := cache.New[string, int](10, time.Hour)
	for _, drop := range []func(){func() { c.Invalidate("a") }, c.Clear} {
		version := c.Version()
		c.Set("a", 1, version)
		c.Set("a", 2, version)
		assert.Equal(t, 2, c.Get("a"))
		drop()
		c.Set("a", 3, version)
		assert.Zero(t, c.Get("a"))
	}
}
