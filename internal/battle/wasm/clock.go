package wasm

// clock is an instance's monotonic time, which passes only when the module reads it or sleeps.
//
// wazero's fake adds a millisecond for each reading. Go's runtime then believes that its
// collector takes most of the CPU and holds it back, until the module runs out of memory.
type clock struct{ nanoseconds int64 }

func (c *clock) now() int64 {
	c.nanoseconds++
	return c.nanoseconds
}

func (c *clock) sleep(nanoseconds int64) { c.nanoseconds += nanoseconds }
