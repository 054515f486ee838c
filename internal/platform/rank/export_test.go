package rank

// Idle does what a while without questions does.
func (f *Follower) Idle() { f.standby.free() }
