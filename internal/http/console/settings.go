package console

import (
	"github.com/guildhall/guildhall/internal/ops/settings"
)

func settingPath(key settings.Key) string { return "/settings/" + key.String() }

func (v *visit) settings() error {
	list, err := run(v, v.Settings.List, struct{}{})
	if err != nil {
		return err
	}
	return v.show("Settings", settingsPage(v, v.Settings.Kinds(v.actor), list.Settings))
}

func (v *visit) pauseLinks(key settings.Key, paused bool) []link {
	if paused {
		return v.actionLinks("pauses.resume", "kind", key.Kind, "name", key.Name)
	}
	return v.actionLinks("pauses.pause", "kind", key.Kind, "name", key.Name)
}

// pauseEffect says what the pause that a form asks for would do.
func (v *visit) pauseEffect(f *actionForm) string {
	if f.Name != "pauses.pause" {
		return ""
	}
	if kind, err := v.Settings.Kind(v.actor, f.fields.Member("kind").Text); err == nil {
		return kind.WhenPaused
	}
	return "A paused job stops at once. Its work waits, and goes on when it resumes."
}
