package app

import (
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/guildhall/guildhall/internal/platform/config"
)

const gcPercent = 250

// TuneGC trades memory for fewer collections, within the container's limit. GOGC and GOMEMLIMIT win.
func TuneGC(env config.Env) {
	if env["GOGC"] == "" {
		debug.SetGCPercent(gcPercent)
	}
	// It fails only where no limit can be read, and then there is none to keep.
	_, _ = memlimit.Set(memlimit.WithProvider(memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)))
}
